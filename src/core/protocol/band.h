/* The values for which a published answer stays right, and the rows that make up a value. */
#ifndef GMS_BAND_H
#define GMS_BAND_H

#include "core/protocol/protocol.h"

/* Sums of integers in doubles are exact below this. */
#define GMS_EXACT_LIMIT 0x1p52

/* A band narrower than this part of the rows' size is lost in rounding, and so has no room. */
#define GMS_LEAST_ROOM 1e-10

/* Either end may be infinite. */
typedef struct GmsBand
{
	double low;
	double high;
} GmsBand;

/* The value is `scale` times the median of the rows. A mean is one long row, scaled down. */
typedef struct GmsRows
{
	int count;
	size_t width;
	double scale;
} GmsRows;

extern GmsRows gms_problem_rows(const GmsProblem *problem);

/* Holds `estimate`, and is a little narrower than the problem allows, to absorb rounding. */
extern GmsBand gms_band(const GmsProblem *problem, double estimate);

static inline bool
gms_problem_is_linear(const GmsProblem *problem)
{
	return problem->function == GMS_LINEAR || problem->function == GMS_COUNT;
}

static inline bool
gms_are_site_counters(const int64_t *counters, size_t count)
{
	bool all = true;

	for (size_t i = 0; i < count; i++)
		all &= gms_is_site_counter(counters[i]);
	return all;
}

/* Ascending. There are few enough rows for insertion to be the fastest way. */
static inline void
gms_sort_rows(double *values, int count)
{
	for (int next = 1; next < count; next++)
	{
		double value = values[next];
		int place = next;

		for (; place > 0 && values[place - 1] > value; place--)
			values[place] = values[place - 1];
		values[place] = value;
	}
}

#endif
