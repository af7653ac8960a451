/* Outlasting the transactions that are using a table, without getting in anybody's way. */
#ifndef GMSKETCH_BARRIER_H
#define GMSKETCH_BARRIER_H

#include "postgres.h"

#include "storage/lock.h"

typedef struct Barrier
{
	int count;
	VirtualTransactionId *transactions;
} Barrier;

/* Notes the transactions, prepared ones too, whose locks on the table conflict with `mode`. */
extern Barrier barrier_raise(Oid relid, LOCKMODE mode, MemoryContext context);

/* Have they all ended? Never waits. */
extern bool barrier_is_passed(Barrier *barrier);

#endif
