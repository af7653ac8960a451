/*
 * A relay's exact sum of one summary over its nodes. Each node runs a site of GMS_FEED_PROTOCOL,
 * and the sum in turn feeds the relay's own sites. So a relay uses up none of a monitor's
 * tolerance, and to its coordinator it is like any node, under any protocol.
 */
#ifndef GMS_RELAY_SUM_H
#define GMS_RELAY_SUM_H

#include "core/protocol/protocol.h"

/* Its sites send a vector of any shape exactly, if they are asked for GMS_SELF_JOIN. */
#define GMS_FEED_PROTOCOL "keys"

typedef struct GmsRelaySum GmsRelaySum;

/* One node's part of the sum: zero at first, and it outlasts links. A sum has under 1,024. */
typedef struct GmsShare GmsShare;

extern GmsRelaySum *gms_relay_sum_create(GmsShape shape);
/* Its shares are destroyed first. */
extern void gms_relay_sum_destroy(GmsRelaySum *sum);

/* Can a site take the sum? Not while any counter is beyond GMS_MAX_SITE_COUNTER. */
extern bool gms_relay_sum_fits(const GmsRelaySum *sum);
/*
 * Brings a site's input up to date with a sum that fits. `in_step` says that the site has missed
 * nothing but the news. Returns false if there was nothing to do.
 */
extern bool gms_relay_sum_feed(const GmsRelaySum *sum, GmsSite *site, int input, bool in_step);
extern void gms_relay_sum_forget_news(GmsRelaySum *sum);

extern GmsShare *gms_share_create(GmsRelaySum *sum);
/* Takes it out of the sum. */
extern void gms_share_destroy(GmsShare *share);
/* The next message is the first of a new site, and replaces the share. */
extern void gms_share_restart(GmsShare *share);
/* Returns false, and changes nothing, for a malformed message. A restart is then due. */
extern bool gms_share_receive(GmsShare *share, const uint8_t *message, size_t length);

extern const int64_t *gms_share_counters(const GmsShare *share);
/* Returns false, and changes nothing, if any counter is beyond GMS_MAX_SITE_COUNTER. */
extern bool gms_share_assume(GmsShare *share, const int64_t *counters);

#endif
