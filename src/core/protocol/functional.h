/*
 * Functional geometric monitoring, of Samoladas and Garofalakis. With Z the safe function and E
 * the reference, each of k sites has the level w * Z(E + k * drift / w), where the weight w starts
 * at 1. The value is in its band while the levels add up to zero or more.
 *
 * A subround shares that sum out in 2k quanta. A site reports each quantum that it loses, and
 * after more than k reports the coordinator polls the levels. When little is left the sites flush.
 * If the sum B of the round's flushes allows it, they rebalance and keep the reference: the
 * coordinator then holds k * (1 - w) * Z(E + B / (1 - w)) of the sum.
 *
 * In a radial round Z(E + X) is clearance - |X|, for which no site needs the reference.
 */
#ifndef GMS_FUNCTIONAL_H
#define GMS_FUNCTIONAL_H

#include <math.h>

#include "core/protocol/method.h"

/* Levels are whole numbers, rounded down, and this is Z(E). */
#define GMS_FULL_LEVEL 1024
#define GMS_MOST_LEVEL (INT64_C(1) << 20)
#define GMS_LEAST_LEVEL (-(INT64_C(1) << 44))

/* A weight is a number of these parts of 1. */
#define GMS_WEIGHT_STEPS 16

/* A radius doubles with every so many steps of its logarithm, which stays within the limit. */
#define GMS_RADIUS_OCTAVE 64
#define GMS_MOST_RADIUS_STEPS (128 * GMS_RADIUS_OCTAVE)

extern const GmsSiteMethods gms_functional_site;
/* Chooses among full, radial and streamed rounds by their measured cost. */
extern const GmsCoordinatorMethods gms_functional_coordinator;
extern const GmsCoordinatorMethods gms_functional_full_coordinator;
extern const GmsCoordinatorMethods gms_functional_radial_coordinator;

static inline int64_t
gms_whole_level(double level)
{
	return (int64_t) floor(fmin(fmax(level, (double) GMS_LEAST_LEVEL), (double) GMS_MOST_LEVEL));
}

static inline int64_t
gms_starting_level(int weight)
{
	return (int64_t) weight * (GMS_FULL_LEVEL / GMS_WEIGHT_STEPS);
}

#endif
