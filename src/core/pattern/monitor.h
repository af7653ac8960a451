/*
 * The protocol of patterns, for GMS_PATTERN. It is run through core/protocol/protocol.h, except
 * that a site is given events where others are given vectors. Its answers are exact.
 */
#ifndef GMS_PATTERN_MONITOR_H
#define GMS_PATTERN_MONITOR_H

#include "core/pattern/plan.h"
#include "core/pattern/value.h"
#include "core/protocol/protocol.h"

typedef struct GmsPartExplanation
{
	GmsPart part;
	int64_t sink;  /* if it is kept, and not everywhere */
	double events; /* its share of all, as the rates were last measured */
	double bytes;  /* expected, for each event of any type */
} GmsPartExplanation;

/* The plan for the latest events. It holds no pointer. */
typedef struct GmsExplanation
{
	int64_t plans; /* how many have been made; if none, the rest means nothing */
	GmsEpoch epoch;
	int part_count;
	GmsPartExplanation parts[GMS_MAX_POSITIONS];
	double central_bytes; /* for each event, if all were sent */
} GmsExplanation;

#define GMS_PATTERN_PROTOCOL "dipsum"

extern const GmsProtocol gms_pattern_protocol;

/* Either is due before the first gms_site_send. `set` replaces all the site's events. */
extern void gms_pattern_site_set(GmsSite *host, const GmsEvents *events);
extern void gms_pattern_site_update(GmsSite *host, const GmsEvents *events);

extern const GmsPatternValue *gms_pattern_value(const GmsCoordinator *coordinator);
extern const GmsExplanation *gms_pattern_explanation(const GmsCoordinator *coordinator);

/* For tests and benchmarks: from the next step on, the plans are these and not the planner's. */
extern void gms_pattern_impose(GmsCoordinator *coordinator, const GmsEpoch *epoch);

#endif
