#include "core/pattern/plan.h"

#include <math.h>

/* Every placement of this many of the most frequent types is tried. */
#define CANDIDATE_TYPES 6

/* The model is rough, and sending everything is never far wrong. */
#define LEAST_GAIN 0.7

#define REQUEST_BYTES 4
#define KEY_BYTES 10
#define NUMBER_BYTES 2.5

bool
gms_plan_next_part(const GmsPattern *pattern, const GmsPlan *plan, GmsPart *part)
{
	if (part->last == pattern->length)
		return false;
	part->first = ++part->last;
	while (part->last < pattern->length &&
		   gms_part_is_kept(pattern, plan, (GmsPart){part->last + 1, 0}) ==
			   gms_part_is_kept(pattern, plan, *part))
		part->last++;
	return true;
}

GmsMask
gms_plan_kept_at(const GmsPlan *plan, int site)
{
	GmsMask kept = plan->everywhere;

	for (GmsMask types = plan->kept & ~plan->everywhere; types; types &= types - 1)
		if (plan->sink[gms_lowest_bit(types)] == site)
			kept |= GMS_BIT(gms_lowest_bit(types));
	return kept;
}

bool
gms_part_risks_ties(const GmsPattern *pattern, const GmsPlan *plan, GmsPart part)
{
	return gms_part_is_everywhere(pattern, plan, part) && (pattern->repeated & GMS_BIT(part.first));
}

static bool
part_is_allowed(const GmsPlanning *planning, const GmsPlan *plan, GmsPart part)
{
	const GmsPattern *pattern = planning->pattern;
	int type = pattern->type[part.first];

	/* To settle ties a gap's events are sent after all, and no other part may have counted them. */
	if (gms_part_risks_ties(pattern, plan, part) &&
		(!planning->may_risk_ties ||
		 gms_pattern_positions_of(pattern, type) != GMS_BIT(part.first)))
		return false;
	for (int position = part.first + 1; position <= part.last; position++)
		if ((plan->everywhere & gms_pattern_types_between(pattern, part.first, position)) ||
			plan->sink[pattern->type[position]] != plan->sink[type])
			return false;
	return true;
}

bool
gms_plan_is_allowed(const GmsPlanning *planning, const GmsPlan *plan)
{
	const GmsPattern *pattern = planning->pattern;
	GmsMask ends = GMS_BIT(pattern->type[1]) | GMS_BIT(pattern->type[pattern->length]);
	GmsMask kept = plan->kept | planning->kept_before;

	/* A window is measured from one end of the pattern, and a key is learnt from a sent event. */
	if ((pattern->window && (kept & ends) == ends) ||
		(pattern->partitioned && kept == GMS_BIT(pattern->type_count) - 1))
		return false;
	for (GmsPart part = {0}; gms_plan_next_part(pattern, plan, &part);)
		if (gms_part_is_kept(pattern, plan, part) && !part_is_allowed(planning, plan, part))
			return false;
	return true;
}

static double
events_at(const GmsRates *rates, GmsMask types)
{
	double events = 0;

	for (; types; types &= types - 1)
		events += rates->events[gms_lowest_bit(types)];
	return events;
}

/* How many events of these types reach the coordinator, and what they cost. */
typedef struct Traffic
{
	double events;
	double bytes;
} Traffic;

static Traffic
traffic_of(const GmsPlanning *planning, const GmsPlan *plan, GmsMask types)
{
	GmsMask all = GMS_BIT(planning->pattern->type_count) - 1;
	Traffic traffic = {0};

	for (int site = 0; site < planning->sites; site++)
	{
		const GmsRates *rates = &planning->rates[site];
		GmsMask sent = all & ~gms_plan_kept_at(plan, site);
		double events = events_at(rates, types & sent);

		if (events <= 0)
			continue;
		traffic.events += events;
		traffic.bytes +=
			events * (rates->bytes / events_at(rates, all) +
					  GMS_BATCH_BYTES * fmin(1, rates->batches / events_at(rates, sent)));
	}
	return traffic;
}

GmsMask
gms_part_cut_types(const GmsPattern *pattern, GmsPart part)
{
	GmsMask types = 0;

	if (part.first > 1 || pattern->window)
		types |= GMS_BIT(pattern->type[part.first > 1 ? part.first - 1 : pattern->length]);
	if (part.last < pattern->length || pattern->window)
		types |= GMS_BIT(pattern->type[part.last < pattern->length ? part.last + 1 : 1]);
	return types;
}

/* An upper bound where many gaps are in no match, since nobody is asked about those. */
double
gms_part_cost(const GmsPlanning *planning, const GmsPlan *plan, GmsPart part, GmsMask charged)
{
	static const double numbers_per_entry[] = {1, 6, 6, 8, 8};
	const GmsPattern *pattern = planning->pattern;
	GmsMask types = gms_pattern_types_between(pattern, part.first, part.last);
	int length = part.last - part.first + 1;
	double reply = NUMBER_BYTES * numbers_per_entry[pattern->aggregate] * length * (length + 1) / 2;
	double cost = traffic_of(planning, plan, charged).bytes;
	double turns = 1;
	double gaps;

	if (!gms_part_is_kept(pattern, plan, part))
		return cost;
	gaps = 1 + traffic_of(planning, plan, gms_part_cut_types(pattern, part)).events +
		   2 * traffic_of(planning, plan, types).events;
	for (int site = 0; site < planning->sites; site++)
		turns = fmax(turns, planning->rates[site].batches);
	for (int site = 0; site < planning->sites; site++)
	{
		const GmsRates *rates = &planning->rates[site];
		double events = events_at(rates, types);
		double updates = fmin(events, rates->batches);

		if (!(gms_plan_kept_at(plan, site) & types))
			continue;
		cost += gaps * (REQUEST_BYTES + (pattern->partitioned ? KEY_BYTES : 0)) +
				fmin(gaps, events) * reply +
				fmin(gaps, turns) * (GMS_FRAMING_UP + GMS_FRAMING_DOWN);

		/* An event in the last position changes the answer at once. */
		if (part.last == pattern->length)
			cost += updates * GMS_BATCH_BYTES + (pattern->partitioned ? events : updates) * reply;
	}
	return cost;
}

double
gms_plan_cost(const GmsPlanning *planning, const GmsPlan *plan)
{
	double cost = 0;

	for (GmsPart part = {0}; gms_plan_next_part(planning->pattern, plan, &part);)
		cost += gms_part_cost(planning, plan, part, 0);
	return cost + traffic_of(planning, plan, ~(GmsMask) 0).bytes;
}

typedef struct Search
{
	const GmsPlanning *planning;
	GmsPlan best;
	double best_cost;
} Search;

/* Returns -1 if none of these types has occurred. */
static int
most_frequent(const GmsPlanning *planning, GmsMask types)
{
	int found = -1;
	double most = 0;

	for (; types; types &= types - 1)
	{
		double events = traffic_of(planning, &(GmsPlan){0}, GMS_BIT(gms_lowest_bit(types))).events;

		found = events > most ? gms_lowest_bit(types) : found;
		most = fmax(most, events);
	}
	return found;
}

static int
busiest_site(const GmsPlanning *planning, int type)
{
	int busiest = 0;

	for (int site = 1; site < planning->sites; site++)
		if (planning->rates[site].events[type] > planning->rates[busiest].events[type])
			busiest = site;
	return busiest;
}

/* Tries each open type sent, kept where it is most frequent, and kept everywhere. */
static void
try_placements(Search *search, GmsPlan plan, GmsMask open, int depth)
{
	int type = depth < CANDIDATE_TYPES ? most_frequent(search->planning, open) : -1;

	if (type < 0)
	{
		double cost = gms_plan_is_allowed(search->planning, &plan)
						  ? gms_plan_cost(search->planning, &plan)
						  : INFINITY;

		if (cost < search->best_cost)
			*search = (Search){search->planning, plan, cost};
		return;
	}
	open &= ~GMS_BIT(type);
	try_placements(search, plan, open, depth + 1);
	plan.kept |= GMS_BIT(type);
	plan.sink[type] = (uint16_t) busiest_site(search->planning, type);
	try_placements(search, plan, open, depth + 1);
	plan.everywhere |= GMS_BIT(type);
	plan.sink[type] = 0;
	try_placements(search, plan, open, depth + 1);
}

GmsPlan
gms_plan_choose(const GmsPlanning *planning)
{
	Search search = {.planning = planning};

	search.best_cost = LEAST_GAIN * gms_plan_cost(planning, &search.best);
	try_placements(&search, search.best, GMS_BIT(planning->pattern->type_count) - 1, 0);
	return search.best;
}

size_t
gms_schedule_find(const GmsSchedule *schedule, int64_t time)
{
	size_t epoch = schedule->count - 1;

	while (epoch > 0 && schedule->items[epoch].start > time)
		epoch--;
	return epoch;
}

int64_t
gms_schedule_end_of(const GmsSchedule *schedule, size_t epoch)
{
	return epoch + 1 < schedule->count ? schedule->items[epoch + 1].start : GMS_END;
}

void
gms_schedule_add(GmsSchedule *schedule, const GmsEpoch *epoch)
{
	while (schedule->count > 0 && schedule->items[schedule->count - 1].start >= epoch->start)
		schedule->count--;
	*GMS_APPEND(*schedule) = *epoch;
}
