/* From the sites' budgets to the interval that holds the value, and back. */
#ifndef GMS_AUTO_BOUNDS_H
#define GMS_AUTO_BOUNDS_H

#include "core/protocol/auto_terms.h"

/* A number for each budget: its sum over the sites, or how hard the sites press against it. */
typedef struct GmsBudgets
{
	double of[GMS_MAX_BUDGETS];
} GmsBudgets;

/* A total costs its pressure divided by itself, and a residue's has a price for being lowered. */
typedef struct GmsDemand
{
	GmsBudgets pressures;
	GmsBudgets present;
	double inertia; /* the price of dividing a present residue total by e */
} GmsDemand;

/*
 * What the coordinator knows of a row. The summed mirrors of an input are `slope` times its
 * reference, plus a vector no longer than `stray`. A linear function needs only the centre.
 */
typedef struct GmsRowView
{
	double centre; /* the value if the reported scalars were exact, and all else negligible */
	double scale;  /* the sum of the magnitudes that `centre` was added up from */
	double length[GMS_MAX_INPUTS]; /* of the summed mirrors */
	double slope[GMS_MAX_INPUTS];
	double stray[GMS_MAX_INPUTS];
} GmsRowView;

typedef struct GmsView
{
	const GmsProblem *problem;
	GmsRowView rows[GMS_MAX_DEPTH];
} GmsView;

/* The median centre, with the largest of all else: no median is wider than this row. */
extern GmsRowView gms_view_outline(const GmsView *view);

/* About the sum over the sites of what an input's scalars measure; 0 if it has no lens. */
extern double gms_summed_scalar(const GmsProblem *problem, const GmsRowView *outline, int input);

/* Sets the estimate and its bounds. It is settled if the estimate is within tolerance of both. */
extern GmsAnswer gms_bound_value(const GmsView *view, const GmsBudgets *totals);

/* How much of the tolerance the totals take up: above 1, too much. */
extern double gms_part_filled(const GmsView *view, const GmsBudgets *totals);

/* The totals that take up `fill` of the tolerance at the least cost. */
extern GmsBudgets gms_share_tolerance(const GmsProblem *problem, const GmsRowView *outline,
									  const GmsDemand *demand, double fill);

#endif
