#include "simulated_statistic.h"

#include <math.h>

#include "core/statistic/rounds.h"
#include "core/statistic/sums.h"

GmsProblem
statistic_problem(const GmsFormula *formula, const char *protocol, double tolerance)
{
	return (GmsProblem){.protocol = gms_statistic_protocol_find(protocol),
						.function = GMS_STATISTIC,
						.shape = gms_sums_shape(formula),
						.tolerance = tolerance,
						.formula = formula};
}

void
count_statistic_row(const GmsFormula *formula, StatisticRow row, int sign, int64_t *counters,
					SimulatedNetwork *network)
{
	GmsUpdate updates[GMS_MAX_ROW_UPDATES];
	GmsAddend values[2];
	int count;

	for (int i = 0; i < 2; i++)
	{
		if (formula->samples[row.sample].radix == GMS_BINARY_RADIX)
			gms_addend_of_double(&values[i], i == 0 ? row.x : row.y);
		else
			gms_addend_of_integer(&values[i], (int64_t) (i == 0 ? row.x : row.y));
	}
	count = gms_sums_of_row(formula, row.sample, values, updates);
	for (int i = 0; i < count; i++)
	{
		updates[i].weight *= sign;
		if (network)
			network_update(network, row.node, 0, updates[i]);
	}
	if (counters)
		gms_sketch_update(counters, gms_sums_shape(formula), updates, (size_t) count);
}

static int
side_of(double value, double threshold)
{
	return (value > threshold) - (value < threshold);
}

bool
statistic_answer_is_right(const GmsProblem *problem, GmsAnswer answer, GmsValue value)
{
	bool is_right = answer.complete && answer.settled && answer.is_null == value.is_null;

	if (!isfinite(value.number))
		return is_right &&
			   (isnan(value.number) ? isnan(answer.estimate) : answer.estimate == value.number);
	for (int i = 0; i < problem->threshold_count; i++)
		is_right &= side_of(answer.estimate, problem->thresholds[i]) ==
					side_of(value.number, problem->thresholds[i]);
	return is_right && answer.low <= value.number && value.number <= answer.high &&
		   (problem->only_thresholds ||
			fabs(answer.estimate - value.number) <= problem->tolerance * fabs(value.number));
}
