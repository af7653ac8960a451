#include "core/protocol/functional.h"

#include "core/protocol/functional_safe.h"
#include "core/protocol/round_site.h"

typedef enum PollState
{
	COUNTING,
	OWES_LEVEL,
	AWAITS_QUANTUM
} PollState;

typedef struct FunctionalSite
{
	GmsRoundSite round;
	GmsSafeFunction safe;
	double sites; /* zero unless the round is full */
	double weight;
	PollState poll;
	int64_t base; /* the level at which the subround began */
	int64_t quantum;
	int64_t lost; /* quanta, as reported */
} FunctionalSite;

static bool
begin_subround(FunctionalSite *functional, uint64_t quantum)
{
	functional->quantum = (int64_t) quantum;
	functional->lost = 0;
	functional->poll = COUNTING;
	functional->round.allowance = -1;
	return quantum > 0 && quantum <= GMS_MOST_LEVEL;
}

static bool
resume(FunctionalSite *functional, double room, int weight, uint64_t quantum)
{
	functional->weight = (double) weight / GMS_WEIGHT_STEPS;
	functional->base = gms_starting_level(weight);
	return weight > 0 && gms_round_site_watch(&functional->round, room) &&
		   begin_subround(functional, quantum);
}

static bool
take_reference(GmsSite *site, uint64_t sites, GmsReader *in)
{
	FunctionalSite *functional = site->state;
	GmsZone *zone = &functional->round.zone;
	double values[GMS_MAX_DEPTH];

	if (gms_problem_is_linear(&site->problem))
	{
		for (int row = 0; row < zone->rows.count; row++)
			values[row] = (double) gms_get_signed(in);
		gms_zone_centre_on_values(zone, values);
	}
	else if (gms_round_site_read_view(site, in))
		gms_zone_centre(zone, functional->round.view);
	if (in->failed || sites == 0)
		return false;
	gms_safe_prepare(&functional->safe, zone);
	functional->sites = (double) sites;
	return resume(functional, functional->safe.at_reference / functional->sites, GMS_WEIGHT_STEPS,
				  GMS_FULL_LEVEL / 2);
}

static bool
take_radius(FunctionalSite *functional, uint64_t number)
{
	double octaves = (double) gms_unzigzag(number) / GMS_RADIUS_OCTAVE;

	functional->sites = 0;
	return number <= gms_zigzag((int64_t) GMS_MOST_RADIUS_STEPS) &&
		   resume(functional, exp2(octaves), GMS_WEIGHT_STEPS, GMS_FULL_LEVEL / 2);
}

static bool
obey(GmsSite *site, GmsHeading order, GmsReader *in)
{
	FunctionalSite *functional = site->state;
	bool is_watching = functional->round.mode == GMS_SITE_WATCHING;

	switch (order.kind)
	{
		case GMS_ORDER_REFERENCE:
			return take_reference(site, order.number, in);
		case GMS_ORDER_RADIUS:
			return take_radius(functional, order.number);
		case GMS_ORDER_REBALANCE:
			return functional->sites > 0 &&
				   resume(functional, functional->round.room,
						  (int) (order.number % GMS_WEIGHT_STEPS), order.number / GMS_WEIGHT_STEPS);
		case GMS_ORDER_QUANTUM:
			return is_watching && functional->poll == AWAITS_QUANTUM &&
				   begin_subround(functional, order.number);
		case GMS_ORDER_POLL:
			if (!is_watching || functional->poll != COUNTING)
				return false;
			functional->poll = OWES_LEVEL;
			functional->round.allowance = -1;
			return order.number == 0;
		default:
			return false;
	}
}

/* It falls by at most GMS_FULL_LEVEL when the drift moves by one room. */
static double
measure_level(const FunctionalSite *functional)
{
	const GmsRoundSite *round = &functional->round;

	if (functional->sites == 0)
		return GMS_FULL_LEVEL *
			   (1 - gms_zone_drift_length(&round->zone, &round->sums) / round->room);
	return GMS_FULL_LEVEL * functional->weight / functional->safe.at_reference *
		   gms_safe_value(&functional->safe, &round->sums, functional->sites / functional->weight);
}

static void
test_level(GmsSite *site, GmsBuffer *out)
{
	FunctionalSite *functional = site->state;
	GmsRoundSite *round = &functional->round;
	int64_t level = gms_whole_level(measure_level(functional));
	int64_t lost = (functional->base - level) / functional->quantum;

	if (functional->poll == OWES_LEVEL)
	{
		gms_put_heading(out, GMS_REPORT_BITS, GMS_REPORT_LEVEL,
						gms_zigzag(functional->base - level));
		functional->base = level;
		functional->poll = AWAITS_QUANTUM;
	}
	else if (functional->poll == COUNTING && lost > functional->lost)
	{
		gms_put_heading(out, GMS_REPORT_BITS, GMS_REPORT_INCREMENTS,
						(uint64_t) (lost - functional->lost));
		functional->lost = lost;
	}

	int64_t next_report = functional->base - (functional->lost + 1) * functional->quantum;

	round->allowance = functional->poll == COUNTING
						   ? (double) (level - next_report - 1) * round->room / GMS_FULL_LEVEL
						   : INFINITY;
}

static void
create(GmsSite *site)
{
	static const GmsSiteRules rules = {obey, test_level};

	gms_round_site_create(site, sizeof(FunctionalSite), &rules);
}

const GmsSiteMethods gms_functional_site = GMS_ROUND_SITE_METHODS(create, gms_round_site_destroy);
