#include "core/protocol/wide.h"

#include <math.h>
#include <stdckdint.h>

#include "core/protocol/coder.h"
#include "core/protocol/protocol.h"

GmsWide
gms_wide_long_product(int64_t left, int64_t right)
{
	uint64_t a = gms_magnitude(left);
	uint64_t b = gms_magnitude(right);
	uint64_t low = (a & UINT32_MAX) * (b & UINT32_MAX);
	uint64_t first = (a >> 32) * (b & UINT32_MAX) + (low >> 32);
	uint64_t second = (a & UINT32_MAX) * (b >> 32) + (first & UINT32_MAX);
	GmsWide product = {{a * b, (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32), 0}};

	return (left < 0) != (right < 0) ? gms_wide_difference(gms_wide(0), product) : product;
}

GmsWide
gms_wide_dot(const int64_t *left, const int64_t *right, size_t count)
{
	GmsWide sum = {0};
	int64_t narrow = 0;

	for (size_t i = 0; i < count; i++)
	{
		int64_t next;

		if (ckd_mul(&next, left[i], right[i]) || ckd_add(&next, narrow, next))
			gms_wide_add(&sum, gms_wide_long_product(left[i], right[i]));
		else
			narrow = next;
	}
	gms_wide_add(&sum, gms_wide(narrow));
	return sum;
}

GmsWide
gms_wide_shift(GmsWide value, int bits)
{
	GmsWide shifted = {0};
	int whole = bits / 64;
	int part = bits % 64;

	for (int limb = whole; limb < GMS_WIDE_LIMBS; limb++)
	{
		shifted.limbs[limb] = value.limbs[limb - whole] << part;
		if (limb > whole)
			shifted.limbs[limb] |= value.limbs[limb - whole - 1] >> 1 >> (63 - part);
	}
	return shifted;
}

double
gms_wide_long_to_double(GmsWide value)
{
	bool is_negative = value.limbs[2] >> 63;
	int spare = 0;
	double magnitude;

	if (is_negative)
		value = gms_wide_difference(gms_wide(0), value);
	for (int limb = GMS_WIDE_LIMBS - 1; limb >= 0; limb--)
	{
		spare += 64 - gms_bit_length(value.limbs[limb]);
		if (value.limbs[limb] != 0)
			break;
	}
	value = gms_wide_shift(value, spare);
	/* The lowest bit stands for all that is cut off, so that ties round as they should. */
	magnitude = (double) (value.limbs[2] | ((value.limbs[1] | value.limbs[0]) != 0));
	return ldexp(is_negative ? -magnitude : magnitude, 128 - spare);
}

/* Each counter makes up for the rounding of those before it. */
void
gms_add_along(int64_t *counters, const int64_t *direction, size_t count, double amount)
{
	GmsWide energy = gms_wide_dot(direction, direction, count);

	for (size_t i = 0; i < count; i++)
	{
		int64_t added;

		if (direction[i] == 0)
			continue;
		added = gms_nearest(amount * (double) direction[i] / gms_wide_to_double(energy),
							2 * GMS_MAX_SITE_COUNTER);
		added = gms_clamp(counters[i] + added, GMS_MAX_SITE_COUNTER) - counters[i];
		counters[i] += added;
		amount -= (double) added * (double) direction[i];
		energy = gms_wide_difference(energy, gms_wide_product(direction[i], direction[i]));
	}
}
