/* When to make a new plan: as rates shift, and when the present one has cost too much. */
#ifndef GMS_PLANNER_H
#define GMS_PLANNER_H

#include "core/pattern/monitor.h"

#define GMS_RECENT_TIMES 9

typedef struct GmsPlanner
{
	const GmsPattern *pattern;
	int sites;
	GmsSchedule schedule; /* empty until the first plan */
	GmsExplanation explanation;
	GmsRates *lifetime; /* these two have one for each site */
	GmsRates *recent;
	int64_t recent_times[GMS_RECENT_TIMES];
	size_t messages;

	/* All in bytes. */
	double central; /* what sending every event would have cost */
	double spent;
	double *unreported; /* of each site: spent on events that its rates have yet to tell of */
	double wasted;		/* on summaries that ties made useless */
	double offered;		/* since the last decision */
	double central_at_review;
	double central_at_plan;
} GmsPlanner;

extern void gms_planner_init(GmsPlanner *planner, const GmsPattern *pattern, int sites);
extern void gms_planner_free(GmsPlanner *planner);

extern void gms_planner_note_rates(GmsPlanner *planner, int site, const GmsRates *rates,
								   bool is_first, bool is_offer);
/* `latest` is the greatest time among them. */
extern void gms_planner_note_events(GmsPlanner *planner, int site, size_t bytes, int64_t latest);

/* Both return true, and fill in the epoch, if there is to be a new one. */
extern bool gms_planner_reconsider(GmsPlanner *planner, GmsEpoch *epoch);
/* Due before spending on gaps, the earliest of which starts at `start`. */
extern bool gms_planner_retreat(const GmsPlanner *planner, double bytes, bool risks_ties,
								int64_t start, GmsEpoch *epoch);

/* How much may be spent on gaps before it is known whether ties waste it. */
extern double gms_planner_stake(const GmsPlanner *planner);

extern void gms_planner_adopt(GmsPlanner *planner, const GmsEpoch *epoch);

#endif
