/*
 * A plan says which types of event stay on the nodes. That cuts the pattern into parts: runs of
 * positions whose events are sent, and runs that sinks summarise, one gap of time after another.
 *
 * Summaries from several sinks add up only if the order of events across them does not matter. So
 * a part of several positions has one sink, and the other nodes send their events of its types.
 */
#ifndef GMS_PLAN_H
#define GMS_PLAN_H

#include "core/pattern/events.h"

/* What the link adds to a message. */
#define GMS_FRAMING_UP 13
#define GMS_FRAMING_DOWN 7

/* And with that, what a batch costs besides its events. */
#define GMS_BATCH_BYTES (GMS_FRAMING_UP + 2)

/* A zeroed plan sends everything. */
typedef struct GmsPlan
{
	GmsMask kept;					  /* types */
	GmsMask everywhere;				  /* those of them of which every site is a sink */
	uint16_t sink[GMS_MAX_POSITIONS]; /* for each of the others */
} GmsPlan;

typedef struct GmsPart
{
	int first; /* positions */
	int last;
} GmsPart;

/* A plan holds for the events from its start to that of the next. */
typedef struct GmsEpoch
{
	int64_t start;
	GmsPlan plan;
} GmsEpoch;

/* The first epoch starts at the beginning of time. */
typedef GMS_ARRAY(GmsEpoch) GmsSchedule;

/* What one site has seen. */
typedef struct GmsRates
{
	double events[GMS_MAX_POSITIONS];
	double batches;
	double bytes; /* that the events would take */
} GmsRates;

typedef struct GmsPlanning
{
	const GmsPattern *pattern;
	int sites;
	const GmsRates *rates; /* one for each site */
	GmsMask kept_before;   /* in epochs that will remain */
	bool may_risk_ties;	   /* see gms_part_risks_ties */
} GmsPlanning;

/* Moves on to the next part, from a zeroed one at first. Returns false after the last. */
extern bool gms_plan_next_part(const GmsPattern *pattern, const GmsPlan *plan, GmsPart *part);

/* The types that a site keeps. */
extern GmsMask gms_plan_kept_at(const GmsPlan *plan, int site);

/* Events under + that two sinks have at one instant do not follow each other, and neither can tell.
 */
extern bool gms_part_risks_ties(const GmsPattern *pattern, const GmsPlan *plan, GmsPart part);

/* The types whose events begin a kept part's gaps: its neighbours, and a window's other end. */
extern GmsMask gms_part_cut_types(const GmsPattern *pattern, GmsPart part);

extern bool gms_plan_is_allowed(const GmsPlanning *planning, const GmsPlan *plan);

/* The bytes that are expected for the events in the rates. A part pays for sending the `charged`
 * types. */
extern double gms_part_cost(const GmsPlanning *planning, const GmsPlan *plan, GmsPart part,
							GmsMask charged);
extern double gms_plan_cost(const GmsPlanning *planning, const GmsPlan *plan);

extern GmsPlan gms_plan_choose(const GmsPlanning *planning);

extern size_t gms_schedule_find(const GmsSchedule *schedule, int64_t time);
extern int64_t gms_schedule_end_of(const GmsSchedule *schedule, size_t epoch);

/* Replaces all that was planned from the epoch's start on. */
extern void gms_schedule_add(GmsSchedule *schedule, const GmsEpoch *epoch);

static inline bool
gms_part_is_kept(const GmsPattern *pattern, const GmsPlan *plan, GmsPart part)
{
	return (plan->kept & GMS_BIT(pattern->type[part.first])) != 0;
}

static inline bool
gms_part_is_everywhere(const GmsPattern *pattern, const GmsPlan *plan, GmsPart part)
{
	return (plan->everywhere & GMS_BIT(pattern->type[part.first])) != 0;
}

#endif
