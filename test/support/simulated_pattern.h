/* A pattern's sites and coordinator in one process, joined by queues that count their bytes. */
#ifndef GMS_SIMULATED_PATTERN_H
#define GMS_SIMULATED_PATTERN_H

#include "core/pattern/monitor.h"

typedef GMS_ARRAY(GmsBuffer) MessageQueue;

typedef struct PatternNode
{
	GmsSite *site; /* NULL while it is cut off */
	MessageQueue up;
	MessageQueue down;
} PatternNode;

typedef struct PatternFleet
{
	GmsProblem problem;
	GmsCoordinator *coordinator;
	int size;
	PatternNode *nodes;
	GmsAnswer answer;
	double bytes; /* both ways, with the link's framing */
} PatternFleet;

/* Aborts if the text is no pattern. Its interval is a bare number of time units. */
extern GmsPattern pattern_of_text(const char *text);

/* The pattern outlives the fleet. Its nodes are cut off at first. */
extern PatternFleet pattern_fleet_create(const GmsPattern *pattern, int size);
extern void pattern_fleet_free(PatternFleet *fleet);

/* Makes a new link, for a node that holds these events. */
extern void pattern_fleet_connect(PatternFleet *fleet, int node, const GmsEvents *events);
extern void pattern_fleet_disconnect(PatternFleet *fleet, int node);

extern void pattern_fleet_commit(PatternFleet *fleet, int node, const GmsEvents *changes);

/* Each delivers the oldest message, if any. Both abort if it is refused. */
extern bool pattern_fleet_deliver_up(PatternFleet *fleet, int node);
extern bool pattern_fleet_deliver_down(PatternFleet *fleet, int node);

extern void pattern_fleet_step(PatternFleet *fleet);

/* Delivers and steps until nothing is in flight. */
extern void pattern_fleet_settle(PatternFleet *fleet);

#endif
