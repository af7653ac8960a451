/* The current values of some summaries: their checkpoints plus the change log, summed in memory. */
#ifndef GMSKETCH_FOLD_H
#define GMSKETCH_FOLD_H

#include "postgres.h"

#include "utils/hsearch.h"

#include "capture/timeline.h"
#include "catalog/wire.h"
#include "node/checkpoint.h"
#include "node/survey.h"

typedef struct Count Count;

typedef struct Tally
{
	TallyKey key;
	Count *count;
	const Leaf *leaf;
	uint64 totals[TOTALS];
	Timeline gaps;
} Tally;

/* One summary's value: the sum of its tallies. */
struct Count
{
	Survey *survey;
	List *tallies;
	Delta sum;
	Delta news; /* what the last fold_read added */
	Timeline panes;
	PaneSpan span; /* the panes that are in the sum */
};

typedef struct Fold
{
	MemoryContext context;
	List *counts; /* one for each summary, in their order */
	HTAB *tallies;
	LogCursor *cursor; /* NULL until the first read */
	uint64 checkpoint_generation;
	TimestampTz now; /* at the last read */
} Fold;

/* Surveys the summaries. Allocates in the current memory context, then and later. */
extern Fold *fold_create(const List *summaries);

/* Takes a snapshot from tallies_open. Returns false, having read nothing, if the fold is outdated.
 */
extern bool fold_read(Fold *fold, Snapshot snapshot);

/* The same for a new fold, at a snapshot of its own. Returns the fold. */
extern Fold *fold_read_now(Fold *fold);

/* Would surveying the summaries again give another result? */
extern bool fold_is_misfit(const Fold *fold);

extern SummaryStatus count_status(const Count *count);

/* The problem that makes these totals unfit to answer from, or NULL. */
extern const char *totals_problem(const uint64 *totals);

/* The vector that protocols and readers see. It belongs to the delta. */
extern const int64 *delta_vector(Delta *delta);

#endif
