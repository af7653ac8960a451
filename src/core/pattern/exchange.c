/* The coordinator's side of the messages in core/pattern/messages.h. */
#include "core/pattern/coordinator.h"

static void
put_command(GmsMember *member, GmsCommand command, uint64_t argument)
{
	gms_put_varint(&member->commands, argument << GMS_COMMAND_BITS | command);
	member->is_awaited = true;
}

void
gms_member_command(GmsMember *member, GmsOtherCommand command)
{
	put_command(member, GMS_COMMAND_OTHER, command);
}

void
gms_member_tell_plans(GmsPatternCoordinator *self, int site, size_t first_epoch)
{
	const GmsSchedule *schedule = &self->planner.schedule;
	GmsBuffer *out = &self->members[site].commands;

	gms_member_command(&self->members[site], GMS_COMMAND_PLAN);
	gms_put_varint(out, schedule->count - first_epoch);
	for (size_t i = first_epoch; i < schedule->count; i++)
	{
		gms_put_varint(out, (uint64_t) (schedule->items[i].start - GMS_BEGINNING));
		gms_put_varint(out, gms_plan_kept_at(&schedule->items[i].plan, site));
	}
}

static void
move_cursor(GmsMember *member, const GmsGap *gap)
{
	const GmsCursor *cursor = &member->cursor;

	if (cursor->key != gap->partition->key)
	{
		gms_member_command(member, GMS_COMMAND_KEY);
		gms_put_fixed(&member->commands, gap->partition->key, sizeof cursor->key);
	}
	if (cursor->part.first != gap->part.first || cursor->part.last != gap->part.last)
	{
		gms_member_command(member, GMS_COMMAND_PART);
		gms_put_varint(&member->commands, (uint64_t) (gap->part.first - 1));
		gms_put_varint(&member->commands, (uint64_t) (gap->part.last - gap->part.first));
	}
	if (cursor->time < gap->start)
		put_command(member, GMS_COMMAND_SKIP, (uint64_t) (gap->start - cursor->time));
	if (cursor->time > gap->start)
	{
		gms_member_command(member, GMS_COMMAND_REWIND);
		gms_put_varint(&member->commands, (uint64_t) (cursor->time - gap->start));
	}
}

void
gms_member_ask(GmsPatternCoordinator *self, int site, const GmsGap *gap)
{
	GmsMember *member = &self->members[site];
	int type = self->matcher.automaton.pattern.type[gap->part.first];

	if (!gms_member_takes_part(member) ||
		!(gms_plan_kept_at(gms_plan_at(self, gap->start), site) & GMS_BIT(type)))
		return;
	move_cursor(member, gap);
	put_command(member, gap->is_listed ? GMS_COMMAND_LIST : GMS_COMMAND_SUMMARIZE,
				gap->end == GMS_END ? 0 : (uint64_t) (gap->end - gap->start));
	member->cursor = (GmsCursor){gap->partition->key, gap->part, gap->end};
	*GMS_APPEND(member->requests) = (GmsRequest){gap->number, gap->part};
}

typedef struct Selection
{
	const GmsPatternCoordinator *self;
	GmsPart part;
	int site;
} Selection;

static bool
is_selected(const void *arg, const GmsItem *item)
{
	const Selection *selection = arg;
	int to = gms_item_is_event(item)
				 ? 0
				 : selection->self->matcher.automaton.entry_to[item->kind - GMS_FIRST_ENTRY_KIND];

	return to >= selection->part.first && to <= selection->part.last &&
		   (selection->site < 0 ? gms_member_takes_part(&selection->self->members[item->site])
								: item->site == selection->site);
}

void
gms_gap_forget_summaries(GmsPatternCoordinator *self, const GmsGap *gap, int site)
{
	gms_matcher_remove(&self->matcher, gap->partition, gap->start, gap->start + 1, is_selected,
					   &(Selection){self, gap->part, site});
}

/* The sum of the sinks' summaries leaves out the matches that take events from several. */
static void
check_for_ties(GmsPatternCoordinator *self, GmsGap *gap)
{
	GmsPlace place = gms_track_seek(&gap->partition->track, gap->start);
	const GmsItem *item;
	int sinks = 0;

	if (gap->is_queued || gap->end == gap->start + 1 ||
		!gms_part_risks_ties(self->planner.pattern, gms_plan_at(self, gap->start), gap->part))
		return;
	while ((item = gms_place_next(&place, gap->start + 1)) != NULL)
		sinks += is_selected(&(Selection){self, gap->part, item->site}, item);
	gap->is_queued = sinks > 1;
	if (gap->is_queued)
		*GMS_APPEND(self->tied_gaps) = gap->number;
}

/* With no gap, the entry is dropped. */
static void
read_entry(GmsPatternCoordinator *self, int site, GmsReader *in, const GmsGap *gap, int entry)
{
	const GmsAutomaton *automaton = &self->matcher.automaton;
	GmsItem item = {.count = 1, .site = (uint16_t) site};

	item.kind = (uint8_t) (GMS_FIRST_ENTRY_KIND + entry);
	item.weight = gms_alloc((size_t) automaton->width * sizeof(GmsNumber));
	gms_number_get(in, item.weight);
	for (int i = 1; i < automaton->width && !gms_number_is_zero(item.weight); i++)
		gms_number_get(in, &item.weight[i]);
	if (gap && !gms_number_is_zero(item.weight))
	{
		item.time = gap->start;
		gms_matcher_add_item(&self->matcher, gap->partition, &item);
		return;
	}
	gms_weight_clear(&automaton->pattern, item.weight);
	gms_free(item.weight);
}

/* The gap may have been split or listed since the site wrote. */
static void
read_summary(GmsPatternCoordinator *self, int site, GmsReader *in)
{
	GmsMember *member = &self->members[site];
	const GmsRequest *request;
	GmsGap *gap;

	member->last_told_gap += (size_t) gms_get_signed(in);
	if (member->last_told_gap >= member->requests.count)
	{
		gms_reader_fail(in);
		return;
	}
	request = &member->requests.items[member->last_told_gap];
	gap = self->gaps.items[request->gap];
	if (gap && gap->is_listed)
		gap = NULL;
	if (gap)
		gms_gap_forget_summaries(self, gap, site);
	for (int from = request->part.first - 1; from < request->part.last; from++)
		for (int to = from + 1; to <= request->part.last; to++)
			read_entry(self, site, in, gap, self->matcher.automaton.entry[from][to]);
	if (gap)
		check_for_ties(self, gap);
}

static void
read_rates(GmsPatternCoordinator *self, int site, GmsReader *in, int flags)
{
	GmsRates rates = {0};

	for (int type = 0; type < self->planner.pattern->type_count; type++)
		rates.events[type] = (double) gms_get_varint(in);
	rates.batches = (double) gms_get_varint(in);
	rates.bytes = (double) gms_get_varint(in);
	gms_planner_note_rates(&self->planner, site, &rates,
						   self->members[site].state == GMS_MEMBER_ABSENT,
						   (flags & GMS_REPORT_OFFER) != 0);
}

/* Returns the greatest of their times. */
static int64_t
read_events(GmsPatternCoordinator *self, int site, GmsReader *in, GmsEvents *events)
{
	size_t first = events->count;
	int64_t latest = GMS_BEGINNING;

	gms_events_get(in, &self->members[site].coder, self->planner.pattern->type_count, events);
	for (size_t i = first; i < events->count; i++)
	{
		events->items[i].site = (uint16_t) site;
		latest = gms_later(latest, events->items[i].time);
	}
	return latest;
}

static bool
are_fitting(const GmsMember *member, int flags)
{
	if (member->state == GMS_MEMBER_ABSENT)
		return flags == (GMS_REPORT_OFFER | GMS_REPORT_RATES);
	if (flags & GMS_REPORT_REPLY)
		return flags < GMS_REPORT_FLAGS && member->is_awaited && member->commands.length == 0;
	return flags < GMS_REPORT_FLAGS && gms_member_takes_part(member) &&
		   !(flags & (GMS_REPORT_MORE | GMS_REPORT_LISTED));
}

void
gms_member_read_report(GmsPatternCoordinator *self, int site, GmsReader *in)
{
	GmsMember *member = &self->members[site];
	size_t bytes = GMS_FRAMING_UP + gms_remaining(in);
	int flags = gms_get_byte(in);
	GmsEvents listed = {0};

	if (!are_fitting(member, flags))
	{
		gms_reader_fail(in);
		return;
	}
	self->planner.spent += (double) bytes;
	if (flags & GMS_REPORT_RATES)
		read_rates(self, site, in, flags);
	if (flags & GMS_REPORT_EVENTS)
		gms_planner_note_events(&self->planner, site, bytes,
								read_events(self, site, in, &self->inbox));
	if (flags & GMS_REPORT_LISTED)
		read_events(self, site, in, &listed);
	gms_matcher_add_events(&self->matcher, listed.items, listed.count);
	gms_events_free(&listed);
	while ((flags & GMS_REPORT_SUMMARIES) && gms_remaining(in) > 0 && !in->failed)
		read_summary(self, site, in);

	if (member->state == GMS_MEMBER_ABSENT)
		member->state = GMS_MEMBER_OFFERING;
	member->has_offer |= (flags & GMS_REPORT_OFFER) != 0;
	member->is_awaited &= !(flags & GMS_REPORT_REPLY);
	if (flags & GMS_REPORT_MORE)
		gms_member_command(member, GMS_COMMAND_PROCEED);
	if (!gms_finished(in) || (flags & GMS_REPORT_REPLY))
		member->is_whole = gms_finished(in) && !(flags & GMS_REPORT_MORE);
}
