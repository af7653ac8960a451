/* How a node's rows lie along the key: as its summary has it, or as a scan has just found. */
#ifndef GMSKETCH_HISTOGRAM_H
#define GMSKETCH_HISTOGRAM_H

#include "capture/edges.h"
#include "node/marks.h"

/* The most that an answer may be off, as a share of the rows. */
#define RANGE_ERROR_SHARE 0.005

typedef struct Histogram
{
	Edges edges;
	const int64 *buckets; /* see capture/edges.h */
	int64 rows;
	int64 slack; /* so many rows may be counted at an edge above their key */
} Histogram;

extern Histogram histogram_of_marks(const Marks *list);

/* Gives each gap's rows to an edge beside it. The list shares the edges' keys. */
extern Marks histogram_marks(const Histogram *histogram);

/* Among the HISTOGRAM_WIDTH buckets of a summary. */
extern int fullest_gap(const int64 *buckets);

/* The rows in the buckets before this one. */
extern int64 rows_before(const int64 *buckets, int bucket);

#endif
