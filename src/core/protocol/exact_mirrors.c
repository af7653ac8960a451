#include "core/protocol/exact_mirrors.h"

#include <math.h>
#include <stdckdint.h>
#include <string.h>

#include "core/estimate.h"
#include "core/memory.h"
#include "core/vector.h"

/* Past this, the products are summed afresh, lest rounding build up. */
#define MAX_PRODUCTS_WEAR 0x1p32

/* Likewise `grown`, once its wear is this many times the length of a growing mirror. */
#define MAX_GROWN_WEAR 0x1p14

static void
create_input(GmsExactInput *input, int sites, size_t counters)
{
	input->mirrors = gms_alloc((size_t) sites * sizeof(GmsExactMirror));
	input->sums = gms_alloc(counters * sizeof(GmsExactSum));
	input->grown = gms_alloc(counters * sizeof(double));
	input->drift = gms_alloc(counters * sizeof(int64_t));
	input->changed = gms_alloc(counters * sizeof(uint32_t));
	for (int site = 0; site < sites; site++)
		input->mirrors[site] =
			(GmsExactMirror){.counters = gms_alloc(counters * sizeof(int64_t)), .growth = 1};
}

GmsExactMirrors *
gms_exact_mirrors_create(const GmsCoordinator *coordinator)
{
	const GmsProblem *problem = &coordinator->problem;
	GmsExactMirrors *mirrors = gms_alloc(sizeof(GmsExactMirrors));
	size_t counters = gms_shape_counters(problem->shape);

	*mirrors = (GmsExactMirrors){.coordinator = coordinator,
								 .rows = gms_problem_rows(problem),
								 .counters = counters,
								 .products_wear = INFINITY};
	for (int input = 0; input < coordinator->inputs; input++)
		create_input(&mirrors->inputs[input], coordinator->sites, counters);
	mirrors->sides[0] = gms_alloc(counters * sizeof(double));
	mirrors->sides[1] = problem->function == GMS_SELF_JOIN ? mirrors->sides[0]
														   : gms_alloc(counters * sizeof(double));
	if (gms_problem_is_linear(problem))
		for (size_t i = 0; i < counters; i++)
			mirrors->sides[1][i] = (double) problem->constant[i];
	return mirrors;
}

static void
destroy_input(GmsExactInput *input, int sites)
{
	for (int site = 0; site < sites; site++)
	{
		gms_free(input->mirrors[site].counters);
		gms_drift_receiver_destroy(input->mirrors[site].receiver);
	}
	gms_free(input->mirrors);
	gms_free(input->sums);
	gms_free(input->grown);
	gms_free(input->drift);
	gms_free(input->changed);
	gms_key_list_free(&input->keys);
}

void
gms_exact_mirrors_destroy(GmsExactMirrors *mirrors)
{
	for (int input = 0; input < mirrors->coordinator->inputs; input++)
		destroy_input(&mirrors->inputs[input], mirrors->coordinator->sites);
	if (mirrors->sides[1] != mirrors->sides[0])
		gms_free(mirrors->sides[1]);
	gms_free(mirrors->sides[0]);
	gms_free(mirrors);
}

static double
total_at(const GmsExactInput *input, size_t at)
{
	return (double) input->sums[at].low + 0x1p64 * (double) input->sums[at].wraps +
		   input->grown[at];
}

static double
mirror_length(const GmsExactMirrors *mirrors, const GmsExactMirror *mirror)
{
	double square = 0;

	for (int row = 0; row < mirrors->rows.count; row++)
		square += mirror->squares[row];
	return sqrt(square);
}

static void
add_grown(GmsExactMirrors *mirrors, GmsExactInput *input, const GmsExactMirror *mirror,
		  double times)
{
	if (times == 0)
		return;
	for (size_t i = 0; i < mirrors->counters; i++)
		input->grown[i] += times * (double) mirror->counters[i];
	input->grown_wear += fabs(times) * mirror_length(mirrors, mirror);
}

static bool
grown_is_worn(const GmsExactMirrors *mirrors, const GmsExactInput *input)
{
	for (int site = 0; site < mirrors->coordinator->sites; site++)
		if (input->mirrors[site].growth != 1 &&
			input->grown_wear <= MAX_GROWN_WEAR * mirror_length(mirrors, &input->mirrors[site]))
			return false;
	return true;
}

void
gms_exact_mirrors_grow(GmsExactMirrors *mirrors, int site, int input, double growth)
{
	GmsExactInput *state = &mirrors->inputs[input];
	GmsExactMirror *mirror = &state->mirrors[site];

	if (growth == mirror->growth)
		return;
	add_grown(mirrors, state, mirror, growth - mirror->growth);
	mirror->growth = growth;
	if (grown_is_worn(mirrors, state))
	{
		memset(state->grown, 0, mirrors->counters * sizeof(double));
		state->grown_wear = 0;
		for (int other = 0; other < mirrors->coordinator->sites; other++)
			add_grown(mirrors, state, &state->mirrors[other], state->mirrors[other].growth - 1);
	}
	for (size_t i = 0; i < mirrors->counters; i++)
		mirrors->sides[input][i] = total_at(state, i);
	mirrors->products_wear = INFINITY;
}

static void
forget_changes(GmsExactInput *input)
{
	for (size_t i = 0; i < input->changes; i++)
		input->drift[input->changed[i]] = 0;
	input->changes = 0;
}

static void
list_changes(GmsExactInput *input, size_t counters)
{
	input->changes = 0;
	for (size_t at = 0; at < counters; at++)
		if (input->drift[at] != 0)
			input->changed[input->changes++] = (uint32_t) at;
}

/* Most drifts are a key or two, and need no pass over the counters. */
static void
spread_keys(GmsExactInput *input, GmsShape shape, const GmsKeyList *list)
{
	for (int i = 0; i < list->count; i++)
		gms_sketch_update(input->drift, shape, &list->keys[i].update, 1);
	if (list->count > shape.width)
	{
		list_changes(input, gms_shape_counters(shape));
		return;
	}
	for (int row = 0; row < shape.depth; row++)
		for (int i = 0; i < list->count; i++)
			input->changed[input->changes++] =
				(uint32_t) (row * shape.width) +
				gms_cell(list->keys[i].update.hash, row, shape.width).column;
}

static void
change_total(GmsExactMirrors *mirrors, int input, size_t at, GmsRowProducts *products)
{
	double *const *sides = mirrors->sides;
	double left = sides[0][at];
	double right = sides[1][at];

	sides[input][at] = total_at(&mirrors->inputs[input], at);

	double left_change = sides[0][at] * sides[0][at] - left * left;
	double right_change = sides[1][at] * sides[1][at] - right * right;

	products->squares[0] += left_change;
	products->squares[1] += right_change;
	products->value += sides[0][at] * sides[1][at] - left * right;
	mirrors->products_wear += fabs(left_change) + fabs(right_change);
}

/* Adds the input's listed changes to the site's mirror. */
static void
apply_changes(GmsExactMirrors *mirrors, int site, int input)
{
	GmsExactInput *state = &mirrors->inputs[input];
	GmsExactMirror *mirror = &state->mirrors[site];
	size_t width = mirrors->rows.width;
	bool is_exact = true;

	gms_exact_mirrors_grow(mirrors, site, input, 1);
	for (size_t i = 0, row = 0; i < state->changes; i++)
	{
		size_t at = state->changed[i];
		int64_t change = state->drift[at];
		GmsExactSum *sum = &state->sums[at];

		state->drift[at] = 0;
		while (at >= (row + 1) * width)
			row++;
		is_exact &= mirror->squares[row] < GMS_EXACT_LIMIT;
		mirror->squares[row] += (double) change * (double) (2 * mirror->counters[at] + change);
		mirror->counters[at] += change;
		if (ckd_add(&sum->low, sum->low, change))
			sum->wraps += change > 0 ? 1 : -1;
		change_total(mirrors, input, at, &mirrors->products[row]);
	}
	state->changes = 0;
	for (int row = 0; !is_exact && row < mirrors->rows.count; row++)
	{
		const int64_t *counters = mirror->counters + (size_t) row * width;

		mirror->squares[row] = gms_vector_dot(counters, counters, width);
	}
}

/* Turns the input's drift from the mirror's new counters into its change. */
static bool
subtract_mirror(GmsExactMirrors *mirrors, int site, GmsExactInput *input)
{
	bool fits = gms_vector_subtract(input->drift, input->mirrors[site].counters, mirrors->counters);

	list_changes(input, mirrors->counters);
	return fits;
}

static void
read_drift(GmsExactMirrors *mirrors, int site, GmsExactInput *input, bool is_sent, GmsReader *in)
{
	const GmsExactMirror *mirror = &input->mirrors[site];

	input->came_as_keys =
		is_sent && gms_get_drift_or_keys(in, mirror->receiver, input->drift, &input->keys);
	if (input->came_as_keys)
		spread_keys(input, mirrors->coordinator->problem.shape, &input->keys);
	else if (is_sent)
		list_changes(input, mirrors->counters);
	if (mirrors->coordinator->links[site].state == GMS_LINK_JOINING)
		in->failed |= !subtract_mirror(mirrors, site, input);
	for (size_t i = 0; i < input->changes; i++)
	{
		size_t at = input->changed[i];
		int64_t counter;

		in->failed |= ckd_add(&counter, mirror->counters[at], input->drift[at]) ||
					  !gms_is_site_counter(counter);
	}
}

bool
gms_exact_mirrors_receive(GmsExactMirrors *mirrors, int site, unsigned inputs, GmsReader *in)
{
	int count = mirrors->coordinator->inputs;
	bool is_joining = mirrors->coordinator->links[site].state == GMS_LINK_JOINING;
	unsigned affected = is_joining ? ~0U : inputs;

	in->failed |= inputs >> count != 0;
	for (int input = 0; input < count && !in->failed; input++)
		if (affected >> input & 1)
			read_drift(mirrors, site, &mirrors->inputs[input], inputs >> input & 1, in);
	for (int input = 0; input < count; input++)
		if (!gms_finished(in))
			forget_changes(&mirrors->inputs[input]);
		else if (affected >> input & 1)
			apply_changes(mirrors, site, input);
	return gms_finished(in);
}

static void
recall_mirror(const GmsExactMirrors *mirrors, int site, int input, int64_t *counters)
{
	const GmsExactMirror *mirror = &mirrors->inputs[input].mirrors[site];
	const double most = (double) GMS_MAX_SITE_COUNTER;

	for (size_t i = 0; i < mirrors->counters; i++)
		counters[i] =
			llround(fmax(-most, fmin(most, mirror->growth * (double) mirror->counters[i])));
}

static void
replace_mirror(GmsExactMirrors *mirrors, int site, int input, const int64_t *counters)
{
	GmsExactInput *state = &mirrors->inputs[input];

	memmove(state->drift, counters, mirrors->counters * sizeof(int64_t));
	subtract_mirror(mirrors, site, state);
	apply_changes(mirrors, site, input);
}

void
gms_exact_mirrors_attach(GmsExactMirrors *mirrors, int site)
{
	for (int input = 0; input < mirrors->coordinator->inputs; input++)
		mirrors->inputs[input].mirrors[site].receiver =
			gms_drift_receiver_create(mirrors->coordinator->problem.shape);
}

/* What is left of a detached site is integers, the same as a recall gives. */
void
gms_exact_mirrors_detach(GmsExactMirrors *mirrors, int site)
{
	for (int input = 0; input < mirrors->coordinator->inputs; input++)
	{
		GmsExactInput *state = &mirrors->inputs[input];

		gms_drift_receiver_destroy(state->mirrors[site].receiver);
		state->mirrors[site].receiver = NULL;
		if (state->mirrors[site].growth == 1)
			continue;
		recall_mirror(mirrors, site, input, state->drift);
		replace_mirror(mirrors, site, input, state->drift);
	}
}

bool
gms_exact_mirrors_total(const GmsExactMirrors *mirrors, int input, int64_t *total)
{
	const GmsExactSum *sums = mirrors->inputs[input].sums;

	for (size_t at = 0; at < mirrors->counters; at++)
		total[at] = sums[at].wraps == 0 ? sums[at].low : INT64_MAX;
	return gms_are_site_counters(total, mirrors->counters);
}

static void
sum_products(GmsExactMirrors *mirrors)
{
	const double *left = mirrors->sides[0];
	const double *right = mirrors->sides[1];

	mirrors->products_wear = 0;
	for (int row = 0; row < mirrors->rows.count; row++)
	{
		GmsRowProducts products = {0};

		for (size_t i = 0; i < mirrors->rows.width; i++, left++, right++)
		{
			products.squares[0] += *left * *left;
			products.squares[1] += *right * *right;
			products.value += *left * *right;
		}
		mirrors->products[row] = products;
		if (products.squares[0] + products.squares[1] > GMS_EXACT_LIMIT)
			mirrors->products_wear = MAX_PRODUCTS_WEAR;
	}
}

GmsAnswer
gms_exact_mirrors_answer(GmsExactMirrors *mirrors)
{
	GmsRows rows = mirrors->rows;
	GmsAnswer answer = {.settled = true};
	double values[GMS_MAX_DEPTH];

	if (mirrors->products_wear > MAX_PRODUCTS_WEAR)
		sum_products(mirrors);
	for (int input = 0; input < mirrors->coordinator->inputs; input++)
	{
		for (int row = 0; row < rows.count; row++)
			values[row] = mirrors->products[row].squares[input];
		answer.self_join[input] = rows.scale * gms_median(values, rows.count);
	}
	for (int row = 0; row < rows.count; row++)
		values[row] = mirrors->products[row].value;
	answer.estimate = answer.low = answer.high = rows.scale * gms_median(values, rows.count);
	return answer;
}

void
gms_exact_mirrors_recall(const GmsCoordinator *coordinator, int site, int input, int64_t *counters)
{
	recall_mirror(*(GmsExactMirrors **) coordinator->state, site, input, counters);
}

void
gms_exact_mirrors_assume(GmsCoordinator *coordinator, int site, int input, const int64_t *counters)
{
	replace_mirror(*(GmsExactMirrors **) coordinator->state, site, input, counters);
}
