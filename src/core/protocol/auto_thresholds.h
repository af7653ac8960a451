/*
 * Thresholds under 'auto'. Only the coordinator knows them: it grants the sites no more room than
 * lies between the value and the nearest one. All values are in the units of a GmsView.
 */
#ifndef GMS_AUTO_THRESHOLDS_H
#define GMS_AUTO_THRESHOLDS_H

#include "core/protocol/protocol.h"

/* How far the sites together may move the value unheard. */
typedef struct GmsRoom
{
	double size;
	double skew;	   /* the reaches have up * (1 - skew) + down * (1 + skew) <= 2 * size */
	double elasticity; /* the size's relative growth, for a relative growth of the value */
	bool by_tolerance; /* it is the tolerance that sets the size */
} GmsRoom;

extern GmsRoom gms_room_around(const GmsProblem *problem, double centre);

/* Do all values between the answer's bounds compare alike with each threshold? */
extern bool gms_clears_thresholds(const GmsProblem *problem, const GmsAnswer *answer);

#endif
