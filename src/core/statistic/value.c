#include "core/statistic/value.h"

#include <math.h>

#include "core/memory.h"
#include "core/statistic/sums.h"

#define MAX_EXACT_POWER 16

typedef struct Result
{
	bool is_null;
	GmsRatio value;
} Result;

long double
gms_divergence(long double excess)
{
	return excess <= -1 ? 1 : (1 + excess) * log1pl(excess) - excess;
}

static GmsRatio
less_one(const GmsRatio *value)
{
	GmsRatio one = gms_ratio_of_integer(1);

	return gms_ratio_subtract(value, &one);
}

/* Near one, the digits that matter are those of the difference from one. */
static long double
logarithm(const GmsRatio *value)
{
	GmsRatio excess = less_one(value);
	long double near = gms_ratio_approximate(&excess);

	return fabsl(near) < 0.5 ? log1pl(near) : logl(gms_ratio_approximate(value));
}

static bool
raise_to(GmsRatio *result, const GmsRatio *base, const GmsRatio *exponent)
{
	long double power = gms_ratio_approximate(exponent);
	bool is_whole = power == truncl(power);

	if (is_whole && fabsl(power) <= MAX_EXACT_POWER)
		*result = gms_ratio_power(base, (int) power);
	else
		*result = gms_ratio(powl(gms_ratio_approximate(base), power));
	return !(gms_ratio_is_zero(base) && power < 0) &&
		   (gms_ratio_sign(base) >= 0 || is_whole || isnan(power));
}

/* Returns false for NULL. */
static bool
apply_function(GmsRatio *result, GmsOperation operation, const GmsRatio *operand)
{
	*result = *operand;
	switch (operation)
	{
		case GMS_SQRT:
			*result = gms_ratio(sqrtl(gms_ratio_approximate(operand)));
			return gms_ratio_sign(operand) >= 0;
		case GMS_LN:
			*result = gms_ratio(logarithm(operand));
			return gms_ratio_sign(operand) >= 0 && !gms_ratio_is_zero(operand);
		case GMS_EXP:
			*result = gms_ratio(expl(gms_ratio_approximate(operand)));
			break;
		case GMS_ABS:
			result->numerator.negative = false;
			break;
		case GMS_TRUNCATE:
			*result = gms_ratio_truncate(operand);
			break;
		case GMS_DIVERGENCE:
			*result = less_one(operand);
			*result = gms_ratio(gms_divergence(gms_ratio_approximate(result)));
			break;
		default:
			break;
	}
	return true;
}

/* Returns false for NULL. */
static bool
apply(GmsRatio *result, GmsOperation operation, const GmsRatio *left, const GmsRatio *right)
{
	switch (operation)
	{
		case GMS_ADD:
			*result = gms_ratio_add(left, right);
			return true;
		case GMS_SUBTRACT:
			*result = gms_ratio_subtract(left, right);
			return true;
		case GMS_MULTIPLY:
			*result = gms_ratio_multiply(left, right);
			return true;
		case GMS_DIVIDE:
			*result = gms_ratio_divide(left, right);
			return !gms_ratio_is_zero(right);
		case GMS_POWER:
			return raise_to(result, left, right);
		case GMS_UNLESS_ZERO:
			*result = *left;
			return !gms_ratio_is_zero(right);
		case GMS_GREATEST:
		case GMS_LEAST:
			*result = (gms_ratio_compare(left, right) > 0) == (operation == GMS_GREATEST) ? *left
																						  : *right;
			return true;
		default:
			return apply_function(result, operation, left);
	}
}

static void
take_step(const GmsFormula *formula, const GmsRatio *sums, Result *results, int index)
{
	GmsStep step = formula->steps[index];
	Result *result = &results[index];

	result->is_null = step.operation == GMS_NULL;
	if (step.operation == GMS_CONSTANT)
		result->value = formula->constants[step.left];
	else if (step.operation == GMS_SUM)
		result->value = sums[step.left];
	else if (gms_operation_is_leaf(step.operation))
		result->value = gms_ratio_of_integer(0);
	else if (!results[step.left].is_null && !results[step.right].is_null)
		result->is_null = !apply(&result->value, step.operation, &results[step.left].value,
								 &results[step.right].value);
	else if (gms_operation_skips_null(step.operation))
		*result = results[results[step.left].is_null ? step.right : step.left];
	else
		result->is_null = true;
}

GmsValue
gms_formula_value(const GmsFormula *formula, const int64_t *counters)
{
	Result *results = gms_alloc((size_t) formula->step_count * sizeof *results);
	const Result *last = &results[formula->result];
	GmsRatio sums[GMS_MAX_SUMS];
	GmsValue value;

	gms_sums_read(formula, counters, NULL, sums);
	for (int i = 0; i < formula->step_count; i++)
		take_step(formula, sums, results, i);
	value.is_null = last->is_null;
	value.number = last->is_null ? NAN : (double) gms_ratio_approximate(&last->value);
	gms_free(results);
	return value;
}
