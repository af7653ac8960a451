/*
 * Natural numbers that only grow. They are exact up to GMS_EXACT_LIMBS words; past that they are
 * huge, and keep 53 bits and an exponent. Nothing is subtracted on the way to an answer, so an
 * answer that is not huge owes nothing to a number that was.
 */
#ifndef GMS_NUMBER_H
#define GMS_NUMBER_H

#include <stdckdint.h>

#include "core/bytes.h"

#define GMS_EXACT_LIMBS 33

/* A zeroed number is zero. */
typedef struct GmsNumber
{
	union
	{
		uint64_t small;
		uint64_t *limbs; /* the lowest first */
		double fraction; /* at least a half, and less than one */
	};
	int64_t size; /* 0 if it is small; else how many limbs it has, or the exponent of a huge one */
} GmsNumber;

extern void gms_number_release(GmsNumber *number);
extern void gms_number_add_wide_product(GmsNumber *target, const GmsNumber *left,
										const GmsNumber *right);

/* A number that borrows these limbs. It is only to be read. */
extern GmsNumber gms_number_view(uint64_t *limbs, int count);

/* Copies out a number that is not huge, and returns how many limbs it has. */
extern int gms_number_limbs(const GmsNumber *number, uint64_t *limbs);

extern int gms_number_compare(const GmsNumber *left, const GmsNumber *right);

/* The number is about the result times two to the power of `exponent`. */
extern long double gms_number_approximate(const GmsNumber *number, int64_t *exponent);

extern void gms_number_put(GmsBuffer *out, const GmsNumber *number);
extern void gms_number_get(GmsReader *in, GmsNumber *zeroed);

static inline bool
gms_number_is_zero(const GmsNumber *number)
{
	return number->size == 0 && number->small == 0;
}

static inline bool
gms_number_is_huge(const GmsNumber *number)
{
	return number->size > GMS_EXACT_LIMBS;
}

static inline void
gms_number_clear(GmsNumber *number)
{
	if (number->size != 0)
		gms_number_release(number);
	*number = (GmsNumber) {0};
}

static inline void
gms_number_add_product(GmsNumber *target, const GmsNumber *left, const GmsNumber *right)
{
	uint64_t result;

	if ((target->size | left->size | right->size) == 0 &&
		!ckd_mul(&result, left->small, right->small) && !ckd_add(&result, result, target->small))
		target->small = result;
	else
		gms_number_add_wide_product(target, left, right);
}

static inline void
gms_number_add(GmsNumber *target, const GmsNumber *other)
{
	gms_number_add_product(target, other, &(GmsNumber) {.small = 1});
}

#endif
