/* A pattern's answer. It holds no pointer, so it can be copied, shared and stored. */
#ifndef GMS_VALUE_H
#define GMS_VALUE_H

#include <stdint.h>

#include "core/pattern/number.h"

typedef enum GmsValueKind
{
	GMS_VALUE_UNKNOWN,
	GMS_VALUE_NULL, /* no match has an amount */
	GMS_VALUE_EXACT,
	GMS_VALUE_HUGE /* only the estimate is known, and that may be infinite */
} GmsValueKind;

/* An exact value is numerator / (denominator * 10^decimals). */
typedef struct GmsPatternValue
{
	double estimate;
	GmsValueKind kind;
	int sign;
	int64_t decimals;
	uint64_t numerator[GMS_EXACT_LIMBS]; /* the lowest limb first */
	uint64_t denominator[GMS_EXACT_LIMBS];
} GmsPatternValue;

#endif
