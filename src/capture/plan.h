/* This process's cache of what to capture when a leaf changes. */
#ifndef GMSKETCH_PLAN_H
#define GMSKETCH_PLAN_H

#include "postgres.h"

#include "capture/buffer.h"
#include "capture/leaf.h"

typedef struct CapturePlan
{
	Oid leaf;
	bool valid;
	bool uses_user_objects;
	MemoryContext context;
	Oid triggers[CAPTURED_EVENTS];
	int count;
	Capture *captures;
} CapturePlan;

/* Good until the next call. A summary that no longer fits the table raises no error. */
extern const CapturePlan *plan_for(Oid leaf);

/* Returns NULL instead of building one. */
extern const CapturePlan *plan_if_cached(Oid leaf);

/* The trigger's place in captured_events, or -1 if it is not one of ours. */
static inline int
plan_event_of(const CapturePlan *plan, Oid trigger)
{
	int event = CAPTURED_EVENTS - 1;

	while (event >= 0 && plan->triggers[event] != trigger)
		event--;
	return event;
}

#endif
