/*
 * Replays rows through a sliding window under each protocol for statistics, and prints the bytes.
 *
 *   replay PROGRAM MODE < rows      a row is: node sample x y. MODE is "alert" or "tolerance"
 *
 * After every batch it compares the answer, and the alert's state, with those of all the rows.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/alert_rule.h"
#include "core/counter_codec.h"
#include "core/memory.h"
#include "core/statistic/sums.h"
#include "simulated_statistic.h"

#define WINDOW_ROWS 20000
#define BATCH_ROWS 20
#define MAX_NODES 256
#define TOLERANCE 0.05

/* The value is above the alert's threshold a tenth of the time. The margin is a part of that. */
#define THRESHOLD_RANK 0.9
#define MARGIN 0.02

typedef struct Replay
{
	const GmsFormula *formula;
	size_t width;
	StatisticRow *rows;
	int row_count;
	int node_count;
	int batch_count;
	GmsValue *values; /* after each batch */
	bool has_alert;
	double threshold;
	int crossings;
} Replay;

[[noreturn]] static void
fail(const char *message)
{
	(void) fprintf(stderr, "replay: %s\n", message);
	exit(1);
}

static void
read_rows(Replay *replay)
{
	char line[200];

	while (fgets(line, sizeof line, stdin))
	{
		StatisticRow row;
		char *rest = line;

		row.node = (int) strtol(rest, &rest, 10);
		row.sample = (int) strtol(rest, &rest, 10);
		row.x = strtod(rest, &rest);
		row.y = strtod(rest, &rest);
		if (row.node < 0 || row.node >= MAX_NODES || row.sample < 0 ||
			row.sample >= replay->formula->sample_count)
			fail("a row has no such node or sample");
		if (replay->row_count % WINDOW_ROWS == 0)
			replay->rows =
				gms_realloc(replay->rows, (size_t) (replay->row_count + WINDOW_ROWS) * sizeof row);
		replay->rows[replay->row_count++] = row;
		if (row.node >= replay->node_count)
			replay->node_count = row.node + 1;
	}
	if (replay->row_count < WINDOW_ROWS)
		fail("the rows do not fill the window");
	replay->batch_count = 1 + (replay->row_count - WINDOW_ROWS) / BATCH_ROWS;
}

/* Batch 0 fills the window. */
static void
apply_batch(const Replay *replay, int batch, int64_t *counters, SimulatedNetwork *network)
{
	int end = WINDOW_ROWS + batch * BATCH_ROWS;

	for (int i = batch == 0 ? 0 : end - BATCH_ROWS; i < end; i++)
	{
		count_statistic_row(replay->formula, replay->rows[i], 1, counters, network);
		if (batch > 0)
			count_statistic_row(replay->formula, replay->rows[i - WINDOW_ROWS], -1, counters,
								network);
	}
}

static int
compare_doubles(const void *left, const void *right)
{
	return (*(double *) left > *(double *) right) - (*(double *) left < *(double *) right);
}

static void
find_truth(Replay *replay)
{
	int64_t *counters = gms_alloc(replay->width * sizeof *counters);
	double *sorted = gms_alloc((size_t) replay->batch_count * sizeof *sorted);
	int rank = (int) (THRESHOLD_RANK * replay->batch_count);
	char digits[32];

	replay->values = gms_alloc((size_t) replay->batch_count * sizeof(GmsValue));
	for (int batch = 0; batch < replay->batch_count; batch++)
	{
		apply_batch(replay, batch, counters, NULL);
		replay->values[batch] = gms_formula_value(replay->formula, counters);
		sorted[batch] = replay->values[batch].number;
	}
	qsort(sorted, (size_t) replay->batch_count, sizeof *sorted, compare_doubles);
	(void) snprintf(digits, sizeof digits, "%.3g", sorted[rank]);
	replay->threshold = strtod(digits, NULL);
	for (int batch = 1; batch < replay->batch_count; batch++)
		replay->crossings += (replay->values[batch].number > replay->threshold) !=
							 (replay->values[batch - 1].number > replay->threshold);
	gms_free(counters);
	gms_free(sorted);
}

/* With no protocol, each node sends its sums' change after every batch that touched it. */
static uint64_t
bytes_of_every_change(const Replay *replay)
{
	GmsProblem problem = statistic_problem(replay->formula, "auto", TOLERANCE);
	SimulatedNetwork network = network_create(&problem, replay->node_count);
	GmsBuffer sent = {0};
	uint64_t bytes;

	for (int batch = 0; batch < replay->batch_count; batch++)
	{
		apply_batch(replay, batch, NULL, &network);
		for (Node *node = network.nodes; node < network.nodes + replay->node_count; node++)
		{
			size_t before = sent.length;

			gms_counters_encode(&sent, node->counters[0], replay->width);
			if (sent.length == before + 1)
				sent.length = before;
			memset(node->counters[0], 0, replay->width * sizeof(int64_t));
		}
	}
	bytes = sent.length;
	gms_buffer_free(&sent);
	network_destroy(&network);
	return bytes;
}

static void
settle(SimulatedNetwork *network, GmsValue value)
{
	if (!network_settle(network) || network->refusals > 0)
		fail("the exchange does not end well");
	if (!statistic_answer_is_right(&network->problem, network->answer, value))
		fail("an answer is outside its tolerance, or has missed a crossing");
}

static uint64_t
bytes_of_protocol(const Replay *replay, const char *protocol, double margin)
{
	GmsProblem problem = statistic_problem(replay->formula, protocol, TOLERANCE);
	SimulatedNetwork network = network_create(&problem, replay->node_count);
	GmsAlertRule rule = {-INFINITY, replay->threshold, margin * fabs(replay->threshold)};
	double thresholds[GMS_ALERT_THRESHOLDS];
	bool is_firing = false;
	uint64_t bytes;

	for (int batch = 0; batch < replay->batch_count; batch++)
	{
		apply_batch(replay, batch, NULL, &network);
		for (int node = 0; batch == 0 && node < replay->node_count; node++)
			network_connect(&network, node);
		settle(&network, replay->values[batch]);
		if (!replay->has_alert ||
			(batch > 0 && gms_alert_fires(&rule, is_firing, network.answer.estimate) == is_firing))
			continue;
		is_firing = gms_alert_fires(&rule, is_firing, network.answer.estimate);
		network.problem.thresholds = thresholds;
		network.problem.threshold_count = gms_alert_thresholds(&rule, is_firing, thresholds);
		network.problem.only_thresholds = network.step_is_due = true;
		gms_coordinator_move_thresholds(network.coordinator, thresholds,
										network.problem.threshold_count, true);
		settle(&network, replay->values[batch]);
	}
	bytes = network.bytes;
	network_destroy(&network);
	return bytes;
}

static void
print_part(uint64_t bytes, uint64_t whole)
{
	double percent = 100.0 * (double) bytes / (double) whole;

	printf(" %.*f%% |", percent < 9.95, percent);
}

int
main(int argc, char **argv)
{
	static const char *const refined[] = {"geometric-balanced", "geometric-fitted",
										  "geometric-reference", "geometric-refined", "auto"};
	static Replay replay;
	uint64_t spheres;

	replay.formula = argc == 3 ? gms_formula_compile(argv[1]) : NULL;
	if (!replay.formula)
		fail("usage: replay PROGRAM MODE < rows");
	replay.width = gms_shape_counters(gms_sums_shape(replay.formula));
	replay.has_alert = strcmp(argv[2], "alert") == 0;
	read_rows(&replay);
	find_truth(&replay);

	spheres = bytes_of_protocol(&replay, "geometric", 0);
	printf(" %d |", replay.node_count);
	if (replay.has_alert)
		printf(" %d |", replay.crossings);
	printf(" %.1f |", (double) spheres / 1000);
	print_part(bytes_of_every_change(&replay), spheres);
	if (replay.has_alert)
		print_part(bytes_of_protocol(&replay, "geometric", MARGIN), spheres);
	for (size_t i = 0; i < sizeof refined / sizeof *refined; i++)
		print_part(bytes_of_protocol(&replay, refined[i], 0), spheres);
	if (replay.has_alert)
		print_part(bytes_of_protocol(&replay, "auto", MARGIN), spheres);
	printf("\n");
	return 0;
}
