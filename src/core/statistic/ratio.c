#include "core/statistic/ratio.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WORD_BITS 32
#define WORD_BASE 0x1p32L
#define SCRATCH_WORDS (2 * GMS_BIG_WORDS + 1)

/* Far beyond the range of a double. It keeps repeated products from overflowing an exponent. */
#define MAX_EXPONENT 1000

/* Enough words for the precision of any long double. */
#define LEADING_WORDS 5

static GmsBig
pack(const uint32_t *words, int length, int exponent, bool negative)
{
	GmsBig big;
	int first;

	while (length > 0 && words[length - 1] == 0)
		length--;
	first = length > GMS_BIG_WORDS ? length - GMS_BIG_WORDS : 0;
	while (first < length && words[first] == 0)
		first++;
	big.length = length - first;
	big.negative = negative && big.length > 0;
	big.exponent = big.length > 0 ? exponent + first : 0;
	memcpy(big.words, words + first, (size_t) big.length * sizeof *words);
	return big;
}

static GmsBig
big_of(int64_t value)
{
	uint64_t size = value < 0 ? 0 - (uint64_t) value : (uint64_t) value;

	return pack((uint32_t[]){(uint32_t) size, (uint32_t) (size >> WORD_BITS)}, 2, 0, value < 0);
}

static int64_t
signed_word(const GmsBig *big, int place)
{
	int index = place - big->exponent;
	int64_t word = index >= 0 && index < big->length ? big->words[index] : 0;

	return big->negative ? -word : word;
}

/* Writes sign * (left + right) from place `bottom` on, and returns false if that is negative. */
static bool
add_words(uint32_t *words, int bottom, int count, const GmsBig *left, const GmsBig *right, int sign)
{
	int64_t carry = 0;

	for (int i = 0; i < count; i++)
	{
		carry += sign * (signed_word(left, bottom + i) + signed_word(right, bottom + i));
		words[i] = (uint32_t) carry;
		carry >>= WORD_BITS;
	}
	return carry == 0;
}

static GmsBig
big_add(const GmsBig *left, const GmsBig *right)
{
	uint32_t words[SCRATCH_WORDS];
	int top = left->exponent + left->length;
	int bottom = left->exponent < right->exponent ? left->exponent : right->exponent;
	bool negative;

	if (left->length == 0 || right->length == 0)
		return left->length == 0 ? *right : *left;
	top = 1 + (top > right->exponent + right->length ? top : right->exponent + right->length);
	if (bottom < top - SCRATCH_WORDS)
		bottom = top - SCRATCH_WORDS;
	negative = !add_words(words, bottom, top - bottom, left, right, 1);
	if (negative)
		(void) add_words(words, bottom, top - bottom, left, right, -1);
	return pack(words, top - bottom, bottom, negative);
}

static GmsBig
big_multiply(const GmsBig *left, const GmsBig *right)
{
	uint32_t words[SCRATCH_WORDS];
	int length = left->length + right->length;

	memset(words, 0, (size_t) length * sizeof *words);
	for (int i = 0; i < left->length; i++)
	{
		uint64_t carry = 0;

		for (int j = 0; j < right->length; j++)
		{
			carry += (uint64_t) left->words[i] * right->words[j] + words[i + j];
			words[i + j] = (uint32_t) carry;
			carry >>= WORD_BITS;
		}
		words[i + right->length] = (uint32_t) carry;
	}
	return pack(words, length, left->exponent + right->exponent, left->negative != right->negative);
}

/* The value over 2^(32 * (exponent + length)). */
static long double
big_fraction(const GmsBig *big)
{
	long double fraction = 0;

	for (int i = big->length > LEADING_WORDS ? big->length - LEADING_WORDS : 0; i < big->length;
		 i++)
		fraction = (fraction + big->words[i]) / WORD_BASE;
	return big->negative ? -fraction : fraction;
}

long double
gms_ratio_approximate(const GmsRatio *value)
{
	const GmsBig *above = &value->numerator;
	const GmsBig *below = &value->denominator;

	if (!gms_ratio_is_finite(value))
		return gms_ratio_sign(value) == 0 ? NAN : (float) gms_ratio_sign(value) * INFINITY;
	return ldexpl(big_fraction(above) / big_fraction(below),
				  WORD_BITS * (above->exponent + above->length - below->exponent - below->length));
}

GmsRatio
gms_ratio_of_integer(int64_t value)
{
	return (GmsRatio){big_of(value), big_of(1)};
}

GmsRatio
gms_ratio(long double value)
{
	uint32_t words[LEADING_WORDS];
	long double rest;
	int bits;
	int top;

	if (!isfinite(value))
		return (GmsRatio){big_of((value > 0) - (value < 0)), big_of(0)};
	(void) frexpl(value, &bits);
	top = (int) ceil((double) bits / WORD_BITS);
	rest = ldexpl(fabsl(value), -WORD_BITS * top);
	for (int i = LEADING_WORDS - 1; i >= 0; i--)
	{
		rest *= WORD_BASE;
		words[i] = (uint32_t) rest;
		rest -= words[i];
	}
	return (GmsRatio){pack(words, LEADING_WORDS, top - LEADING_WORDS, value < 0), big_of(1)};
}

/* The denominator is not zero. */
static GmsRatio
fraction_of(GmsBig numerator, GmsBig denominator)
{
	GmsRatio ratio = {numerator, denominator};

	if (numerator.length == 0)
		return gms_ratio_of_integer(0);
	ratio.numerator.negative = numerator.negative != denominator.negative;
	ratio.numerator.exponent -= denominator.exponent;
	ratio.denominator.negative = false;
	ratio.denominator.exponent = 0;
	if (abs(ratio.numerator.exponent) > MAX_EXPONENT)
		return gms_ratio(gms_ratio_approximate(&ratio));
	return ratio;
}

GmsRatio
gms_ratio_add(const GmsRatio *left, const GmsRatio *right)
{
	GmsBig first;
	GmsBig second;

	if (!gms_ratio_is_finite(left) || !gms_ratio_is_finite(right))
		return gms_ratio(gms_ratio_approximate(left) + gms_ratio_approximate(right));
	first = big_multiply(&left->numerator, &right->denominator);
	second = big_multiply(&right->numerator, &left->denominator);
	return fraction_of(big_add(&first, &second),
					   big_multiply(&left->denominator, &right->denominator));
}

GmsRatio
gms_ratio_subtract(const GmsRatio *left, const GmsRatio *right)
{
	GmsRatio opposite = *right;

	opposite.numerator.negative = gms_ratio_sign(right) > 0;
	return gms_ratio_add(left, &opposite);
}

GmsRatio
gms_ratio_multiply(const GmsRatio *left, const GmsRatio *right)
{
	if (!gms_ratio_is_finite(left) || !gms_ratio_is_finite(right))
		return gms_ratio(gms_ratio_approximate(left) * gms_ratio_approximate(right));
	return fraction_of(big_multiply(&left->numerator, &right->numerator),
					   big_multiply(&left->denominator, &right->denominator));
}

GmsRatio
gms_ratio_divide(const GmsRatio *left, const GmsRatio *right)
{
	if (!gms_ratio_is_finite(left) || !gms_ratio_is_finite(right) || gms_ratio_is_zero(right))
		return gms_ratio(gms_ratio_approximate(left) / gms_ratio_approximate(right));
	return fraction_of(big_multiply(&left->numerator, &right->denominator),
					   big_multiply(&left->denominator, &right->numerator));
}

GmsRatio
gms_ratio_power(const GmsRatio *base, int exponent)
{
	GmsRatio result = gms_ratio_of_integer(1);
	GmsRatio square = exponent < 0 ? gms_ratio_divide(&result, base) : *base;

	for (int rest = abs(exponent); rest > 0; rest /= 2)
	{
		if (rest % 2 == 1)
			result = gms_ratio_multiply(&result, &square);
		if (rest > 1)
			square = gms_ratio_multiply(&square, &square);
	}
	return result;
}

GmsRatio
gms_ratio_of_limbs(const int64_t *limbs, int count, int stride, uint32_t radix, int lowest)
{
	GmsRatio base = gms_ratio_of_integer(radix);
	GmsRatio whole = gms_ratio_of_integer(0);
	GmsRatio unit;
	int first = 0;

	while (count > 0 && limbs[(count - 1) * stride] == 0)
		count--;
	while (first < count && limbs[first * stride] == 0)
		first++;
	for (int i = count - 1; i >= first; i--)
	{
		GmsBig shifted = big_multiply(&whole.numerator, &base.numerator);
		GmsBig limb = big_of(limbs[i * stride]);

		whole.numerator = big_add(&shifted, &limb);
	}
	if (count == 0 || lowest + first == 0)
		return whole;
	unit = gms_ratio_power(&base, lowest + first);
	return gms_ratio_multiply(&whole, &unit);
}

int
gms_ratio_compare(const GmsRatio *left, const GmsRatio *right)
{
	bool left_is_nan = !gms_ratio_is_finite(left) && gms_ratio_sign(left) == 0;
	bool right_is_nan = !gms_ratio_is_finite(right) && gms_ratio_sign(right) == 0;
	GmsRatio difference;

	if (left_is_nan || right_is_nan)
		return left_is_nan - right_is_nan;
	difference = gms_ratio_subtract(left, right);
	return gms_ratio_sign(&difference);
}

/* The approximation may be a few units out, so the remainder corrects it. */
GmsRatio
gms_ratio_truncate(const GmsRatio *value)
{
	GmsRatio whole = gms_ratio(roundl(gms_ratio_approximate(value)));
	GmsRatio rest = gms_ratio_subtract(value, &whole);
	long double units = gms_ratio_approximate(&rest);
	GmsRatio correction = gms_ratio(gms_ratio_sign(value) < 0 ? ceill(units) : floorl(units));

	return gms_ratio_is_finite(&rest) ? gms_ratio_add(&whole, &correction) : whole;
}
