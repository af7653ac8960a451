/*
 * A zone's safe function: concave, negative outside the zone, and changing by no more than its
 * argument does. Being concave, it is at least as high at a mean of points as its mean at them.
 */
#ifndef GMS_FUNCTIONAL_SAFE_H
#define GMS_FUNCTIONAL_SAFE_H

#include "core/protocol/hyperbola.h"
#include "core/protocol/zone.h"

/* A row that meets a condition at the reference. */
typedef struct GmsVoter
{
	int row;
	double weight;	 /* its own safe function there */
	GmsPair tangent; /* for a join, the nearest point of its edge */
} GmsVoter;

typedef struct GmsQuorum
{
	GmsVoter voters[GMS_MAX_DEPTH];
	int count;
	int veto; /* so many voters break the condition if they all fail */
} GmsQuorum;

typedef struct GmsSafeFunction
{
	const GmsZone *zone;
	GmsQuorum quorums[GMS_MAX_CONDITIONS];
	double at_reference; /* positive if the zone has a clearance */
} GmsSafeFunction;

/* Due after each centring of the zone. */
extern void gms_safe_prepare(GmsSafeFunction *safe, const GmsZone *zone);
/* The function at the reference plus `times` the drift. */
extern double gms_safe_value(const GmsSafeFunction *safe, const GmsDriftSums *sums, double times);

#endif
