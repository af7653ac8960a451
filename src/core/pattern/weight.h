/*
 * A weight is what the aggregate needs to know of a set of partial matches: a few numbers in a row.
 * Weights add when sets are united, and multiply when each match of one continues each of another.
 */
#ifndef GMS_WEIGHT_H
#define GMS_WEIGHT_H

#include "core/pattern/events.h"
#include "core/pattern/number.h"
#include "core/pattern/value.h"

#define GMS_WIDEST_WEIGHT 4

typedef struct GmsWeight
{
	GmsNumber numbers[GMS_WIDEST_WEIGHT];
} GmsWeight;

/* How many numbers a weight has. The first counts the matches, and tells if it is zero. */
static inline int
gms_weight_width(const GmsPattern *pattern)
{
	if (pattern->aggregate == GMS_AGGREGATE_COUNT)
		return 1;
	return gms_pattern_seeks_extreme(pattern) ? 2 : GMS_WIDEST_WEIGHT;
}

extern void gms_weight_add_measured_product(const GmsPattern *pattern, GmsNumber *target,
											const GmsNumber *left, const GmsNumber *right);

/* Adds `count` matches of one event each. The amount may be NULL. */
extern void gms_weight_add_events(const GmsPattern *pattern, GmsNumber *target, uint64_t count,
								  const GmsAmount *amount);

extern GmsPatternValue gms_weight_value(const GmsPattern *pattern, const GmsNumber *weight);

/* The target is neither of the others. */
static inline void
gms_weight_add_product(const GmsPattern *pattern, GmsNumber *target, const GmsNumber *left,
					   const GmsNumber *right)
{
	if (pattern->aggregate == GMS_AGGREGATE_COUNT)
		gms_number_add_product(target, left, right);
	else
		gms_weight_add_measured_product(pattern, target, left, right);
}

static inline void
gms_weight_add(const GmsPattern *pattern, GmsNumber *target, const GmsNumber *other)
{
	static const GmsWeight one = {.numbers = {{.small = 1}}};

	gms_weight_add_product(pattern, target, other, one.numbers);
}

static inline void
gms_weight_clear(const GmsPattern *pattern, GmsNumber *weight)
{
	for (int i = 0; i < gms_weight_width(pattern); i++)
		gms_number_clear(&weight[i]);
}

#endif
