/* This process's cache of what to capture when a leaf changes. */
#ifndef GMSKETCH_PLAN_H
#define GMSKETCH_PLAN_H

#include "postgres.h"

#include "capture/buffer.h"

typedef struct Plan
{
	Oid leaf;
	bool valid;
	bool uses_user_objects;
	MemoryContext context;
	int count;
	Capture *captures;
} Plan;

/* Good until the next call. A summary that no longer fits the table raises no error. */
extern const Plan *plan_for(Oid leaf);

#endif
