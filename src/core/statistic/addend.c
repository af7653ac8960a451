#include "core/statistic/addend.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define BITS_PER_LIMB 27
#define DIGITS_PER_LIMB 8
#define DIGITS "0123456789"

/* A factor keeps to this many places on each side of the point, so that any product fits. */
#define FACTOR_PLACES (GMS_UNIT_PLACE / 2)

/* Leaves the limbs unset: a row would spend most of its time clearing them. */
static void
begin(GmsAddend *addend, GmsAddendKind kind, uint32_t radix, int lowest)
{
	addend->kind = kind;
	addend->radix = radix;
	addend->lowest = lowest;
	addend->count = 0;
}

static GmsAddendKind
infinity(bool negative)
{
	return negative ? GMS_MINUS_INFINITY : GMS_PLUS_INFINITY;
}

static inline void
append_limbs(GmsAddend *addend, int64_t value, int64_t radix)
{
	for (; value != 0; value /= radix)
		addend->limbs[addend->count++] = value % radix;
}

void
gms_addend_of_double(GmsAddend *addend, double value)
{
	int64_t mantissa;
	int64_t first_limb_radix;
	int exponent;
	int bit;

	begin(addend, isnan(value) ? GMS_NOT_A_NUMBER : GMS_FINITE, GMS_BINARY_RADIX, 0);
	if (isinf(value))
		addend->kind = infinity(value < 0);
	if (addend->kind != GMS_FINITE || value == 0)
		return;

	/* With no trailing zeros, the mantissa's lowest bit is within the places. */
	mantissa = (int64_t) (frexp(value, &exponent) * (double) (INT64_C(1) << DBL_MANT_DIG));
	bit = FACTOR_PLACES * BITS_PER_LIMB + exponent - DBL_MANT_DIG +
		  __builtin_ctzll((uint64_t) mantissa);
	mantissa >>= __builtin_ctzll((uint64_t) mantissa);

	first_limb_radix = GMS_BINARY_RADIX >> bit % BITS_PER_LIMB;
	addend->lowest = bit / BITS_PER_LIMB - FACTOR_PLACES;
	addend->limbs[addend->count++] = mantissa % first_limb_radix * (1 << bit % BITS_PER_LIMB);
	append_limbs(addend, mantissa / first_limb_radix, GMS_BINARY_RADIX);
}

void
gms_addend_of_integer(GmsAddend *addend, int64_t value)
{
	begin(addend, GMS_FINITE, GMS_DECIMAL_RADIX, 0);
	append_limbs(addend, value, GMS_DECIMAL_RADIX);
}

/* `point` follows the `whole` digits before the decimal point, and `fraction` more come after it.
 */
static int
digit_at(const char *point, int whole, int fraction, int power)
{
	if (power >= whole || power < -fraction)
		return 0;
	return point[power >= 0 ? -1 - power : -power] - '0';
}

const char *
gms_addend_of_decimal(GmsAddend *addend, const char *text)
{
	bool negative = *text == '-';
	const char *start = text + negative;
	int whole = (int) strspn(start, DIGITS);
	const char *point = start + whole;
	int fraction = *point == '.' ? (int) strspn(point + 1, DIGITS) : 0;
	int places = (fraction + DIGITS_PER_LIMB - 1) / DIGITS_PER_LIMB;

	begin(addend, GMS_FINITE, GMS_DECIMAL_RADIX, places < FACTOR_PLACES ? -places : -FACTOR_PLACES);
	if (whole == 0 || whole > FACTOR_PLACES * DIGITS_PER_LIMB)
		addend->kind = whole > 0 || *start == 'I' ? infinity(negative) : GMS_NOT_A_NUMBER;
	for (int low = addend->lowest * DIGITS_PER_LIMB; addend->kind == GMS_FINITE && low < whole;
		 low += DIGITS_PER_LIMB)
	{
		int64_t limb = 0;

		for (int power = low + DIGITS_PER_LIMB - 1; power >= low; power--)
			limb = 10 * limb + digit_at(point, whole, fraction, power);
		addend->limbs[addend->count++] = negative ? -limb : limb;
	}
	return fraction > 0 ? point + 1 + fraction : point;
}

void
gms_limbs_carry(int64_t *limbs, int count, int stride, uint32_t radix)
{
	for (int i = 0; i < count - 1; i++, limbs += stride)
	{
		int64_t carry =
			radix == GMS_BINARY_RADIX ? *limbs / GMS_BINARY_RADIX : *limbs / GMS_DECIMAL_RADIX;

		*limbs -= carry * radix;
		limbs[stride] = (int64_t) ((uint64_t) limbs[stride] + (uint64_t) carry);
	}
}

void
gms_addend_multiply(GmsAddend *product, const GmsAddend *left, const GmsAddend *right)
{
	begin(product, GMS_FINITE, left->radix, left->lowest + right->lowest);
	product->count = left->count + right->count;
	memset(product->limbs, 0, (size_t) product->count * sizeof(int64_t));
	for (int i = 0; i < left->count; i++)
		for (int j = 0; j < right->count; j++)
			product->limbs[i + j] += left->limbs[i] * right->limbs[j];
	gms_limbs_carry(product->limbs, product->count, 1, product->radix);
}
