/*
 * A node keeps a summary for as long as some coordinator claims it, whether or not that one is
 * connected. A restored copy of a coordinator has the original's id, so a claim also names the link
 * that made it, and the claims of a live link are never touched by another.
 */
#ifndef GMSKETCH_CLAIMS_H
#define GMSKETCH_CLAIMS_H

#include "capture/summary.h"

typedef struct Claimant
{
	uint64 coordinator; /* the id under which it knows this node; 0 for this database's own */
	uint64 link;		/* the holder of this LOCK_LINK */
} Claimant;

/*
 * Makes these the link's claims, in place of its own and those of the coordinator's dead links.
 * Returns true if another link of the coordinator was live, and so may leave claims behind.
 */
extern bool claims_replace(Claimant claimant, const List *summaries);

#endif
