#include "coordinator/tracker.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "coordinator/history.h"
#include "coordinator/pattern_report.h"
#include "coordinator/records.h"
#include "support/heartbeats.h"

typedef struct Seat
{
	Tracker *tracker;
	Part part;
	uint64 tag; /* zero while the site is detached */
	uint64 session_number;
	SummaryState state;
	bool has_vectors;
	SubtreeStatus subtree; /* `nodes` stays as it was last told */
	bool current;
	TimestampTz current_at; /* the last moment at which it was known to be */
	bool contribution_due;	/* its link has gone down since the last save */
	bool contribution_stored;
} Seat;

struct Tracker
{
	MemoryContext context;
	TrackerPlan plan; /* its parts are in `seats` */
	GmsBuffer question;
	GmsProblem problem;
	double constant_size;
	GmsCoordinator *coordinator;
	Seat *seats;
	bool reviewed;
	bool stirred;
	bool keys_disagree;
	bool all_current;
	bool
		seamless; /* the last tracker's answer still holds, while the nodes' first reports travel */
	GmsBuffer thresholds; /* of doubles */
	GmsAnswer latest;
	Answer answer;
	Answer saved;
	uint64 saved_report;
};

static int
input_count(const Tracker *tracker)
{
	return gms_function_inputs(tracker->problem.function);
}

static int64
seat_id(const Seat *seat)
{
	return part_id(seat->tracker->plan.monitor, seat->part.link->node.id);
}

static void
assume_contribution(Tracker *tracker, int site)
{
	size_t size = gms_shape_counters(tracker->problem.shape);
	int64 *counters = palloc(input_count(tracker) * size * sizeof *counters);
	Seat *seat = &tracker->seats[site];

	seat->contribution_stored =
		contribution_load(seat_id(seat), tracker->plan.pins, &seat->current_at, counters,
						  input_count(tracker) * size);
	for (int input = 0; seat->contribution_stored && input < input_count(tracker); input++)
	{
		MemoryContext caller = MemoryContextSwitchTo(tracker->context);

		gms_coordinator_assume(tracker->coordinator, site, input, counters + input * size);
		MemoryContextSwitchTo(caller);
	}
	pfree(counters);
}

Tracker *
tracker_create(const TrackerPlan *plan, const Answer *last, bool seamless)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "gmsketch tracker", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Tracker *tracker = palloc0(sizeof *tracker);

	tracker->context = context;
	tracker->plan = *plan;
	tracker->answer = *last;
	tracker->seamless = seamless;
	tracker->answer.monitor = plan->monitor;
	question_put(&tracker->question, &plan->question);
	tracker->problem = question_problem(&plan->question);
	tracker->constant_size = problem_constant_size(&tracker->problem);
	tracker->seats = palloc0(plan->part_count * sizeof(Seat));
	if (plan->part_count > 0 && plan->hindrance == STATE_READY)
		tracker->coordinator = gms_coordinator_create(&tracker->problem, plan->part_count);
	MemoryContextSwitchTo(caller);

	for (int site = 0; site < plan->part_count; site++)
	{
		tracker->seats[site] = (Seat){.tracker = tracker, .part = plan->parts[site]};
		if (tracker->coordinator)
			assume_contribution(tracker, site);
	}
	return tracker;
}

static bool
has_open_channel(const Seat *seat)
{
	return seat->tag != 0 && seat->session_number == seat->part.link->session_number;
}

void
tracker_destroy(Tracker *tracker)
{
	for (Seat *seat = tracker->seats; seat < tracker->seats + tracker->plan.part_count; seat++)
		if (has_open_channel(seat))
			link_close_channel(seat->part.link, seat->tag);
	MemoryContextDelete(tracker->context);
}

bool
tracker_follows(const Tracker *tracker, const TrackerPlan *plan)
{
	if (tracker->plan.hindrance != plan->hindrance || tracker->plan.part_count != plan->part_count)
		return false;
	for (int site = 0; site < plan->part_count; site++)
		if (memcmp(&tracker->seats[site].part, &plan->parts[site], sizeof(Part)) != 0)
			return false;
	return true;
}

bool
tracker_differs_only_in_pins(const Tracker *tracker, const TrackerPlan *plan)
{
	bool same = tracker->plan.hindrance == plan->hindrance &&
				tracker->plan.part_count == plan->part_count &&
				memcmp(tracker->plan.generations, plan->generations, sizeof plan->generations) == 0;

	for (int site = 0; same && site < plan->part_count; site++)
		same = tracker->seats[site].part.link == plan->parts[site].link;
	return same;
}

static bool
hear_site(void *arg, GmsReader message)
{
	Seat *seat = arg;
	Tracker *tracker = seat->tracker;
	MemoryContext caller = MemoryContextSwitchTo(tracker->context);
	bool sound = gms_coordinator_receive(tracker->coordinator, (int) (seat - tracker->seats),
										 message.next, gms_remaining(&message));

	MemoryContextSwitchTo(caller);
	tracker->stirred = true;
	return sound;
}

static void
open_channel(Seat *seat)
{
	const Tracker *tracker = seat->tracker;
	GmsBuffer request = {0};

	gms_put_bytes(&request, tracker->question.data, tracker->question.length);
	for (int input = 0; input < input_count(tracker); input++)
		gms_put_fixed(&request, seat->part.handles[input], sizeof(uint64));
	seat->tag = link_open_channel(seat->part.link, &request, hear_site, seat);
	seat->session_number = seat->part.link->session_number;
}

/* Sketches of different key families add up to nonsense. */
static void
read_statuses(Tracker *tracker)
{
	const char *family = NULL;

	tracker->keys_disagree = false;
	for (Seat *seat = tracker->seats; seat < tracker->seats + tracker->plan.part_count; seat++)
	{
		int nodes_before = seat->subtree.nodes;

		seat->state = STATE_READY;
		seat->has_vectors = true;
		seat->subtree = (SubtreeStatus){0};
		for (int input = 0; input < input_count(tracker); input++)
		{
			SummaryStatus status = {0};

			if (seat->part.handles[input] != 0)
				status = link_status(seat->part.link, seat->part.handles[input]);
			seat->state = Max(seat->state, status.state);
			seat->has_vectors &= status_has_vector(&status);
			subtree_status_overlay(&seat->subtree, &status.subtree);
			tracker->keys_disagree |= family && status.family && strcmp(family, status.family) != 0;
			family = family ? family : status.family;
		}
		if (seat->subtree.nodes == 0)
			seat->subtree.nodes = seat->has_vectors ? 1 : Max(nodes_before, 1);
	}
}

static void
review_seat(Tracker *tracker, int site)
{
	Seat *seat = &tracker->seats[site];
	bool lost = seat->tag != 0 && !has_open_channel(seat);
	bool opening = (lost || seat->tag == 0) && seat->has_vectors;
	MemoryContext caller = MemoryContextSwitchTo(tracker->context);

	if (lost)
	{
		heartbeats_keep_up();
		gms_coordinator_detach(tracker->coordinator, site);
		seat->tag = 0;
		seat->contribution_due = true;
	}
	if (opening)
		gms_coordinator_attach(tracker->coordinator, site);
	MemoryContextSwitchTo(caller);
	if (opening)
		open_channel(seat);
}

static bool
any_link_changed(const Tracker *tracker)
{
	for (int site = 0; site < tracker->plan.part_count; site++)
		if (tracker->seats[site].part.link->changed)
			return true;
	return false;
}

static void
step_protocol(Tracker *tracker)
{
	MemoryContext caller = MemoryContextSwitchTo(tracker->context);
	GmsBuffer message = {0};

	tracker->latest = gms_coordinator_step(tracker->coordinator);
	tracker->all_current = true;
	for (int site = 0; site < tracker->plan.part_count; site++)
	{
		Seat *seat = &tracker->seats[site];

		seat->current = seat->tag != 0 && seat->has_vectors && !tracker->keys_disagree &&
						gms_coordinator_is_tracking(tracker->coordinator, site);
		tracker->all_current &= seat->current && seat->subtree.behind == 0;
		tracker->seamless &= seat->state == STATE_READY;
		message.length = 0;
		if (seat->tag != 0)
			gms_coordinator_send(tracker->coordinator, site, &message);
		if (message.length > 0)
			link_send(seat->part.link, seat->tag, &message);
	}
	gms_buffer_free(&message);
	MemoryContextSwitchTo(caller);
	tracker->seamless &= !tracker->all_current;

	/* With no tolerance, what is known of an absent node may be far out, so the answer stands. */
	if (tracker->latest.complete && !tracker->keys_disagree &&
		(tracker->all_current || !tracker->plan.question.only_alerts || tracker->answer.as_of == 0))
		tracker->answer.interval = problem_interval(
			&tracker->problem, &tracker->latest, tracker->constant_size, tracker->plan.has_weights);
	if (tracker->latest.complete && !tracker->keys_disagree && tracker->problem.pattern)
		tracker->answer.exact = *gms_pattern_value(tracker->coordinator);
}

bool
tracker_advance(Tracker *tracker)
{
	if (!tracker->coordinator)
		return false;
	if (!tracker->reviewed || any_link_changed(tracker))
	{
		read_statuses(tracker);
		for (int site = 0; site < tracker->plan.part_count; site++)
			review_seat(tracker, site);
		tracker->reviewed = tracker->stirred = true;
	}
	if (!tracker->stirred)
		return false;
	tracker->stirred = false;
	heartbeats_keep_up();
	step_protocol(tracker);
	return true;
}

const Answer *
tracker_answer(Tracker *tracker)
{
	Answer *answer = &tracker->answer;
	TimestampTz as_of = GetCurrentTimestamp();

	answer->nodes_total = tracker->plan.part_count;
	answer->nodes_current = 0;
	answer->state = tracker->keys_disagree ? STATE_BROKEN : tracker->plan.hindrance;
	if (tracker->plan.hindrance != STATE_READY)
		return answer;

	for (Seat *seat = tracker->seats; seat < tracker->seats + tracker->plan.part_count; seat++)
	{
		bool current = seat->current || (tracker->seamless && seat->state == STATE_READY);

		/* A node's first contribution is exact, even if an exchange has begun since. */
		if (seat->current && (tracker->latest.settled || seat->current_at == 0))
			seat->current_at =
				earlier_moment(link_contact(seat->part.link), seat->subtree.behind_since);
		answer->nodes_total += Max(seat->subtree.nodes - 1, 0);
		answer->nodes_current += current ? seat->subtree.nodes - seat->subtree.behind : 0;
		answer->state =
			Max(answer->state, Max(seat->state, current ? STATE_READY : STATE_BUILDING));
		as_of = Min(as_of, seat->current_at);
	}
	if (answer->nodes_total == 0)
		answer->interval = tracker->problem.formula ? GMS_NULL_INTERVAL : (GmsInterval){0};
	if (answer->nodes_total == 0 || (tracker->latest.complete && as_of != 0))
		answer->as_of = as_of;
	return answer;
}

/* Near a threshold the nodes must report every change. For a sketch that is dear, so it is opt-in.
 */
static bool
watches_thresholds(const Question *question)
{
	return question->only_alerts || question->function == GMS_COUNT ||
		   question->function == GMS_STATISTIC;
}

void
tracker_watch(Tracker *tracker, const double *thresholds, int count)
{
	GmsBuffer wanted = {.data = (uint8 *) thresholds, .length = count * sizeof *thresholds};
	MemoryContext caller;

	if (!tracker->coordinator || !watches_thresholds(&tracker->plan.question) ||
		wire_buffers_equal(&wanted, &tracker->thresholds))
		return;
	caller = MemoryContextSwitchTo(tracker->context);
	tracker->thresholds.length = 0;
	gms_put_bytes(&tracker->thresholds, wanted.data, wanted.length);
	MemoryContextSwitchTo(caller);
	gms_coordinator_move_thresholds(tracker->coordinator, (double *) tracker->thresholds.data,
									count, tracker->plan.question.only_alerts && count > 0);
	tracker->stirred = true;
}

bool
tracker_firm_estimate(const Tracker *tracker, double *estimate)
{
	*estimate = tracker->answer.interval.estimate;
	return tracker->all_current && tracker->latest.complete && tracker->latest.settled &&
		   !tracker->stirred && !isnan(*estimate);
}

const GmsAnswer *
tracker_latest(const Tracker *tracker, const GmsProblem **problem)
{
	*problem = &tracker->problem;
	return tracker->all_current ? &tracker->latest : NULL;
}

static void
save_contribution(Tracker *tracker, int site)
{
	size_t size = gms_shape_counters(tracker->problem.shape);
	int64 *counters = palloc(input_count(tracker) * size * sizeof *counters);
	Seat *seat = &tracker->seats[site];
	bool known = true;

	heartbeats_keep_up();
	for (int input = 0; input < input_count(tracker); input++)
		known &= gms_coordinator_recall(tracker->coordinator, site, input, counters + input * size);
	if (known)
		contribution_save(seat_id(seat), tracker->plan.pins, seat->current_at, counters,
						  input_count(tracker) * size);
	seat->contribution_stored |= known;
	pfree(counters);
}

/* The passing of time alone is not written down, so that an idle system writes no WAL. */
static bool
is_news(const Answer *answer, const Answer *saved)
{
	return answer->monitor != saved->monitor || answer->state != saved->state ||
		   answer->nodes_current != saved->nodes_current ||
		   answer->nodes_total != saved->nodes_total ||
		   (answer->as_of == 0) != (saved->as_of == 0) ||
		   !gms_intervals_equal(answer->interval, saved->interval);
}

static const char *
name_of_site(const void *tracker, int site)
{
	return ((const Tracker *) tracker)->seats[site].part.link->node.name;
}

void
tracker_save(Tracker *tracker)
{
	for (int site = 0; site < tracker->plan.part_count; site++)
	{
		Seat *seat = &tracker->seats[site];
		bool is_away = seat->part.link->state != LINK_UP || !seat->has_vectors;

		/* A node that is already back is about to send its counts anyway. */
		if (seat->contribution_due && is_away)
			save_contribution(tracker, site);
		if (seat->contribution_stored && seat->current)
			store_delete_at(TABLE_CONTRIBUTION, Int64GetDatum(seat_id(seat)));
		seat->contribution_stored &= !seat->current;
		seat->contribution_due &= !is_away && !seat->current;
	}
	if (is_news(&tracker->answer, &tracker->saved))
	{
		answer_save(&tracker->answer);
		history_record(&tracker->answer);
	}
	if (tracker->problem.pattern && tracker->latest.complete)
		pattern_report_save(&tracker->answer, tracker->coordinator, name_of_site, tracker,
							&tracker->saved_report);
	tracker->saved = tracker->answer;
}
