/* What the worker keeps in tables, for standbys and for its own next start. */
#ifndef GMSKETCH_RECORDS_H
#define GMSKETCH_RECORDS_H

#include "catalog/store.h"
#include "coordinator/board.h"

/* The id of a row about one node's part in a stream or monitor. */
static inline int64
part_id(int64 whole, int64 node)
{
	return whole ^ node;
}

/* If it returns true, the scan stands after the row's id, and the caller ends it. */
extern bool record_find(StoreScan *scan, StoreTable table, int64 id);
extern void record_replace(StoreTable table, StoreRow *row);

/* Each load returns false, and changes nothing, if there is no such row. */
extern bool answer_load(int64 monitor, Answer *answer);
extern void answer_save(const Answer *answer);

/* Appends the columns of `estimate`. */
extern void answer_put(StoreRow *row, const Answer *answer);

extern bool stream_state_load(int64 part, int64 generation, SummaryStatus *status);
extern void stream_state_save(int64 part, int64 generation, const SummaryStatus *status);

/* The last known vectors of a node that is out of reach, one after the other, under the pins
 * with this digest. */
extern bool contribution_load(int64 part, uint64 pins, TimestampTz *as_of, int64 *counters,
							  size_t count);
extern void contribution_save(int64 part, uint64 pins, TimestampTz as_of, const int64 *counters,
							  size_t count);

/* Deletes the rows of a whole whose parts are numbered from zero. */
extern void records_delete_parts(StoreTable table, int64 whole, int parts);

/* Deletes the rows whose id is not among these, which it sorts. Tells `forget`, if that is given.
 */
extern void records_keep_only(StoreTable table, int64 *ids, size_t count, void (*forget)(int64 id));

#endif
