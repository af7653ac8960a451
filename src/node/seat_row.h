/* What this database knows of a poll that it has a seat in. Only the seat writes the row. */
#ifndef GMSKETCH_SEAT_ROW_H
#define GMSKETCH_SEAT_ROW_H

#include "catalog/poll.h"

typedef struct SeatRow
{
	Poll *poll;
	uint64 summary; /* the row goes when this does */
	bool inherited; /* the poll is defined further up the tree */
	uint64 session; /* its LOCK_SEAT is held for as long as the row is kept current */
	GmsStanding standing;
	const char *problem; /* this database's own, or NULL */
	int64 messages;
	GmsReader outcome; /* empty until one is known; see node/ballot_box.h */
} SeatRow;

/* Leaves out the outcomes. */
extern List *seat_rows_load(void);

/* Returns NULL if there is none. */
extern SeatRow *seat_row_find(int64 poll);

extern void seat_row_store(const SeatRow *seat);
/* Deletes the rows that go with these Summaries. */
extern void seat_rows_forget(const List *summaries);

#endif
