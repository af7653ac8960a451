/*
 * The change log: rows of records, in a few tables called segments.
 *
 * Writers append to whichever segment the clock points at, or to the next if that one is locked.
 * The others are then free to be moved into the checkpoint and truncated, which needs no vacuum and
 * which no old snapshot can hold up. Truncation ignores snapshots, so a reader must lock all the
 * segments before it takes its own.
 */
#ifndef GMSKETCH_CHANGE_LOG_H
#define GMSKETCH_CHANGE_LOG_H

#include "postgres.h"

#include "utils/snapshot.h"

#include "capture/delta.h"

typedef void (*RecordVisitor)(void *arg, const Record *record);

/* Remembers which rows a reader has seen. Commit order is not insertion order, so it knows each. */
typedef struct LogCursor LogCursor;

/* Never waits for another writer or for a reader. */
extern void change_log_append(const GmsBuffer *records);

extern int change_log_active_segment(void);

/* Returns false, holding no lock, if `wait` is false and a segment is being truncated. */
extern bool change_log_lock(bool wait);
extern void change_log_unlock(void);

/* With a cursor, passes over the rows that it has seen. The segment must be locked. */
extern void change_log_read(int segment, Snapshot snapshot, LogCursor *cursor, RecordVisitor visit,
							void *arg);

/* Takes a lock that a reader would, but never waits; a busy segment counts as empty. */
extern Size change_log_size(int segment);

/* These two hold the segment's exclusive lock until the transaction ends. */
extern bool change_log_try_seize(int segment);
extern void change_log_truncate(int segment, LogCursor *cursor);

extern LogCursor *log_cursor_create(MemoryContext context);

/* Has another process truncated a segment, and with it perhaps rows that the cursor never saw? */
extern bool log_cursor_is_outdated(const LogCursor *cursor);

/* False only if the cursor has seen all that is in the log. Needs no lock, and never waits. */
extern bool log_cursor_may_lag(const LogCursor *cursor);

#endif
