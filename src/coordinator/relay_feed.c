#include "coordinator/relay_feed.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "core/counter_codec.h"

/* One member's part in a feed. */
typedef struct Supply
{
	Feed *feed;
	Member *member;
	SummaryStatus status; /* good only during a review */
	int nodes;			  /* how many databases it stood for when it last told */
	GmsShare *share;	  /* NULL if it is not known */
	uint64 tag;			  /* zero while there is no channel */
	uint64 session_number;
	bool is_heard; /* on that channel */
	bool is_current;
	TimestampTz current_at; /* while it is not: the last moment at which it was, or 0 */
} Supply;

struct Feed
{
	MemoryContext context;
	uint64 handle;
	GmsShape shape;
	Reach reach;
	List *supplies;	  /* in the order of the members */
	GmsRelaySum *sum; /* NULL while no monitor needs it */
	bool is_asked;	  /* for its sum, in this poll */
	bool review_due;
	bool fitted;	  /* at the last review */
	bool is_complete; /* the sum has a share of every member, and may go to a site */
	bool was_complete;
	GmsBuffer status;
};

void
feed_add_member(Feed *feed, Member *member)
{
	MemoryContext caller = MemoryContextSwitchTo(feed->context);
	Supply *supply = palloc(sizeof *supply);

	*supply = (Supply){.feed = feed, .member = member, .nodes = 1};
	feed->supplies = lappend(feed->supplies, supply);
	feed->review_due = true;
	MemoryContextSwitchTo(caller);
}

Feed *
feed_create(uint64 handle, Reach reach, GmsShape shape, const List *members)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "gmsketch feed", ALLOCSET_SMALL_SIZES);
	Feed *feed = MemoryContextAlloc(context, sizeof *feed);
	ListCell *cell;

	*feed = (Feed){
		.context = context, .handle = handle, .shape = shape, .reach = reach, .review_due = true};
	foreach(cell, members)
		feed_add_member(feed, lfirst(cell));
	return feed;
}

static bool
has_open_channel(const Supply *supply)
{
	return supply->tag != 0 && supply->session_number == supply->member->link->session_number;
}

static void
drop_share(Supply *supply)
{
	if (has_open_channel(supply))
		link_close_channel(supply->member->link, supply->tag);
	if (supply->share)
		gms_share_destroy(supply->share);
	supply->share = NULL;
	supply->tag = 0;
	supply->is_heard = false;
}

static void
drop_sum(Feed *feed)
{
	ListCell *cell;

	foreach(cell, feed->supplies)
		drop_share(lfirst(cell));
	if (feed->sum)
		gms_relay_sum_destroy(feed->sum);
	feed->sum = NULL;
	feed->is_complete = feed->was_complete = false;
}

void
feed_destroy(Feed *feed)
{
	drop_sum(feed);
	MemoryContextDelete(feed->context);
}

void
feed_remove_member(Feed *feed, int place)
{
	Supply *supply = list_nth(feed->supplies, place);

	drop_share(supply);
	pfree(supply);
	feed->supplies = list_delete_nth_cell(feed->supplies, place);
	feed->review_due = true;
}

bool
feed_awaits_poll(const Feed *feed)
{
	return feed->reach != REACH_NOTHING && feed->is_asked != (feed->sum != NULL);
}

void
feed_begin_poll(Feed *feed)
{
	MemoryContext caller = MemoryContextSwitchTo(feed->context);
	bool changes = feed_awaits_poll(feed);

	if (changes && feed->is_asked)
		feed->sum = gms_relay_sum_create(feed->shape);
	MemoryContextSwitchTo(caller);
	if (changes && !feed->is_asked)
		drop_sum(feed);
	if (feed->sum)
		gms_relay_sum_forget_news(feed->sum);
	feed->review_due |= changes;
	feed->is_asked = false;
}

/* Gives the supply a share from a first message or from counters, unless those are malformed. */
static bool
take_share(Supply *supply, GmsReader message, const int64 *counters)
{
	MemoryContext caller = MemoryContextSwitchTo(supply->feed->context);
	GmsShare *share = supply->share ? supply->share : gms_share_create(supply->feed->sum);
	bool sound = counters ? gms_share_assume(share, counters)
						  : gms_share_receive(share, message.next, gms_remaining(&message));

	if (sound)
		supply->share = share;
	else if (!supply->share)
		gms_share_destroy(share);
	MemoryContextSwitchTo(caller);
	return sound;
}

static bool
hear_member(void *arg, GmsReader message)
{
	Supply *supply = arg;

	if (!take_share(supply, message, NULL))
		return false;
	supply->feed->review_due |= !supply->is_heard;
	supply->is_heard = true;
	return true;
}

static void
open_channel(Supply *supply)
{
	Link *link = supply->member->link;
	GmsBuffer request = {0};

	question_put(&request, &(Question){.protocol = GMS_FEED_PROTOCOL,
									   .function = GMS_SELF_JOIN,
									   .tolerance = COARSE_TOLERANCE,
									   .shape = supply->feed->shape});
	gms_put_fixed(&request, supply->feed->handle, sizeof(uint64));
	if (supply->share)
		gms_share_restart(supply->share);
	supply->tag = link_open_channel(link, &request, hear_member, supply);
	supply->session_number = link->session_number;
}

/* Returns false if the member's share was not stored. It is read only if the sum is needed. */
static bool
recall_share(Supply *supply)
{
	size_t size = gms_shape_counters(supply->feed->shape);
	StoredShare stored;
	int64 *counters;
	bool sound;

	if (!member_find_share(supply->member, supply->feed->handle, supply->feed->sum ? size : 0,
						   &stored))
		return false;
	supply->nodes = Max(supply->nodes, stored.nodes);
	supply->current_at = stored.as_of;
	if (!supply->feed->sum)
		return true;
	counters = palloc0(size * sizeof *counters);
	gms_counters_decode_add(&stored.counters, counters, size);
	sound = gms_finished(&stored.counters) && take_share(supply, stored.counters, counters);
	pfree(counters);
	return sound;
}

/* Like a coordinator's, a relay's own rows count only if it has the table. */
static bool
is_left_out(const Supply *supply)
{
	bool is_own = !supply->member->link->node.server;

	if (supply->feed->reach == REACH_SELF)
		return !is_own;
	return is_own && supply->status.lacks_table && list_length(supply->feed->supplies) > 1;
}

static bool
adds_nothing(const Supply *supply)
{
	return is_left_out(supply) || member_is_twin(supply->member);
}

static void
follow_link(Supply *supply)
{
	supply->status = member_status(supply->member, supply->feed->handle);
	if (supply->status.subtree.nodes > 0 || supply->status.state == STATE_READY)
		supply->nodes = Max(supply->status.subtree.nodes, 1);
	if (supply->tag != 0 && !has_open_channel(supply))
	{
		supply->tag = 0;
		supply->is_heard = false;
		supply->member->shares_due = true;
	}
	if (adds_nothing(supply))
		drop_share(supply);
	else if (supply->feed->sum && supply->tag == 0 && status_has_vector(&supply->status))
		open_channel(supply);
}

/* Returns false if the sum would have to do without the member's rows. */
static bool
can_contribute(Supply *supply)
{
	return adds_nothing(supply) || supply->share || status_has_vector(&supply->status) ||
		   recall_share(supply);
}

/* Until the sum is first complete no site has it, so a member whose share is on its way will do. */
static void
judge_currency(Supply *supply)
{
	bool is_current =
		status_has_vector(&supply->status) && (supply->is_heard || !supply->feed->was_complete);

	if (supply->is_current && !is_current)
		supply->current_at = link_contact(supply->member->link);
	if (is_current)
		supply->current_at = 0;
	supply->is_current = is_current;
}

static void
add_trouble(SummaryStatus *whole, const Supply *supply)
{
	const NodeDefinition *node = &supply->member->link->node;
	const char *problem = supply->status.problem;
	SummaryState state =
		Max(supply->status.state, supply->is_current ? STATE_READY : STATE_BUILDING);

	if (state < whole->state || (state == whole->state && whole->problem))
		return;
	whole->state = state;
	whole->problem =
		problem && node->server ? psprintf("node \"%s\": %s", node->name, problem) : problem;
}

static void
add_nodes(SubtreeStatus *whole, const Supply *supply)
{
	const SubtreeStatus *below = &supply->status.subtree;
	TimestampTz since = supply->is_current ? below->behind_since : supply->current_at;

	/* Some never were current here: a twin, say. */
	if (since == 0 && !supply->is_current)
		since = MyStartTimestamp;
	whole->nodes += supply->nodes;
	whole->height = Max(whole->height, below->height + 1);
	whole->behind += supply->is_current ? below->behind : supply->nodes;
	whole->behind_since = earlier_moment(whole->behind_since, since);
}

/* Sums up the supplies' statuses. `rival` is set if they have a second key family. */
static SummaryStatus
combine_statuses(const Feed *feed, const char **rival)
{
	SummaryStatus whole = {.state = STATE_READY};
	int64 percents = 0;
	ListCell *cell;

	foreach(cell, feed->supplies)
	{
		Supply *supply = lfirst(cell);
		const char *family = supply->status.family;

		if (is_left_out(supply))
			continue;
		judge_currency(supply);
		add_trouble(&whole, supply);
		add_nodes(&whole.subtree, supply);
		percents += (int64) supply->status.percent * supply->nodes;
		if (!whole.family)
			whole.family = family;
		else if (family && strcmp(family, whole.family) != 0)
			*rival = family;
	}
	whole.percent = (int) (percents / Max(whole.subtree.nodes, 1));
	return whole;
}

/* Returns why the shares must not be added up, or NULL. */
static const char *
objection(const Feed *feed, const SummaryStatus *whole, const char *rival)
{
	if (feed->reach == REACH_NOTHING)
		return UNRELAYED_KIND ". " TREE_HINT;
	if (whole->subtree.nodes > MAX_TREE_NODES)
		return psprintf("a tree can have at most %d nodes", MAX_TREE_NODES);
	if (whole->subtree.height > MAX_RELAYS_DEEP)
		return psprintf("a tree can be at most %d relays deep", MAX_RELAYS_DEEP);
	if (rival)
		return psprintf("the key is %s on one of its nodes, but %s on another", whole->family,
						rival);
	if (!feed->fitted)
		return "the counts of its nodes add up to more than 2^53";
	return NULL;
}

static void
settle_status(Feed *feed, bool all_can_contribute)
{
	const char *rival = NULL;
	SummaryStatus whole = combine_statuses(feed, &rival);
	const char *problem = objection(feed, &whole, rival);
	SubtreeStatus *subtree = &whole.subtree;
	MemoryContext caller;

	subtree->is_summed = all_can_contribute && !problem;
	if (problem)
	{
		whole.state = STATE_BROKEN;
		whole.problem = problem;
	}

	/* It agrees with no other node's, so the coordinator lets its answer stand. */
	if (rival)
		whole.family = psprintf("%s or %s", whole.family, rival);
	subtree->nodes = Min(subtree->nodes, MAX_TREE_NODES);
	subtree->behind = Min(subtree->behind, MAX_TREE_NODES);
	subtree->height = Min(subtree->height, MAX_RELAYS_DEEP);
	feed->is_complete &= subtree->is_summed;

	caller = MemoryContextSwitchTo(feed->context);
	feed->status.length = 0;
	wire_put_status(&feed->status, &whole);
	MemoryContextSwitchTo(caller);
}

void
feed_review(Feed *feed, bool links_changed)
{
	bool fits = !feed->sum || gms_relay_sum_fits(feed->sum);
	bool all_can_contribute = true;
	ListCell *cell;

	if (!links_changed && !feed->review_due && fits == feed->fitted)
		return;
	feed->review_due = false;
	feed->is_complete = feed->sum != NULL;
	foreach(cell, feed->supplies)
	{
		Supply *supply = lfirst(cell);

		follow_link(supply);
		all_can_contribute &= can_contribute(supply);
		feed->is_complete &= supply->share || adds_nothing(supply);
	}
	feed->fitted = !feed->sum || gms_relay_sum_fits(feed->sum);
	feed->was_complete |= feed->is_complete;
	settle_status(feed, all_can_contribute && (feed->is_complete || !feed->was_complete));
}

bool
feed_has_shape(const Feed *feed, GmsShape shape)
{
	return memcmp(&feed->shape, &shape, sizeof shape) == 0;
}

bool
feed_is_summing(const Feed *feed)
{
	return feed->sum != NULL;
}

SummaryStatus
feed_status(const Feed *feed)
{
	GmsReader encoded = gms_reader(feed->status.data, feed->status.length);

	return wire_get_status(&encoded);
}

const GmsRelaySum *
feed_sum(Feed *feed)
{
	feed->is_asked = true;
	return feed->is_complete ? feed->sum : NULL;
}

bool
feed_has_current_share(const Feed *feed, int place)
{
	const Supply *supply = list_nth(feed->supplies, place);

	return supply->is_current || feed->reach != REACH_SUMMED;
}

void
feed_put_share(const Feed *feed, int place, GmsBuffer *shares)
{
	const Supply *supply = list_nth(feed->supplies, place);
	GmsBuffer counters = {0};

	if (!supply->share)
		return;
	gms_counters_encode(&counters, gms_share_counters(supply->share),
						gms_shape_counters(feed->shape));
	stored_share_put(shares, &(StoredShare){feed->handle, gms_shape_counters(feed->shape),
											supply->current_at, supply->nodes,
											gms_reader(counters.data, counters.length)});
	gms_buffer_free(&counters);
}
