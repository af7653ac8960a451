#include "core/statistic/bound.h"

#include <math.h>

#include "core/statistic/value.h"

/* More than the relative error of any one step's arithmetic. */
#define ROUNDING 0x1p-46

#define PROBE_STEP 0x1p-4

/* A function that bends one way only, over the range of its operand. */
typedef struct Curve
{
	GmsOperation operation;
	double power; /* for GMS_POWER */
	double turn;  /* the only place where it may turn from falling to rising; NaN if none */
} Curve;

static const GmsBound unknown = {.outcome = GMS_UNKNOWN};
static const GmsBound null = {.outcome = GMS_ALWAYS_NULL};

double
gms_dot(const double *left, const double *right, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += left[i] * right[i];
	return sum;
}

static GmsBound
exactly(double value)
{
	return (GmsBound){.centre = value, .low = value, .high = value};
}

static bool
is_fixed(const GmsBound *bound)
{
	return bound->low == bound->high;
}

static double
size_of(const GmsBound *bound)
{
	return fabs(bound->centre) + bound->reach + bound->error;
}

/* Both ends may have been rounded. */
static void
confine(GmsBound *bound, double low, double high)
{
	bound->low = fmax(bound->low, low - ROUNDING * fabs(low));
	bound->high = fmin(bound->high, high + ROUNDING * fabs(high));
	if (!(bound->low <= bound->high))
		bound->outcome = GMS_UNKNOWN;
}

/* Works out the rest from the centre, error and slopes. Squares of the slopes could underflow. */
static void
measure(GmsBound *bound, int count)
{
	long double squares = 0;

	for (int i = 0; i < count; i++)
		squares += (long double) bound->slopes[i] * bound->slopes[i];
	bound->reach = (double) sqrtl(squares);
	bound->low = bound->centre - bound->reach - bound->error;
	bound->high = bound->centre + bound->reach + bound->error;
	bound->outcome = isfinite(size_of(bound)) ? GMS_ALWAYS_A_NUMBER : GMS_UNKNOWN;
}

/* a * left + b * right + shift, give or take `error`. */
static GmsBound
combine(double a, const GmsBound *left, double b, const GmsBound *right, double shift, double error,
		int count)
{
	GmsBound sum = {.centre = a * left->centre + b * right->centre + shift};

	for (int i = 0; i < count; i++)
		sum.slopes[i] = a * left->slopes[i] + b * right->slopes[i];
	sum.error =
		error + fabs(a) * left->error + fabs(b) * right->error +
		ROUNDING * (fabs(a) * size_of(left) + fabs(b) * size_of(right) + fabs(shift) + error);
	measure(&sum, count);
	return sum;
}

static GmsBound
add(const GmsBound *left, double sign, const GmsBound *right, int count)
{
	GmsBound sum = combine(1, left, sign, right, 0, 0, count);

	confine(&sum, left->low + (sign > 0 ? right->low : -right->high),
			left->high + (sign > 0 ? right->high : -right->low));
	return sum;
}

static void
confine_to_product(GmsBound *bound, const GmsBound *left, double low, double high)
{
	double a = left->low * low;
	double b = left->low * high;
	double c = left->high * low;
	double d = left->high * high;

	confine(bound, fmin(fmin(a, b), fmin(c, d)), fmax(fmax(a, b), fmax(c, d)));
}

/* On the unit ball, (u . z)(v . z) is within |u||v| / 2 of u . v / 2. */
static GmsBound
multiply(const GmsBound *left, const GmsBound *right, int count)
{
	double shift = gms_dot(left->slopes, right->slopes, count) / 2 - left->centre * right->centre;
	double error = left->reach * right->reach / 2 + left->error * (right->reach + right->error) +
				   right->error * left->reach;
	GmsBound product = combine(right->centre, left, left->centre, right, shift, error, count);

	confine_to_product(&product, left, right->low, right->high);
	if (left == right)
		confine(&product, 0, INFINITY);
	return product;
}

static double
height(Curve curve, double x)
{
	switch (curve.operation)
	{
		case GMS_LN:
			return log(x);
		case GMS_EXP:
			return exp(x);
		case GMS_ABS:
			return fabs(x);
		case GMS_DIVERGENCE:
			return (double) gms_divergence((long double) x - 1);
		default:
			return pow(x, curve.power);
	}
}

/*
 * The furthest that such a curve strays from its chord, with the sign of the side. On each half of
 * the range, it keeps within the line through the middle and a point just inside the other half.
 */
static double
greatest_sag(Curve curve, const GmsBound *operand, double first, double last)
{
	double sags[3];

	for (int i = 0; i < 3; i++)
	{
		double part = 0.5 + (i - 1) * PROBE_STEP;

		sags[i] = height(curve, operand->low + part * (operand->high - operand->low)) -
				  (first + part * (last - first));
	}
	return copysign(fabs(sags[1]) + fmax(0, fabs(sags[1]) - fmin(fabs(sags[0]), fabs(sags[2]))) *
										(0.5 / PROBE_STEP),
					sags[1]);
}

static GmsBound
follow(Curve curve, const GmsBound *operand, int count)
{
	double middle = operand->low / 2 + operand->high / 2;
	double first = height(curve, operand->low);
	double last = height(curve, operand->high);
	double slope = is_fixed(operand) ? 0 : (last - first) / (operand->high - operand->low);
	double sag = greatest_sag(curve, operand, first, last) / 2;
	double turn = operand->low < curve.turn && curve.turn < operand->high ? 0 : first;
	GmsBound result = combine(slope, operand, 0, operand, (first + last) / 2 + sag - slope * middle,
							  fabs(sag) + ROUNDING * (fabs(first) + fabs(last)), count);

	confine(&result, fmin(turn, fmin(first, last)), fmax(first, last));
	return result;
}

/* As q + (left - q * right) / right, which loses little while the two grow in proportion. */
static GmsBound
divide(const GmsBound *left, const GmsBound *right, int count)
{
	double guess = right->centre == 0 ? 0 : left->centre / right->centre;
	GmsBound inverse;
	GmsBound rest;

	if (right->low <= 0 && right->high >= 0)
		return is_fixed(right) ? null : unknown;
	inverse = follow((Curve){GMS_POWER, -1, NAN}, right, count);
	rest = combine(1, left, -guess, right, 0, 0, count);
	rest = multiply(&rest, &inverse, count);
	rest = combine(1, &rest, 0, &rest, guess, 0, count);
	confine_to_product(&rest, left, inverse.low, inverse.high);
	return rest;
}

static GmsBound
raise_to_constant(const GmsBound *base, double power, int count)
{
	bool is_whole = power == trunc(power);
	GmsBound lower;

	if (base->low > 0 || (base->low == 0 && power > 0) || (base->high < 0 && is_whole))
		return follow((Curve){GMS_POWER, power, NAN}, base, count);
	if (base->high < 0 || (is_fixed(base) && power < 0))
		return null;
	if (!is_whole || power <= 0)
		return unknown;
	if (fmod(power, 2) == 0)
		return follow((Curve){GMS_POWER, power, 0}, base, count);
	lower = follow((Curve){GMS_POWER, power - 1, 0}, base, count);
	return lower.outcome == GMS_UNKNOWN ? unknown : multiply(&lower, base, count);
}

static GmsBound
raise_to(const GmsBound *base, const GmsBound *exponent, int count)
{
	GmsBound result;

	if (is_fixed(exponent))
		return raise_to_constant(base, exponent->low, count);
	if (base->low <= 0)
		return unknown;
	result = follow((Curve){GMS_LN, 0, NAN}, base, count);
	result = multiply(&result, exponent, count);
	return follow((Curve){GMS_EXP, 0, NAN}, &result, count);
}

static GmsBound
truncate_bound(const GmsBound *operand, int count)
{
	GmsBound result = combine(1, operand, 0, operand, 0, 1, count);

	confine(&result, trunc(operand->low), trunc(operand->high));
	return trunc(operand->low) == trunc(operand->high) ? exactly(trunc(operand->low)) : result;
}

/* The greatest for a sign of 1, and the least for -1: (left + right + sign * |left - right|) / 2.
 */
static GmsBound
extreme(const GmsBound *left, double sign, const GmsBound *right, int count)
{
	GmsBound gap = add(left, -1, right, count);
	GmsBound sum = add(left, 1, right, count);

	if (gap.outcome == GMS_UNKNOWN)
		return unknown;
	if (gap.low >= 0 || gap.high <= 0)
		return (gap.low >= 0) == (sign > 0) ? *left : *right;
	gap = follow((Curve){GMS_ABS, 0, 0}, &gap, count);
	sum = combine(0.5, &sum, sign / 2, &gap, 0, 0, count);
	confine(&sum, sign * fmax(sign * left->low, sign * right->low),
			sign * fmax(sign * left->high, sign * right->high));
	return sum;
}

static GmsBound
not_negative(GmsBound bound)
{
	confine(&bound, 0, INFINITY);
	return bound;
}

static GmsBound
apply(GmsOperation operation, const GmsBound *left, const GmsBound *right, int count)
{
	switch (operation)
	{
		case GMS_SQRT:
			return raise_to_constant(left, 0.5, count);
		case GMS_LN:
			return left->high <= 0 ? null : follow((Curve){GMS_LN, 0, NAN}, left, count);
		case GMS_EXP:
			return follow((Curve){GMS_EXP, 0, NAN}, left, count);
		case GMS_ABS:
			return follow((Curve){GMS_ABS, 0, 0}, left, count);
		case GMS_DIVERGENCE:
			return left->low < 0 ? unknown : follow((Curve){GMS_DIVERGENCE, 0, 1}, left, count);
		case GMS_TRUNCATE:
			return truncate_bound(left, count);
		case GMS_NOT_NEGATIVE:
			return not_negative(*left);
		case GMS_ADD:
		case GMS_SUBTRACT:
			return add(left, operation == GMS_ADD ? 1 : -1, right, count);
		case GMS_MULTIPLY:
			return multiply(left, right, count);
		case GMS_DIVIDE:
			return divide(left, right, count);
		case GMS_POWER:
			return raise_to(left, right, count);
		case GMS_UNLESS_ZERO:
			if (right->low <= 0 && right->high >= 0)
				return is_fixed(right) ? null : unknown;
			return *left;
		default:
			return extreme(left, operation == GMS_GREATEST ? 1 : -1, right, count);
	}
}

static GmsBound
take_step(GmsOperation operation, const GmsBound *left, const GmsBound *right, int count)
{
	if (operation == GMS_COALESCE && left->outcome != GMS_ALWAYS_NULL)
		return *left;
	if (left->outcome == GMS_ALWAYS_NULL)
		return gms_operation_skips_null(operation) ? *right : null;
	if (right->outcome == GMS_ALWAYS_NULL)
		return gms_operation_skips_null(operation) ? *left : null;
	if (left->outcome == GMS_UNKNOWN || right->outcome == GMS_UNKNOWN)
		return unknown;
	return apply(operation, left, right, count);
}

static GmsBound
bound_sum(const GmsFormula *formula, int sum, GmsBound bound)
{
	measure(&bound, formula->sum_count);
	return formula->sums[sum].moment == GMS_ROWS ? not_negative(bound) : bound;
}

const GmsBound *
gms_formula_bound(const GmsFormula *formula, const double *pivots, const GmsBound *sums,
				  GmsBound *steps)
{
	for (int i = 0; i < formula->step_count; i++)
	{
		GmsStep step = formula->steps[i];

		if (step.operation == GMS_NULL)
			steps[i] = null;
		else if (step.operation == GMS_CONSTANT)
			steps[i] = exactly((double) gms_ratio_approximate(&formula->constants[step.left]));
		else if (step.operation == GMS_PIVOT)
			steps[i] = exactly(pivots[step.left]);
		else if (step.operation == GMS_SUM)
			steps[i] = bound_sum(formula, step.left, sums[step.left]);
		else
			steps[i] = take_step(step.operation, &steps[step.left], &steps[step.right],
								 formula->sum_count);
	}
	return &steps[formula->result];
}
