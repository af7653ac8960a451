/* Integers of 192 bits, which hold inner products of counters exactly. They wrap, never trap. */
#ifndef GMS_WIDE_H
#define GMS_WIDE_H

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>

#define GMS_WIDE_LIMBS 3

/* Two's complement, lowest limb first. */
typedef struct GmsWide
{
	uint64_t limbs[GMS_WIDE_LIMBS];
} GmsWide;

extern GmsWide gms_wide_long_product(int64_t left, int64_t right);
extern GmsWide gms_wide_dot(const int64_t *left, const int64_t *right, size_t count);
/* Multiplies by 2^bits. */
extern GmsWide gms_wide_shift(GmsWide value, int bits);
extern double gms_wide_long_to_double(GmsWide value);

/* Adds to `counters` whole numbers that follow `direction`, and whose product with it is near
 * `amount`. */
extern void gms_add_along(int64_t *counters, const int64_t *direction, size_t count, double amount);

static inline GmsWide
gms_wide(int64_t value)
{
	uint64_t sign = value < 0 ? UINT64_MAX : 0;

	return (GmsWide) {{(uint64_t) value, sign, sign}};
}

static inline void
gms_wide_add(GmsWide *sum, GmsWide term)
{
	uint64_t carry = ckd_add(&sum->limbs[0], sum->limbs[0], term.limbs[0]);
	uint64_t next = ckd_add(&sum->limbs[1], sum->limbs[1], term.limbs[1]);

	next += ckd_add(&sum->limbs[1], sum->limbs[1], carry);
	sum->limbs[2] += term.limbs[2] + next;
}

static inline GmsWide
gms_wide_difference(GmsWide left, GmsWide right)
{
	gms_wide_add(&left, (GmsWide) {{~right.limbs[0], ~right.limbs[1], ~right.limbs[2]}});
	gms_wide_add(&left, gms_wide(1));
	return left;
}

static inline GmsWide
gms_wide_product(int64_t left, int64_t right)
{
	int64_t product;

	if (ckd_mul(&product, left, right))
		return gms_wide_long_product(left, right);
	return gms_wide(product);
}

/* left * right - old_left * old_right. */
static inline GmsWide
gms_wide_product_change(int64_t left, int64_t right, int64_t old_left, int64_t old_right)
{
	int64_t now;
	int64_t old;

	if (ckd_mul(&now, left, right) || ckd_mul(&old, old_left, old_right) || ckd_sub(&now, now, old))
		return gms_wide_difference(gms_wide_long_product(left, right),
								   gms_wide_long_product(old_left, old_right));
	return gms_wide(now);
}

/* Rounds to nearest. */
static inline double
gms_wide_to_double(GmsWide value)
{
	GmsWide narrow = gms_wide((int64_t) value.limbs[0]);

	if (value.limbs[1] == narrow.limbs[1] && value.limbs[2] == narrow.limbs[2])
		return (double) (int64_t) value.limbs[0];
	return gms_wide_long_to_double(value);
}

/* Arithmetic modulo 2^64, for values that the other end of a link can steer. */
static inline int64_t
gms_wrapping_add(int64_t left, int64_t right)
{
	return (int64_t) ((uint64_t) left + (uint64_t) right);
}

static inline int64_t
gms_wrapping_multiply(int64_t left, int64_t right)
{
	return (int64_t) ((uint64_t) left * (uint64_t) right);
}

static inline int64_t
gms_wrapping_negate(int64_t value)
{
	return (int64_t) (0 - (uint64_t) value);
}

static inline int64_t
gms_clamp(int64_t value, int64_t most)
{
	if (value > most)
		return most;
	return value < -most ? -most : value;
}

/* The nearest whole number within `most` of zero. */
static inline int64_t
gms_nearest(double value, int64_t most)
{
	if (value >= (double) most || value <= (double) -most)
		return value < 0 ? -most : most;
	if (value >= 0x1p52 || value <= -0x1p52)
		return (int64_t) value;
	return (int64_t) (value < 0 ? value - 0.5 : value + 0.5);
}

#endif
