#include "core/protocol/functional.h"

#include "core/memory.h"
#include "core/protocol/functional_safe.h"
#include "core/protocol/round_coordinator.h"

/* The paper ends the subrounds when this part of the sum is left. */
#define LEAST_REMAINDER 0.01

/* What a subround costs each site: a report, a poll, a level and a quantum. */
#define SUBROUND_BYTES 6

typedef struct Level
{
	int64_t base; /* at the start of the subround */
	bool is_awaited;
} Level;

typedef struct FunctionalCoordinator
{
	GmsRounds rounds;
	GmsSafeFunction safe;
	Level *levels;
	double held;	/* the coordinator's own part of the sum */
	double reports; /* of lost quanta, in this subround */
	bool is_polling;
	int awaited;
	double restart_bytes;	/* those of the last flush, and of the orders after it */
	double reference_bytes; /* those of the last orders that began a round */
} FunctionalCoordinator;

static void
start_levels(const GmsCoordinator *coordinator, int weight, double held)
{
	FunctionalCoordinator *functional = coordinator->state;

	for (int site = 0; site < coordinator->sites; site++)
		functional->levels[site] = (Level){gms_starting_level(weight), false};
	functional->held = held;
	functional->reports = 0;
	functional->is_polling = false;
	functional->awaited = 0;
	functional->restart_bytes = functional->rounds.flush_bytes + functional->reference_bytes;
}

static void
send_reference(const GmsCoordinator *coordinator, int site)
{
	GmsRounds *rounds = coordinator->state;
	GmsBuffer *out =
		gms_rounds_resume(rounds, site, GMS_ORDER_REFERENCE, (uint64_t) coordinator->tracking);

	if (!gms_problem_is_linear(&coordinator->problem))
		gms_views_put(rounds->views, site, rounds->reference, out);
	else
		for (int row = 0; row < rounds->zone.rows.count; row++)
			gms_put_signed(out, (int64_t) rounds->zone.values[row]);
}

static void
begin(GmsCoordinator *coordinator)
{
	FunctionalCoordinator *functional = coordinator->state;
	GmsRounds *rounds = &functional->rounds;
	double steps = GMS_RADIUS_OCTAVE * log2(rounds->zone.clearance / coordinator->tracking);

	gms_safe_prepare(&functional->safe, &rounds->zone);
	if (rounds->kind == GMS_ROUND_RADIAL)
		gms_rounds_broadcast(coordinator, GMS_ORDER_RADIUS, gms_zigzag((int64_t) floor(steps)));
	functional->reference_bytes = 0;
	for (int site = 0; site < coordinator->sites; site++)
	{
		if (rounds->peers[site].state == GMS_PEER_WAITING)
			send_reference(coordinator, site);
		functional->reference_bytes += (double) rounds->peers[site].orders.length;
	}
	start_levels(coordinator, GMS_WEIGHT_STEPS, 0);
}

static bool
hear(GmsCoordinator *coordinator, int site, GmsHeading report)
{
	FunctionalCoordinator *functional = coordinator->state;
	Level *level = &functional->levels[site];

	if (report.kind == GMS_REPORT_INCREMENTS)
	{
		functional->reports += (double) report.number;
		return report.number > 0;
	}

	int64_t base = level->base - gms_unzigzag(report.number);

	if (!level->is_awaited || base < GMS_LEAST_LEVEL || base > GMS_MOST_LEVEL)
		return false;
	*level = (Level){base, false};
	functional->awaited--;
	return true;
}

/* The part of the sum below which a subround would cost more than the time that it gains. */
static double
least_remainder(const GmsCoordinator *coordinator)
{
	const FunctionalCoordinator *functional = coordinator->state;

	return fmax(LEAST_REMAINDER,
				(double) SUBROUND_BYTES * coordinator->tracking / functional->restart_bytes);
}

static void
poll_levels(GmsCoordinator *coordinator)
{
	FunctionalCoordinator *functional = coordinator->state;

	for (int site = 0; site < coordinator->sites; site++)
		functional->levels[site].is_awaited = gms_coordinator_is_tracking(coordinator, site);
	functional->awaited = coordinator->tracking;
	functional->is_polling = true;
	gms_rounds_broadcast(coordinator, GMS_ORDER_POLL, 0);
}

static bool
begin_subround(GmsCoordinator *coordinator)
{
	FunctionalCoordinator *functional = coordinator->state;
	double sum = functional->held;

	for (int site = 0; site < coordinator->sites; site++)
		if (gms_coordinator_is_tracking(coordinator, site))
			sum += (double) functional->levels[site].base;

	double mean = sum / coordinator->tracking;

	if (mean < least_remainder(coordinator) * GMS_FULL_LEVEL)
		return false;
	functional->reports = 0;
	functional->is_polling = false;
	gms_rounds_broadcast(coordinator, GMS_ORDER_QUANTUM, (uint64_t) (mean / 2));
	return true;
}

static bool
watch(GmsCoordinator *coordinator)
{
	const FunctionalCoordinator *functional = coordinator->state;

	if (functional->reports <= coordinator->tracking)
		return true;
	if (functional->awaited > 0)
		return false;
	if (functional->is_polling && begin_subround(coordinator))
		return true;

	/* A subround uses up about half of the sum. */
	if (!functional->is_polling && least_remainder(coordinator) < 0.5)
		poll_levels(coordinator);
	else
		gms_rounds_end(coordinator);
	return false;
}

/* Gives the sites the most weight that the flushes leave, if that pays better than a new round. */
static bool
rebalance(GmsCoordinator *coordinator)
{
	const FunctionalCoordinator *functional = coordinator->state;
	const GmsRounds *rounds = &functional->rounds;
	double least_weight = GMS_WEIGHT_STEPS * rounds->flush_bytes /
						  (rounds->flush_bytes + functional->reference_bytes);
	GmsDriftSums flushed;

	gms_rounds_sum(rounds, rounds->total, &flushed);
	for (int weight = GMS_WEIGHT_STEPS - 1; weight > least_weight; weight--)
	{
		double rest = 1 - (double) weight / GMS_WEIGHT_STEPS;
		int64_t held = gms_whole_level(GMS_FULL_LEVEL * rest / functional->safe.at_reference *
									   gms_safe_value(&functional->safe, &flushed, 1 / rest));

		if (held < 0)
			continue;

		uint64_t quantum = (uint64_t) (gms_starting_level(weight) + held) / 2;

		start_levels(coordinator, weight, (double) held * coordinator->tracking);
		gms_rounds_broadcast(coordinator, GMS_ORDER_REBALANCE,
							 quantum * GMS_WEIGHT_STEPS + (uint64_t) weight);
		return true;
	}
	return false;
}

static void
create_with(GmsCoordinator *coordinator, unsigned kinds)
{
	static const GmsRoundRules rules = {begin, watch, hear, rebalance};
	FunctionalCoordinator *functional =
		gms_rounds_create(coordinator, sizeof(FunctionalCoordinator), &rules, kinds);

	functional->levels = gms_alloc((size_t) coordinator->sites * sizeof(Level));
}

static void
create_thrifty(GmsCoordinator *coordinator)
{
	create_with(coordinator, (1U << GMS_ROUND_KINDS) - 1);
}

static void
create_full(GmsCoordinator *coordinator)
{
	create_with(coordinator, 1U << GMS_ROUND_FULL);
}

static void
create_radial(GmsCoordinator *coordinator)
{
	create_with(coordinator, 1U << GMS_ROUND_RADIAL);
}

static void
destroy(GmsCoordinator *coordinator)
{
	gms_free(((FunctionalCoordinator *) coordinator->state)->levels);
	gms_rounds_destroy(coordinator);
}

const GmsCoordinatorMethods gms_functional_coordinator =
	GMS_ROUNDS_METHODS(create_thrifty, destroy);
const GmsCoordinatorMethods gms_functional_full_coordinator =
	GMS_ROUNDS_METHODS(create_full, destroy);
const GmsCoordinatorMethods gms_functional_radial_coordinator =
	GMS_ROUNDS_METHODS(create_radial, destroy);
