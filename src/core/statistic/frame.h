/*
 * The shape of the covers: coordinates in which each is a ball. All ends hold the same frame, and
 * any frame keeps the answer right. One that fits the data lets sites stay silent for longer.
 */
#ifndef GMS_FRAME_H
#define GMS_FRAME_H

#include "core/bytes.h"
#include "core/statistic/formula.h"

typedef double GmsMatrix[GMS_MAX_SUMS][GMS_MAX_SUMS];

/* The sums about the pivots are `axes` times the coordinates. The axes are lower triangular. */
typedef struct GmsFrame
{
	int size;
	double pivots[GMS_MAX_SUMS];
	GmsMatrix axes;
} GmsFrame;

/* What the coordinator has seen of the drifts' directions, in the frame's coordinates. */
typedef struct GmsFitter
{
	bool has_frame;
	int drifts;
	int rounds;
	double typical_length;
	double weight; /* the covariance's trace */
	GmsMatrix covariance;
} GmsFitter;

/* Covers are then plain spheres. */
extern void gms_frame_reset(GmsFrame *frame, const GmsFormula *formula);

extern void gms_frame_put(GmsBuffer *out, const GmsFrame *frame, const GmsFormula *formula);
extern void gms_frame_get(GmsReader *in, GmsFrame *frame, const GmsFormula *formula);

/* The counters' sums about the pivots. */
extern void gms_frame_sums(const GmsFrame *frame, const GmsFormula *formula,
						   const int64_t *counters, double *sums);

/* Turns such sums into coordinates, in place, and returns their length. */
extern double gms_frame_locate(const GmsFrame *frame, double *vector);

/* Returns the length of the drift, or zero if that is not finite. */
extern double gms_fitter_observe(GmsFitter *fitter, const GmsFrame *frame,
								 const GmsFormula *formula, const int64_t *drift);

/* Returns true if it has changed the frame. `total` holds the sums of all sites. */
extern bool gms_fitter_refit(GmsFitter *fitter, GmsFrame *frame, const GmsFormula *formula,
							 const int64_t *total);

#endif
