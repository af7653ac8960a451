#include "core/pattern/weight.h"

#include <math.h>
#include <stdckdint.h>

/* For SUM and AVG, these are totals over all the matches. */
enum
{
	MATCHES,
	TERMS, /* how many amounts there are */
	GAINS,
	LOSSES
};

/* For MIN and MAX, MATCHES is 0 or 1. The better an amount, the higher its rank; none has 0. */
#define RANK 1
#define RANK_OF_ZERO ((unsigned __int128) 1 << 127)

#define FARTHEST_EXPONENT 8000

static GmsNumber
view_of(unsigned __int128 value, uint64_t *limbs)
{
	limbs[0] = (uint64_t) value;
	limbs[1] = (uint64_t) (value >> 64);
	return gms_number_view(limbs, 2);
}

static void
raise_rank(GmsNumber *rank, const GmsNumber *other)
{
	if (gms_number_compare(other, rank) <= 0)
		return;
	gms_number_clear(rank);
	gms_number_add(rank, other);
}

void
gms_weight_add_measured_product(const GmsPattern *pattern, GmsNumber *target, const GmsNumber *left,
								const GmsNumber *right)
{
	if (gms_number_is_zero(&left[MATCHES]) || gms_number_is_zero(&right[MATCHES]))
		return;
	if (gms_pattern_seeks_extreme(pattern))
	{
		target[MATCHES].small = 1;
		raise_rank(&target[RANK], &left[RANK]);
		raise_rank(&target[RANK], &right[RANK]);
		return;
	}
	gms_number_add_product(&target[MATCHES], &left[MATCHES], &right[MATCHES]);
	for (int total = TERMS; total <= LOSSES; total++)
	{
		gms_number_add_product(&target[total], &left[total], &right[MATCHES]);
		gms_number_add_product(&target[total], &right[total], &left[MATCHES]);
	}
}

void
gms_weight_add_events(const GmsPattern *pattern, GmsNumber *target, uint64_t count,
					  const GmsAmount *amount)
{
	GmsNumber events = {.small = count};
	uint64_t limbs[2];
	GmsNumber view;

	if (gms_pattern_seeks_extreme(pattern))
		target[MATCHES].small = 1;
	else
		gms_number_add(&target[MATCHES], &events);
	if (!amount || pattern->aggregate == GMS_AGGREGATE_COUNT)
		return;
	if (gms_pattern_seeks_extreme(pattern))
	{
		GmsAmount merit = pattern->aggregate == GMS_AGGREGATE_MAX ? *amount : -*amount;

		view = view_of(RANK_OF_ZERO + (unsigned __int128) merit, limbs);
		raise_rank(&target[RANK], &view);
		return;
	}
	view = view_of((unsigned __int128) (*amount < 0 ? -*amount : *amount), limbs);
	gms_number_add(&target[TERMS], &events);
	gms_number_add_product(&target[*amount < 0 ? LOSSES : GAINS], &view, &events);
}

static long double
ratio(const GmsNumber *dividend, const GmsNumber *divisor)
{
	int64_t above;
	int64_t below;
	long double quotient =
		gms_number_approximate(dividend, &above) / gms_number_approximate(divisor, &below);

	return ldexpl(quotient, (int) fmin(fmax((double) (above - below), -FARTHEST_EXPONENT),
									   FARTHEST_EXPONENT));
}

static void
subtract_limbs(uint64_t *larger, const GmsNumber *smaller)
{
	uint64_t limbs[GMS_EXACT_LIMBS] = {0};
	uint64_t borrow = 0;

	gms_number_limbs(smaller, limbs);
	for (int i = 0; i < GMS_EXACT_LIMBS; i++)
	{
		bool under = ckd_sub(&larger[i], larger[i], limbs[i]);

		borrow = ckd_sub(&larger[i], larger[i], borrow) || under;
	}
}

/* (gains - losses) / (divisor * 10^decimals) */
static GmsPatternValue
quotient_of(const GmsNumber *gains, const GmsNumber *losses, const GmsNumber *divisor, int decimals)
{
	GmsPatternValue value = {.sign = gms_number_compare(gains, losses), .decimals = decimals};
	const GmsNumber *larger = value.sign < 0 ? losses : gains;
	const GmsNumber *smaller = value.sign < 0 ? gains : losses;
	long double size;

	if (gms_number_is_huge(larger) || gms_number_is_huge(divisor))
	{
		value.kind = GMS_VALUE_HUGE;
		size = value.sign ? ratio(larger, divisor) * (1 - ratio(smaller, larger)) : 0;
	}
	else
	{
		GmsNumber difference;

		value.kind = GMS_VALUE_EXACT;
		gms_number_limbs(larger, value.numerator);
		subtract_limbs(value.numerator, smaller);
		gms_number_limbs(divisor, value.denominator);
		difference = gms_number_view(value.numerator, GMS_EXACT_LIMBS);
		size = ratio(&difference, divisor);
	}
	value.estimate = (double) (value.sign * size / powl(10, decimals));
	return value;
}

GmsPatternValue
gms_weight_value(const GmsPattern *pattern, const GmsNumber *weight)
{
	static const GmsNumber zero = {0};
	static const GmsNumber one = {.small = 1};
	uint64_t limbs[2];
	GmsNumber rank_of_zero = view_of(RANK_OF_ZERO, limbs);

	if (pattern->aggregate == GMS_AGGREGATE_COUNT)
		return quotient_of(&weight[MATCHES], &zero, &one, 0);
	if (gms_number_is_zero(&weight[gms_pattern_seeks_extreme(pattern) ? RANK : TERMS]))
		return (GmsPatternValue){.kind = GMS_VALUE_NULL, .estimate = NAN};
	if (pattern->aggregate == GMS_AGGREGATE_MAX)
		return quotient_of(&weight[RANK], &rank_of_zero, &one, GMS_AMOUNT_DECIMALS);
	if (pattern->aggregate == GMS_AGGREGATE_MIN)
		return quotient_of(&rank_of_zero, &weight[RANK], &one, GMS_AMOUNT_DECIMALS);
	return quotient_of(&weight[GAINS], &weight[LOSSES],
					   pattern->aggregate == GMS_AGGREGATE_AVG ? &weight[TERMS] : &one,
					   GMS_AMOUNT_DECIMALS);
}
