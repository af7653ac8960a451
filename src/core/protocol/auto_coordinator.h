/* The coordinator of 'auto' for joins and self-joins, as its two files share it. */
#ifndef GMS_AUTO_COORDINATOR_H
#define GMS_AUTO_COORDINATOR_H

#include "core/protocol/auto_gauge.h"
#include "core/protocol/auto_ledger.h"
#include "core/protocol/auto_mirrors.h"

typedef struct GmsAutoChannel
{
	GmsBitModel has_patch;
	GmsBitModel has_scalars;
	GmsGaugeModel gauge_model;
} GmsAutoChannel;

/* It lasts from a site's attachment to its detachment. */
typedef struct GmsAutoLink
{
	GmsDictionary dictionary;
	GmsPatchModel patch_model;
	GmsBitModel has_reference;
	GmsAutoChannel channels[GMS_MAX_INPUTS];
	GmsWide scalars[]; /* as reported, for each input and row */
} GmsAutoLink;

/* What the patches to one input have cost since its lens was last changed. */
typedef struct GmsSpending
{
	double bytes;
	double messages;
	double next_review; /* the cost at which a new lens is next considered */
} GmsSpending;

typedef struct GmsAutoCoordinator
{
	GmsLedger ledger;
	GmsMirrors mirrors;
	GmsAutoLink **links;
	GmsPatch reference_patches[GMS_MAX_INPUTS]; /* of the current references */
	bool is_changing_reference[GMS_MAX_INPUTS];
	GmsSpending spending[GMS_MAX_INPUTS];
	/* The sum of the sites' scalars, for each input and the slot of the lens that they hold. */
	GmsWide scalars[GMS_MAX_INPUTS][GMS_REFERENCE_SLOTS][GMS_MAX_DEPTH];
} GmsAutoCoordinator;

/* Replaces an input's reference, and returns true, if the patches that this would spare repay it.
 */
extern bool gms_auto_review_reference(GmsCoordinator *coordinator, const GmsView *view, int input);

#endif
