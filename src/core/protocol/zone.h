/*
 * The geometry that the geometric and functional protocols share: the region around a reference
 * vector in which the value stays in the band of the reference's own value.
 *
 * A row has one or two parts. A self-join's value is |p|^2, where p is the row. A join's is
 * |p|^2 - |m|^2 over four, where p and m are the sum and the difference of its inputs' rows. A
 * linear function's is <p, constant>. Each part has an axis, which is the constant or else the
 * reference's part, and all that matters of a vector is how far it lies along and across the axes.
 */
#ifndef GMS_ZONE_H
#define GMS_ZONE_H

#include "core/protocol/band.h"

#define GMS_MAX_PARTS 2
#define GMS_MAX_CONDITIONS 4

/* Stands for an infinite distance, and is finite when squared. */
#define GMS_FAR 1e30

/* The vector now - then + share * (slack_now - slack_then), for each input. */
typedef struct GmsDrift
{
	const int64_t *now[GMS_MAX_INPUTS];
	const int64_t *then[GMS_MAX_INPUTS];
	const int64_t *slack_now[GMS_MAX_INPUTS]; /* unused while `share` is zero */
	const int64_t *slack_then[GMS_MAX_INPUTS];
	double share;
} GmsDrift;

/* Of a drift X: <X, axis> and |X|^2. */
typedef struct GmsDriftSums
{
	double products[GMS_MAX_DEPTH][GMS_MAX_PARTS];
	double squares[GMS_MAX_DEPTH][GMS_MAX_PARTS];
} GmsDriftSums;

typedef struct GmsPlace
{
	double along;
	double across;
} GmsPlace;

typedef struct GmsPoint
{
	GmsPlace rows[GMS_MAX_DEPTH][GMS_MAX_PARTS];
} GmsPoint;

/* At least `quorum` rows have side * (value - threshold) >= 0, with a join's value times four. */
typedef struct GmsCondition
{
	int side;
	double threshold;
	int quorum;
} GmsCondition;

typedef struct GmsZone
{
	const GmsProblem *problem;
	GmsRows rows;
	int parts;
	double *axes[GMS_MAX_PARTS];
	double axis_lengths[GMS_MAX_DEPTH][GMS_MAX_PARTS];
	GmsPoint reference;
	double values[GMS_MAX_DEPTH]; /* of the reference's rows */
	double estimate;
	GmsBand band;
	GmsCondition conditions[GMS_MAX_CONDITIONS]; /* together they keep the value in the band */
	int condition_count;
	double clearance; /* from the reference to the zone's edge; zero if lost in rounding */
} GmsZone;

/* The problem must outlive the zone. */
extern void gms_zone_init(GmsZone *zone, const GmsProblem *problem);
extern void gms_zone_free(GmsZone *zone);
extern void gms_zone_centre(GmsZone *zone, int64_t *const *reference);
/* A linear function's zone needs only the values of the reference's rows. */
extern void gms_zone_centre_on_values(GmsZone *zone, const double *values);

extern void gms_zone_sum(const GmsZone *zone, const GmsDrift *drift, GmsDriftSums *sums);
/* Brings the sums up to date after drift->now has taken the update. */
extern void gms_zone_sum_key(const GmsZone *zone, const GmsDrift *drift, int input, int64_t weight,
							 const GmsCell *cells, GmsDriftSums *sums);
extern double gms_zone_drift_length(const GmsZone *zone, const GmsDriftSums *sums);
/* The reference plus `times` the drift. */
extern void gms_zone_locate(const GmsZone *zone, const GmsDriftSums *sums, double times,
							GmsPoint *point);

/*
 * The distance from a point to the zone's edge, or zero from outside (the thesis's algorithm 2).
 * Unless NULL, `way` receives in `along` how each part's length changes on the way there.
 */
extern double gms_zone_clearance(const GmsZone *zone, const GmsPoint *point, GmsPoint *way);

extern double gms_place_length(GmsPlace place);

#endif
