/*
 * The protocol for statistics: the geometric method, in rounds; see cover.h.
 *
 * A site whose cover fails reports its drift, exactly. Plainly that ends the round: the coordinator
 * polls the others, and sends everyone the new total. A site that has halted awaits that.
 *
 * A report is a varint, twice the changes that it stands for plus 1 if the site halts, and
 * counters. The coordinator's message is a byte of GmsOrder, and then the parts that this names.
 */
#ifndef GMS_ROUNDS_H
#define GMS_ROUNDS_H

#include "core/protocol/method.h"

/* A share is sent as this divided by it. */
#define GMS_SHARE_UNIT 8.0

#define GMS_MAX_REPORTED_CHANGES 8191

typedef enum GmsRefinement
{
	/* A report need not end the round. With covers, the coordinator takes it into its own share. */
	GMS_BALANCING = 1,
	/* Covers are ellipsoids, fitted to the covariance of the drifts. */
	GMS_FITTED_COVERS = 2,
	/* The reference lies further inside the band than the total does. */
	GMS_MOVED_REFERENCE = 4,
	/* Busy sites get larger shares, and rounds give way to plain reports while those cost less. */
	GMS_THRIFT = 8,
	/* Sites keep to a slab, and need neither covers nor the total; see slab.h. */
	GMS_SLABS = 16
} GmsRefinement;

typedef enum GmsOrder
{
	GMS_ORDER_HALT = 0,
	GMS_ORDER_REPORT_ALL = 1,
	GMS_ORDER_ROUND = 2, /* a share, the parts below, and a slab or the total's change */
	GMS_WITH_FRAME = 4,
	GMS_WITH_THRESHOLDS = 8, /* whether the tolerance is dropped, and the two nearest */
	GMS_WITH_OFFSET = 16
} GmsOrder;

typedef struct GmsStatisticProtocol
{
	GmsProtocol protocol;
	unsigned refinements;
} GmsStatisticProtocol;

extern const GmsSiteMethods gms_statistic_site;
extern const GmsCoordinatorMethods gms_statistic_coordinator;

/* The protocols for GMS_STATISTIC, as gms_protocol_find and gms_protocol_name give the others. */
extern const GmsProtocol *gms_statistic_protocol_find(const char *name);
extern const char *gms_statistic_protocol_name(int index);

static inline bool
gms_is_refined(const GmsProblem *problem, GmsRefinement refinement)
{
	return (((const GmsStatisticProtocol *) problem->protocol)->refinements & refinement) != 0;
}

#endif
