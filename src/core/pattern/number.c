#include "core/pattern/number.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

#define LIMB_BITS 64
#define LIMBS_PER_STEP 4
#define LARGEST_SENT_EXPONENT (INT64_C(1) << 32)

/* The low two bits of a number's first varint. If the lowest is clear, the rest is the number. */
#define FORM_ALL_ONES 1 /* n events under + count 2^n - 1 */
#define FORM_WIDE 3

static int
limb_count(const GmsNumber *number)
{
	return number->size ? (int) number->size : 1;
}

static const uint64_t *
limbs_of(const GmsNumber *number)
{
	return number->size ? number->limbs : &number->small;
}

void
gms_number_release(GmsNumber *number)
{
	if (!gms_number_is_huge(number))
		gms_free(number->limbs);
}

GmsNumber
gms_number_view(uint64_t *limbs, int count)
{
	while (count > 1 && limbs[count - 1] == 0)
		count--;
	return count == 1 ? (GmsNumber){.small = limbs[0]} : (GmsNumber){.limbs = limbs, .size = count};
}

int
gms_number_limbs(const GmsNumber *number, uint64_t *limbs)
{
	memcpy(limbs, limbs_of(number), (size_t) limb_count(number) * sizeof *limbs);
	return limb_count(number);
}

static long double
approximate_limbs(const uint64_t *limbs, int count, int64_t *exponent)
{
	*exponent = (int64_t) LIMB_BITS * (count - 1);
	return (long double) limbs[count - 1] +
		   (count > 1 ? (long double) limbs[count - 2] * 0x1p-64L : 0);
}

long double
gms_number_approximate(const GmsNumber *number, int64_t *exponent)
{
	if (!gms_number_is_huge(number))
		return approximate_limbs(limbs_of(number), limb_count(number), exponent);
	*exponent = number->size;
	return number->fraction;
}

static void
make_huge(GmsNumber *target, double value, int64_t exponent)
{
	int shift;

	gms_number_clear(target);
	target->fraction = frexp(value, &shift);
	target->size = exponent + shift;
}

static double
scale_down(double value, int64_t bits)
{
	return bits > 512 ? 0 : ldexp(value, -(int) bits);
}

static void
add_huge_product(GmsNumber *target, const GmsNumber *left, const GmsNumber *right)
{
	int64_t exponents[3];
	double product = (double) (gms_number_approximate(left, &exponents[0]) *
							   gms_number_approximate(right, &exponents[1]));
	double old = (double) gms_number_approximate(target, &exponents[2]);
	int64_t lead = exponents[0] + exponents[1] - exponents[2];

	if (lead > 0)
		make_huge(target, product + scale_down(old, lead), exponents[2] + lead);
	else
		make_huge(target, old + scale_down(product, -lead), exponents[2]);
}

static size_t
capacity_for(int64_t limbs)
{
	return (size_t) (limbs + LIMBS_PER_STEP - 1) / LIMBS_PER_STEP * LIMBS_PER_STEP;
}

/* The target is not huge, and no larger than what it is to hold. */
static void
store_limbs(GmsNumber *target, const uint64_t *limbs, int count)
{
	int64_t exponent;

	while (count > 1 && limbs[count - 1] == 0)
		count--;
	if (count == 1)
		target->small = limbs[0];
	else if (count > GMS_EXACT_LIMBS)
	{
		double value = (double) approximate_limbs(limbs, count, &exponent);

		make_huge(target, value, exponent);
	}
	else
	{
		if (target->size == 0 || capacity_for(count) != capacity_for(target->size))
			target->limbs = gms_realloc(target->size ? target->limbs : NULL,
										capacity_for(count) * sizeof *limbs);
		memcpy(target->limbs, limbs, (size_t) count * sizeof *limbs);
		target->size = count;
	}
}

static void
add_multiple(uint64_t *sum, const GmsNumber *number, uint64_t factor)
{
	const uint64_t *limbs = limbs_of(number);
	int count = limb_count(number);
	unsigned __int128 carry = 0;

	for (int i = 0; i < count || carry != 0; i++)
	{
		carry += sum[i];
		if (i < count)
			carry += (unsigned __int128) limbs[i] * factor;
		sum[i] = (uint64_t) carry;
		carry >>= LIMB_BITS;
	}
}

void
gms_number_add_wide_product(GmsNumber *target, const GmsNumber *left, const GmsNumber *right)
{
	uint64_t sum[2 * GMS_EXACT_LIMBS + 1];
	int count;

	if (gms_number_is_zero(left) || gms_number_is_zero(right))
		return;
	if (gms_number_is_huge(target) || gms_number_is_huge(left) || gms_number_is_huge(right))
	{
		add_huge_product(target, left, right);
		return;
	}
	count = limb_count(left) + limb_count(right);
	count = 1 + (count > limb_count(target) ? count : limb_count(target));
	memset(sum, 0, (size_t) count * sizeof *sum);
	gms_number_limbs(target, sum);
	for (int i = 0; i < limb_count(right); i++)
		add_multiple(sum + i, left, limbs_of(right)[i]);
	store_limbs(target, sum, count);
}

int
gms_number_compare(const GmsNumber *left, const GmsNumber *right)
{
	if (left->size != right->size)
		return left->size < right->size ? -1 : 1;
	if (gms_number_is_huge(left))
		return (left->fraction > right->fraction) - (left->fraction < right->fraction);
	for (int i = limb_count(left) - 1; i >= 0; i--)
		if (limbs_of(left)[i] != limbs_of(right)[i])
			return limbs_of(left)[i] < limbs_of(right)[i] ? -1 : 1;
	return 0;
}

void
gms_number_put(GmsBuffer *out, const GmsNumber *number)
{
	if (number->size == 0 && number->small != 0 && (number->small & (number->small + 1)) == 0)
		gms_put_varint(out, (uint64_t) __builtin_popcountll(number->small) << 2 | FORM_ALL_ONES);
	else if (number->size == 0 && number->small <= INT64_MAX)
		gms_put_varint(out, number->small << 1);
	else if (gms_number_is_huge(number))
	{
		gms_put_varint(out, (uint64_t) number->size << 2 | FORM_WIDE);
		gms_put_double(out, number->fraction);
	}
	else
	{
		gms_put_varint(out, (uint64_t) limb_count(number) << 2 | FORM_WIDE);
		for (int i = 0; i < limb_count(number); i++)
			gms_put_fixed(out, limbs_of(number)[i], sizeof(uint64_t));
	}
}

void
gms_number_get(GmsReader *in, GmsNumber *zeroed)
{
	uint64_t head = gms_get_varint(in);
	uint64_t size = head >> 2;
	uint64_t limbs[GMS_EXACT_LIMBS];

	if (head % 2 == 0)
		zeroed->small = head >> 1;
	else if (head % 4 == FORM_ALL_ONES && size >= 1 && size <= LIMB_BITS)
		zeroed->small = UINT64_MAX >> (LIMB_BITS - size);
	else if (head % 4 == FORM_WIDE && size >= 1 && size <= GMS_EXACT_LIMBS)
	{
		for (uint64_t i = 0; i < size; i++)
			limbs[i] = gms_get_fixed(in, sizeof *limbs);
		store_limbs(zeroed, limbs, (int) size);
	}
	else
	{
		double fraction = gms_get_double(in);

		if (head % 4 == FORM_WIDE && size >= (uint64_t) GMS_EXACT_LIMBS * LIMB_BITS &&
			size <= LARGEST_SENT_EXPONENT && fraction >= 0.5 && fraction < 1)
			*zeroed = (GmsNumber){.fraction = fraction, .size = (int64_t) size};
		else
			gms_reader_fail(in);
	}
}
