/* `vote`, `rules`, and the rows of the view `polls`. They read only what this database has kept. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/memutils.h"

#include "catalog/access.h"
#include "node/seat_row.h"
#include "catalog/wire.h"
#include "core/voting/candidates.h"
#include "node/forecast.h"
#include "support/locks.h"

/* A seat that nobody keeps current has lost its link upward, or is waiting for the worker. */
static SeatRow *
current_seat(Poll *poll)
{
	SeatRow *seat = seat_row_find(poll->id);

	if (seat && lock_is_held_by_another(LOCK_SEAT, seat->session))
		return seat;
	wake_coordinator();
	if (!seat)
		seat = palloc0(sizeof *seat);
	seat->poll = poll;
	seat->standing = seat->inherited ? GMS_UNREACHABLE : GMS_BUILDING;
	return seat;
}

/* Those that are defined here come first. */
static List *
known_polls(void)
{
	List *polls = polls_load();
	ListCell *cell;

	foreach(cell, seat_rows_load())
		if (((SeatRow *) lfirst(cell))->inherited)
			polls = lappend(polls, ((SeatRow *) lfirst(cell))->poll);
	return polls;
}

/* Items are values from the rows, which pg_monitor gives no right to see. */
static bool
may_read(const Poll *poll)
{
	return poll_is_vote(poll) ? may_monitor(poll->owner)
							  : has_privs_of_role(GetUserId(), poll->owner);
}

/* Databases that know nothing of each other may have handed down polls of one name. */
static Poll *
inherited_poll(const char *name, bool is_vote)
{
	Poll *found = NULL;
	ListCell *cell;

	foreach(cell, known_polls())
	{
		Poll *poll = lfirst(cell);

		if (strcmp(poll->name, name) != 0 || poll_is_vote(poll) != is_vote)
			continue;
		if (found && may_read(found) && may_read(poll))
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
					errmsg("several coordinators have a %s \"%s\" on this node", poll_noun(is_vote),
						   name));
		if (!found || may_read(poll))
			found = poll;
	}
	if (!found)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("%s \"%s\" does not exist", poll_noun(is_vote), name));
	return found;
}

static SeatRow *
seat_to_read(FunctionCallInfo fcinfo, bool is_vote)
{
	const char *name = required_text(fcinfo, 0, "name");
	Poll *poll = poll_find(name, is_vote);

	if (!poll)
		poll = inherited_poll(name, is_vote);
	if (!may_read(poll))
		check_ownership(poll->owner, poll_noun(is_vote), name);
	return current_seat(poll);
}

PG_FUNCTION_INFO_V1(gmsketch_vote);
Datum
gmsketch_vote(PG_FUNCTION_ARGS)
{
	SeatRow *seat = seat_to_read(fcinfo, true);
	bool unknown = gms_remaining(&seat->outcome) == 0;
	StoreRow row = {0};

	row_put_nullable(&row, BoolGetDatum(gms_get_byte(&seat->outcome)), unknown);
	row_put(&row, BoolGetDatum(seat->standing == GMS_SETTLED));
	return row_return(&row, fcinfo);
}

static int
compare_texts(const ListCell *left, const ListCell *right)
{
	return strcmp(lfirst(left), lfirst(right));
}

/* Sorted, so that every node shows a rule alike. */
static void
put_items(StoreRow *row, GmsReader *outcome)
{
	List *items = NIL;

	for (uint64 left = gms_get_bounded(outcome, GMS_MAX_ITEMSET_SIZE); left > 0; left--)
		items = lappend(items, wire_get_required_text(outcome));
	list_sort(items, compare_texts);
	row_put_list(row, items, TEXTOID);
}

PG_FUNCTION_INFO_V1(gmsketch_rules);
Datum
gmsketch_rules(PG_FUNCTION_ARGS)
{
	SeatRow *seat = seat_to_read(fcinfo, false);
	MemoryContext garbage =
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch rule", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller;

	if (seat->standing == GMS_OVER_LIMIT)
		report_too_many_candidates(seat->poll);
	InitMaterializedSRF(fcinfo, 0);
	caller = MemoryContextSwitchTo(garbage);
	while (!seat->outcome.failed && gms_remaining(&seat->outcome) > 0)
	{
		StoreRow row = {0};

		put_items(&row, &seat->outcome);
		put_items(&row, &seat->outcome);
		row_put(&row, BoolGetDatum(seat->standing == GMS_SETTLED));
		row_return_next(&row, fcinfo);
		MemoryContextReset(garbage);
		CHECK_FOR_INTERRUPTS();
	}
	MemoryContextSwitchTo(caller);
	return 0;
}

PG_FUNCTION_INFO_V1(gmsketch_list_polls);
Datum
gmsketch_list_polls(PG_FUNCTION_ARGS)
{
	static const char *const states[] = {
		[GMS_SETTLED] = "settled",		  [GMS_OVER_LIMIT] = "over limit", [GMS_VOTING] = "voting",
		[GMS_READING] = "voting",		  [GMS_BUILDING] = "building",	   [GMS_BROKEN] = "broken",
		[GMS_UNREACHABLE] = "unreachable"};
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, known_polls())
	{
		Poll *poll = lfirst(cell);
		const SeatRow *seat;
		StoreRow row = {0};

		if (!may_monitor(poll->owner))
			continue;
		seat = current_seat(poll);
		row_put_text(&row, poll->name);
		row_put_text(&row, poll_noun(poll_is_vote(poll)));
		row_put_text(&row, poll->relation);
		row_put(&row, BoolGetDatum(seat->inherited));
		row_put_text(&row, states[seat->standing]);
		row_put_text(&row, seat->problem);
		row_put(&row, Int64GetDatum(seat->messages));
		row_return_next(&row, fcinfo);
	}
	return 0;
}
