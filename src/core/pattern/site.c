/* A pattern's site: it holds all its node's events, sends some, and summarises the rest on request.
 */
#include "core/pattern/messages.h"
#include "core/pattern/monitor.h"
#include "core/pattern/tuning.h"

/* Rates that have found no message to go with get their own. */
#define LONELY_RATES_BYTES (16 * GMS_RATES_BYTES)

typedef struct Site
{
	GmsMatcher matcher;
	GmsSchedule schedule; /* its plans tell only what this site keeps */
	GmsGaps gaps;
	GMS_ARRAY(size_t) changed_gaps;
	GmsEvents outbox;
	GmsEvents backlog; /* what the coordinator has told to proceed */
	size_t backlog_sent;
	GmsEvents listed;
	bool is_holding;
	bool owes_reply;
	GmsCursor cursor;
	GmsEventCoder coder;
	size_t last_told_gap;
	GmsRates rates;
	GmsEventCoder rates_coder; /* as if every event were sent */
	GmsBuffer rates_scratch;
} Site;

static const GmsPattern *
pattern_of(const Site *site)
{
	return &site->matcher.automaton.pattern;
}

/* Until there is a plan, it keeps everything. */
static void
create(GmsSite *host)
{
	Site *site = host->state = gms_alloc(sizeof *site);

	gms_matcher_init(&site->matcher, host->problem.pattern);
	gms_schedule_add(&site->schedule, &(GmsEpoch){GMS_BEGINNING, {.kept = ~(GmsMask) 0}});
}

static void
destroy(GmsSite *host)
{
	Site *site = host->state;

	gms_gaps_free(&site->gaps, &site->matcher);
	gms_matcher_free(&site->matcher);
	gms_free(site->schedule.items);
	gms_free(site->changed_gaps.items);
	gms_events_free(&site->outbox);
	gms_events_free(&site->backlog);
	gms_events_free(&site->listed);
	gms_buffer_free(&site->rates_scratch);
	gms_free(site);
}

static bool
keeps(const GmsSchedule *schedule, int type, int64_t time)
{
	return (schedule->items[gms_schedule_find(schedule, time)].plan.kept & GMS_BIT(type)) != 0;
}

static void
queue_summary(Site *site, GmsGap *gap)
{
	if (!gap->is_queued)
		*GMS_APPEND(site->changed_gaps) = gap->number;
	gap->is_queued = true;
}

/* Returns true if the event is in a listed gap. If asked, queues the other gaps that it is in. */
static bool
visit_gaps(Site *site, const GmsPartition *partition, const GmsItem *event, bool queue)
{
	GmsMask positions = site->matcher.automaton.positions_of[event->kind];

	for (int first = 1; partition->gaps && positions >> first; first++)
	{
		GmsGap *gap = gms_gap_from(partition, first, event->time);

		if (!gap || gap->start > event->time ||
			!(positions & (GMS_BIT(gap->part.last + 1) - GMS_BIT(first))))
			continue;
		if (gap->is_listed)
			return true;
		if (queue)
			queue_summary(site, gap);
	}
	return false;
}

static void
measure(Site *site, const GmsEvent *event)
{
	site->rates_scratch.length = 0;
	gms_event_put(&site->rates_scratch, &site->rates_coder, event);
	site->rates.bytes += (double) site->rates_scratch.length;
	site->rates.events[event->type]++;
}

void
gms_pattern_site_update(GmsSite *host, const GmsEvents *events)
{
	Site *site = host->state;

	site->rates.batches += events->count > 0;
	for (size_t i = 0; i < events->count; i++)
	{
		const GmsEvent *event = &events->items[i];
		GmsItem item = gms_item_of(event);
		GmsPartition *partition;

		if (event->type >= pattern_of(site)->type_count)
			continue;
		partition = gms_matcher_partition(&site->matcher, event->key);
		measure(site, event);
		gms_track_add(&site->matcher.automaton, &partition->track, &item);
		if (!keeps(&site->schedule, event->type, event->time) ||
			visit_gaps(site, partition, &item, true))
			*GMS_APPEND(site->outbox) = *event;
	}
}

void
gms_pattern_site_set(GmsSite *host, const GmsEvents *events)
{
	Site *site = host->state;
	GmsEvents changes = {0};

	for (size_t i = 0; i < events->count; i++)
		*GMS_APPEND(changes) = events->items[i];
	for (size_t i = 0; i < site->matcher.partitions.count; i++)
	{
		const GmsPartition *partition = site->matcher.partitions.items[i];
		GmsPlace place = gms_track_seek(&partition->track, GMS_BEGINNING);
		const GmsItem *item;

		while ((item = gms_place_next(&place, GMS_END)) != NULL)
		{
			GmsEvent *undoing = GMS_APPEND(changes);

			*undoing = gms_item_event(item, partition->key);
			undoing->count = gms_opposite_count(undoing->count);
		}
	}
	gms_events_normalize(&changes);
	gms_pattern_site_update(host, &changes);
	gms_events_free(&changes);
}

static void
release_events(Site *site, const GmsPartition *partition, const GmsSchedule *next, int64_t horizon)
{
	GmsPlace place = gms_track_seek(&partition->track, horizon);
	const GmsItem *item;

	while ((item = gms_place_next(&place, GMS_END)) != NULL)
		if (!keeps(next, item->kind, item->time) &&
			keeps(&site->schedule, item->kind, item->time) &&
			!visit_gaps(site, partition, item, false))
			*GMS_APPEND(site->outbox) = gms_item_event(item, partition->key);
}

/* The coordinator drops by itself the events that it has and that are now to be kept. */
static void
follow_schedule(Site *site, const GmsSchedule *next, int64_t horizon)
{
	size_t left = 0;

	for (size_t i = 0; i < site->outbox.count; i++)
	{
		const GmsEvent *event = &site->outbox.items[i];

		if (event->time < horizon || !keeps(next, event->type, event->time))
			site->outbox.items[left++] = *event;
	}
	site->outbox.count = left;
	for (size_t i = 0; i < site->matcher.partitions.count; i++)
		release_events(site, site->matcher.partitions.items[i], next, horizon);
	for (size_t i = site->gaps.count; i-- > 0;)
		if (site->gaps.items[i] && !gms_gap_survives(site->gaps.items[i], horizon))
			gms_gaps_remove(&site->gaps, site->gaps.items[i]);
}

static void
take_plan(Site *site, GmsReader *in)
{
	GmsSchedule next = {0};
	int64_t horizon = GMS_END;

	for (size_t i = 0; i < site->schedule.count; i++)
		*GMS_APPEND(next) = site->schedule.items[i];
	for (uint64_t left = gms_get_bounded(in, GMS_MAX_EPOCHS); left > 0; left--)
	{
		GmsEpoch epoch = {GMS_BEGINNING + (int64_t) gms_get_bounded(in, 2 * GMS_END), {0}};

		epoch.plan.kept = (GmsMask) gms_get_bounded(in, UINT16_MAX);
		horizon = gms_earlier(horizon, epoch.start);
		gms_schedule_add(&next, &epoch);
	}
	in->failed |= next.count > GMS_MAX_EPOCHS;
	if (next.count > 0)
		follow_schedule(site, &next, horizon);
	gms_free(site->schedule.items);
	site->schedule = next;
}

static void
list_events(Site *site, const GmsGap *gap)
{
	GmsPlace place = gms_track_seek(&gap->partition->track, gap->start);
	const GmsItem *item;

	while ((item = gms_place_next(&place, gap->end)) != NULL)
		if (item->kind == pattern_of(site)->type[gap->part.first])
			*GMS_APPEND(site->listed) = gms_item_event(item, gap->partition->key);
}

/* It replaces the gaps that it overlaps. */
static void
take_gap(Site *site, GmsReader *in, uint64_t length, bool is_listed)
{
	GmsCursor *cursor = &site->cursor;
	GmsGap gap = {.part = cursor->part, .start = cursor->time, .is_listed = is_listed};
	GmsGap *old;

	if (cursor->part.first == 0 || length >= (uint64_t) (GMS_END - cursor->time))
	{
		gms_reader_fail(in);
		return;
	}
	gap.partition = gms_matcher_partition(&site->matcher, cursor->key);
	gap.end = cursor->time = length ? gap.start + (int64_t) length : GMS_END;
	while ((old = gms_gap_from(gap.partition, gap.part.first, gap.start)) != NULL &&
		   old->start < gap.end)
		gms_gaps_remove(&site->gaps, old);
	old = gms_gaps_add(&site->gaps, pattern_of(site), &gap);
	if (is_listed)
		list_events(site, old);
	else
		queue_summary(site, old);
}

static void
proceed(Site *site)
{
	site->is_holding = false;
	if (site->backlog.count > 0)
		return;
	gms_events_normalize(&site->outbox);
	gms_events_free(&site->backlog);
	site->backlog = site->outbox;
	site->backlog_sent = 0;
	site->outbox = (GmsEvents){0};
}

static void
take_other_command(Site *site, GmsReader *in, uint64_t command)
{
	GmsCursor *cursor = &site->cursor;
	int length = pattern_of(site)->length;

	if (command == GMS_COMMAND_PROCEED)
		proceed(site);
	else if (command == GMS_COMMAND_PLAN)
		take_plan(site, in);
	else if (command == GMS_COMMAND_REWIND)
		cursor->time -= (int64_t) gms_get_bounded(in, (uint64_t) (cursor->time - GMS_BEGINNING));
	else if (command == GMS_COMMAND_KEY)
		cursor->key = gms_get_fixed(in, sizeof cursor->key);
	else if (command == GMS_COMMAND_PART)
	{
		cursor->part.first = 1 + (int) gms_get_bounded(in, (uint64_t) length - 1);
		cursor->part.last = cursor->part.first +
							(int) gms_get_bounded(in, (uint64_t) (length - cursor->part.first));
	}
	else
		gms_reader_fail(in);
}

static void
receive(GmsSite *host, GmsReader *in)
{
	Site *site = host->state;

	in->failed |= site->owes_reply || !host->has_sent;
	site->owes_reply = true;
	while (gms_remaining(in) > 0 && !in->failed)
	{
		uint64_t head = gms_get_varint(in);
		GmsCommand command = (GmsCommand) (head % (1 << GMS_COMMAND_BITS));
		uint64_t argument = head >> GMS_COMMAND_BITS;

		if (command == GMS_COMMAND_OTHER)
			take_other_command(site, in, argument);
		else if (command != GMS_COMMAND_SKIP)
			take_gap(site, in, argument, command == GMS_COMMAND_LIST);
		else if (argument <= (uint64_t) (GMS_END - site->cursor.time))
			site->cursor.time += (int64_t) argument;
		else
			gms_reader_fail(in);
	}
}

static void
put_rates(Site *site, GmsBuffer *out)
{
	for (int type = 0; type < pattern_of(site)->type_count; type++)
		gms_put_varint(out, (uint64_t) site->rates.events[type]);
	gms_put_varint(out, (uint64_t) site->rates.batches);
	gms_put_varint(out, (uint64_t) site->rates.bytes);
	site->rates = (GmsRates){0};
}

static int
put_backlog(Site *site, GmsBuffer *out)
{
	size_t count = site->backlog.count - site->backlog_sent;

	if (count > gms_pattern_tuning.message_events)
		count = gms_pattern_tuning.message_events;
	gms_events_put(out, &site->coder, site->backlog.items + site->backlog_sent, count);
	site->backlog_sent += count;
	if (site->backlog_sent < site->backlog.count)
		return GMS_REPORT_EVENTS | GMS_REPORT_MORE;
	gms_events_free(&site->backlog);
	return GMS_REPORT_EVENTS;
}

/* Returns the flag if there were any. */
static int
put_events(Site *site, GmsBuffer *out, GmsEvents *events, GmsReportFlag flag)
{
	bool any;

	gms_events_normalize(events);
	any = events->count > 0;
	if (any)
		gms_events_put(out, &site->coder, events->items, events->count);
	gms_events_free(events);
	return any ? (int) flag : 0;
}

static void
put_summary(Site *site, GmsBuffer *out, GmsGap *gap, GmsSummary *summary)
{
	const GmsAutomaton *automaton = &site->matcher.automaton;
	bool was_told = gap->is_told;

	gms_summary_clear(automaton, summary);
	gms_track_summarize(automaton, &gap->partition->track, gap->start, gap->end, summary);
	gap->is_queued = gap->is_told = false;
	for (int to = gap->part.first; to <= gap->part.last; to++)
		gap->is_told |= (summary->leading_to[to] & GMS_BIT(to - 1)) != 0;
	if (!was_told && !gap->is_told)
		return;

	gms_put_signed(out, (int64_t) (gap->number - site->last_told_gap));
	site->last_told_gap = gap->number;
	for (int from = gap->part.first - 1; from < gap->part.last; from++)
		for (int to = from + 1; to <= gap->part.last; to++)
		{
			const GmsNumber *weight = gms_summary_entry(automaton, summary, from, to);

			for (int i = 0; i < (gms_number_is_zero(weight) ? 1 : automaton->width); i++)
				gms_number_put(out, &weight[i]);
		}
}

static int
put_summaries(Site *site, GmsBuffer *out)
{
	GmsSummary *summary = gms_summary_create(&site->matcher.automaton);
	size_t before = out->length;

	for (size_t i = 0; i < site->changed_gaps.count; i++)
		if (site->gaps.items[site->changed_gaps.items[i]])
			put_summary(site, out, site->gaps.items[site->changed_gaps.items[i]], summary);
	site->changed_gaps.count = 0;
	gms_summary_free(&site->matcher.automaton, summary);
	return out->length > before ? GMS_REPORT_SUMMARIES : 0;
}

static int
put_changes(Site *site, GmsBuffer *out, bool must_offer)
{
	int flags = site->backlog.count > 0 ? put_backlog(site, out) : 0;

	if (!site->is_holding && !(flags & GMS_REPORT_MORE))
	{
		if (must_offer || site->outbox.count >= (flags ? 1 : gms_pattern_tuning.offered_events))
			flags |= GMS_REPORT_OFFER;
		else if (!flags)
			flags = put_events(site, out, &site->outbox, GMS_REPORT_EVENTS);
	}
	site->is_holding |= (flags & (GMS_REPORT_OFFER | GMS_REPORT_MORE)) != 0;
	flags |= put_events(site, out, &site->listed, GMS_REPORT_LISTED);
	return flags | put_summaries(site, out);
}

static void
send(GmsSite *host, GmsBuffer *out)
{
	Site *site = host->state;
	double unreported = site->rates.bytes + GMS_BATCH_BYTES * site->rates.batches;
	GmsBuffer changes = {0};
	int flags = site->owes_reply ? GMS_REPORT_REPLY : 0;

	if (site->is_holding && !site->owes_reply)
		return;
	site->owes_reply = false;
	flags |= put_changes(site, &changes, !host->has_sent);
	if ((flags & GMS_REPORT_OFFER) || unreported >= (flags ? GMS_RATES_BYTES : LONELY_RATES_BYTES))
		flags |= GMS_REPORT_RATES;
	if (flags)
		gms_put_byte(out, (uint8_t) flags);
	if (flags & GMS_REPORT_RATES)
		put_rates(site, out);
	gms_put_bytes(out, changes.data, changes.length);
	gms_buffer_free(&changes);
}

const GmsSiteMethods gms_pattern_site = {
	.create = create, .destroy = destroy, .receive = receive, .send = send};
