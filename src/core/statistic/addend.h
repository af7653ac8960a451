/*
 * One row's number, cut into limbs at fixed places, so that sums of them are exact in any order.
 * Floats are cut in a binary radix, and integers and numerics in a decimal one.
 */
#ifndef GMS_ADDEND_H
#define GMS_ADDEND_H

#include <stdint.h>

/* A limb is below 2^27, so a 64-bit counter can add up 2^36 of them. */
#define GMS_BINARY_RADIX (UINT32_C(1) << 27)
#define GMS_DECIMAL_RADIX UINT32_C(100000000)

/* The places from -GMS_UNIT_PLACE to GMS_UNIT_PLACE - 1 hold the product of any two doubles. */
#define GMS_UNIT_PLACE 80
#define GMS_PLACES (2 * GMS_UNIT_PLACE)

typedef enum GmsAddendKind
{
	GMS_NOT_A_NUMBER,
	GMS_PLUS_INFINITY,
	GMS_MINUS_INFINITY,
	GMS_FINITE
} GmsAddendKind;

/* If finite, the sum of limbs[i] * radix^(lowest + i). The limbs all have one sign. */
typedef struct GmsAddend
{
	GmsAddendKind kind;
	uint32_t radix;
	int lowest;
	int count;
	int64_t limbs[GMS_PLACES];
} GmsAddend;

extern void gms_addend_of_double(GmsAddend *addend, double value);
extern void gms_addend_of_integer(GmsAddend *addend, int64_t value);

/*
 * Reads a numeric's text, and returns where that ends. Digits below 10^-320 are dropped, and
 * 10^320 is infinite.
 */
extern const char *gms_addend_of_decimal(GmsAddend *addend, const char *text);

/* Both factors are finite, of one radix, and come from the functions above. */
extern void gms_addend_multiply(GmsAddend *product, const GmsAddend *left, const GmsAddend *right);

/* Makes each limb but the last smaller than the radix. The value stays, unless the last wraps. */
extern void gms_limbs_carry(int64_t *limbs, int count, int stride, uint32_t radix);

#endif
