/* An aggregate's arguments as the query wrote them, for when no row brings their values. */
#ifndef GMSKETCH_AGGREGATE_CALL_H
#define GMSKETCH_AGGREGATE_CALL_H

#include "postgres.h"

#include "fmgr.h"
#include "nodes/pg_list.h"

/*
 * Returns the list of argument expressions of each call that the running support function may be
 * serving: one for a plain aggregate, and in a window all that have its argument types.
 */
extern List *aggregate_candidate_calls(FunctionCallInfo fcinfo);

/* Returns false if the argument may vary from row to row. The type must be passed by value. */
extern bool aggregate_constant_argument(FunctionCallInfo fcinfo, Node *argument,
										NullableDatum *result);

#endif
