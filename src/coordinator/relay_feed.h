/*
 * One summary across a relay's members: its status and, while any monitor needs it, its sum. Only
 * then do the members send their changes.
 */
#ifndef GMSKETCH_RELAY_FEED_H
#define GMSKETCH_RELAY_FEED_H

#include "coordinator/relay_member.h"
#include "coordinator/relay_rules.h"
#include "core/relay_sum.h"

typedef struct Feed Feed;

/* A member must not be destroyed while a feed has it. */
extern Feed *feed_create(uint64 handle, Reach reach, GmsShape shape, const List *members);
extern void feed_destroy(Feed *feed);
extern void feed_add_member(Feed *feed, Member *member);
extern void feed_remove_member(Feed *feed, int place);

/* These enclose the reading of the members' messages. */
extern void feed_begin_poll(Feed *feed);
extern void feed_review(Feed *feed, bool links_changed);

extern bool feed_has_shape(const Feed *feed, GmsShape shape);
extern bool feed_is_summing(const Feed *feed);

/* See node/subtree.h. */
extern SummaryStatus feed_status(const Feed *feed);
extern const GmsRelaySum *feed_sum(Feed *feed);
extern bool feed_awaits_poll(const Feed *feed);

/* Both are about the member in this place. The second appends its StoredShare, if one is known. */
extern bool feed_has_current_share(const Feed *feed, int place);
extern void feed_put_share(const Feed *feed, int place, GmsBuffer *shares);

#endif
