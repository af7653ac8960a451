#include "node/agent.h"

#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "capture/delta_events.h"
#include "catalog/question.h"
#include "catalog/store.h"
#include "core/pattern/monitor.h"
#include "node/pinned_counts.h"
#include "node/seats.h"
#include "node/watch.h"
#include "support/heartbeats.h"
#include "support/workers.h"

#define RECLAIM_INTERVAL_MS 2000

/* A summary as the coordinator knows it. They are in the order of the fold's counts. */
typedef struct Kept
{
	uint64 handle;
	bool ready;
	GmsBuffer reported; /* its last status message */
} Kept;

typedef struct Channel
{
	uint64 tag;
	MemoryContext context;
	GmsProblem problem;
	GmsSite *site;
	uint64 handles[GMS_MAX_INPUTS]; /* zero for an input that this node has no part in */
	int inputs[GMS_MAX_INPUTS];		/* their places in `kept`, or -1 */
	bool started;					/* the site has been given its vectors */
	bool in_step;					/* and has missed no change since */
	bool stirred;					/* something has happened since it last had its say */
} Channel;

struct Agent
{
	MemoryContext context;
	Claimant claimant;
	MemoryContext definitions;
	const Subtree *subtree; /* if set, the watch only lists the summaries */
	Watch watch;
	Kept *kept;
	HTAB *channels;
	bool has_received; /* since the last poll */
	Seats *seats;
	bool rivalled;
	Milliseconds reclaim_due;
};

Agent *
agent_create(Claimant claimant, MemoryContext parent)
{
	MemoryContext context = AllocSetContextCreate(parent, "gmsketch agent", ALLOCSET_SMALL_SIZES);
	HASHCTL control = {.keysize = sizeof(uint64), .entrysize = sizeof(Channel), .hcxt = context};
	Agent *agent = MemoryContextAllocZero(context, sizeof *agent);

	agent->context = context;
	agent->claimant = claimant;
	agent->seats = seats_create(context, claimant.coordinator == 0);
	agent->definitions = AllocSetContextCreate(context, "gmsketch specs", ALLOCSET_SMALL_SIZES);
	agent->channels =
		hash_create("gmsketch channels", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	return agent;
}

void
agent_destroy(Agent *agent)
{
	watch_end(&agent->watch);
	MemoryContextDelete(agent->context);
}

void
agent_relay(Agent *agent, const Subtree *subtree)
{
	agent->subtree = subtree;
}

static void
find_inputs(const Agent *agent, Channel *channel)
{
	for (int input = 0; input < gms_function_inputs(channel->problem.function); input++)
	{
		GmsShape shape = {0, 0, 0};

		channel->inputs[input] = -1;
		for (int i = 0; i < list_length(agent->watch.summaries); i++)
			if (agent->kept[i].handle == channel->handles[input])
			{
				const Spec *spec = ((Summary *) list_nth(agent->watch.summaries, i))->spec;

				channel->inputs[input] = i;
				shape = channel->problem.shape.pinned ? spec_sketch_shape(spec)
													  : spec_vector_shape(spec);
			}
		if (channel->handles[input] != 0 &&
			memcmp(&shape, &channel->problem.shape, sizeof shape) != 0)
			wire_report_malformed();
	}
}

static void
define_summaries(Agent *agent, GmsReader *body)
{
	List *summaries = NIL;
	MemoryContext caller;
	HASH_SEQ_STATUS scan;
	Channel *channel;
	int count = (int) gms_get_bounded(body, MAX_SUMMARIES);

	store_check_version();
	if (!agent->subtree)
		watch_end(&agent->watch);
	MemoryContextReset(agent->definitions);
	caller = MemoryContextSwitchTo(agent->definitions);
	agent->kept = palloc0(count * sizeof(Kept));
	for (int i = 0; i < count; i++)
	{
		heartbeats_keep_up();
		summaries = lappend(
			summaries, summary_get(body, agent->claimant.coordinator == 0, &agent->kept[i].handle));
	}
	MemoryContextSwitchTo(caller);
	wire_check_finished(body);

	agent->watch.summaries = summaries;
	if (agent->subtree)
		agent->subtree->define(summaries);
	else
	{
		agent->rivalled = claims_replace(agent->claimant, summaries);
		watch_begin(&agent->watch, agent->context, summaries);
	}
	hash_seq_init(&scan, agent->channels);
	while ((channel = hash_seq_search(&scan)) != NULL)
		find_inputs(agent, channel);
}

static void
start_channel(Agent *agent, GmsReader *body)
{
	Channel opened = {.tag = gms_get_varint(body)};
	Question question = question_get(body);
	MemoryContext caller;
	Channel *channel;
	bool found;

	for (int input = 0; input < gms_function_inputs(question.function); input++)
		opened.handles[input] = gms_get_fixed(body, sizeof(uint64));
	wire_check_finished(body);
	channel = hash_search(agent->channels, &opened.tag, HASH_ENTER, &found);
	if (found || opened.tag < LINK_FIRST_CHANNEL ||
		hash_get_num_entries(agent->channels) > MAX_MONITORS)
		wire_report_malformed();

	*channel = opened;
	channel->context = AllocSetContextCreate(agent->context, "gmsketch site", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(channel->context);
	channel->problem = question_problem(&question);
	find_inputs(agent, channel);
	channel->site = gms_site_create(&channel->problem);
	MemoryContextSwitchTo(caller);
}

static Channel *
find_channel(const Agent *agent, uint64 tag)
{
	Channel *channel = hash_search(agent->channels, &tag, HASH_FIND, NULL);

	if (!channel)
		wire_report_malformed();
	return channel;
}

static void
stop_channel(Agent *agent, GmsReader *body)
{
	Channel *channel = find_channel(agent, gms_get_varint(body));

	wire_check_finished(body);
	MemoryContextDelete(channel->context);
	hash_search(agent->channels, &channel->tag, HASH_REMOVE, NULL);
}

static void
deliver(Channel *channel, const GmsReader *body)
{
	MemoryContext caller = MemoryContextSwitchTo(channel->context);

	if (!channel->started || !gms_site_receive(channel->site, body->next, gms_remaining(body)))
		wire_report_malformed();
	channel->stirred = true;
	MemoryContextSwitchTo(caller);
}

void
agent_receive(Agent *agent, GmsReader packet)
{
	GmsReader body;
	uint64 tag;

	agent->has_received |= gms_remaining(&packet) > 0;
	while (wire_next_message(&packet, &tag, &body))
	{
		heartbeats_keep_up();
		if (agent->subtree ? agent->subtree->receive(tag, body)
						   : seats_receive(agent->seats, tag, body))
			continue;
		if (tag == LINK_DEFINE)
			define_summaries(agent, &body);
		else if (tag == LINK_START)
			start_channel(agent, &body);
		else if (tag == LINK_STOP)
			stop_channel(agent, &body);
		else if (tag != LINK_HEARTBEAT)
			deliver(find_channel(agent, tag), &body);
	}
}

static void
report_status(Agent *agent, Kept *kept, SummaryStatus status, GmsBuffer *packet)
{
	GmsBuffer body = {0};
	MemoryContext caller;

	if (status.state == STATE_BUILDING && agent->watch.lacks_janitor)
		status.problem = "no background worker slot is free. " WORKER_SLOTS_HINT;
	kept->ready = status.state == STATE_READY;
	gms_put_fixed(&body, kept->handle, sizeof kept->handle);
	wire_put_status(&body, &status);
	if (wire_buffers_equal(&body, &kept->reported))
		return;

	wire_put_message(packet, LINK_STATUS, &body);
	caller = MemoryContextSwitchTo(agent->definitions);
	kept->reported.length = 0;
	gms_put_bytes(&kept->reported, body.data, body.length);
	MemoryContextSwitchTo(caller);
}

static void
feed_input(Channel *channel, int input, Count *count)
{
	const Delta *news = &count->news;
	bool is_total = news->shape.depth == 0;
	bool has_unwanted_pins = news->shape.pinned > channel->problem.shape.pinned;

	if (channel->problem.pattern && !channel->in_step)
		gms_pattern_site_set(channel->site, delta_events(&count->sum));
	else if (channel->problem.pattern)
		gms_pattern_site_update(channel->site, delta_events(&count->news));
	else if (has_unwanted_pins && (!channel->in_step || news->dense))
		site_set_unpinned(channel->site, input, count);
	else if (has_unwanted_pins && news->key_count > 0)
		site_update_unpinned(channel->site, input, count);
	else if (!channel->in_step || news->dense || (is_total && news->totals[TOTAL_WEIGHT] != 0))
		gms_site_set(channel->site, input, delta_vector(&count->sum));
	else if (news->key_count > 0)
		gms_site_update(channel->site, input, news->keys, news->key_count);
	else
		return;
	channel->stirred = true;
}

/* While an input is not ready, the site keeps the last vectors that were right. */
static void
feed_site(const Agent *agent, Channel *channel, WatchNews news)
{
	int inputs = gms_function_inputs(channel->problem.function);

	channel->in_step &= news == WATCH_ADDED;
	for (int input = 0; input < inputs; input++)
		if (channel->inputs[input] >= 0 && !agent->kept[channel->inputs[input]].ready)
		{
			channel->in_step = false;
			return;
		}
	for (int input = 0; input < inputs; input++)
		if (channel->inputs[input] >= 0)
			feed_input(channel, input, list_nth(agent->watch.fold->counts, channel->inputs[input]));
	channel->started = channel->in_step = true;
}

static void
feed_site_from_subtree(const Agent *agent, Channel *channel)
{
	int inputs = gms_function_inputs(channel->problem.function);
	const GmsRelaySum *sums[GMS_MAX_INPUTS] = {0};
	bool ready = true;

	for (int input = 0; input < inputs; input++)
		if (channel->inputs[input] >= 0)
		{
			sums[input] = agent->subtree->sum(channel->inputs[input], channel->problem.shape);
			ready &= sums[input] != NULL;
		}
	for (int input = 0; ready && input < inputs; input++)
		if (sums[input])
			channel->stirred |=
				gms_relay_sum_feed(sums[input], channel->site, input, channel->in_step);
	channel->started |= ready;
	channel->in_step = ready;
}

static void
run_site(const Agent *agent, Channel *channel, WatchNews news, GmsBuffer *packet)
{
	MemoryContext caller = MemoryContextSwitchTo(channel->context);
	GmsBuffer message = {0};

	if (agent->subtree)
		feed_site_from_subtree(agent, channel);
	else if (news != WATCH_NOTHING)
		feed_site(agent, channel, news);
	if (channel->stirred)
	{
		gms_site_send(channel->site, &message);
		heartbeats_keep_up();
	}
	channel->stirred = false;
	MemoryContextSwitchTo(caller);
	if (message.length > 0)
		wire_put_message(packet, channel->tag, &message);
	gms_buffer_free(&message);
}

static void
poll_subtree(Agent *agent, GmsBuffer *packet)
{
	HASH_SEQ_STATUS scan;
	Channel *channel;

	agent->subtree->begin_poll();
	for (int i = 0; i < list_length(agent->watch.summaries); i++)
		report_status(agent, &agent->kept[i], agent->subtree->status(i), packet);
	hash_seq_init(&scan, agent->channels);
	while ((channel = hash_seq_search(&scan)) != NULL)
		run_site(agent, channel, WATCH_ADDED, packet);
	agent->subtree->end_poll(packet);
}

void
agent_poll(Agent *agent, GmsBuffer *packet)
{
	HASH_SEQ_STATUS scan;
	Channel *channel;
	WatchNews news;

	if (agent->rivalled && clock_is_due(&agent->reclaim_due, RECLAIM_INTERVAL_MS))
		agent->rivalled = claims_replace(agent->claimant, agent->watch.summaries);
	if (agent->subtree)
		poll_subtree(agent, packet);
	if (agent->subtree || agent->watch.summaries == NIL)
		return;
	if (!agent->has_received && !watch_is_due(&agent->watch))
	{
		/* The counts stand, but a seat may have work of its own. */
		seats_advance(agent->seats, agent->watch.fold, packet);
		return;
	}

	agent->has_received = false;
	news = watch_advance(&agent->watch);
	for (int i = 0; news != WATCH_NOTHING && i < list_length(agent->watch.summaries); i++)
		report_status(agent, &agent->kept[i], count_status(list_nth(agent->watch.fold->counts, i)),
					  packet);
	hash_seq_init(&scan, agent->channels);
	while ((channel = hash_seq_search(&scan)) != NULL)
		run_site(agent, channel, news, packet);
	seats_advance(agent->seats, news == WATCH_NOTHING ? NULL : agent->watch.fold, packet);
}
