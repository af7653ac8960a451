/* The coordinator of 'auto' for joins and self-joins, as its two files share it. */
#ifndef GMS_AUTO_COORDINATOR_H
#define GMS_AUTO_COORDINATOR_H

#include "core/protocol/auto_gauge.h"
#include "core/protocol/auto_ledger.h"
#include "core/protocol/auto_mirrors.h"

typedef struct GmsAutoChannel
{
	GmsBitModel has_patch;
	GmsBitModel patch_was_forced;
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

/* What the reports have cost since one input's reference was last changed. */
typedef struct GmsSpending
{
	double bytes[GMS_MAX_INPUTS]; /* of patches */
	GmsBudgets messages;		  /* by the budget that caused them */
} GmsSpending;

/* What the coordinator needs to send an input's current reference, and to judge it. */
typedef struct GmsReferenceState
{
	GmsPatch whole;		/* builds it from nothing */
	GmsPatch amendment; /* if it has cells, builds it from the reference before */
	bool is_changing;	/* some site may still hold the reference before */
	GmsSpending spending;
	unsigned reviews;
	double reviewed_cost; /* the spending at the last review */
	float *reviewed_row;  /* the direction of the sum's first row then, or NULL */
} GmsReferenceState;

typedef struct GmsAutoCoordinator
{
	GmsLedger ledger;
	GmsMirrors mirrors;
	GmsAutoLink **links;
	GmsReferenceState references[GMS_MAX_INPUTS];
	/* The sum of the sites' scalars, for each input and the slot of the lens that they hold. */
	GmsWide scalars[GMS_MAX_INPUTS][GMS_REFERENCE_SLOTS][GMS_MAX_DEPTH];
} GmsAutoCoordinator;

/* Replaces an input's reference, and returns true, if the reports that this spares repay it. */
extern bool gms_auto_review_reference(GmsCoordinator *coordinator, const GmsView *view, int input);
/* Writes an input's current reference for a site that holds those of `held`. */
extern void gms_auto_write_reference(const GmsCoordinator *coordinator, GmsCoder *coder, int site,
									 const GmsTerms *held, int input);
extern void gms_reference_state_free(GmsReferenceState *reference);

/* The books that a site has while it holds the references of `terms`. */
extern GmsBooks gms_auto_books(const GmsCoordinator *coordinator, int site, const GmsTerms *terms);

#endif
