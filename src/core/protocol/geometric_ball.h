/*
 * Covering balls. The mean of some points lies in one of the balls that each have, as a diameter,
 * the line from a common anchor to one of the points. So it is in the zone if all the balls are.
 */
#ifndef GMS_GEOMETRIC_BALL_H
#define GMS_GEOMETRIC_BALL_H

#include "core/protocol/zone.h"

/*
 * The most that the value of this rank, from 0 upwards, can become when the values move by a
 * vector of length `radius` (the thesis's MaxMedian). Sorts the values.
 */
extern double gms_max_median(double *values, int count, int rank, double radius);

/*
 * Negative if the ball on the line from the anchor to the point leaves the zone. Otherwise the
 * point may move at least this far before it does. The anchor lies on the axes.
 */
extern double gms_ball_margin(const GmsZone *zone, const GmsPoint *anchor, const GmsPoint *point);

/*
 * The thesis's dynamic reference vector: an anchor behind the reference, as seen from the nearest
 * point of the zone's edge, and as far back as that point stays the nearest.
 */
extern void gms_ball_anchor(const GmsZone *zone, GmsPoint *anchor);

#endif
