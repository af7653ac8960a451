/* Reading summaries once, as of now. */
#ifndef GMSKETCH_READING_H
#define GMSKETCH_READING_H

#include "node/fold.h"
#include "node/scan.h"

typedef struct Reading
{
	const char *family;
	const int64 *vector;
	int64 total_weight;
	const Survey *survey;
	PaneSpan span; /* the panes that it counts, if it has a window */
	int pins_asked;
	const int64 *pinned_counts; /* NULL if the pins have changed. The vector holds these keys too */
	Delta *sum;
} Reading;

/*
 * One reading for each summary, all at one snapshot. Waits for an initial count that is under way,
 * and scans the rows itself if none can be had. Raises an error for a broken summary.
 */
extern Reading *read_summaries(const List *summaries, ScanObserver keep_alive);

/* The same for sketches, with their tables locked. The caller unregisters the readings' snapshot.
 */
extern Reading *read_sketches_with_rows(const List *summaries, ScanObserver keep_alive,
										Snapshot *rows);

/* Like read_summaries, but it never scans, so the count may still be building. */
extern Count *read_count(Summary *summary, ScanObserver keep_alive);

/* Scans a summary that has been read, and passes its keys to the part that `begin` returns. */
extern void scan_summary_keys(const Count *earlier,
							  KeyPart *(*begin)(const Expression *expression, void *arg), void *arg,
							  ScanObserver keep_alive);

/* Puts the key family, the counters, and if the spec has pins, whether their counts follow. */
extern void reading_put(GmsBuffer *out, const Reading *reading);

/* Compares the summary with a scan of the rows. Returns NULL, or what is wrong. */
extern const char *verify_summary(Summary *summary, ScanObserver keep_alive);

#endif
