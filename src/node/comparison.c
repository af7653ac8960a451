#include "node/comparison.h"

#include "access/table.h"
#include "nodes/nodeFuncs.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "compat.h"
#include "node/key_scan.h"

#define LONG_SCAN_BYTES (64 * 1024 * 1024)

typedef struct Completion
{
	int64 *counters;
	GmsShape shape;
} Completion;

static bool
may_be_null(const Node *field, const Leaf *leaf, TupleDesc columns)
{
	if (IsA(field, Var))
		return !column_is_never_null(columns, leaf->columns[((Var *) field)->varattno - 1] - 1);
	return !IsA(field, RowExpr);
}

static bool
may_have_null_field(const List *keys, const Leaf *leaf, TupleDesc columns)
{
	const Node *first = linitial(keys);
	ListCell *cell;

	if (list_length(keys) == 1 && !IsA(first, RowExpr))
		return type_is_rowtype(exprType(first));
	foreach(cell, list_length(keys) == 1 ? ((RowExpr *) first)->args : keys)
		if (may_be_null(lfirst(cell), leaf, columns))
			return true;
	return false;
}

/* Zero if the sketch can have skipped no row for a NULL field. */
static uint64
bytes_to_scan(const Survey *survey)
{
	bool needed = false;
	uint64 blocks = 0;
	ListCell *cell;

	foreach(cell, survey->leaves)
	{
		const Leaf *leaf = lfirst(cell);
		Relation table = table_open(leaf->relid, AccessShareLock);

		needed |= may_have_null_field(survey->expression->keys, leaf, RelationGetDescr(table));
		blocks += RelationGetNumberOfBlocks(table);
		table_close(table, NoLock);
	}
	return needed ? blocks * BLCKSZ : 0;
}

static void
add_row(void *arg, GmsUpdate update, uint64 place)
{
	const Completion *completion = arg;

	gms_sketch_update(completion->counters, completion->shape, &update, 1);
}

static void
add_incomplete_rows(KeyScan *scan, void *completion)
{
	key_scan_visit(scan, 1, ROW_INCOMPLETE, add_row, completion);
}

void
put_comparable(GmsBuffer *reply, const List *summaries, ScanObserver keep_alive)
{
	Snapshot snapshot;
	Reading *readings = read_sketches_with_rows(summaries, keep_alive, &snapshot);

	for (Reading *reading = readings; reading < readings + list_length(summaries); reading++)
	{
		GmsShape shape = reading->survey->summary->spec->shape;
		size_t size = gms_shape_counters(shape) * sizeof(int64);
		uint64 bytes = bytes_to_scan(reading->survey);

		if (bytes > 0)
		{
			Completion completion = {memcpy(palloc(size), reading->vector, size), shape};

			key_scan_run(reading, snapshot, keep_alive, add_incomplete_rows, &completion);
			reading->vector = completion.counters;
		}
		reading_put(reply, reading);
		gms_put_varint(reply, bytes >= LONG_SCAN_BYTES);
	}
	UnregisterSnapshot(snapshot);
}
