#include "node/scan.h"

#include "access/table.h"
#include "access/tableam.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#define ROWS_PER_OBSERVATION 1024

void
scan_leaf(Oid leaf, Snapshot snapshot, const ScanTarget *targets, int target_count,
		  ScanObserver observe)
{
	Relation table = table_open(leaf, NoLock);
	BlockNumber blocks = RelationGetNumberOfBlocks(table);
	TupleTableSlot *row = table_slot_create(table, NULL);

	/* Not a synchronized scan, so that the block number tells the progress. */
	TableScanDesc scan = table_beginscan_strat(table, snapshot, 0, NULL, true, false);
	MemoryContext garbage =
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch scan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = CurrentMemoryContext;

	PushActiveSnapshot(snapshot);
	for (uint64 rows = 0; table_scan_getnextslot(scan, ForwardScanDirection, row); rows++)
	{
		MemoryContextSwitchTo(garbage);
		for (int i = 0; i < target_count; i++)
			counter_add_row(targets[i].counter, row, targets[i].columns, 1);
		if (rows % ROWS_PER_OBSERVATION == 0)
			observe(leaf, (float) ItemPointerGetBlockNumber(&row->tts_tid) / (float) (blocks + 1));
		MemoryContextSwitchTo(caller);
		if (!garbage->isReset)
			MemoryContextReset(garbage);
		CHECK_FOR_INTERRUPTS();
	}
	for (int i = 0; i < target_count; i++)
	{
		counter_settle(targets[i].counter);
		if (targets[i].counter->spoiled)
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES),
					errmsg("could not evaluate the key, filter or weight for every row"));
	}
	PopActiveSnapshot();

	MemoryContextDelete(garbage);
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(row);
	table_close(table, NoLock);
}
