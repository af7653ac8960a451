#include "core/protocol/geometric.h"

#include <string.h>

#include "core/memory.h"
#include "core/protocol/geometric_ball.h"
#include "core/protocol/round_coordinator.h"
#include "core/vector.h"

/* A balance must leave its sites this part of the zone's clearance. */
#define LEAST_MARGIN 0.1

/* The balances of a round may take in this many sites for each that there is. */
#define MOST_BALANCED 2

typedef struct GeometricCoordinator
{
	GmsRounds rounds;
	bool is_dynamic;
	GmsPoint anchor;
	int64_t *starts[GMS_MAX_INPUTS]; /* each site's mirror as the round began, one after another */
	int64_t *view[GMS_MAX_INPUTS];	 /* the reference plus what the members have flushed */
	bool *members;					 /* of the balance under way */
	int member_count;
	int balanced; /* the members of this round's earlier balances */
	int turn;	  /* the last site that was considered as a member */
} GeometricCoordinator;

static int64_t *
start_of(const GeometricCoordinator *geometric, int site, int input)
{
	return geometric->starts[input] + (size_t) site * geometric->rounds.mirrors->counters;
}

static void
dismiss_members(const GmsCoordinator *coordinator, GeometricCoordinator *geometric)
{
	memset(geometric->members, 0, (size_t) coordinator->sites * sizeof(bool));
	geometric->member_count = 0;
}

static void
begin(GmsCoordinator *coordinator)
{
	GeometricCoordinator *geometric = coordinator->state;
	GmsRounds *rounds = &geometric->rounds;

	geometric->anchor = rounds->zone.reference;
	if (geometric->is_dynamic)
		gms_ball_anchor(&rounds->zone, &geometric->anchor);
	geometric->balanced = 0;
	dismiss_members(coordinator, geometric);
	for (int site = 0; site < coordinator->sites; site++)
	{
		if (!gms_coordinator_is_tracking(coordinator, site))
			continue;
		for (int input = 0; input < coordinator->inputs; input++)
			memcpy(start_of(geometric, site, input),
				   rounds->mirrors->inputs[input].mirrors[site].counters,
				   rounds->mirrors->counters * sizeof(int64_t));
		gms_views_put(
			rounds->views, site, rounds->reference,
			gms_rounds_resume(rounds, site, GMS_ORDER_REFERENCE, (uint64_t) coordinator->tracking));
	}
}

/* A site brings along all that share its slack. */
static void
enlist(const GmsCoordinator *coordinator, int site)
{
	GeometricCoordinator *geometric = coordinator->state;

	if (geometric->members[site] || !gms_coordinator_is_tracking(coordinator, site))
		return;
	for (int other = 0; other < coordinator->sites; other++)
		if (gms_views_are_grouped(geometric->rounds.views, site, other))
		{
			geometric->members[other] = true;
			geometric->member_count++;
			gms_rounds_ask_flush(&geometric->rounds, other);
		}
}

static void
double_members(const GmsCoordinator *coordinator)
{
	GeometricCoordinator *geometric = coordinator->state;
	int wanted = 2 * geometric->member_count;

	while (geometric->member_count < wanted && geometric->member_count < coordinator->tracking)
	{
		geometric->turn = (geometric->turn + 1) % coordinator->sites;
		enlist(coordinator, geometric->turn);
	}
}

/* Returns false if a counter of the view is too large to be sent. */
static bool
add_up_members(const GmsCoordinator *coordinator, int input)
{
	GeometricCoordinator *geometric = coordinator->state;
	const GmsExactMirrors *mirrors = geometric->rounds.mirrors;
	int64_t *view = geometric->view[input];
	bool fits = true;

	memcpy(view, geometric->rounds.reference[input], mirrors->counters * sizeof(int64_t));
	for (int site = 0; site < coordinator->sites && fits; site++)
		fits = !geometric->members[site] ||
			   (gms_vector_add(view, mirrors->inputs[input].mirrors[site].counters,
							   mirrors->counters) &&
				gms_vector_subtract(view, start_of(geometric, site, input), mirrors->counters));
	return fits && gms_are_site_counters(view, mirrors->counters);
}

static bool
members_balance(const GmsCoordinator *coordinator)
{
	const GeometricCoordinator *geometric = coordinator->state;
	const GmsZone *zone = &geometric->rounds.zone;
	GmsDriftSums sums;
	GmsPoint point;

	if (geometric->member_count < 2)
		return false;
	for (int input = 0; input < coordinator->inputs; input++)
		if (!add_up_members(coordinator, input))
			return false;
	gms_rounds_sum(&geometric->rounds, geometric->view, &sums);
	gms_zone_locate(zone, &sums, (double) coordinator->tracking / geometric->member_count, &point);
	return gms_ball_margin(zone, &geometric->anchor, &point) > LEAST_MARGIN * zone->clearance;
}

static void
share_slack(const GmsCoordinator *coordinator)
{
	GeometricCoordinator *geometric = coordinator->state;
	GmsRounds *rounds = &geometric->rounds;

	gms_views_merge(rounds->views, geometric->members);
	for (int site = 0; site < coordinator->sites; site++)
		if (geometric->members[site])
			gms_views_put(rounds->views, site, geometric->view,
						  gms_rounds_resume(rounds, site, GMS_ORDER_SLACK,
											(uint64_t) geometric->member_count));
	geometric->balanced += geometric->member_count;
	dismiss_members(coordinator, geometric);
}

static bool
watch(GmsCoordinator *coordinator)
{
	GeometricCoordinator *geometric = coordinator->state;
	const GmsRounds *rounds = &geometric->rounds;

	for (int site = 0; site < coordinator->sites; site++)
		if (rounds->peers[site].state == GMS_PEER_WAITING)
			enlist(coordinator, site);
	if (geometric->member_count == 0)
		return true;
	if (rounds->counts[GMS_PEER_ASKED] == 0)
	{
		if (geometric->member_count < coordinator->tracking && members_balance(coordinator))
		{
			share_slack(coordinator);
			return true;
		}
		double_members(coordinator);
	}
	if (geometric->member_count == coordinator->tracking ||
		geometric->balanced + geometric->member_count > MOST_BALANCED * coordinator->tracking)
		gms_rounds_end(coordinator);
	return false;
}

static void
create_with(GmsCoordinator *coordinator, bool is_dynamic, unsigned kinds)
{
	static const GmsRoundRules rules = {.begin = begin, .watch = watch};
	GeometricCoordinator *geometric =
		gms_rounds_create(coordinator, sizeof(GeometricCoordinator), &rules, kinds);
	size_t size = geometric->rounds.mirrors->counters * sizeof(int64_t);

	geometric->is_dynamic = is_dynamic;
	geometric->members = gms_alloc((size_t) coordinator->sites * sizeof(bool));
	for (int input = 0; input < coordinator->inputs; input++)
	{
		geometric->starts[input] = gms_alloc((size_t) coordinator->sites * size);
		geometric->view[input] = gms_alloc(size);
	}
}

static void
create_static(GmsCoordinator *coordinator)
{
	create_with(coordinator, false, 1U << GMS_ROUND_FULL);
}

static void
create_dynamic(GmsCoordinator *coordinator)
{
	create_with(coordinator, true, 1U << GMS_ROUND_FULL);
}

static void
create_thrifty(GmsCoordinator *coordinator)
{
	create_with(coordinator, true, 1U << GMS_ROUND_FULL | 1U << GMS_ROUND_STREAMED);
}

static void
destroy(GmsCoordinator *coordinator)
{
	GeometricCoordinator *geometric = coordinator->state;

	for (int input = 0; input < coordinator->inputs; input++)
	{
		gms_free(geometric->starts[input]);
		gms_free(geometric->view[input]);
	}
	gms_free(geometric->members);
	gms_rounds_destroy(coordinator);
}

const GmsCoordinatorMethods gms_geometric_static_coordinator =
	GMS_ROUNDS_METHODS(create_static, destroy);
const GmsCoordinatorMethods gms_geometric_dynamic_coordinator =
	GMS_ROUNDS_METHODS(create_dynamic, destroy);
const GmsCoordinatorMethods gms_geometric_coordinator = GMS_ROUNDS_METHODS(create_thrifty, destroy);
