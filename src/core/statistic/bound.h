/*
 * Bounds of a formula over an ellipsoid of sums, by affine arithmetic. Each step's value is a
 * linear function of a point z of the unit ball, give or take an error, so terms that move together
 * cancel.
 */
#ifndef GMS_BOUND_H
#define GMS_BOUND_H

#include "core/statistic/formula.h"

typedef enum GmsOutcome
{
	GMS_ALWAYS_A_NUMBER,
	GMS_ALWAYS_NULL,
	GMS_UNKNOWN
} GmsOutcome;

/* A number is within `error` of centre + slopes . z, and also between `low` and `high`. */
typedef struct GmsBound
{
	GmsOutcome outcome;
	double centre;
	double error;
	double reach; /* the length of the slopes */
	double low;
	double high;
	double slopes[GMS_MAX_SUMS];
} GmsBound;

/* Of each of `sums`, only the centre, error and slopes are read. `steps` is room for the work. */
extern const GmsBound *gms_formula_bound(const GmsFormula *formula, const double *pivots,
										 const GmsBound *sums, GmsBound *steps);

extern double gms_dot(const double *left, const double *right, int count);

#endif
