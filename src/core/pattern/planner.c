#include "core/pattern/planner.h"

#include <math.h>
#include <stdlib.h>

#include "core/pattern/messages.h"

/* Shares of what sending every event would have cost. */
#define MOST_EXCESS 0.05
#define MOST_WASTE 0.04
#define STAKE 0.01

#define REVIEW_BYTES_PER_SITE (2 * GMS_RATES_BYTES)
#define LEAST_IMPROVEMENT 0.8

/* An offer of this share of all events so far is a bulk load, whose times may be any. */
#define BULK_SHARE 0.25

/* The time between plans doubles with every so many, so that the schedule stays short. */
#define EPOCHS_PER_DOUBLING 8

void
gms_planner_init(GmsPlanner *planner, const GmsPattern *pattern, int sites)
{
	*planner = (GmsPlanner){.pattern = pattern,
							.sites = sites,
							.lifetime = gms_alloc((size_t) sites * sizeof(GmsRates)),
							.recent = gms_alloc((size_t) sites * sizeof(GmsRates)),
							.unreported = gms_alloc((size_t) sites * sizeof(double))};
}

void
gms_planner_free(GmsPlanner *planner)
{
	gms_free(planner->schedule.items);
	gms_free(planner->lifetime);
	gms_free(planner->recent);
	gms_free(planner->unreported);
}

static void
blend(GmsRates *rates, double factor, const GmsRates *more)
{
	for (int type = 0; type < GMS_MAX_POSITIONS; type++)
		rates->events[type] = factor * rates->events[type] + more->events[type];
	rates->batches = factor * rates->batches + more->batches;
	rates->bytes = factor * rates->bytes + more->bytes;
}

void
gms_planner_note_rates(GmsPlanner *planner, int site, const GmsRates *rates, bool is_first,
					   bool is_offer)
{
	double bytes = rates->bytes + GMS_BATCH_BYTES * rates->batches;

	blend(&planner->lifetime[site], is_first ? 0 : 1, rates);
	if (!is_first)
		blend(&planner->recent[site], 1, rates);
	planner->central += bytes;
	planner->offered += is_offer && !is_first ? bytes : 0;
	planner->unreported[site] = 0;
}

void
gms_planner_note_events(GmsPlanner *planner, int site, size_t bytes, int64_t latest)
{
	planner->unreported[site] = fmin(planner->unreported[site] + (double) bytes, GMS_RATES_BYTES);
	planner->recent_times[planner->messages++ % GMS_RECENT_TIMES] = latest;
}

static int
compare_times(const void *left, const void *right)
{
	return GMS_COMPARE(*(const int64_t *) left, *(const int64_t *) right);
}

/* The median passes over a late event, and one from a wrong clock. */
static int64_t
present(const GmsPlanner *planner)
{
	size_t count = planner->messages < GMS_RECENT_TIMES ? planner->messages : GMS_RECENT_TIMES;
	int64_t times[GMS_RECENT_TIMES];

	for (size_t i = 0; i < count; i++)
		times[i] = planner->recent_times[i];
	qsort(times, count, sizeof *times, compare_times);
	return count > 0 ? times[count / 2] + 1 : GMS_BEGINNING;
}

static double
credit(const GmsPlanner *planner)
{
	double bytes = (1 + MOST_EXCESS) * planner->central - planner->spent;

	for (int site = 0; site < planner->sites; site++)
		bytes += planner->unreported[site];
	return bytes;
}

static GmsPlanning
planning_from(const GmsPlanner *planner, int64_t start)
{
	GmsPlanning planning = {.pattern = planner->pattern,
							.sites = planner->sites,
							.rates = start == GMS_BEGINNING ? planner->lifetime : planner->recent,
							.may_risk_ties = planner->wasted <= MOST_WASTE / 2 * planner->central};

	for (size_t i = 0; i < planner->schedule.count && planner->schedule.items[i].start < start; i++)
		planning.kept_before |= planner->schedule.items[i].plan.kept;
	return planning;
}

static double
count_events(const GmsPlanning *planning, GmsMask types)
{
	double events = 0;

	for (int site = 0; site < planning->sites; site++)
		for (int type = 0; type < planning->pattern->type_count; type++)
			events += types & GMS_BIT(type) ? planning->rates[site].events[type] : 0;
	return events;
}

/* A type that is sent counts in the first part that has it. */
static void
explain(GmsExplanation *explanation, const GmsPlanning *planning, const GmsEpoch *epoch)
{
	double events = fmax(count_events(planning, ~(GmsMask) 0), 1);
	GmsMask seen = 0;

	*explanation = (GmsExplanation){.plans = explanation->plans, .epoch = *epoch};
	explanation->central_bytes = gms_plan_cost(planning, &(GmsPlan){0}) / events;
	for (GmsPart part = {0}; gms_plan_next_part(planning->pattern, &epoch->plan, &part);)
	{
		GmsMask types = gms_pattern_types_between(planning->pattern, part.first, part.last) & ~seen;

		explanation->parts[explanation->part_count++] =
			(GmsPartExplanation){part, epoch->plan.sink[planning->pattern->type[part.first]],
								 count_events(planning, types) / events,
								 gms_part_cost(planning, &epoch->plan, part, types) / events};
		seen |= types;
	}
}

static bool
find_better_plan(GmsPlanner *planner, GmsEpoch *epoch)
{
	const GmsEpoch *current = &planner->schedule.items[planner->schedule.count - 1];
	GmsPlanning planning = planning_from(planner, epoch->start);

	explain(&planner->explanation, &planning, current);
	if (credit(planner) < 0)
		return current->plan.kept != 0;
	epoch->plan = gms_plan_choose(&planning);
	return gms_plan_cost(&planning, &epoch->plan) <
		   (epoch->plan.kept ? LEAST_IMPROVEMENT : 1) * gms_plan_cost(&planning, &current->plan);
}

bool
gms_planner_reconsider(GmsPlanner *planner, GmsEpoch *epoch)
{
	double period = (double) REVIEW_BYTES_PER_SITE * planner->sites;
	bool is_bulk = planner->offered > BULK_SHARE * planner->central;

	planner->offered = 0;
	*epoch = (GmsEpoch){.start = GMS_BEGINNING};
	if (planner->schedule.count == 0)
	{
		GmsPlanning planning = planning_from(planner, GMS_BEGINNING);

		if (planner->central >= GMS_RATES_BYTES)
			epoch->plan = gms_plan_choose(&planning);
		return true;
	}
	if (!is_bulk &&
		(planner->central < planner->central_at_review + period ||
		 planner->central < planner->central_at_plan +
								ldexp(period, (int) planner->schedule.count / EPOCHS_PER_DOUBLING)))
		return false;
	if (!is_bulk)
		epoch->start = present(planner);
	planner->central_at_review = planner->central;
	if (find_better_plan(planner, epoch))
		return true;
	for (int site = 0; site < planner->sites; site++)
		blend(&planner->recent[site], is_bulk ? 0 : 0.5, &(GmsRates){0});
	return false;
}

bool
gms_planner_retreat(const GmsPlanner *planner, double bytes, bool risks_ties, int64_t start,
					GmsEpoch *epoch)
{
	*epoch = (GmsEpoch){.start = start};
	return bytes > credit(planner) ||
		   (risks_ties && planner->wasted > MOST_WASTE * planner->central);
}

double
gms_planner_stake(const GmsPlanner *planner)
{
	return STAKE * planner->central;
}

void
gms_planner_adopt(GmsPlanner *planner, const GmsEpoch *epoch)
{
	GmsPlanning planning = planning_from(planner, epoch->start);

	explain(&planner->explanation, &planning, epoch);
	planner->explanation.plans++;
	gms_schedule_add(&planner->schedule, epoch);
	planner->central_at_plan = planner->central;
	for (int site = 0; site < planner->sites; site++)
		planner->recent[site] = (GmsRates){0};
}
