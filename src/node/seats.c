#include "node/seats.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "node/seat_row.h"
#include "node/ballot_box.h"
#include "support/clock.h"
#include "support/locks.h"
#include "support/pulse.h"
#include "support/random_id.h"

#define PUBLISH_INTERVAL_MS 100

typedef struct Seat
{
	MemoryContext context;
	MemoryContextCallback on_end;
	uint64 tag;
	int summary_count;
	uint64 summaries[2];
	GmsVoter voter;
	BallotBox *box;

	GmsEdge *edge;
	GmsBuffer message;

	SeatRow row; /* its session is 0 until it has the seat to itself */
	GmsBuffer outcome;
	bool outcome_is_whole; /* every node had been heard from, or given up on */
	GmsBuffer published;   /* what else in the row can change */
	bool was_settled;
	Milliseconds publish_due;
} Seat;

struct Seats
{
	MemoryContext context;
	bool is_local;
	List *seats;
	bool knows_nodes;
	uint64 generation; /* of the nodes, when has_nodes was looked up */
	bool has_nodes;
};

Seats *
seats_create(MemoryContext context, bool is_local)
{
	Seats *seats = MemoryContextAlloc(context, sizeof *seats);

	*seats = (Seats){.context = context, .is_local = is_local};
	return seats;
}

static void
release_locks(void *arg)
{
	const SeatRow *row = &((Seat *) arg)->row;

	if (row->session == 0)
		return;
	lock_release(LOCK_SEAT, row->session);
	lock_release(LOCK_POLL, row->poll->id);
}

static void
open_seat(Seats *seats, GmsReader *body)
{
	MemoryContext context =
		AllocSetContextCreate(seats->context, "gmsketch seat", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Seat *seat = palloc0(sizeof *seat);
	Poll *poll;
	Oid author;
	ListCell *cell;

	seat->context = context;
	seat->tag = gms_get_varint(body);
	author = (Oid) gms_get_bounded(body, PG_UINT32_MAX);
	poll = poll_get(body, seats->is_local ? author : GetUserId());
	wire_check_finished(body);
	if (seat->tag < LINK_FIRST_CHANNEL || list_length(seats->seats) >= MAX_POLLS)
		wire_report_malformed();
	foreach(cell, poll_specs(poll))
		seat->summaries[seat->summary_count++] = spec_id(lfirst(cell), poll->owner);
	seat->row = (SeatRow){poll, seat->summaries[0], .inherited = !seats->is_local};
	seat->voter = poll_voter(poll);
	seat->box = ballot_box_create(poll, &seat->voter);
	seat->edge = gms_voter_add_edge(&seat->voter, &seat->message);
	gms_voter_connect(&seat->voter, seat->edge);
	seat->on_end = (MemoryContextCallback){.func = release_locks, .arg = seat};
	MemoryContextRegisterResetCallback(context, &seat->on_end);

	MemoryContextSwitchTo(seats->context);
	seats->seats = lappend(seats->seats, seat);
	MemoryContextSwitchTo(caller);
}

static Seat *
find_seat(const Seats *seats, uint64 tag)
{
	ListCell *cell;

	foreach(cell, seats->seats)
		if (((Seat *) lfirst(cell))->tag == tag)
			return lfirst(cell);
	return NULL;
}

static void
hear(Seat *seat, GmsReader message)
{
	MemoryContext caller = MemoryContextSwitchTo(seat->context);

	if (!gms_voter_receive(&seat->voter, seat->edge, message))
		wire_report_malformed();
	seat->row.messages++;
	MemoryContextSwitchTo(caller);
}

bool
seats_receive(Seats *seats, uint64 tag, GmsReader body)
{
	Seat *seat = find_seat(seats, tag == LINK_STOP ? gms_get_varint(&body) : tag);

	if (tag == LINK_START_POLL)
		open_seat(seats, &body);
	else if (!seat)
		return false;
	else if (tag == LINK_STOP)
	{
		wire_check_finished(&body);
		seats->seats = list_delete_ptr(seats->seats, seat);
		MemoryContextDelete(seat->context);
	}
	else
		hear(seat, body);
	return true;
}

static void
keep_copy(const Seat *seat, GmsBuffer *target, const void *bytes, size_t size)
{
	MemoryContext caller = MemoryContextSwitchTo(seat->context);

	target->length = 0;
	gms_put_bytes(target, bytes, size);
	MemoryContextSwitchTo(caller);
}

/* The link of a restored copy of the coordinator finds the seat taken. */
static bool
take_seat(Seat *seat)
{
	const SeatRow *old;

	if (seat->row.session != 0)
		return true;
	if (!lock_keep(LOCK_POLL, seat->row.poll->id, false))
		return false;
	seat->row.session = random_id();
	lock_keep(LOCK_SEAT, seat->row.session, true);
	old = seat_row_find(seat->row.poll->id);
	if (old && old->summary == seat->row.summary)
		keep_copy(seat, &seat->outcome, old->outcome.next, gms_remaining(&old->outcome));
	seat->outcome_is_whole = seat->outcome.length > 0;
	return true;
}

static List *
find_counts(const Seat *seat, const Fold *fold)
{
	List *counts = NIL;
	ListCell *cell;

	for (int i = 0; i < seat->summary_count; i++)
		foreach(cell, fold->counts)
			if (((Count *) lfirst(cell))->survey->summary->id == seat->summaries[i])
				counts = lappend(counts, lfirst(cell));
	if (list_length(counts) != seat->summary_count)
		wire_report_malformed();
	return counts;
}

static void
speak(Seat *seat, GmsBuffer *packet)
{
	MemoryContext caller = MemoryContextSwitchTo(seat->context);

	gms_voter_speak(&seat->voter, gms_post_to_buffer);
	MemoryContextSwitchTo(caller);
	if (seat->message.length == 0)
		return;
	wire_put_message(packet, seat->tag, &seat->message);
	gms_buffer_free(&seat->message);
	seat->row.messages++;
}

/*
 * While some node has yet to count, the last whole outcome is a better guess than the voter's. A
 * rule set that has none shows its guesses.
 */
static const GmsBuffer *
choose_outcome(Seat *seat)
{
	if (seat->row.standing != GMS_BUILDING)
		seat->outcome_is_whole = true;
	else if (seat->outcome_is_whole || poll_is_vote(seat->row.poll))
		return &seat->outcome;
	return ballot_box_outcome(seat->box);
}

static void
publish(Seat *seat)
{
	SeatRow *row = &seat->row;
	GmsBuffer state = {0};
	const GmsBuffer *outcome;

	row->standing = gms_voter_standing(&seat->voter);
	row->problem = ballot_box_problem(seat->box);
	if (!seat->was_settled && seat->published.length > 0 && clock_now() < seat->publish_due)
	{
		pulse_hurry();
		return;
	}
	outcome = choose_outcome(seat);
	gms_put_varint(&state, row->standing);
	gms_put_varint(&state, row->messages);
	wire_put_text(&state, row->problem);
	if (wire_buffers_equal(&state, &seat->published) && wire_buffers_equal(outcome, &seat->outcome))
		return;

	row->outcome = gms_reader(outcome->data, outcome->length);
	seat_row_store(row);
	keep_copy(seat, &seat->published, state.data, state.length);
	if (outcome != &seat->outcome)
		keep_copy(seat, &seat->outcome, outcome->data, outcome->length);
	seat->was_settled = row->standing == GMS_SETTLED;
	seat->publish_due = clock_now() + PUBLISH_INTERVAL_MS;
}

static void
advance_seat(const Seats *seats, Seat *seat, const Fold *fold, GmsBuffer *packet)
{
	if (!take_seat(seat))
	{
		gms_voter_set_standing(&seat->voter, GMS_BROKEN);
		speak(seat, packet);
		return;
	}
	if (fold)
		ballot_box_fill(seat->box, find_counts(seat, fold), seats->has_nodes);
	ballot_box_cast(seat->box);
	speak(seat, packet);
	publish(seat);
}

void
seats_advance(Seats *seats, const Fold *fold, GmsBuffer *packet)
{
	ListCell *cell;

	if (seats->seats == NIL)
		return;
	if (!seats->knows_nodes || seats->generation != store_generation(TABLE_NODE))
	{
		seats->generation = store_generation(TABLE_NODE);
		seats->has_nodes = list_length(nodes_load()) > 1;
		seats->knows_nodes = true;
	}
	foreach(cell, seats->seats)
		advance_seat(seats, lfirst(cell), fold, packet);
}
