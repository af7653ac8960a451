#include "brute_force.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"

#define ROUNDING 1e-13

static int
compare_doubles(const void *left, const void *right)
{
	return (*(const double *) left > *(const double *) right) -
		   (*(const double *) left < *(const double *) right);
}

static double
row_value(const GmsProblem *problem, const int64_t *sums, int row)
{
	const int64_t one = 1;
	const int64_t *partners[] = {[GMS_SELF_JOIN] = sums,
								 [GMS_JOIN] = sums + gms_shape_counters(problem->shape),
								 [GMS_LINEAR] = problem->constant,
								 [GMS_COUNT] = &one};
	__int128 total = 0;

	for (int place = row * problem->shape.width; place < (row + 1) * problem->shape.width; place++)
		total += (__int128) sums[place] * partners[problem->function][place];
	return (double) total;
}

TrueValue
brute_force_value(const GmsProblem *problem, const int64_t *sums)
{
	int depth = problem->shape.depth;
	int first = gms_protocol_takes_mean(problem->protocol) ? 0 : (depth - 1) / 2;
	double rows[GMS_MAX_DEPTH];
	TrueValue truth = {0};

	for (int row = 0; row < depth; row++)
		rows[row] = row_value(problem, sums, row);
	qsort(rows, (size_t) depth, sizeof(double), compare_doubles);
	for (int row = first; row < depth - first; row++)
	{
		truth.value += rows[row] / (depth - 2 * first);
		truth.rounding += ROUNDING * fabs(rows[row]);
	}
	return truth;
}

TrueValue
brute_force_sum(const GmsProblem *problem, const int64_t *counters[][GMS_MAX_INPUTS], int nodes)
{
	size_t count = gms_shape_counters(problem->shape);
	size_t inputs = (size_t) gms_function_inputs(problem->function);
	int64_t *sums = gms_alloc(inputs * count * sizeof(int64_t));
	TrueValue truth;

	for (int node = 0; node < nodes; node++)
		for (size_t input = 0; input < inputs; input++)
			for (size_t i = 0; i < count; i++)
				sums[input * count + i] += counters[node][input][i];
	truth = brute_force_value(problem, sums);
	gms_free(sums);
	return truth;
}

bool
answer_is_right(const GmsProblem *problem, GmsAnswer answer, TrueValue truth)
{
	return answer.complete && answer.settled &&
		   fabs(answer.estimate - truth.value) <=
			   problem->tolerance * fabs(truth.value) + truth.rounding &&
		   answer.low <= truth.value + truth.rounding &&
		   answer.high >= truth.value - truth.rounding;
}
