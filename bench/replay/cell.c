#include "cell.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef struct Setting
{
	const char *name;
	const char **text;
	double *number;
	double least;
	double most;
} Setting;

void
fail(const char *message, const char *subject)
{
	(void) fprintf(stderr, "replay: %s: %s\n", message, subject);
	exit(EXIT_FAILURE);
}

static void
assign(const Setting *setting, const char *value)
{
	char *end;

	if (setting->text)
	{
		*setting->text = value;
		return;
	}
	*setting->number = strtod(value, &end);
	if (end == value || *end ||
		!(*setting->number >= setting->least && *setting->number <= setting->most))
		fail("value out of range", setting->name);
}

static void
apply(Cell *cell, const char *argument)
{
	const Setting settings[] = {
		{"function", .text = &cell->function},
		{"protocols", .text = &cell->protocols},
		{"data", .text = &cell->data},
		{"keys", .text = &cell->keys},
		{"right_keys", .text = &cell->right_keys},
		{"split", .text = &cell->split},
		{"nodes", NULL, &cell->nodes, 1, 10000},
		{"tolerance", NULL, &cell->tolerance, 0, 0.99},
		{"threshold", NULL, &cell->threshold, -1e18, 1e18},
		{"depth", NULL, &cell->depth, 1, GMS_MAX_DEPTH},
		{"width", NULL, &cell->width, 1, GMS_MAX_WIDTH},
		{"batch", NULL, &cell->batch, 1, 1e6},
		{"warmup", NULL, &cell->warmup, 0, 0.99},
		{"give_up", NULL, &cell->give_up, 0, 1e6},
		{"seed", NULL, &cell->seed, 0, 1e9},
		{"rows", NULL, &cell->rows, 1, 1e9},
		{"domain", NULL, &cell->domain, 1, 1e8},
		{"zipf", NULL, &cell->zipf, 0, 10},
		{"shift", NULL, &cell->shift, 0, 1e8},
		{"window", NULL, &cell->window, 0, 1},
		{"drift", NULL, &cell->drift, 0, 1e6},
		{"bursts", NULL, &cell->bursts, 0, 1e6},
		{"busy", NULL, &cell->busy, 0, 1},
		{"low", NULL, &cell->low, -1e15, 1e15},
		{"high", NULL, &cell->high, -1e15, 1e15},
	};
	size_t length = strcspn(argument, "=");

	for (size_t i = 0; i < LENGTH(settings); i++)
		if (argument[length] && strlen(settings[i].name) == length &&
			strncmp(settings[i].name, argument, length) == 0)
		{
			assign(&settings[i], argument + length + 1);
			return;
		}
	fail("unknown setting", argument);
}

Cell
cell_parse(int count, char **arguments)
{
	Cell cell = {.function = "self-join",
				 .protocols = "auto",
				 .nodes = 4,
				 .tolerance = 0.05,
				 .threshold = NAN,
				 .depth = 7,
				 .width = 1024,
				 .batch = 1,
				 .rows = 1e6,
				 .domain = 1e5,
				 .zipf = 1};

	for (int i = 0; i < count; i++)
		apply(&cell, arguments[i]);
	return cell;
}

static GmsFunction
find_function(const char *name)
{
	static const char *const names[] = {[GMS_SELF_JOIN] = "self-join",
										[GMS_JOIN] = "join",
										[GMS_LINEAR] = "range",
										[GMS_COUNT] = "count"};

	for (size_t i = 0; i < LENGTH(names); i++)
		if (strcmp(names[i], name) == 0)
			return (GmsFunction) i;
	fail("unknown function", name);
}

GmsProblem
cell_problem(const Cell *cell)
{
	GmsProblem problem = {.function = find_function(cell->function),
						  .shape = {(int) cell->depth, (int) cell->width, 0},
						  .tolerance = cell->tolerance};

	if (!isnan(cell->threshold))
	{
		problem.thresholds = &cell->threshold;
		problem.threshold_count = 1;
		problem.only_thresholds = true;
	}
	if (problem.function == GMS_COUNT)
		problem.shape = (GmsShape){1, 1, 0};
	if (!gms_shape_is_valid(problem.shape))
		fail("too many counters", "depth and width");
	return problem;
}
