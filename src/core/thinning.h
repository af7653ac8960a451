/*
 * Keeping an endless series of points in a fixed number of slots, the older the thinner.
 *
 * One slot holds the newest point. The others form rings, each of which has a period and holds the
 * last point of each recent period. A point's slots follow from the times alone, so there is no
 * cursor to keep, and nothing to do while no point arrives.
 */
#ifndef GMS_THINNING_H
#define GMS_THINNING_H

#include <stdint.h>

#define GMS_RINGS 4
#define GMS_RING_SLOTS 128
#define GMS_NEWEST_SLOT 0
#define GMS_THINNING_SLOTS (1 + GMS_RINGS * GMS_RING_SLOTS)

/*
 * Writes the slots that the point of second `old` moves to when one of second `next` takes its
 * place as the newest. Returns how many: GMS_RINGS at most.
 */
extern int gms_thinning_slots(uint64_t old, uint64_t next, int *slots);

#endif
