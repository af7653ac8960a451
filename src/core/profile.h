/* Choosing the keys to pin, from what a census and a sketch tell of each stream on each node. */
#ifndef GMS_PROFILE_H
#define GMS_PROFILE_H

#include "core/census.h"
#include "core/pins.h"

/* Roughly how a stream's self-join size is made up. Zeroed, it is that of no rows. */
typedef struct GmsProfile
{
	GmsUpdate *keys; /* the heavy ones, ascending by hash */
	size_t count;
	double rest;	 /* the self-join size of the others */
	size_t distinct; /* it has at least this many keys in all */
} GmsProfile;

/* Ends the census, which saw one row in `scale`. The sketch is of all the rows. */
extern GmsProfile gms_profile_create(GmsCensus *census, double scale, const int64_t *sketch,
									 GmsShape plain);
extern void gms_profile_free(GmsProfile *profile);

/* Adds another node's rows. */
extern void gms_profile_add(GmsProfile *sum, const GmsProfile *other);

extern void gms_profile_put(GmsBuffer *out, const GmsProfile *profile);
/* The result must be freed even if the reader fails. */
extern GmsProfile gms_profile_get(GmsReader *in);

/* The best pins for streams that are to share them. The caller frees the hashes. */
extern GmsPins gms_pins_choose(const GmsProfile *profiles, int count, GmsShape plain);

/*
 * A join's error is in proportion to the geometric mean of its sides' unpinned self-join sizes. Is
 * that still a notable part of the same mean with no pins?
 */
extern bool gms_pins_leave_much(double unpinned, double whole);

/* Would this join's error fall by enough to repay counting its rows again? */
extern bool gms_pins_pay(const GmsProfile *left, const GmsProfile *right, GmsShape plain,
						 GmsPins present, GmsPins proposed);

#endif
