/* Estimators over sketches, and their intervals. */
#ifndef GMS_ESTIMATE_H
#define GMS_ESTIMATE_H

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

/* The sketch's own error around an estimate, given the estimated self-join sizes of its sides. */
extern GmsInterval gms_self_join_interval(double estimate, GmsShape shape, double confidence);
extern GmsInterval gms_join_interval(double estimate, double left_self_join, double right_self_join,
									 GmsShape shape, double confidence);

#endif
