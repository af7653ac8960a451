/*
 * A pattern's coordinator. It stitches the events that are sent and the sinks' summaries together
 * in one matcher. It works in rounds: take in events, cut gaps, ask the sinks, and then answer.
 */
#include "core/pattern/coordinator.h"

#include "core/pattern/cutter.h"

/* An answer is withheld while newer events wait, since a transaction may be half in it. */
#define MOST_POSTPONED 3

#define FIRST_BATCH 4
#define BYTES_PER_REQUEST 7

static void
create(GmsCoordinator *host)
{
	GmsPatternCoordinator *self = host->state = gms_alloc(sizeof *self);

	gms_matcher_init(&self->matcher, host->problem.pattern);
	gms_planner_init(&self->planner, host->problem.pattern, host->sites);
	self->sites = host->sites;
	self->members = gms_alloc((size_t) host->sites * sizeof(GmsMember));
	self->replanned_from = GMS_END;
	self->batch = FIRST_BATCH;
	if (!host->problem.pattern->partitioned)
		(void) gms_matcher_partition(&self->matcher, 0);
}

/* A site that leaves between losing its old contribution and giving the new one is not whole. */
static void
reset_member(GmsCoordinator *host, int site)
{
	GmsMember *member = &((GmsPatternCoordinator *) host->state)->members[site];

	gms_buffer_free(&member->commands);
	gms_free(member->requests.items);
	*member = (GmsMember){.is_whole = member->is_whole};
}

static void
destroy(GmsCoordinator *host)
{
	GmsPatternCoordinator *self = host->state;

	for (int site = 0; site < self->sites; site++)
		reset_member(host, site);
	gms_gaps_free(&self->gaps, &self->matcher);
	gms_matcher_free(&self->matcher);
	gms_planner_free(&self->planner);
	gms_events_free(&self->inbox);
	gms_free(self->tied_gaps.items);
	gms_free(self->members);
	gms_free(self);
}

static void
receive(GmsCoordinator *host, int site, GmsReader *in)
{
	gms_member_read_report(host->state, site, in);
}

static void
retire_gap(void *arg, GmsGap *gap)
{
	GmsPatternCoordinator *self = arg;

	gms_gap_forget_summaries(self, gap, -1);
	gms_gaps_remove(&self->gaps, gap);
}

static void
review(GmsPatternCoordinator *self, GmsPartition *partition, int64_t first, int64_t last)
{
	GmsCutter cutter = {self->planner.pattern, &self->planner.schedule, &self->gaps, retire_gap,
						self};

	gms_cutter_review(&cutter, partition, first, last);
}

static bool
keeps_anything(const GmsPatternCoordinator *self)
{
	for (size_t i = 0; i < self->planner.schedule.count; i++)
		if (self->planner.schedule.items[i].plan.kept)
			return true;
	return false;
}

/* Are two times of one track so close that one review of both costs no more than two? */
static bool
are_near(const GmsPartition *partition, int64_t earlier, int64_t later)
{
	const GmsTrackNode *first = gms_track_seek(&partition->track, earlier).leaf;
	const GmsTrackNode *second = gms_track_seek(&partition->track, later).leaf;

	return first == second || first->neighbours[1] == second;
}

static void
take_inbox(GmsPatternCoordinator *self)
{
	const GmsEvent *events;
	size_t count;

	gms_events_normalize(&self->inbox);
	events = self->inbox.items;
	gms_matcher_add_events(&self->matcher, events, self->inbox.count);
	count = keeps_anything(self) ? self->inbox.count : 0;
	for (size_t first = 0, last = 0; first < count; first = ++last)
	{
		GmsPartition *partition = gms_matcher_partition(&self->matcher, events[first].key);

		while (last + 1 < count && events[last + 1].key == partition->key &&
			   are_near(partition, events[last].time, events[last + 1].time))
			last++;
		review(self, partition, events[first].time, events[last].time);
	}
	gms_events_free(&self->inbox);
}

static void
remove_everywhere(GmsPatternCoordinator *self, int64_t start, GmsItemTest test)
{
	for (size_t i = 0; i < self->matcher.partitions.count; i++)
		gms_matcher_remove(&self->matcher, self->matcher.partitions.items[i], start, GMS_END, test,
						   self);
}

static bool
is_now_kept(const void *arg, const GmsItem *item)
{
	const GmsPatternCoordinator *self = arg;

	return gms_member_takes_part(&self->members[item->site]) &&
		   (gms_plan_kept_at(gms_plan_at(self, item->time), item->site) & gms_item_types(item));
}

static bool
is_from_newcomer(const void *arg, const GmsItem *item)
{
	return ((const GmsPatternCoordinator *) arg)->members[item->site].state == GMS_MEMBER_OFFERING;
}

static void
begin_epoch(GmsPatternCoordinator *self, const GmsEpoch *epoch)
{
	for (size_t i = self->gaps.count; i-- > 0;)
		if (self->gaps.items[i] && !gms_gap_survives(self->gaps.items[i], epoch->start))
			retire_gap(self, self->gaps.items[i]);
	gms_planner_adopt(&self->planner, epoch);
	self->replanned_from = epoch->start;
	for (int site = 0; site < self->sites; site++)
		if (gms_member_takes_part(&self->members[site]))
			gms_member_tell_plans(self, site, self->planner.schedule.count - 1);
}

/* Every site has taken up the plan, and sent what it no longer keeps. */
static void
finish_epoch_change(GmsPatternCoordinator *self)
{
	gms_matcher_add_events(&self->matcher, self->inbox.items, self->inbox.count);
	remove_everywhere(self, self->replanned_from, is_now_kept);
	for (size_t i = 0; i < self->inbox.count; i++)
		if (self->inbox.items[i].time < self->replanned_from)
			review(self, gms_matcher_partition(&self->matcher, self->inbox.items[i].key),
				   self->inbox.items[i].time, self->inbox.items[i].time);
	gms_events_free(&self->inbox);
	for (size_t i = 0; i < self->matcher.partitions.count; i++)
		review(self, self->matcher.partitions.items[i], self->replanned_from, GMS_END - 1);
	self->replanned_from = GMS_END;
}

static bool
any_member_is(const GmsPatternCoordinator *self, GmsMemberState state)
{
	for (int site = 0; site < self->sites; site++)
		if (self->members[site].state == state)
			return true;
	return false;
}

/* A newcomer's contribution is made afresh, from all the plans and all the gaps. */
static void
enroll_newcomers(GmsPatternCoordinator *self)
{
	if (!any_member_is(self, GMS_MEMBER_OFFERING))
		return;
	remove_everywhere(self, GMS_BEGINNING, is_from_newcomer);
	self->is_enrolling = true;
	for (int site = 0; site < self->sites; site++)
	{
		GmsMember *member = &self->members[site];

		if (member->state != GMS_MEMBER_OFFERING)
			continue;
		member->state = GMS_MEMBER_ENROLLED;
		member->is_whole = false;
		gms_member_tell_plans(self, site, 0);
		for (size_t i = 0; i < self->first_unasked; i++)
			if (self->gaps.items[i])
				gms_member_ask(self, site, self->gaps.items[i]);
	}
}

static void
accept_offers(GmsPatternCoordinator *self)
{
	for (GmsMember *member = self->members; member < self->members + self->sites; member++)
		if (gms_member_takes_part(member) && (member->has_offer || self->replanned_from < GMS_END))
		{
			gms_member_command(member, GMS_COMMAND_PROCEED);
			member->has_offer = false;
		}
}

static void
ask_sinks(GmsPatternCoordinator *self, const GmsGap *gap)
{
	for (int site = 0; site < self->sites; site++)
		gms_member_ask(self, site, gap);
}

static double
price_of(const GmsPatternCoordinator *self, const GmsGap *gap)
{
	bool everywhere =
		gms_part_is_everywhere(self->planner.pattern, gms_plan_at(self, gap->start), gap->part);

	return BYTES_PER_REQUEST * (everywhere ? self->sites : 1);
}

static void
list_tied_gaps(GmsPatternCoordinator *self)
{
	size_t listed = 0;

	while (self->tied_gaps.count > 0 && listed < self->batch)
	{
		GmsGap *gap = self->gaps.items[self->tied_gaps.items[--self->tied_gaps.count]];

		if (!gap)
			continue;
		gms_gap_forget_summaries(self, gap, -1);
		gap->is_listed = true;
		ask_sinks(self, gap);
		self->planner.wasted += 2 * price_of(self, gap);
		if (listed++ == 0)
			self->planner.wasted += 2 * (GMS_FRAMING_UP + GMS_FRAMING_DOWN) * self->sites;
	}
}

static bool
risks_ties(const GmsPatternCoordinator *self, const GmsGap *gap)
{
	return gms_part_risks_ties(self->planner.pattern, gms_plan_at(self, gap->start), gap->part);
}

/* Gives up on keeping events, from the first gap on, if the gaps would cost more than they save. */
static void
ask_about_new_gaps(GmsPatternCoordinator *self)
{
	double stake = gms_planner_stake(&self->planner);
	int64_t start = GMS_END;
	bool any_risk = false;
	double price = 0;
	size_t risked = 0;
	GmsEpoch retreat;

	for (size_t i = self->first_unasked; i < self->gaps.count; i++)
		if (self->gaps.items[i])
		{
			price += price_of(self, self->gaps.items[i]);
			start = gms_earlier(start, self->gaps.items[i]->start);
			any_risk |= risks_ties(self, self->gaps.items[i]);
		}
	if (start < GMS_END && !self->is_imposed &&
		gms_planner_retreat(&self->planner, price, any_risk, start, &retreat))
	{
		begin_epoch(self, &retreat);
		accept_offers(self);
		return;
	}
	for (; self->first_unasked < self->gaps.count; self->first_unasked++)
	{
		const GmsGap *gap = self->gaps.items[self->first_unasked];

		if (gap && risks_ties(self, gap))
		{
			if (risked >= self->batch || (risked >= FIRST_BATCH && stake < 0))
				break;
			risked++;
			stake -= price_of(self, gap);
		}
		if (gap)
			ask_sinks(self, gap);
	}
}

static bool
is_in_round(const GmsPatternCoordinator *self)
{
	for (int site = 0; site < self->sites; site++)
		if (self->members[site].is_awaited)
			return true;
	return false;
}

/* Summaries that are missing or tied only make a count too low, and then huge is huge. */
static bool
is_past_counting(GmsPatternCoordinator *self)
{
	const GmsPattern *pattern = self->planner.pattern;

	return pattern->aggregate == GMS_AGGREGATE_COUNT && pattern->repeated &&
		   gms_matcher_value(&self->matcher).kind == GMS_VALUE_HUGE;
}

/* Starts a round if the matcher lacks anything of the events that it has been given. */
static bool
complete_gaps(GmsPatternCoordinator *self)
{
	if ((self->tied_gaps.count == 0 && self->first_unasked == self->gaps.count) ||
		is_past_counting(self))
		return false;
	while (!is_in_round(self) && self->replanned_from == GMS_END &&
		   (self->tied_gaps.count > 0 || self->first_unasked < self->gaps.count))
		if (self->tied_gaps.count > 0)
			list_tied_gaps(self);
		else
			ask_about_new_gaps(self);
	self->batch += self->batch < SIZE_MAX / 2 ? self->batch : 0;
	return is_in_round(self) || self->replanned_from < GMS_END;
}

static bool
has_news_waiting(const GmsPatternCoordinator *self)
{
	for (int site = 0; site < self->sites; site++)
		if (self->members[site].has_offer)
			return true;
	return self->inbox.count > 0;
}

static bool
publish(GmsPatternCoordinator *self)
{
	self->postponed = 0;
	self->batch = FIRST_BATCH;
	for (int site = 0; site < self->sites; site++)
		if (!self->members[site].is_whole)
			return false;
	self->value = gms_matcher_value(&self->matcher);
	for (int site = 0; site < self->sites; site++)
		if (self->members[site].state == GMS_MEMBER_ENROLLED)
			self->members[site].state = GMS_MEMBER_COUNTED;
	return true;
}

/* A new plan would take away summaries that an absent site cannot give again. */
static bool
choose_epoch(GmsPatternCoordinator *self, GmsEpoch *epoch)
{
	bool is_due = self->has_imposed_epoch;

	if (!self->is_imposed)
		return !any_member_is(self, GMS_MEMBER_ABSENT) &&
			   gms_planner_reconsider(&self->planner, epoch);
	*epoch = self->imposed;
	self->has_imposed_epoch = false;
	return is_due;
}

static void
begin_round(GmsPatternCoordinator *self)
{
	GmsEpoch epoch;

	take_inbox(self);
	if (choose_epoch(self, &epoch))
		begin_epoch(self, &epoch);
	if (self->planner.schedule.count == 0)
		return;
	enroll_newcomers(self);
	if (self->replanned_from == GMS_END && !self->is_enrolling)
		complete_gaps(self);
	accept_offers(self);
}

/* Returns true if it has published an answer. */
static bool
advance(GmsPatternCoordinator *self)
{
	bool published = false;

	if (self->replanned_from < GMS_END)
		finish_epoch_change(self);
	if (self->is_enrolling)
		take_inbox(self);
	self->is_enrolling = false;
	if (complete_gaps(self))
		return false;
	if (has_news_waiting(self) && ++self->postponed > MOST_POSTPONED)
		published = publish(self);
	begin_round(self);
	if (is_in_round(self) || self->replanned_from < GMS_END)
		return published;
	return publish(self);
}

static GmsAnswer
step(GmsCoordinator *host)
{
	GmsPatternCoordinator *self = host->state;
	bool published = !is_in_round(self) && advance(self);
	double estimate = self->value.estimate;

	for (int site = 0; site < self->sites; site++)
		host->links[site].is_behind = self->members[site].state != GMS_MEMBER_COUNTED;
	return (GmsAnswer){.is_premature = self->value.kind == GMS_VALUE_UNKNOWN,
					   .settled = published,
					   .is_null = self->value.kind == GMS_VALUE_NULL,
					   .estimate = estimate,
					   .low = estimate,
					   .high = estimate};
}

static void
send(GmsCoordinator *host, int site, GmsBuffer *out)
{
	GmsPatternCoordinator *self = host->state;
	GmsBuffer *commands = &self->members[site].commands;

	if (commands->length == 0)
		return;
	self->planner.spent += (double) (GMS_FRAMING_DOWN + commands->length);
	gms_put_bytes(out, commands->data, commands->length);
	gms_buffer_free(commands);
}

const GmsPatternValue *
gms_pattern_value(const GmsCoordinator *coordinator)
{
	return &((const GmsPatternCoordinator *) coordinator->state)->value;
}

const GmsExplanation *
gms_pattern_explanation(const GmsCoordinator *coordinator)
{
	return &((const GmsPatternCoordinator *) coordinator->state)->planner.explanation;
}

void
gms_pattern_impose(GmsCoordinator *coordinator, const GmsEpoch *epoch)
{
	GmsPatternCoordinator *self = coordinator->state;

	self->imposed = *epoch;
	self->is_imposed = self->has_imposed_epoch = coordinator->has_news = true;
}

static const GmsCoordinatorMethods methods = {.create = create,
											  .destroy = destroy,
											  .attach = reset_member,
											  .detach = reset_member,
											  .receive = receive,
											  .step = step,
											  .send = send};

const GmsProtocol gms_pattern_protocol = {.name = GMS_PATTERN_PROTOCOL,
										  .quadratic = {&gms_pattern_site, &methods}};
