/* A monitor's past answers, thinned as core/thinning.h describes. */
#ifndef GMSKETCH_HISTORY_H
#define GMSKETCH_HISTORY_H

#include "catalog/row.h"
#include "coordinator/board.h"

typedef struct HistoryPoint
{
	TimestampTz at;
	GmsInterval interval;
} HistoryPoint;

/* Writes nothing if the answer is unknown, or the same as the last one. */
extern void history_record(const Answer *answer);
extern void history_forget(int64 monitor);

/* Returns the HistoryPoints from `start` on, oldest first. An answer that stood then is dated so.
 */
extern List *history_load(int64 monitor, TimestampTz start);

/* Appends the columns of `history`. */
extern void history_put(StoreRow *row, const HistoryPoint *point);

#endif
