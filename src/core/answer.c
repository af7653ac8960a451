#include "core/answer.h"

#include <math.h>

#include "core/null_interval.h"
#include "core/pins.h"
#include "core/statistic/value.h"

static GmsAnswer
answer_of_value(GmsValue value)
{
	return (GmsAnswer){.complete = true,
					   .settled = true,
					   .is_null = value.is_null,
					   .estimate = value.number,
					   .low = value.number,
					   .high = value.number};
}

GmsAnswer
gms_exact_answer(const GmsProblem *problem, const int64_t *const *inputs)
{
	int count = gms_function_inputs(problem->function);
	const int64_t *right = problem->constant ? problem->constant : inputs[count - 1];
	GmsShape shape = problem->shape;
	GmsAnswer answer = {.complete = true, .settled = true, .bounds_mean = true};

	if (problem->function == GMS_STATISTIC)
		return answer_of_value(gms_formula_value(problem->formula, inputs[0]));
	for (int i = 0; i < count; i++)
	{
		answer.self_join[i] = gms_join_size(inputs[i], inputs[i], shape);
		answer.unpinned[i] =
			shape.pinned ? gms_unpinned_self_join(inputs[i], shape) : answer.self_join[i];
	}
	if (problem->function == GMS_COUNT)
		answer.estimate = (double) inputs[0][0];
	else if (problem->function == GMS_SELF_JOIN)
		answer.estimate = answer.self_join[0];
	else
		answer.estimate = gms_join_size(inputs[0], right, shape);
	answer.low = answer.high = answer.estimate;
	answer.mean_low = answer.mean_high = gms_mean_join_size(inputs[0], right, shape);
	return answer;
}

/* Only the unpinned keys err. Their part of the join is taken to be as large as it can be. */
static GmsInterval
pinned_error(const GmsProblem *problem, const GmsAnswer *answer, double value, double confidence)
{
	int last = gms_function_inputs(problem->function) - 1;
	double most = (sqrt(answer->unpinned[0]) + answer->unseen[0]) *
				  (sqrt(answer->unpinned[last]) + answer->unseen[last]);
	double margin =
		gms_join_interval(most, most, most, gms_plain_shape(problem->shape), confidence).high -
		most;

	return (GmsInterval){value, value - margin, value + margin};
}

static GmsInterval
sketch_error(const GmsProblem *problem, const GmsAnswer *answer, double constant_size, double value,
			 double confidence)
{
	if (problem->shape.pinned)
		return pinned_error(problem, answer, value, confidence);
	if (problem->function == GMS_SELF_JOIN)
		return gms_self_join_interval(fmax(value, 0), problem->shape, confidence);
	return gms_join_interval(value, answer->self_join[0],
							 problem->constant ? constant_size : answer->self_join[1],
							 problem->shape, confidence);
}

/* Holds the interval of every median and mean that the answer allows. */
GmsInterval
gms_answer_interval(const GmsProblem *problem, const GmsAnswer *answer, double constant_size,
					double confidence)
{
	double medians[] = {fmin(answer->low, answer->estimate), fmax(answer->high, answer->estimate)};
	double means[] = {answer->mean_low, answer->mean_high};
	GmsInterval all = {answer->estimate, answer->estimate, answer->estimate};

	if (problem->function == GMS_STATISTIC || problem->function == GMS_PATTERN)
		return answer->is_null ? GMS_NULL_INTERVAL
							   : (GmsInterval){answer->estimate, answer->low, answer->high};
	if (problem->function == GMS_COUNT)
		return (GmsInterval){all.estimate, fmin(ceil(medians[0]), all.estimate),
							 fmax(floor(medians[1]), all.estimate)};
	for (int corner = 0; corner < 4; corner++)
	{
		GmsInterval one =
			sketch_error(problem, answer, constant_size, medians[corner / 2], confidence);

		if (answer->bounds_mean)
			one = gms_interval_given_mean(one, means[corner % 2], problem->shape);
		all.low = fmin(all.low, one.low);
		all.high = fmax(all.high, one.high);
	}
	return problem->function == GMS_SELF_JOIN ? gms_interval_of_count(all) : all;
}
