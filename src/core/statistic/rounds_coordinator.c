/* The coordinator of the protocol for statistics. */
#include "core/statistic/rounds.h"

#include <math.h>
#include <string.h>

#include "core/counter_codec.h"
#include "core/memory.h"
#include "core/statistic/slab.h"
#include "core/statistic/sums.h"
#include "core/statistic/thrift.h"
#include "core/vector.h"

/* With balanced covers, this is the coordinator's own share. */
#define POOL_SHARE 0.5

/* After so many reports for each site, a slab is replaced: by a much wider one, or in any case. */
#define REPORTS_BEFORE_REVIEW 4
#define REPORTS_BEFORE_RENEWAL 16
#define WORTHWHILE_GAIN 1.75

/* Of the sites' shares, this part is dealt out evenly, and the rest by their recent drifts. */
#define EVEN_PART 0.25
#define ACTIVITY_KEPT 0.5

typedef struct Seat
{
	int64_t *counters; /* as reported */
	bool has_halted;
	bool is_new; /* it has had no round yet */
	double activity;
	GmsBuffer order; /* not yet sent */
} Seat;

/* All that sites need to know of the thresholds. */
typedef struct Fence
{
	bool only_thresholds;
	GmsBand nearest;
} Fence;

typedef struct Coordinator
{
	Seat *seats;
	size_t width;
	int64_t *total;
	int64_t *pool; /* the part of the total that has come since the last round with covers began */
	int64_t *drift;
	bool is_polling;
	bool has_upheaval; /* the total has changed other than by drift */
	double pool_share;
	GmsSlab slab;
	int reports; /* in this round */
	Fence fence;
	GmsCover cover;
	GmsFitter fitter;
	GmsThrift thrift;
} Coordinator;

static void
create(GmsCoordinator *coordinator)
{
	Coordinator *state = coordinator->state = gms_alloc(sizeof(Coordinator));

	state->width = gms_shape_counters(coordinator->problem.shape);
	state->total = gms_alloc((size_t) (3 + coordinator->sites) * state->width * sizeof(int64_t));
	state->pool = state->total + state->width;
	state->drift = state->pool + state->width;
	state->seats = gms_alloc((size_t) coordinator->sites * sizeof(Seat));
	for (int site = 0; site < coordinator->sites; site++)
		state->seats[site].counters = state->drift + (size_t) (1 + site) * state->width;
	if (gms_is_refined(&coordinator->problem, GMS_BALANCING) &&
		!gms_is_refined(&coordinator->problem, GMS_SLABS))
		state->pool_share = POOL_SHARE;
	state->has_upheaval = true;
	gms_cover_create(&state->cover, coordinator->problem.formula);
}

static void
destroy(GmsCoordinator *coordinator)
{
	Coordinator *state = coordinator->state;

	for (int site = 0; site < coordinator->sites; site++)
		gms_buffer_free(&state->seats[site].order);
	gms_cover_destroy(&state->cover);
	gms_free(state->seats);
	gms_free(state->total);
	gms_free(state);
}

/* A site that leaves stands where its last report left it, so the round goes on. */
static void
reset_seat(GmsCoordinator *coordinator, int site)
{
	Seat *seat = &((Coordinator *) coordinator->state)->seats[site];

	seat->has_halted = false;
	seat->is_new = true;
	seat->order.length = 0;
}

static void
add_drift(Coordinator *state, Seat *seat)
{
	(void) gms_vector_add(seat->counters, state->drift, state->width);
	(void) gms_vector_add(state->total, state->drift, state->width);
	(void) gms_vector_add(state->pool, state->drift, state->width);
}

/* The site's new counters are in `drift`. */
static void
replace_counters(Coordinator *state, Seat *seat)
{
	(void) gms_vector_subtract(state->drift, seat->counters, state->width);
	add_drift(state, seat);
	state->has_upheaval = true;
}

static void
assume(GmsCoordinator *coordinator, int site, int input, const int64_t *counters)
{
	Coordinator *state = coordinator->state;

	memcpy(state->drift, counters, state->width * sizeof *counters);
	replace_counters(state, &state->seats[site]);
}

static void
recall(const GmsCoordinator *coordinator, int site, int input, int64_t *counters)
{
	const Coordinator *state = coordinator->state;

	memcpy(counters, state->seats[site].counters, state->width * sizeof *counters);
	gms_sums_carry(coordinator->problem.formula, counters);
}

static void
receive(GmsCoordinator *coordinator, int site, GmsReader *in)
{
	Coordinator *state = coordinator->state;
	Seat *seat = &state->seats[site];
	bool is_first = coordinator->links[site].state == GMS_LINK_JOINING;
	int heading = (int) gms_get_bounded(in, 2 * GMS_MAX_REPORTED_CHANGES + 1);

	memset(state->drift, 0, state->width * sizeof(int64_t));
	(void) gms_counters_decode_add(in, state->drift, state->width);
	in->failed |= seat->has_halted || (is_first && heading % 2 == 0);
	if (!gms_finished(in))
		return;
	seat->has_halted = heading % 2 == 1;
	if (is_first)
	{
		replace_counters(state, seat);
		return;
	}
	add_drift(state, seat);
	state->reports++;
	gms_thrift_note_report(&state->thrift, heading / 2);
	if (gms_is_refined(&coordinator->problem, GMS_FITTED_COVERS))
		seat->activity += gms_fitter_observe(&state->fitter, &state->cover.frame,
											 state->cover.formula, state->drift);
}

static Fence
fence_around(const GmsProblem *problem, double value)
{
	Fence fence = {problem->only_thresholds, {-INFINITY, INFINITY}};

	for (int i = 0; i < problem->threshold_count; i++)
	{
		if (problem->thresholds[i] <= value)
			fence.nearest.low = fmax(fence.nearest.low, problem->thresholds[i]);
		if (problem->thresholds[i] >= value)
			fence.nearest.high = fmin(fence.nearest.high, problem->thresholds[i]);
	}
	return fence;
}

static bool
fence_has_moved(const GmsCoordinator *coordinator)
{
	const Coordinator *state = coordinator->state;
	Fence fence = fence_around(&coordinator->problem, state->cover.value.number);

	return fence.only_thresholds != state->fence.only_thresholds ||
		   fence.nearest.low != state->fence.nearest.low ||
		   fence.nearest.high != state->fence.nearest.high;
}

static int
count_halted(const GmsCoordinator *coordinator)
{
	const Coordinator *state = coordinator->state;
	int halted = 0;

	for (int site = 0; site < coordinator->sites; site++)
		halted += state->seats[site].has_halted;
	return halted;
}

static bool
slab_is_outworn(GmsCoordinator *coordinator)
{
	Coordinator *state = coordinator->state;
	GmsSlab fresh;

	gms_cover_recentre(&state->cover, &coordinator->problem, state->total);
	if (!gms_slab_fits(&state->slab, &state->cover) ||
		state->reports >= REPORTS_BEFORE_RENEWAL * coordinator->tracking)
		return true;
	if (state->reports < REPORTS_BEFORE_REVIEW * coordinator->tracking)
		return false;
	fresh = gms_slab_choose(&state->cover);
	return gms_slab_gain(&fresh, &state->slab) >= WORTHWHILE_GAIN;
}

static bool
round_is_over(GmsCoordinator *coordinator)
{
	Coordinator *state = coordinator->state;

	if (state->has_upheaval || count_halted(coordinator) > 0)
		return true;
	if (state->thrift.is_paused)
		return gms_thrift_pause_is_over(&state->thrift);
	if (gms_is_refined(&coordinator->problem, GMS_SLABS))
		return slab_is_outworn(coordinator);
	return fence_has_moved(coordinator) ||
		   !gms_cover_holds(&state->cover, state->pool, state->pool_share);
}

static void
poll_sites(GmsCoordinator *coordinator)
{
	Coordinator *state = coordinator->state;

	for (int site = 0; site < coordinator->sites; site++)
		if (gms_coordinator_is_tracking(coordinator, site) && !state->seats[site].has_halted)
			gms_put_byte(&state->seats[site].order, GMS_ORDER_HALT);
	state->is_polling = true;
}

/* Returns the order, with the parts that have changed. */
static unsigned
choose_covers(GmsCoordinator *coordinator)
{
	const GmsProblem *problem = &coordinator->problem;
	Coordinator *state = coordinator->state;
	GmsCover *cover = &state->cover;
	unsigned order = GMS_ORDER_ROUND;

	if (gms_is_refined(problem, GMS_FITTED_COVERS) &&
		gms_fitter_refit(&state->fitter, &cover->frame, cover->formula, state->total))
		order |= GMS_WITH_FRAME;
	gms_cover_begin(cover, problem, state->total);
	if (gms_is_refined(problem, GMS_SLABS))
	{
		state->slab = gms_slab_choose(cover);
		return order;
	}
	if (fence_has_moved(coordinator))
		order |= GMS_WITH_THRESHOLDS;
	state->fence = fence_around(problem, cover->value.number);
	if (gms_is_refined(problem, GMS_MOVED_REFERENCE) && gms_cover_move_reference(cover))
		order |= GMS_WITH_OFFSET;
	return order;
}

static void
put_cover(const Coordinator *state, Seat *seat, unsigned order)
{
	GmsBuffer *out = &seat->order;

	if (order & GMS_WITH_THRESHOLDS)
	{
		gms_put_varint(out, state->fence.only_thresholds);
		gms_put_double(out, state->fence.nearest.low);
		gms_put_double(out, state->fence.nearest.high);
	}
	if (order & GMS_WITH_OFFSET)
	{
		gms_put_byte(out, (uint8_t) state->cover.offset.exponent);
		gms_put_bytes(out, state->cover.offset.steps, (size_t) state->cover.frame.size);
	}
	gms_counters_encode(out, seat->is_new ? state->total : state->pool, state->width);
}

static void
put_round(const GmsCoordinator *coordinator, Seat *seat, unsigned order, double share)
{
	const Coordinator *state = coordinator->state;
	bool has_slab = gms_is_refined(&coordinator->problem, GMS_SLABS);

	if (seat->is_new)
		order |=
			(has_slab ? 0 : GMS_WITH_THRESHOLDS) | (state->fitter.has_frame ? GMS_WITH_FRAME : 0);
	gms_put_byte(&seat->order, (uint8_t) order);
	gms_put_varint(&seat->order, (uint64_t) ceil(GMS_SHARE_UNIT / share));
	if (order & GMS_WITH_FRAME)
		gms_frame_put(&seat->order, &state->cover.frame, state->cover.formula);
	if (has_slab)
		gms_slab_put(&seat->order, &state->slab, &state->cover);
	else
		put_cover(state, seat, order);
	seat->is_new = false;
}

static void
deal_round(GmsCoordinator *coordinator)
{
	Coordinator *state = coordinator->state;
	unsigned order = choose_covers(coordinator);
	double activity = 0;

	for (int site = 0; site < coordinator->sites; site++)
		if (state->seats[site].has_halted && gms_is_refined(&coordinator->problem, GMS_THRIFT))
			activity += state->seats[site].activity;
	for (Seat *seat = state->seats; seat < state->seats + coordinator->sites; seat++)
	{
		double part = 1.0 / coordinator->tracking;

		if (isnormal(activity))
			part = EVEN_PART * part + (1 - EVEN_PART) * (seat->activity / activity);
		if (seat->has_halted)
			put_round(coordinator, seat, order, (1 - state->pool_share) * part);
		seat->activity = isfinite(seat->activity) ? ACTIVITY_KEPT * seat->activity : 0;
	}
	memset(state->pool, 0, state->width * sizeof(int64_t));
}

/* Every site that is tracked has halted. */
static void
begin_round(GmsCoordinator *coordinator)
{
	Coordinator *state = coordinator->state;

	if (state->has_upheaval)
		state->thrift = (GmsThrift){0};
	else if (gms_is_refined(&coordinator->problem, GMS_THRIFT))
		gms_thrift_end_round(&state->thrift, coordinator->tracking);
	if (!state->thrift.is_paused && coordinator->tracking > 0)
		deal_round(coordinator);
	for (Seat *seat = state->seats; seat < state->seats + coordinator->sites; seat++)
	{
		if (seat->has_halted && state->thrift.is_paused)
			gms_put_byte(&seat->order, GMS_ORDER_REPORT_ALL);
		seat->has_halted = false;
	}
	state->is_polling = false;
	state->reports = 0;
	state->has_upheaval = coordinator->tracking == 0;
}

static GmsAnswer
step(GmsCoordinator *coordinator)
{
	Coordinator *state = coordinator->state;
	GmsValue value;
	GmsBand band;

	if (!state->is_polling && round_is_over(coordinator))
		poll_sites(coordinator);
	if (state->is_polling && count_halted(coordinator) == coordinator->tracking)
		begin_round(coordinator);

	value = state->is_polling || state->has_upheaval || state->thrift.is_paused
				? gms_formula_value(state->cover.formula, state->total)
				: state->cover.value;
	band = isfinite(value.number) ? gms_band(&coordinator->problem, value.number)
								  : (GmsBand){value.number, value.number};
	return (GmsAnswer){.settled = !state->is_polling,
					   .is_null = value.is_null,
					   .estimate = value.number,
					   .low = band.low,
					   .high = band.high};
}

static void
send(GmsCoordinator *coordinator, int site, GmsBuffer *out)
{
	GmsBuffer *order = &((Coordinator *) coordinator->state)->seats[site].order;

	gms_put_bytes(out, order->data, order->length);
	order->length = 0;
}

const GmsCoordinatorMethods gms_statistic_coordinator = {.create = create,
														 .destroy = destroy,
														 .attach = reset_seat,
														 .detach = reset_seat,
														 .receive = receive,
														 .step = step,
														 .send = send,
														 .recall = recall,
														 .assume = assume};
