/*
 * The local condition of the geometric method.
 *
 * A round begins with all ends knowing the total of the sums. Each party has a share, and stands at
 * that total plus its drift over its share; the true total is a weighted mean of those points. Each
 * covers itself with the ball that has it and a common reference as a diameter. The balls hold the
 * points' convex hull, so while the formula stays within the band on each, it does so at the total.
 */
#ifndef GMS_COVER_H
#define GMS_COVER_H

#include "core/protocol/band.h"
#include "core/statistic/bound.h"
#include "core/statistic/frame.h"
#include "core/statistic/value.h"

/* A length is 2 to the power of a quarter of its level. */
#define GMS_MAX_LENGTH_LEVEL 240

/* The way from the total to the reference, in the frame's coordinates: steps times 2^exponent. */
typedef struct GmsOffset
{
	int8_t exponent;
	int8_t steps[GMS_MAX_SUMS];
} GmsOffset;

typedef struct GmsCover
{
	const GmsFormula *formula;
	GmsFrame frame;
	GmsOffset offset;
	uint32_t empty; /* a bit for each sample that had no rows, and in which no party may drift */
	GmsValue value; /* at the total */
	GmsBand band;
	double total[GMS_MAX_SUMS];
	GmsBound *work; /* for the sums, and then the steps */
} GmsCover;

extern void gms_cover_create(GmsCover *cover, const GmsFormula *formula);
extern void gms_cover_destroy(GmsCover *cover);

/* Begins a round in the present frame, with the reference at the total. */
extern void gms_cover_begin(GmsCover *cover, const GmsProblem *problem, const int64_t *total);
/* Takes a new total and band, within the round. */
extern void gms_cover_recentre(GmsCover *cover, const GmsProblem *problem, const int64_t *total);

/* Moves the reference away from the nearer edge of the band. Returns false if there is no room. */
extern bool gms_cover_move_reference(GmsCover *cover);

extern bool gms_cover_holds(GmsCover *cover, const int64_t *drift, double share);

/* Writes a party's coordinates, and returns their length. That is infinite for a forbidden drift.
 */
extern double gms_cover_locate(const GmsCover *cover, const int64_t *drift, double share,
							   double *point);

/* Of the ball about the total. Good until the cover is next used. */
extern const GmsBound *gms_cover_bound(GmsCover *cover, double radius);

/* Is a value in the band, if it is within the bound and also between `low` and `high`? */
extern bool gms_cover_admits(const GmsCover *cover, const GmsBound *bound, double low, double high);

extern double gms_length_of_level(int level);

/* The level of the greatest radius that suits, given that all smaller ones do. */
extern int gms_cover_find_level(GmsCover *cover, bool (*suits)(GmsCover *cover, double radius));

#endif
