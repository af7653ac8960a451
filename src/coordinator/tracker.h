/* The worker's side of one monitor: a protocol's coordinator, with a seat for each node. */
#ifndef GMSKETCH_TRACKER_H
#define GMSKETCH_TRACKER_H

#include "coordinator/link.h"

typedef struct Tracker Tracker;

/* One node's part in a monitor. */
typedef struct Part
{
	Link *link;
	uint64 handles[GMS_MAX_INPUTS]; /* zero for an input that does not cover the node */
} Part;

/* All that a tracker is made from. If any of it changes, a new tracker takes over. */
typedef struct TrackerPlan
{
	int64 monitor;
	Question question;
	uint64 pins; /* their digest */
	int64 generations[GMS_MAX_INPUTS];
	bool has_weights;
	SummaryState hindrance; /* STATE_READY unless a stream is paused, or may not use a node */
	int part_count;
	Part *parts;
} TrackerPlan;

/* Until all nodes have reported, it shows `last`; if `seamless`, as current. */
extern Tracker *tracker_create(const TrackerPlan *plan, const Answer *last, bool seamless);
extern void tracker_destroy(Tracker *tracker);
extern bool tracker_follows(const Tracker *tracker, const TrackerPlan *plan);
extern bool tracker_differs_only_in_pins(const Tracker *tracker, const TrackerPlan *plan);

/* Reacts to its links' changes and messages. Returns true if there was anything to react to. */
extern bool tracker_advance(Tracker *tracker);

extern const Answer *tracker_answer(Tracker *tracker);

/* Has the protocol keep the estimate on the value's side of these, where it should. They are
 * copied. */
extern void tracker_watch(Tracker *tracker, const double *thresholds, int count);

/* Returns false unless every node is current, and no exchange is under way. */
extern bool tracker_firm_estimate(const Tracker *tracker, double *estimate);

/* The protocol's own problem and answer. Returns NULL unless every node is current. */
extern const GmsAnswer *tracker_latest(const Tracker *tracker, const GmsProblem **problem);

/* Writes what has changed since it last did. */
extern void tracker_save(Tracker *tracker);

#endif
