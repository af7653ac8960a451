/* The search for a short patch that leaves little of a residue. */
#ifndef GMS_AUTO_FIT_H
#define GMS_AUTO_FIT_H

#include "core/protocol/auto_residue.h"

typedef struct GmsCandidate GmsCandidate;

/* A residue's suspects, in order of what they would remove for their bits. */
typedef struct GmsFit
{
	GmsResidue *residue;
	GmsCandidate *candidates;
	int count;
} GmsFit;

typedef struct GmsGoal
{
	double length; /* what a patch aims to leave of any row */
	double budget; /* what it must leave at most; or 0 if that is `length` */
	/* If so, keys go on while they put off the next breach more cheaply than a message would. */
	bool is_forced;
} GmsGoal;

extern GmsFit gms_fit_begin(GmsResidue *residue, const GmsBooks *books);
/* About how many bytes gms_fit_patch would take. */
extern double gms_fit_cost(const GmsFit *fit, GmsGoal goal);
/* Adds keys and cells to the patch, and takes them out of the residue. At most once for a fit. */
extern void gms_fit_patch(GmsFit *fit, GmsGoal goal, GmsPatch *patch);
extern void gms_fit_end(GmsFit *fit);

#endif
