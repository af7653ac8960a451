/* How the tolerance is best shared among the sites, given what their reports have cost. */
#ifndef GMS_AUTO_DRAFT_H
#define GMS_AUTO_DRAFT_H

#include "core/protocol/auto_ledger.h"

typedef struct GmsDraft
{
	GmsTerms *terms; /* for each site; the caller frees them */
	int16_t gains[GMS_MAX_BUDGETS];
} GmsDraft;

/* Takes up about `fill` of the tolerance. */
extern GmsDraft gms_draft_plan(const GmsLedger *ledger, const GmsView *view, double fill);

#endif
