/*
 * A relay's standing work. It runs in the process that serves the relay's coordinator, with links
 * of its own to the relay's nodes; so it has the rights of the role that the coordinator connected
 * as, needs no worker, and shares nothing with the monitors that the relay keeps for itself.
 */
#include "postgres.h"

#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "coordinator/hubs.h"
#include "coordinator/relay_feed.h"
#include "coordinator/relay_rules.h"
#include "node/subtree.h"
#include "support/pulse.h"

#define LAG_INTERVAL_MS 1000
#define LONGEST_READING_MS 10

typedef struct RelayedSummary
{
	uint64 handle;
	Reach reach;
	List *feeds; /* one for each shape in which its vector has been asked for */
	bool is_defined;
} RelayedSummary;

/* The lists are in TopMemoryContext. */
static struct
{
	Claimant claimant;
	uint64 instance;
	bool is_defined; /* until then, a link would tell its node to keep nothing */
	const List *summaries;
	List *members;
	List *leaving; /* links */
	HTAB *by_handle;
	List *places; /* the RelayedSummary of each summary */
	List *feeds;  /* of them all */
	uint64 generation;
	bool must_reload;
	bool awaits_poll;
	Milliseconds lag_due;
} relay;

static void
append_lastingly(List **list, void *element)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	*list = lappend(*list, element);
	MemoryContextSwitchTo(caller);
}

static bool
has_nodes(void)
{
	static bool is_known;
	static uint64 generation;
	static bool has;

	if (!is_known || generation != store_generation(TABLE_NODE))
	{
		is_known = true;
		generation = store_generation(TABLE_NODE);
		has = list_length(nodes_load()) > 1;
	}
	return has;
}

static void
notice_change(Datum arg, int cache, uint32 hash)
{
	relay.must_reload = true;
}

static void
open_relay(Claimant claimant, uint64 instance)
{
	static const int caches[] = {FOREIGNSERVEROID, USERMAPPINGOID, AUTHOID, AUTHMEMROLEMEM};
	HASHCTL control = {.keysize = sizeof(uint64), .entrysize = sizeof(RelayedSummary)};

	for (size_t i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], notice_change, 0);
	relay.claimant = claimant;
	relay.instance = instance;
	relay.by_handle = hash_create("gmsketch feeds", 16, &control, HASH_ELEM | HASH_BLOBS);
	relay.must_reload = true;
}

static void
define_on(Member *member)
{
	List *wanted = NIL;
	ListCell *cell;

	foreach(cell, relay.summaries)
	{
		const Spec *spec = ((Summary *) lfirst(cell))->spec;
		Reach reach = summary_reach(spec);
		Wanted *summary = palloc(sizeof *summary);

		*summary = (Wanted){spec, InvalidOid};
		if (reach == REACH_SELF ? !member->link->node.server : reach != REACH_NOTHING)
			wanted = lappend(wanted, summary);
	}
	link_define(member->link, wanted);
}

static void
remove_member(int place)
{
	Member *member = list_nth(relay.members, place);
	ListCell *cell;

	foreach(cell, relay.feeds)
		feed_remove_member(lfirst(cell), place);
	relay.members = list_delete_nth_cell(relay.members, place);
	member_store_shares(member, &(GmsBuffer){0});
	hubs_remove_link(member->link);
	link_leave(member->link);
	append_lastingly(&relay.leaving, member->link);
}

static void
add_member(const NodeDefinition *node)
{
	Member *member = member_create(node, relay.claimant, relay.instance);
	ListCell *cell;

	append_lastingly(&relay.members, member);
	hubs_add_link(member->link);
	define_on(member);
	foreach(cell, relay.feeds)
		feed_add_member(lfirst(cell), member);
}

/* If the member is as one of the nodes would have it, takes that node off the list. */
static bool
take_node(List **nodes, Member *member)
{
	ListCell *cell;

	foreach(cell, *nodes)
		if (((NodeDefinition *) lfirst(cell))->id == member->link->node.id &&
			relay_may_use(lfirst(cell)) == !member->denial)
		{
			*nodes = foreach_delete_current(*nodes, cell);
			member->link->options_in_doubt = true;
			return true;
		}
	return false;
}

static void
reload_nodes_if_changed(void)
{
	List *nodes;
	ListCell *cell;

	if (!relay.must_reload && relay.generation == store_generation(TABLE_NODE))
		return;
	relay.must_reload = false;
	relay.generation = store_generation(TABLE_NODE);
	nodes = nodes_load();
	shares_keep_only(nodes);
	for (int place = list_length(relay.members) - 1; place >= 0; place--)
		if (!take_node(&nodes, list_nth(relay.members, place)))
			remove_member(place);
	foreach(cell, nodes)
		add_member(lfirst(cell));
}

static Feed *
add_feed(RelayedSummary *entry, GmsShape shape)
{
	Feed *feed = feed_create(entry->handle, entry->reach, shape, relay.members);

	append_lastingly(&entry->feeds, feed);
	append_lastingly(&relay.feeds, feed);
	return feed;
}

static RelayedSummary *
keep_summary(const Spec *spec)
{
	uint64 handle = spec_id(spec, InvalidOid);
	bool found;
	RelayedSummary *entry = hash_search(relay.by_handle, &handle, HASH_ENTER, &found);

	if (!found)
	{
		*entry = (RelayedSummary){.handle = handle, .reach = summary_reach(spec)};
		add_feed(entry, spec_vector_shape(spec));
	}
	entry->is_defined = true;
	return entry;
}

static void
drop_summary(RelayedSummary *entry)
{
	ListCell *cell;

	foreach(cell, entry->feeds)
	{
		relay.feeds = list_delete_ptr(relay.feeds, lfirst(cell));
		feed_destroy(lfirst(cell));
	}
	list_free(entry->feeds);
	hash_search(relay.by_handle, &entry->handle, HASH_REMOVE, NULL);
}

static void
define_summaries(const List *summaries)
{
	HASH_SEQ_STATUS scan;
	RelayedSummary *entry;
	ListCell *cell;

	relay.is_defined = true;
	relay.summaries = summaries;
	list_free(relay.places);
	relay.places = NIL;
	foreach(cell, summaries)
		append_lastingly(&relay.places, keep_summary(((Summary *) lfirst(cell))->spec));

	/* Old channels close before the summaries that they use are withdrawn. */
	hash_seq_init(&scan, relay.by_handle);
	while ((entry = hash_seq_search(&scan)) != NULL)
	{
		if (entry->is_defined)
			entry->is_defined = false;
		else
			drop_summary(entry);
	}
	foreach(cell, relay.members)
		define_on(lfirst(cell));
}

/* The caller frees the list. */
static List *
links_in_use(void)
{
	List *links = list_copy(relay.leaving);
	ListCell *cell;

	foreach(cell, relay.members)
		if (!((Member *) lfirst(cell))->denial)
			links = lappend(links, ((Member *) lfirst(cell))->link);
	return links;
}

/* Returns true if any socket is ready. */
static bool
watch_sockets(const List *links, long milliseconds)
{
	List *connections = NIL;
	bool signalled = false;
	ListCell *cell;

	foreach(cell, links)
		if (((Link *) lfirst(cell))->connection)
			connections = lappend(connections, ((Link *) lfirst(cell))->connection);
	connections_wait(connections, milliseconds);
	foreach(cell, connections)
		signalled |= ((Connection *) lfirst(cell))->signalled;
	list_free(connections);
	return signalled;
}

static bool
is_due(void)
{
	List *links = links_in_use();
	bool due = watch_sockets(links, 0) || relay.awaits_poll;
	ListCell *cell;

	foreach(cell, links)
		due |= link_is_due(lfirst(cell)) || ((Link *) lfirst(cell))->changed;
	list_free(links);
	return due;
}

/* One step reads only so much from a socket, and the next poll may be a pulse away. */
static void
advance_links(void)
{
	List *links = links_in_use();
	Milliseconds stop_at = clock_now() + LONGEST_READING_MS;
	bool is_first = true;
	ListCell *cell;

	do
	{
		foreach(cell, links)
		{
			Link *link = lfirst(cell);

			if (link->state != LINK_GONE && (is_first || link->connection))
				link_advance(link);
		}
		is_first = false;
	} while (clock_now() < stop_at && watch_sockets(links, 0));

	foreach(cell, relay.leaving)
		if (((Link *) lfirst(cell))->state == LINK_GONE)
		{
			link_destroy(lfirst(cell));
			relay.leaving = foreach_delete_current(relay.leaving, cell);
		}
}

static bool
is_all_current(int place)
{
	ListCell *cell;

	foreach(cell, relay.feeds)
		if (!feed_has_current_share(lfirst(cell), place))
			return false;
	return true;
}

static void
store_shares(Member *member, int place)
{
	GmsBuffer shares = {0};
	ListCell *cell;

	if (member->shares_due)
		foreach(cell, relay.feeds)
			feed_put_share(lfirst(cell), place, &shares);
	if (member->shares_due || (member->stored.length > 0 && is_all_current(place)))
		member_store_shares(member, &shares);
	member->shares_due = false;
	gms_buffer_free(&shares);
}

static void
begin_poll(void)
{
	bool links_changed = false;
	ListCell *cell;

	if (!relay.is_defined)
		return;
	foreach(cell, relay.feeds)
		feed_begin_poll(lfirst(cell));
	reload_nodes_if_changed();
	advance_links();
	foreach(cell, relay.members)
	{
		Link *link = ((Member *) lfirst(cell))->link;

		links_changed |= link->changed;
		link->changed = false;
	}
	foreach(cell, relay.feeds)
		feed_review(lfirst(cell), links_changed);
	foreach(cell, relay.members)
		store_shares(lfirst(cell), foreach_current_index(cell));
}

static int
nodes_missed(const SummaryStatus *status)
{
	return status->subtree.is_summed ? status->subtree.behind : MAX_TREE_NODES + 1;
}

/* That of the worst feed in use, or else of any. */
static SummaryStatus
status_of(int place)
{
	const RelayedSummary *entry = list_nth(relay.places, place);
	SummaryStatus worst = feed_status(linitial(entry->feeds));
	bool is_in_use = feed_is_summing(linitial(entry->feeds));
	ListCell *cell;

	for_each_from(cell, entry->feeds, 1)
	{
		SummaryStatus status = feed_status(lfirst(cell));

		if (!feed_is_summing(lfirst(cell)))
			continue;
		if (!is_in_use || nodes_missed(&status) > nodes_missed(&worst))
			worst = status;
		is_in_use = true;
	}
	return worst;
}

static const GmsRelaySum *
sum_of(int place, GmsShape shape)
{
	RelayedSummary *entry = list_nth(relay.places, place);
	ListCell *cell;

	foreach(cell, entry->feeds)
		if (feed_has_shape(lfirst(cell), shape))
			return feed_sum(lfirst(cell));
	return feed_sum(add_feed(entry, shape));
}

/* A node that hangs looks current until its link times out, so its silence is passed on. */
static void
put_lag(GmsBuffer *packet)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz contact = now;
	GmsBuffer body = {0};
	ListCell *cell;

	foreach(cell, relay.members)
	{
		const Link *link = ((Member *) lfirst(cell))->link;

		if (link->health.state == NODE_CONNECTED)
			contact = Min(contact, link_contact(link));
	}
	gms_put_varint(&body, Min((now - contact + 999) / 1000, PG_INT32_MAX));
	wire_put_message(packet, LINK_LAG, &body);
}

static void
end_poll(GmsBuffer *packet)
{
	ListCell *cell;

	hubs_advance(packet);
	foreach(cell, relay.members)
		link_flush(((Member *) lfirst(cell))->link);
	relay.awaits_poll = false;
	foreach(cell, relay.feeds)
		relay.awaits_poll |= feed_awaits_poll(lfirst(cell));
	if (clock_is_due(&relay.lag_due, LAG_INTERVAL_MS) || packet->length > 0)
		put_lag(packet);
}

static void
beat(void)
{
	ListCell *cell;

	foreach(cell, relay.members)
		link_beat(((Member *) lfirst(cell))->link);
}

/* A coordinator that means to come back leaves its summaries defined. */
static void
close_relay(void)
{
	if (!relay.is_defined || relay.summaries != NIL)
		return;
	begin_poll();
	while (relay.members != NIL)
		remove_member(0);
	for (advance_links(); relay.leaving != NIL; advance_links())
		(void) watch_sockets(relay.leaving, PULSE_MS);
}

PG_FUNCTION_INFO_V1(gmsketch_serve);
Datum
gmsketch_serve(PG_FUNCTION_ARGS)
{
	static const Subtree subtree = {.exists = has_nodes,
									.open = open_relay,
									.define = define_summaries,
									.is_due = is_due,
									.receive = hubs_receive,
									.begin_poll = begin_poll,
									.status = status_of,
									.sum = sum_of,
									.end_poll = end_poll,
									.beat = beat,
									.close = close_relay};

	return serve_coordinator(fcinfo, &subtree);
}
