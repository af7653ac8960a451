/* Checkpoints: one row for each tally, holding the sum of the records that have left the log. */
#ifndef GMSKETCH_CHECKPOINT_H
#define GMSKETCH_CHECKPOINT_H

#include "capture/change_log.h"

typedef bool (*TallyTest)(void *arg, TallyKey key);

/*
 * Between these two, the checkpoints and the log can be read at the returned snapshot, which sees
 * nothing of this transaction. Returns NULL if `wait` is false and it would have had to.
 */
extern Snapshot tallies_open(bool wait);
extern void tallies_close(Snapshot snapshot);

/* Visits the wanted checkpoints, and then every record of the log that the cursor has not seen. */
extern void tallies_read(Snapshot snapshot, TallyTest wanted, LogCursor *cursor,
						 RecordVisitor visit, void *arg);

/* Locks a segment that is worth emptying, or any that is not empty, and returns it; or else -1. */
extern int checkpoint_seize_segment(bool however_small);

/*
 * Moves a seized segment into the checkpoints, less the panes that had long expired at `now`. The
 * cursor's reader, if any, must have seen all its rows, and have forgotten those panes too.
 */
extern void checkpoint_absorb_segment(int segment, LogCursor *cursor, TimestampTz now);

extern void checkpoint_discard(TallyTest unwanted, void *arg);

/* For hash tables whose key is a TallyKey: its padding is not to be compared. */
#define TALLY_KEY_SIZE (offsetof(TallyKey, leaf) + sizeof(Oid))

#endif
