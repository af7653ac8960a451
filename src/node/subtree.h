/*
 * A node that has nodes of its own is a relay. Its agent then takes the summaries from these
 * functions, as sums over the whole subtree; see coordinator/relay.c. A process serves one
 * coordinator, so it has at most one subtree. All but is_due and beat run inside a transaction.
 */
#ifndef GMSKETCH_SUBTREE_H
#define GMSKETCH_SUBTREE_H

#include "postgres.h"

#include "fmgr.h"

#include "catalog/wire.h"
#include "core/relay_sum.h"
#include "node/claims.h"

typedef struct Subtree
{
	/* Has this database any nodes? The rest are called only once it has had. */
	bool (*exists)(void);
	void (*open)(Claimant claimant, uint64 instance);

	/* The summaries last until the next call. A `place` is one of them. */
	void (*define)(const List *summaries);
	bool (*is_due)(void);

	/* Takes the coordinator's message and returns true, if it is about a vote or rule set. */
	bool (*receive)(uint64 tag, GmsReader body);

	/* A poll takes in the nodes' messages, and ends by adding to the packet for the coordinator. */
	void (*begin_poll)(void);
	SummaryStatus (*status)(int place);
	/* NULL until a site of that shape can take it. It is kept while every poll asks for it. */
	const GmsRelaySum *(*sum)(int place, GmsShape shape);
	void (*end_poll)(GmsBuffer *packet);

	/* See support/heartbeats.h. */
	void (*beat)(void);

	/* The coordinator has hung up. */
	void (*close)(void);
} Subtree;

/* The body of gmsketch.serve. */
extern Datum serve_coordinator(FunctionCallInfo fcinfo, const Subtree *subtree);

#endif
