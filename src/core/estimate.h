/* Estimators over sketches, and their intervals. */
#ifndef GMS_ESTIMATE_H
#define GMS_ESTIMATE_H

#include "core/bytes.h"
#include "core/sketch.h"

typedef struct GmsInterval
{
	double estimate;
	double low;
	double high;
} GmsInterval;

/* Reorders `values`. The median of an even number is the mean of the middle two. */
extern double gms_median(double *values, int count);

/* The median of the rows' inner products. With left == right, the self-join size. */
extern double gms_join_size(const int64_t *left, const int64_t *right, GmsShape shape);

/* The mean of the same products. */
extern double gms_mean_join_size(const int64_t *left, const int64_t *right, GmsShape shape);

/* The self-join size of the keys that are not pinned. */
extern double gms_unpinned_self_join(const int64_t *vector, GmsShape shape);

/*
 * gms_join_size from encoded counters, unpacking one row at a time. Returns false unless both are
 * well formed and packed, in blocks that end where the rows do.
 */
extern bool gms_packed_join_size(GmsReader left, GmsReader right, GmsShape shape, double *estimate);

/*
 * The sketch's own error around an estimate, given the estimated self-join sizes of its sides.
 * An end is infinite if the sketch is too narrow to bound it at this confidence, in (0, 1).
 */
extern GmsInterval gms_self_join_interval(double estimate, GmsShape shape, double confidence);
extern GmsInterval gms_join_interval(double estimate, double left_self_join, double right_self_join,
									 GmsShape shape, double confidence);

/* How far the median of one key's counters may be from its count. It too may be infinite. */
extern double gms_frequency_margin(double self_join, GmsShape shape, double confidence);

/*
 * Narrows either interval, given the mean of the rows' inner products. The result lies within the
 * interval and holds its estimate.
 */
extern GmsInterval gms_interval_given_mean(GmsInterval interval, double mean, GmsShape shape);

/* Raises negative values to zero: right for a join unless a key's total weight is negative. */
extern GmsInterval gms_interval_of_count(GmsInterval interval);

/*
 * The smallest shape whose join estimates err by at most epsilon * sqrt(F_left * F_right), where F
 * is a self-join size, with probability 1 - delta on any data. Returns false if none is valid.
 */
extern bool gms_shape_for_error(double epsilon, double delta, GmsShape *shape);

#endif
