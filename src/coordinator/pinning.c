#include "coordinator/pinning.h"

#include <math.h>

#include "utils/guc.h"
#include "utils/memutils.h"

#include "coordinator/pin_groups.h"
#include "coordinator/scout.h"
#include "core/profile.h"

#define NOTABLE_FACTOR 1.5

/* These are in pauses, which the setting gives. */
#define LONGEST_BACKOFF 360
#define REST_PER_SECOND 10
#define LONGEST_REST 8640

/* The two measures that gms_pins_leave_much compares. Zeroed, it is that of no rows. */
typedef struct Exposure
{
	double unpinned;
	double whole;
} Exposure;

typedef struct Member
{
	int64 monitor; /* first, for compare_ids */
	const Tracker *tracker;
	Exposure seen; /* when the scout last found nothing to gain, or last set out */
} Member;

typedef struct Group
{
	int64 id;
	List *members;
	bool counting; /* some stream has next pins */
	Milliseconds began;
	Milliseconds ended;
	int backoff; /* zero before its first round */
} Group;

static int pause_ms;

static MemoryContext context;
static List *groups;
static Member *members; /* in the order of their monitors' ids */
static size_t member_count;
static int64 scouted_group;

void
pinning_define_settings(void)
{
	DefineCustomIntVariable("gmsketch.pin_pause",
							"The least time between two searches for a stream's heavy keys.",
							"Zero stops the searches. Keys that are pinned stay so.", &pause_ms,
							10000, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS, NULL, NULL, NULL);
}

static int
compare_ids(const void *left, const void *right)
{
	return (*(const int64 *) left > *(const int64 *) right) -
		   (*(const int64 *) left < *(const int64 *) right);
}

static Member *
find_member(Member *among, size_t count, int64 monitor)
{
	return count ? bsearch(&monitor, among, count, sizeof *among, compare_ids) : NULL;
}

static Group *
find_group(const List *among, int64 id)
{
	ListCell *cell;

	foreach(cell, among)
		if (((Group *) lfirst(cell))->id == id)
			return lfirst(cell);
	return NULL;
}

/* Every monitor gets a place, whether or not it wants pins. */
static void
renew_members(const Model *model)
{
	Member *renewed = palloc(list_length(model->trackers) * sizeof *renewed);
	ListCell *cell;

	foreach(cell, model->trackers)
	{
		int64 monitor = tracker_answer(lfirst(cell))->monitor;
		const Member *old = find_member(members, member_count, monitor);

		renewed[foreach_current_index(cell)] =
			(Member){monitor, lfirst(cell), old ? old->seen : (Exposure){0}};
	}
	members = renewed;
	member_count = list_length(model->trackers);
}

static void
renew_groups(const PinGroups *found, const List *streams)
{
	List *old_groups = groups;
	ListCell *cell;

	groups = NIL;
	foreach(cell, found->users)
	{
		const PinUser *user = lfirst(cell);
		int64 id = found->group_of[user->sides[0]];
		Group *group = find_group(groups, id);

		if (!group)
		{
			const Group *old = find_group(old_groups, id);

			group = palloc(sizeof *group);
			*group = old ? *old : (Group){.id = id};
			group->members = NIL;
			group->counting = false;
			groups = lappend(groups, group);
		}
		group->members = lappend(group->members, find_member(members, member_count, user->monitor));
		for (int side = 0; side < GMS_MAX_INPUTS; side++)
			group->counting |=
				((StreamDefinition *) list_nth(streams, user->sides[side]))->next_pins.count > 0;
	}
}

void
pinning_reconcile(const Model *model, const Definitions *definitions)
{
	PinGroups found = pin_groups_find(definitions->streams, definitions->monitors);
	MemoryContext old_context = context;
	MemoryContext caller;

	context = AllocSetContextCreate(TopMemoryContext, "gmsketch pinning", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(context);
	renew_members(model);
	renew_groups(&found, definitions->streams);
	MemoryContextSwitchTo(caller);
	if (old_context)
		MemoryContextDelete(old_context);
}

/* Returns false unless every node is current. */
static bool
read_exposure(const Member *member, Exposure *exposure)
{
	const GmsProblem *problem;
	const GmsAnswer *answer = tracker_latest(member->tracker, &problem);
	int last = gms_function_inputs(problem->function) - 1;

	if (!answer)
		return false;
	exposure->unpinned = sqrt(answer->unpinned[0] * answer->unpinned[last]);
	exposure->whole = problem->shape.pinned ? sqrt(answer->self_join[0] * answer->self_join[last])
											: exposure->unpinned;
	return true;
}

static bool
differ_by(double factor, double left, double right)
{
	return left > factor * right || right > factor * left;
}

/* Keys can change places and leave both measures as they were, so in time any change will do. */
static bool
is_worth_scouting(const Group *group, Milliseconds rested)
{
	double factor = rested > (Milliseconds) LONGEST_BACKOFF * pause_ms ? 1 : NOTABLE_FACTOR;
	bool worthwhile = false;
	ListCell *cell;

	foreach(cell, group->members)
	{
		const Member *member = lfirst(cell);
		Exposure now;

		if (!read_exposure(member, &now))
			return false;
		worthwhile |= gms_pins_leave_much(now.unpinned, now.whole) &&
					  (differ_by(factor, now.unpinned, member->seen.unpinned) ||
					   differ_by(factor, now.whole, member->seen.whole));
	}
	return worthwhile;
}

/* At the default pause, rounds take at most a hundredth of the time. */
static Milliseconds
rest_of(const Group *group)
{
	Milliseconds earned = (group->ended - group->began) * REST_PER_SECOND / 1000;

	return pause_ms * Min(Max(earned, group->backoff), LONGEST_REST);
}

/* Rounds that follow each other closely come ever more seldom. */
static void
begin_round(Group *group, Milliseconds now)
{
	bool is_hasty = group->backoff > 0 && now - group->ended < 2 * rest_of(group);
	ListCell *cell;

	group->backoff = is_hasty ? Min(2 * group->backoff, LONGEST_BACKOFF) : 1;
	group->began = group->ended = now;
	if (!scout_launch(group->id))
		return;
	scouted_group = group->id;
	foreach(cell, group->members)
		(void) read_exposure(lfirst(cell), &((Member *) lfirst(cell))->seen);
}

static void
propose(int64 group, GmsPins pins)
{
	List *streams = streams_load();
	PinGroups found = pin_groups_find(streams, monitors_load());
	ListCell *cell;

	foreach(cell, streams)
	{
		const StreamDefinition *stream = lfirst(cell);

		if (found.group_of[foreach_current_index(cell)] == group &&
			!gms_pins_equal(stream->spec.pins, pins))
			pin_set_store(stream->id, stream->spec.pins, pins);
	}
}

/* Returns true if it proposed pins. */
static bool
hear_scout(void)
{
	Group *group = find_group(groups, scouted_group);
	GmsPins pins;
	bool done = scout_collect(&pins);
	ListCell *cell;

	if (!group)
		return false;
	group->ended = clock_now();
	if (done && pins.count == 0)
		return false;
	foreach(cell, group->members)
		((Member *) lfirst(cell))->seen = (Exposure){0};
	if (done)
		propose(group->id, pins);
	return done;
}

static bool
is_ready_to_switch(const WatchedStream *stream)
{
	ListCell *cell;

	foreach(cell, stream->parts)
	{
		const StreamPart *part = lfirst(cell);

		if (link_status(part->link, part->handle).state != STATE_READY ||
			link_status(part->link, part->next_handle).state != STATE_READY)
			return false;
	}
	return true;
}

static bool
has_been_counted(const Model *model, uint64 pins)
{
	ListCell *cell;

	foreach(cell, model->streams)
		if (((WatchedStream *) lfirst(cell))->next_pins == pins &&
			!is_ready_to_switch(lfirst(cell)))
			return false;
	return true;
}

/* Streams that are counting the same pins switch together, but a paused one waits. */
static void
switch_to(uint64 pins)
{
	ListCell *cell;

	foreach(cell, streams_load())
	{
		const StreamDefinition *stream = lfirst(cell);

		if (!stream->paused && gms_pins_digest(stream->next_pins) == pins)
			pin_set_store(stream->id, stream->next_pins, (GmsPins){0});
	}
}

/* Returns true if it switched any. */
static bool
switch_counted_pins(const Model *model)
{
	ListCell *cell;

	foreach(cell, model->streams)
	{
		uint64 pins = ((WatchedStream *) lfirst(cell))->next_pins;

		if (pins != 0 && has_been_counted(model, pins))
		{
			switch_to(pins);
			return true;
		}
	}
	return false;
}

void
pinning_advance(const Model *model)
{
	Milliseconds now = clock_now();
	ListCell *cell;

	/* After a write, what is known here is out of date until the definitions are read again. */
	if (switch_counted_pins(model) || (scout_is_back() && hear_scout()))
		return;
	foreach(cell, groups)
	{
		Group *group = lfirst(cell);

		if (group->counting && group->backoff > 0)
			group->ended = now;
		if (!group->counting && !scout_is_out() && pause_ms > 0 &&
			now - group->ended >= rest_of(group) && is_worth_scouting(group, now - group->ended))
			begin_round(group, now);
	}
}
