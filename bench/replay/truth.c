#include "truth.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

Truth
truth_create(const GmsProblem *problem)
{
	Truth truth = {.problem = *problem, .takes_mean = gms_protocol_takes_mean(problem->protocol)};

	for (int input = 0; input < GMS_MAX_INPUTS; input++)
		truth.sums[input] = gms_alloc(gms_shape_counters(problem->shape) * sizeof(int64_t));
	return truth;
}

void
truth_destroy(Truth *truth)
{
	for (int input = 0; input < GMS_MAX_INPUTS; input++)
		gms_free(truth->sums[input]);
}

void
truth_update(Truth *truth, int input, GmsUpdate update)
{
	const GmsProblem *problem = &truth->problem;

	if (problem->function == GMS_COUNT)
	{
		truth->rows[0] += update.weight;
		return;
	}
	for (int row = 0; row < problem->shape.depth; row++)
	{
		GmsCell cell = gms_cell(update.hash, row, problem->shape.width);
		size_t at = (size_t) row * (size_t) problem->shape.width + cell.column;
		int64_t change = update.weight * cell.sign;

		if (problem->function == GMS_SELF_JOIN)
			truth->rows[row] += change * (2 * truth->sums[0][at] + change);
		else if (problem->function == GMS_JOIN)
			truth->rows[row] += change * truth->sums[1 - input][at];
		else
			truth->rows[row] += change * problem->constant[at];
		truth->sums[input][at] += change;
	}
}

double
truth_value(const Truth *truth)
{
	int depth = truth->problem.shape.depth;
	int64_t sorted[GMS_MAX_DEPTH] = {0};
	int64_t sum = 0;

	for (int row = 0; row < depth; row++)
		sum += truth->rows[row];
	if (truth->takes_mean)
		return (double) sum / depth;
	for (int row = 0; row < depth; row++)
	{
		int place = row;

		for (; place > 0 && sorted[place - 1] > truth->rows[row]; place--)
			sorted[place] = sorted[place - 1];
		sorted[place] = truth->rows[row];
	}

	int64_t middles = sorted[(depth - 1) / 2] + sorted[depth / 2];

	return (double) middles / 2;
}

static int
compare_keys(const void *left, const void *right)
{
	int64_t a = ((const Change *) left)->key;
	int64_t b = ((const Change *) right)->key;

	return (a > b) - (a < b);
}

double
unsketched_value(const Cell *cell, const Stream *stream)
{
	GmsFunction function = cell_problem(cell).function;
	Change *sorted = gms_alloc(stream->count * sizeof(Change));
	double value = 0;

	memcpy(sorted, stream->changes, stream->count * sizeof(Change));
	qsort(sorted, stream->count, sizeof(Change), compare_keys);
	for (size_t i = 0; i < stream->count;)
	{
		int64_t key = sorted[i].key;
		double counts[GMS_MAX_INPUTS] = {0};

		for (; i < stream->count && sorted[i].key == key; i++)
			counts[sorted[i].input] += sorted[i].weight;
		if (function == GMS_SELF_JOIN || function == GMS_JOIN)
			value += counts[0] * counts[function == GMS_JOIN];
		else if ((double) key >= cell->low && (double) key <= cell->high)
			value += counts[0];
	}
	gms_free(sorted);
	return value;
}
