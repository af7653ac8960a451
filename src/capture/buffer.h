/* The changes that this transaction has captured. They reach the change log just before it commits.
 */
#ifndef GMSKETCH_BUFFER_H
#define GMSKETCH_BUFFER_H

#include "postgres.h"

#include "capture/counter.h"

typedef struct Pending Pending;

/* How this process counts rows for one tally. */
typedef struct Capture
{
	TallyKey key;
	uint32 stamp;
	Evaluator *evaluator; /* NULL if it cannot; its changes then call for a recount */
	int column_count;
	AttrNumber *columns;
	Pending *newest; /* the buffer's */
} Capture;

extern void buffer_add_row(Capture *captures, int count, TupleTableSlot *slot, int sign);

/* Keeps the capture's changes, but no pointer to it or its evaluator. */
extern void buffer_release_capture(Capture *capture);

#endif
