/* A statistic can be NULL, and it can be NaN. The first is held as an interval with nothing in it.
 */
#ifndef GMS_NULL_INTERVAL_H
#define GMS_NULL_INTERVAL_H

#include <math.h>

#include "core/estimate.h"

#define GMS_NULL_INTERVAL ((GmsInterval) {NAN, INFINITY, -INFINITY})

static inline bool
gms_interval_is_null(GmsInterval interval)
{
	return interval.low > interval.high;
}

static inline bool
gms_same_number(double left, double right)
{
	return left == right || (isnan(left) && isnan(right));
}

static inline bool
gms_intervals_equal(GmsInterval left, GmsInterval right)
{
	return gms_same_number(left.estimate, right.estimate) && gms_same_number(left.low, right.low) &&
		   gms_same_number(left.high, right.high);
}

#endif
