#include "core/protocol/geometric.h"

#include <string.h>

#include "core/memory.h"
#include "core/protocol/geometric_ball.h"
#include "core/protocol/round_site.h"

/* The slack is the site's share of view - reference. */
typedef struct GeometricSite
{
	GmsRoundSite round;
	bool is_dynamic;
	int64_t *reference[GMS_MAX_INPUTS];
	GmsPoint anchor;
	double sites;
} GeometricSite;

static void
take_reference(const GmsSite *site, GeometricSite *geometric)
{
	GmsRoundSite *round = &geometric->round;

	for (int input = 0; input < site->inputs; input++)
		memcpy(geometric->reference[input], round->view[input],
			   gms_shape_counters(site->problem.shape) * sizeof(int64_t));
	gms_zone_centre(&round->zone, geometric->reference);
	geometric->anchor = round->zone.reference;
	if (geometric->is_dynamic)
		gms_ball_anchor(&round->zone, &geometric->anchor);
}

static bool
obey(GmsSite *site, GmsHeading order, GmsReader *in)
{
	GeometricSite *geometric = site->state;
	GmsRoundSite *round = &geometric->round;
	bool is_slack = order.kind == GMS_ORDER_SLACK && (double) order.number <= geometric->sites;

	if ((order.kind != GMS_ORDER_REFERENCE && !is_slack) || order.number == 0 ||
		!gms_round_site_read_view(site, in))
		return false;
	round->drift.share = is_slack ? 1 / (double) order.number : 0;
	if (!is_slack)
	{
		geometric->sites = (double) order.number;
		take_reference(site, geometric);
	}
	return gms_round_site_watch(round, round->zone.clearance / geometric->sites);
}

static void
test_ball(GmsSite *site, GmsBuffer *out)
{
	GeometricSite *geometric = site->state;
	GmsRoundSite *round = &geometric->round;
	GmsPoint point;

	gms_zone_locate(&round->zone, &round->sums, geometric->sites, &point);
	round->allowance = gms_ball_margin(&round->zone, &geometric->anchor, &point) / geometric->sites;
	if (!(round->allowance > 0))
		round->mode = GMS_SITE_OWES_FLUSH;
}

static void
create_static(GmsSite *site)
{
	static const GmsSiteRules rules = {obey, test_ball};
	GeometricSite *geometric = gms_round_site_create(site, sizeof(GeometricSite), &rules);

	for (int input = 0; input < site->inputs; input++)
	{
		geometric->reference[input] =
			gms_alloc(gms_shape_counters(site->problem.shape) * sizeof(int64_t));
		geometric->round.drift.slack_now[input] = geometric->round.view[input];
		geometric->round.drift.slack_then[input] = geometric->reference[input];
	}
}

static void
create_dynamic(GmsSite *site)
{
	create_static(site);
	((GeometricSite *) site->state)->is_dynamic = true;
}

static void
destroy(GmsSite *site)
{
	for (int input = 0; input < site->inputs; input++)
		gms_free(((GeometricSite *) site->state)->reference[input]);
	gms_round_site_destroy(site);
}

const GmsSiteMethods gms_geometric_static_site = GMS_ROUND_SITE_METHODS(create_static, destroy);
const GmsSiteMethods gms_geometric_site = GMS_ROUND_SITE_METHODS(create_dynamic, destroy);
