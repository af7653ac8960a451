#include "coordinator/hubs.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "catalog/poll.h"

typedef struct Hub
{
	MemoryContext context;
	Poll *poll;
	GmsVoter voter;
	List *spokes;

	/* These are for a relay's edge to its coordinator. */
	uint64 tag;
	GmsEdge *upward;
	GmsBuffer message;
} Hub;

/* An edge that runs over a link. */
typedef struct Spoke
{
	Hub *hub;
	Link *link;
	GmsEdge *edge;
	bool allowed; /* the poll's owner may use the node */
	uint64 tag;	  /* 0 if no channel has been opened */
	uint64 session_number;
	GmsBuffer message;
} Spoke;

/* Both lists are in TopMemoryContext. */
static List *hubs;
static List *known_links;

static bool
is_open(const Spoke *spoke)
{
	return spoke->tag != 0 && spoke->link->state == LINK_UP &&
		   spoke->session_number == spoke->link->session_number;
}

static Oid
author_at(const Spoke *spoke)
{
	return spoke->link->node.server || spoke->hub->upward ? InvalidOid : spoke->hub->poll->owner;
}

static void
close_channel(Spoke *spoke)
{
	if (is_open(spoke))
		link_close_channel(spoke->link, spoke->tag);
	spoke->tag = 0;
}

static bool
hear(Hub *hub, GmsEdge *edge, GmsReader message)
{
	MemoryContext caller = MemoryContextSwitchTo(hub->context);
	bool understood = gms_voter_receive(&hub->voter, edge, message);

	MemoryContextSwitchTo(caller);
	return understood;
}

static bool
hear_spoke(void *spoke, GmsReader message)
{
	return hear(((Spoke *) spoke)->hub, ((Spoke *) spoke)->edge, message);
}

static void
follow_link(Spoke *spoke)
{
	GmsVoter *voter = &spoke->hub->voter;
	GmsBuffer request = {0};

	if (is_open(spoke))
		return;
	if (!spoke->allowed)
		gms_voter_disconnect(voter, spoke->edge, GMS_BROKEN);
	else if (spoke->link->state != LINK_UP)
		gms_voter_disconnect(voter, spoke->edge,
							 spoke->link->health.state == NODE_UNREACHABLE ? GMS_UNREACHABLE
																		   : GMS_BUILDING);
	else
	{
		gms_put_varint(&request, author_at(spoke));
		poll_put(&request, spoke->hub->poll);
		spoke->tag =
			link_open_channel_by(spoke->link, LINK_START_POLL, &request, hear_spoke, spoke);
		spoke->session_number = spoke->link->session_number;
		gms_voter_connect(voter, spoke->edge);
	}
}

static List *
append_lastingly(List *list, void *element)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	list = lappend(list, element);
	MemoryContextSwitchTo(caller);
	return list;
}

static void
check_usage(Spoke *spoke)
{
	spoke->allowed = poll_may_use(spoke->hub->poll, &spoke->link->node);
	if (!spoke->allowed)
		close_channel(spoke);
}

static void
add_spoke(Hub *hub, Link *link)
{
	MemoryContext caller = MemoryContextSwitchTo(hub->context);
	Spoke *spoke = palloc(sizeof *spoke);

	*spoke = (Spoke){hub, link, .edge = gms_voter_add_edge(&hub->voter, &spoke->message)};
	hub->spokes = lappend(hub->spokes, spoke);
	MemoryContextSwitchTo(caller);
	check_usage(spoke);
}

static Spoke *
find_spoke(const Hub *hub, const Link *link)
{
	ListCell *cell;

	foreach(cell, hub->spokes)
		if (((Spoke *) lfirst(cell))->link == link)
			return lfirst(cell);
	elog(ERROR, "a hub has no edge to node \"%s\"", link->node.name);
}

void
hubs_add_link(Link *link)
{
	ListCell *cell;

	known_links = append_lastingly(known_links, link);
	foreach(cell, hubs)
		add_spoke(lfirst(cell), link);
}

void
hubs_remove_link(Link *link)
{
	ListCell *cell;

	known_links = list_delete_ptr(known_links, link);
	foreach(cell, hubs)
	{
		Hub *hub = lfirst(cell);
		Spoke *spoke = find_spoke(hub, link);

		close_channel(spoke);
		gms_voter_remove_edge(&hub->voter, spoke->edge);
		hub->spokes = list_delete_ptr(hub->spokes, spoke);
		pfree(spoke);
	}
}

/* The tag is 0 for a poll that is defined here. */
static void
create_hub(GmsReader terms, Oid owner, uint64 tag)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "gmsketch hub", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Hub *hub = palloc(sizeof *hub);
	ListCell *cell;

	*hub = (Hub){context, poll_get(&terms, owner), .tag = tag};
	wire_check_finished(&terms);
	hub->voter = poll_voter(hub->poll);
	if (tag != 0)
	{
		hub->upward = gms_voter_add_edge(&hub->voter, &hub->message);
		gms_voter_connect(&hub->voter, hub->upward);
	}
	MemoryContextSwitchTo(caller);
	foreach(cell, known_links)
		add_spoke(hub, lfirst(cell));
	hubs = append_lastingly(hubs, hub);
}

static void
destroy_hub(Hub *hub)
{
	ListCell *cell;

	foreach(cell, hub->spokes)
		close_channel(lfirst(cell));
	hubs = list_delete_ptr(hubs, hub);
	MemoryContextDelete(hub->context);
}

/* If one of the polls is the hub's, takes it off the list. */
static bool
take_poll(List **polls, const Hub *hub)
{
	ListCell *cell;

	foreach(cell, *polls)
		if (((Poll *) lfirst(cell))->id == hub->poll->id)
		{
			*polls = foreach_delete_current(*polls, cell);
			return true;
		}
	return false;
}

void
hubs_reconcile(const List *links)
{
	List *polls = links != NIL ? polls_load() : NIL;
	ListCell *cell;
	ListCell *spoke;

	foreach(cell, list_difference_ptr(known_links, links))
		hubs_remove_link(lfirst(cell));
	foreach(cell, list_difference_ptr(links, known_links))
		hubs_add_link(lfirst(cell));
	foreach(cell, list_copy(hubs))
	{
		Hub *hub = lfirst(cell);

		foreach(spoke, hub->spokes)
			check_usage(lfirst(spoke));
		if (!take_poll(&polls, hub))
			destroy_hub(hub);
	}
	foreach(cell, polls)
	{
		GmsBuffer terms = {0};

		poll_put(&terms, lfirst(cell));
		create_hub(gms_reader(terms.data, terms.length), ((Poll *) lfirst(cell))->owner, 0);
	}
}

List *
hubs_wanted(const Link *link)
{
	List *summaries = NIL;
	ListCell *hub;
	ListCell *spec;

	foreach(hub, hubs)
	{
		const Spoke *spoke = find_spoke(lfirst(hub), link);

		if (!spoke->allowed)
			continue;
		foreach(spec, poll_specs(spoke->hub->poll))
		{
			summaries = lappend(summaries, palloc(sizeof(Wanted)));
			*(Wanted *) llast(summaries) = (Wanted){lfirst(spec), author_at(spoke)};
		}
	}
	return summaries;
}

bool
hubs_exist(void)
{
	return hubs != NIL;
}

static Hub *
find_hub(uint64 tag)
{
	ListCell *cell;

	foreach(cell, hubs)
		if (((Hub *) lfirst(cell))->tag == tag)
			return lfirst(cell);
	return NULL;
}

bool
hubs_receive(uint64 tag, GmsReader body)
{
	uint64 channel = tag == LINK_START_POLL || tag == LINK_STOP ? gms_get_varint(&body) : tag;
	Hub *hub = find_hub(channel);

	if (tag == LINK_START_POLL)
	{
		if (hub || channel < LINK_FIRST_CHANNEL || list_length(hubs) >= MAX_POLLS)
			wire_report_malformed();
		/* The author that it names is one of another database. */
		(void) gms_get_varint(&body);
		create_hub(body, GetUserId(), channel);
	}
	else if (!hub)
		return false;
	else if (tag == LINK_STOP)
		destroy_hub(hub);
	else if (!hear(hub, hub->upward, body))
		wire_report_malformed();
	return true;
}

static void
advance_hub(Hub *hub, GmsBuffer *packet)
{
	MemoryContext caller;
	ListCell *cell;

	foreach(cell, hub->spokes)
		follow_link(lfirst(cell));

	caller = MemoryContextSwitchTo(hub->context);
	gms_voter_speak(&hub->voter, gms_post_to_buffer);
	MemoryContextSwitchTo(caller);

	foreach(cell, hub->spokes)
	{
		Spoke *spoke = lfirst(cell);

		if (spoke->message.length > 0)
			link_send(spoke->link, spoke->tag, &spoke->message);
		gms_buffer_free(&spoke->message);
	}
	if (hub->message.length > 0)
		wire_put_message(packet, hub->tag, &hub->message);
	gms_buffer_free(&hub->message);
}

void
hubs_advance(GmsBuffer *packet)
{
	ListCell *cell;

	foreach(cell, hubs)
		advance_hub(lfirst(cell), packet);
}
