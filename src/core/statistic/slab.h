/*
 * A local condition that needs no cover: a wide ball, cut to a slab across the formula's gradient.
 *
 * To first order only drift along the gradient moves the value, so the slab can be thin and the
 * ball large. The set is convex. So if each site's drift over its share is inside, the sum of the
 * drifts is too, and the coordinator alone can tell whether that keeps the value within the band. A
 * report then just moves the total, and the same slab serves for as long as it fits about the new
 * one.
 */
#ifndef GMS_SLAB_H
#define GMS_SLAB_H

#include "core/statistic/cover.h"

/* In the frame's coordinates. The lengths are levels, and the lowest radius allows no drift. */
typedef struct GmsSlab
{
	int radius;
	int behind;
	int ahead;
	int8_t direction[GMS_MAX_SUMS];
} GmsSlab;

/* One that fits about the cover's total, with room to spare. */
extern GmsSlab gms_slab_choose(GmsCover *cover);

/* Is the value within the band throughout the slab, when that is laid about the cover's total? */
extern bool gms_slab_fits(const GmsSlab *slab, GmsCover *cover);

/* How many times wider the first is than the second, where that is narrowest. */
extern double gms_slab_gain(const GmsSlab *wider, const GmsSlab *slab);

/* Sites use only the cover's frame, and its empty samples, which are sent with the slab. */
extern bool gms_slab_holds(const GmsSlab *slab, const GmsCover *cover, const int64_t *drift,
						   double share);
extern void gms_slab_put(GmsBuffer *out, const GmsSlab *slab, const GmsCover *cover);
extern GmsSlab gms_slab_get(GmsReader *in, GmsCover *cover);

#endif
