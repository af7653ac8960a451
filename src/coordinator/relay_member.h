/* One of the databases that a relay sums: a node of its own, or itself. */
#ifndef GMSKETCH_RELAY_MEMBER_H
#define GMSKETCH_RELAY_MEMBER_H

#include "coordinator/link.h"

typedef struct Member
{
	Link *link;		  /* whose memory context holds the rest */
	char *denial;	  /* why the link is never made, or NULL */
	GmsBuffer stored; /* the shares that it had when its link last went down */
	bool shares_due;  /* its link has gone down since they were stored */
} Member;

/* A member's last known part of one summary's sum. */
typedef struct StoredShare
{
	uint64 handle;
	size_t size; /* how many counters */
	TimestampTz as_of;
	int nodes;
	GmsReader counters; /* as gms_counters_encode writes them */
} StoredShare;

/* `claimant` and `instance` are those of the relay's coordinator. */
extern Member *member_create(const NodeDefinition *node, Claimant claimant, uint64 instance);

/* Is the database in the tree by another path too, and counted there? */
extern bool member_is_twin(const Member *member);
extern SummaryStatus member_status(const Member *member, uint64 handle);

extern void stored_share_put(GmsBuffer *shares, const StoredShare *share);
/* A size of zero matches any. */
extern bool member_find_share(const Member *member, uint64 handle, size_t size, StoredShare *share);

/* So a node that is away keeps its contribution when the coordinator connects anew. */
extern void member_store_shares(Member *member, const GmsBuffer *shares);

/* These delete stored shares: those of one link, and those of all but these NodeDefinitions. */
extern void shares_forget(uint64 relayed_coordinator);
extern void shares_keep_only(const List *nodes);

#endif
