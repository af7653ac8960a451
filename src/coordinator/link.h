/* The worker's standing connection to one node. The local node's agent runs in the worker itself.
 */
#ifndef GMSKETCH_LINK_H
#define GMSKETCH_LINK_H

#include "postgres.h"

#include "utils/hsearch.h"

#include "coordinator/board.h"
#include "coordinator/connection.h"
#include "node/agent.h"

typedef enum LinkState
{
	LINK_DOWN,
	LINK_CONNECTING,
	LINK_CALLING, /* the node has yet to enter gmsketch.serve */
	LINK_UP,
	LINK_LEAVING, /* the node has been told to keep nothing, and has yet to hang up */
	LINK_GONE
} LinkState;

/* Takes a channel's message, and returns false if it is malformed. */
typedef bool (*ChannelListener)(void *arg, GmsReader message);

/* A summary that the node is to keep. */
typedef struct Wanted
{
	const Spec *spec;
	Oid author;
} Wanted;

typedef struct Link
{
	MemoryContext context;
	NodeDefinition node;
	uint64 instance;   /* this run of the worker */
	Claimant claimant; /* as whom it claims summaries; a remote node works out `link` itself */
	LinkState state;
	NodeHealth health;
	bool changed; /* its state or a summary's status has; the worker clears this */
	bool options_in_doubt;
	GmsBuffer definition; /* the body of its LINK_DEFINE */
	HTAB *statuses;		  /* by handle, of the summaries in that */
	int failures;
	Milliseconds due; /* to connect again, or to give up leaving */

	/* These last from one LINK_UP to the next LINK_DOWN. Tags are never used twice meanwhile. */
	MemoryContext session;
	uint64 session_number;
	Connection *connection;
	Agent *agent;
	HTAB *channels;
	uint64 next_tag;
	GmsBuffer outbox;
	Milliseconds opened_at;
	Milliseconds heard_at;
	Milliseconds spoke_at;
} Link;

extern Link *link_create(const NodeDefinition *node, uint64 instance);
extern void link_destroy(Link *link);

/* When the node was last heard from; for a relay, the earliest such moment in its subtree. */
static inline TimestampTz
link_contact(const Link *link)
{
	return link->health.subtree_contact ? link->health.subtree_contact : link->health.last_contact;
}

/* Takes a list of Wanted. No open channel may use a summary that is missing from it. */
extern void link_define(Link *link, const List *wanted);
extern SummaryStatus link_status(const Link *link, uint64 handle);

/* These four are for a link that is up. `request` is what follows the tag in LINK_START. */
extern uint64 link_open_channel(Link *link, const GmsBuffer *request, ChannelListener listen,
								void *arg);
extern uint64 link_open_channel_by(Link *link, LinkTag start, const GmsBuffer *request,
								   ChannelListener listen, void *arg);
extern void link_close_channel(Link *link, uint64 tag);
extern void link_send(Link *link, uint64 tag, const GmsBuffer *message);

/* Is there anything for link_advance or link_flush to do, besides the local node's news? */
extern bool link_is_due(const Link *link);

/* Both run in a transaction, and raise no error: a failure brings the link down. */
extern void link_advance(Link *link);
extern void link_flush(Link *link);

/* Sends a heartbeat if one is due, at any point of a turn. A failure shows at the next step. */
extern void link_beat(Link *link);

extern void link_leave(Link *link);

#endif
