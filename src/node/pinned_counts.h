/* A node's part in pinning: proposing keys, and serving a pinned summary to those who want none. */
#ifndef GMSKETCH_PINNED_COUNTS_H
#define GMSKETCH_PINNED_COUNTS_H

#include "core/protocol/protocol.h"
#include "node/reading.h"

/* Puts a GmsProfile. Nobody is waiting for it, so it gives way to a user's command. */
extern void put_profile(GmsBuffer *reply, Summary *summary, ScanObserver keep_alive);

/* Like gms_site_set and gms_site_update, for a site that is to see every key in the sketch. */
extern void site_set_unpinned(GmsSite *site, int input, Count *count);
extern void site_update_unpinned(GmsSite *site, int input, const Count *count);

#endif
