#include "node/barrier.h"

#include "miscadmin.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "storage/sinvaladt.h"

#include "compat.h"

/* Vacuum writes no row, and autovacuum gives way to whoever waits for its lock. */
static bool
is_vacuum(VirtualTransactionId transaction)
{
	const PGPROC *process = vxid_process(transaction);

	return process && (process->statusFlags & (PROC_IS_AUTOVACUUM | PROC_IN_VACUUM));
}

Barrier
barrier_raise(Oid relid, LOCKMODE mode, MemoryContext context)
{
	Barrier barrier = {0};
	VirtualTransactionId *holders;
	LOCKTAG tag;
	int count;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	holders = GetLockConflicts(&tag, mode, &count);
	barrier.transactions = MemoryContextAlloc(context, count * sizeof *holders);
	for (int i = 0; i < count; i++)
		if (!is_vacuum(holders[i]))
			barrier.transactions[barrier.count++] = holders[i];
	pfree(holders);
	return barrier;
}

bool
barrier_is_passed(Barrier *barrier)
{
	while (barrier->count > 0 && VirtualXactLock(barrier->transactions[barrier->count - 1], false))
		barrier->count--;
	return barrier->count == 0;
}
