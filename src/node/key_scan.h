/* Going through the keys of a sketch's rows, to answer a question that the sketch alone cannot. */
#ifndef GMSKETCH_KEY_SCAN_H
#define GMSKETCH_KEY_SCAN_H

#include "node/reading.h"

typedef struct KeyScan KeyScan;

/* Runs in the memory context of the scan's caller. `place` is never 0. */
typedef void (*KeyVisitor)(void *arg, GmsUpdate update, uint64 place);

/*
 * Calls `work` read-only, with the author's rights and settings, as the functions below need. The
 * reading's tables must have been locked before the snapshot was taken.
 */
extern void key_scan_run(const Reading *reading, Snapshot snapshot, ScanObserver keep_alive,
						 void (*work)(KeyScan *scan, void *arg), void *arg);

/* Visits the rows that get this verdict. Each block is taken, independently, with this chance. */
extern void key_scan_visit(KeyScan *scan, double chance, RowVerdict verdict, KeyVisitor visit,
						   void *arg);

/* Puts the key of a counted row that was visited, as text; a key of several fields as a row. */
extern void key_scan_put_key(KeyScan *scan, uint64 place, GmsBuffer *out);

#endif
