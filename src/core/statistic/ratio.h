/*
 * Fractions of long integers, so that a formula's subtractions cancel no digit that matters.
 * Arithmetic is exact while both parts fit, and beyond that keeps their leading 1,500 bits.
 */
#ifndef GMS_RATIO_H
#define GMS_RATIO_H

#include <stdint.h>

#define GMS_BIG_WORDS 48

/* The words, lowest first, times 2^(32 * exponent). Neither end word is zero. */
typedef struct GmsBig
{
	bool negative;
	int length;
	int exponent;
	uint32_t words[GMS_BIG_WORDS];
} GmsBig;

/* The denominator is never negative. If it is zero the value is infinite or NaN, as in IEEE 754. */
typedef struct GmsRatio
{
	GmsBig numerator;
	GmsBig denominator;
} GmsRatio;

extern GmsRatio gms_ratio(long double value);
extern GmsRatio gms_ratio_of_integer(int64_t value);

/* The sum of limbs[i * stride] * radix^(lowest + i). The limbs may have any sign and size. */
extern GmsRatio gms_ratio_of_limbs(const int64_t *limbs, int count, int stride, uint32_t radix,
								   int lowest);

extern GmsRatio gms_ratio_add(const GmsRatio *left, const GmsRatio *right);
extern GmsRatio gms_ratio_subtract(const GmsRatio *left, const GmsRatio *right);
extern GmsRatio gms_ratio_multiply(const GmsRatio *left, const GmsRatio *right);
extern GmsRatio gms_ratio_divide(const GmsRatio *left, const GmsRatio *right);
extern GmsRatio gms_ratio_power(const GmsRatio *base, int exponent);

/* Toward zero. Exact for results that fit a bigint. */
extern GmsRatio gms_ratio_truncate(const GmsRatio *value);

/* As PostgreSQL orders floats: NaN equals itself, and is above all else. */
extern int gms_ratio_compare(const GmsRatio *left, const GmsRatio *right);

extern long double gms_ratio_approximate(const GmsRatio *value);

static inline bool
gms_ratio_is_finite(const GmsRatio *value)
{
	return value->denominator.length > 0;
}

/* Zero for NaN too. */
static inline int
gms_ratio_sign(const GmsRatio *value)
{
	return (value->numerator.length > 0) * (value->numerator.negative ? -1 : 1);
}

static inline bool
gms_ratio_is_zero(const GmsRatio *value)
{
	return gms_ratio_is_finite(value) && gms_ratio_sign(value) == 0;
}

#endif
