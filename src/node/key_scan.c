#include "node/key_scan.h"

#include <math.h>

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "common/pg_prng.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "catalog/wire.h"
#include "support/guard.h"

#define ROWS_PER_OBSERVATION 256

struct KeyScan
{
	const Survey *survey;
	Snapshot snapshot;
	ScanObserver keep_alive;
	void (*work)(KeyScan *scan, void *arg);
	void *arg;
	Evaluator *evaluator;
	MemoryContext garbage;
	uint64 *first_blocks; /* of each leaf, if the blocks of all are numbered in a row */
};

/* One leaf, while it is being visited. */
typedef struct LeafVisit
{
	KeyScan *scan;
	int leaf;
	RowVerdict verdict;
	KeyVisitor visit;
	void *arg;
	TupleTableSlot *row;
	uint64 rows;
} LeafVisit;

static const Leaf *
leaf_at(const KeyScan *scan, int index)
{
	return list_nth(scan->survey->leaves, index);
}

static void
run_as_author(void *arg)
{
	KeyScan *scan = arg;
	AuthorScope scope = author_enter(scan->survey->summary, true);

	XactReadOnly = true;
	PushActiveSnapshot(scan->snapshot);
	scan->work(scan, scan->arg);
	PopActiveSnapshot();
	author_leave(scope);
}

void
key_scan_run(const Reading *reading, Snapshot snapshot, ScanObserver keep_alive,
			 void (*work)(KeyScan *scan, void *arg), void *arg)
{
	const Survey *survey = reading->survey;
	KeyScan scan = {
		survey,
		snapshot,
		keep_alive,
		work,
		arg,
		evaluator_create(survey->expression),
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch key", ALLOCSET_DEFAULT_SIZES),
		palloc0((list_length(survey->leaves) + 1) * sizeof(uint64))};
	ErrorData *error;

	evaluator_confine(scan.evaluator, reading->span);

	/* The subtransaction is what ends the read-only state. */
	error = run_guarded(run_as_author, &scan);
	if (error)
		ReThrowError(error);
	MemoryContextDelete(scan.garbage);
}

static void
visit_row(LeafVisit *visit)
{
	KeyScan *scan = visit->scan;
	ItemPointer tid = &visit->row->tts_tid;
	uint64 block = scan->first_blocks[visit->leaf] + ItemPointerGetBlockNumber(tid);
	MemoryContext caller = MemoryContextSwitchTo(scan->garbage);
	GmsUpdate update;
	RowVerdict verdict = evaluator_read_row(scan->evaluator, visit->row,
											leaf_at(scan, visit->leaf)->columns, &update);

	if (visit->rows++ % ROWS_PER_OBSERVATION == 0)
		scan->keep_alive(InvalidOid, 0);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(scan->garbage);
	if (verdict == visit->verdict)
		visit->visit(visit->arg, update, block << 16 | ItemPointerGetOffsetNumber(tid));
	CHECK_FOR_INTERRUPTS();
}

static void
visit_every_block(LeafVisit *visit, Relation table)
{
	TableScanDesc rows = table_beginscan_strat(table, visit->scan->snapshot, 0, NULL, true, false);

	while (table_scan_getnextslot(rows, ForwardScanDirection, visit->row))
		visit_row(visit);
	table_endscan(rows);
}

/* How many blocks are passed over before the next is taken: a geometric variate. */
static double
draw_gap(double chance)
{
	return floor(log1p(-pg_prng_double(&pg_global_prng_state)) / log1p(-chance));
}

static void
visit_some_blocks(LeafVisit *visit, Relation table, BlockNumber blocks, double chance)
{
	TableScanDesc rows = NULL;

	for (BlockNumber block = 0; block < blocks; block++)
	{
		double gap = draw_gap(chance);
		ItemPointerData first;
		ItemPointerData last;

		if (gap >= blocks - block)
			break;
		block += (BlockNumber) gap;
		ItemPointerSet(&first, block, FirstOffsetNumber);
		ItemPointerSet(&last, block, MaxOffsetNumber);
		if (rows)
			table_rescan_tidrange(rows, &first, &last);
		else
			rows = table_beginscan_tidrange(table, visit->scan->snapshot, &first, &last);
		while (table_scan_getnextslot_tidrange(rows, ForwardScanDirection, visit->row))
			visit_row(visit);
		visit->scan->keep_alive(InvalidOid, 0);
		CHECK_FOR_INTERRUPTS();
	}
	if (rows)
		table_endscan(rows);
}

void
key_scan_visit(KeyScan *scan, double chance, RowVerdict verdict, KeyVisitor visit, void *arg)
{
	for (int i = 0; i < list_length(scan->survey->leaves); i++)
	{
		Relation table = table_open(leaf_at(scan, i)->relid, AccessShareLock);
		BlockNumber blocks = RelationGetNumberOfBlocks(table);
		LeafVisit leaf = {scan, i, verdict, visit, arg, table_slot_create(table, NULL), 0};

		scan->first_blocks[i + 1] = scan->first_blocks[i] + blocks;
		if (chance < 1 && table->rd_tableam->scan_getnextslot_tidrange)
			visit_some_blocks(&leaf, table, blocks, chance);
		else
			visit_every_block(&leaf, table);
		ExecDropSingleTupleTableSlot(leaf.row);
		table_close(table, NoLock);
	}
}

static char *
key_text(List *keys, Datum *values)
{
	Oid output;
	bool is_varlena;

	if (list_length(keys) > 1)
		return OidOutputFunctionCall(
			F_RECORD_OUT,
			HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(ExecTypeFromExprList(keys)), values,
											  palloc0(list_length(keys) * sizeof(bool)))));
	getTypeOutputInfo(exprType(linitial(keys)), &output, &is_varlena);
	return OidOutputFunctionCall(output, values[0]);
}

static char *
fetch_key(KeyScan *scan, const Leaf *leaf, ItemPointer tid)
{
	Relation table = table_open(leaf->relid, NoLock);
	TupleTableSlot *row = table_slot_create(table, NULL);
	char *text;

	if (!table_tuple_fetch_row_version(table, tid, scan->snapshot, row) ||
		evaluator_read_row(scan->evaluator, row, leaf->columns, &(GmsUpdate){0}) != ROW_COUNTED)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("the key, filter or weight gave two results for one row"),
				errhint("It calls a function that is wrongly marked IMMUTABLE."));
	text = key_text(scan->survey->expression->keys, evaluator_key_values(scan->evaluator));
	ExecDropSingleTupleTableSlot(row);
	table_close(table, NoLock);
	return text;
}

void
key_scan_put_key(KeyScan *scan, uint64 place, GmsBuffer *out)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->garbage);
	uint64 block = place >> 16;
	int leaf = 0;
	ItemPointerData tid;
	char *text;

	while (scan->first_blocks[leaf + 1] <= block)
		leaf++;
	ItemPointerSet(&tid, (BlockNumber) (block - scan->first_blocks[leaf]), (OffsetNumber) place);
	text = fetch_key(scan, leaf_at(scan, leaf), &tid);
	scan->keep_alive(InvalidOid, 0);
	MemoryContextSwitchTo(caller);
	wire_put_text(out, text);
	MemoryContextReset(scan->garbage);
}
