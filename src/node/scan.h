/* Counting the rows that a leaf holds, for several summaries in one pass. */
#ifndef GMSKETCH_SCAN_H
#define GMSKETCH_SCAN_H

#include "postgres.h"

#include "utils/snapshot.h"

#include "capture/counter.h"

typedef struct ScanTarget
{
	Counter *counter;
	const AttrNumber *columns;
} ScanTarget;

/* Called often, with the fraction of the leaf that is done. May raise an error to stop the scan. */
typedef void (*ScanObserver)(Oid leaf, float done);

/* The leaf must have been locked before the snapshot was taken. */
extern void scan_leaf(Oid leaf, Snapshot snapshot, const ScanTarget *targets, int target_count,
					  ScanObserver observe);

#endif
