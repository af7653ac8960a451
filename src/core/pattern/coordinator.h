/* The state of a pattern's coordinator, which its files share. */
#ifndef GMS_PATTERN_COORDINATOR_H
#define GMS_PATTERN_COORDINATOR_H

#include "core/pattern/messages.h"
#include "core/pattern/planner.h"

typedef enum GmsMemberState
{
	GMS_MEMBER_ABSENT,	 /* detached, or yet to speak; what it last contributed stands */
	GMS_MEMBER_OFFERING, /* it has spoken, and awaits the next round */
	GMS_MEMBER_ENROLLED, /* it takes part, but is in no published answer yet */
	GMS_MEMBER_COUNTED
} GmsMemberState;

typedef struct GmsRequest
{
	size_t gap;
	GmsPart part;
} GmsRequest;

/* The coordinator's end of one site's link. */
typedef struct GmsMember
{
	GmsMemberState state;
	bool is_whole; /* its contribution is neither partly replaced nor damaged */
	bool is_awaited;
	bool has_offer;
	GmsBuffer commands;
	GmsCursor cursor;
	GmsEventCoder coder;
	GMS_ARRAY(GmsRequest) requests; /* by the site's own numbers for them */
	size_t last_told_gap;
} GmsMember;

typedef struct GmsPatternCoordinator
{
	GmsMatcher matcher;
	GmsPlanner planner;
	int sites;
	GmsMember *members;
	GmsEvents inbox; /* events wait here for the next round, so that each round comes to an end */
	GmsGaps gaps;
	size_t first_unasked;
	GMS_ARRAY(size_t) tied_gaps; /* several sinks have events in these; see gms_part_risks_ties */
	size_t batch;				 /* how many gaps the next round may take on */
	int64_t replanned_from;		 /* GMS_END unless the sites are taking up a plan */
	bool is_enrolling;
	int postponed; /* how often an answer was withheld because more had come */
	GmsPatternValue value;
	bool is_imposed;
	bool has_imposed_epoch;
	GmsEpoch imposed;
} GmsPatternCoordinator;

/* In exchange.c: writing commands, and reading reports. */
extern void gms_member_command(GmsMember *member, GmsOtherCommand command);
extern void gms_member_tell_plans(GmsPatternCoordinator *self, int site, size_t first_epoch);
/* Does nothing unless the site is one of the gap's sinks. */
extern void gms_member_ask(GmsPatternCoordinator *self, int site, const GmsGap *gap);
extern void gms_member_read_report(GmsPatternCoordinator *self, int site, GmsReader *in);

/* Removes the summaries that one site, or with -1 every enrolled one, has given of the gap. */
extern void gms_gap_forget_summaries(GmsPatternCoordinator *self, const GmsGap *gap, int site);

static inline const GmsPlan *
gms_plan_at(const GmsPatternCoordinator *self, int64_t time)
{
	return &self->planner.schedule.items[gms_schedule_find(&self->planner.schedule, time)].plan;
}

static inline bool
gms_member_takes_part(const GmsMember *member)
{
	return member->state >= GMS_MEMBER_ENROLLED;
}

#endif
