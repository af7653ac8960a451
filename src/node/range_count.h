/* Counting a histogram's rows between two ends, which are compared with the key as in SQL. */
#ifndef GMSKETCH_RANGE_COUNT_H
#define GMSKETCH_RANGE_COUNT_H

#include "node/histogram.h"

typedef struct KeyRange KeyRange;

/* The true count is certain to be within the bounds. */
typedef struct RowCount
{
	int64 least;
	int64 guess;
	int64 most;
} RowCount;

/* Raises an error for an end that SQL could not compare with the key. */
extern KeyRange *key_range_parse(const KeyOrder *order, const Bound *low, const Bound *high);

extern RowCount key_range_count(const KeyRange *range, const Histogram *histogram);

#endif
