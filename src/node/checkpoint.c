#include "node/checkpoint.h"

#include "access/detoast.h"
#include "utils/hsearch.h"
#include "utils/snapmgr.h"

#include "capture/summary.h"
#include "capture/timeline.h"
#include "catalog/store.h"
#include "support/locks.h"

#define SMALLEST_SEGMENT_BYTES (256 * 1024)
#define SMALLEST_PRUNED_BYTES 1024

typedef struct Merged
{
	TallyKey key;
	Delta delta;
	Timeline timeline;
} Merged;

typedef struct Merge
{
	List *summaries;
	HTAB *tallies;
	TimestampTz now;
} Merge;

Snapshot
tallies_open(bool wait)
{
	Snapshot snapshot;

	if (!change_log_lock(wait))
		return NULL;
	snapshot = RegisterSnapshot(GetLatestSnapshot());
	snapshot->curcid = FirstCommandId;
	return snapshot;
}

void
tallies_close(Snapshot snapshot)
{
	UnregisterSnapshot(snapshot);
	change_log_unlock();
}

static TallyKey
read_key(StoreRow *row)
{
	TallyKey key = {0};

	key.summary = DatumGetUInt64(row_get(row));
	key.leaf = DatumGetObjectId(row_get(row));
	return key;
}

static void
read_records(StoreRow *row, RecordVisitor visit, void *arg)
{
	bytea *bytes = DatumGetByteaPCopy(row_get(row));
	GmsReader records = bytea_reader(PointerGetDatum(bytes));
	Record record;

	while (record_next(&records, &record))
		visit(arg, &record);
	pfree(bytes);
}

void
tallies_read(Snapshot snapshot, TallyTest wanted, LogCursor *cursor, RecordVisitor visit, void *arg)
{
	if (wanted)
	{
		StoreScan scan;

		store_begin(&scan, TABLE_CHECKPOINT, snapshot);
		while (store_next(&scan))
			if (wanted(arg, read_key(&scan.row)))
				read_records(&scan.row, visit, arg);
		store_end(&scan);
	}
	for (int segment = 0; segment < LOG_SEGMENTS; segment++)
		change_log_read(segment, snapshot, cursor, visit, arg);
}

static Size
checkpoint_bytes(void)
{
	Size bytes = 0;
	StoreScan scan;

	store_begin(&scan, TABLE_CHECKPOINT, NULL);
	while (store_next(&scan))
	{
		(void) read_key(&scan.row);
		bytes += toast_raw_datum_size(row_get(&scan.row));
	}
	store_end(&scan);
	return bytes;
}

int
checkpoint_seize_segment(bool however_small)
{
	int active = change_log_active_segment();

	for (int turn = 1; turn <= (however_small ? LOG_SEGMENTS : LOG_SEGMENTS - 1); turn++)
	{
		int segment = (active + turn) % LOG_SEGMENTS;
		Size size = change_log_size(segment);

		/* So checkpoints cost no more to rewrite than the log cost to write. */
		bool worthwhile =
			however_small ? size > 0 : size >= SMALLEST_SEGMENT_BYTES && size >= checkpoint_bytes();

		if (worthwhile && lock_try(LOCK_CHECKPOINTS, 0) && change_log_try_seize(segment))
			return segment;
	}
	return -1;
}

static Merged *
begin_merged(Merge *merge, TallyKey key, const Spec *spec)
{
	Merged *merged = hash_search(merge->tallies, &key, HASH_ENTER, NULL);

	merged->delta = delta_empty(spec_sketch_shape(spec));
	merged->timeline = timeline_empty(merged->delta.shape, spec->window);
	timeline_advance(&merged->timeline, merge->now);
	return merged;
}

/* Else each partition that is no longer written to would keep its last panes for good. */
static Merged *
begin_pruning(Merge *merge, TallyKey key, Datum records)
{
	const Summary *summary = summaries_find(merge->summaries, key.summary);

	if (!summary || !summary->spec->window || toast_raw_datum_size(records) < SMALLEST_PRUNED_BYTES)
		return NULL;
	return begin_merged(merge, key, summary->spec);
}

/* The records of a summary that is gone are dropped here. */
static void
merge_record(void *arg, const Record *record)
{
	Merge *merge = arg;
	Merged *merged = hash_search(merge->tallies, &record->key, HASH_FIND, NULL);

	if (!merged)
	{
		const Summary *summary = summaries_find(merge->summaries, record->key.summary);

		if (!summary)
			return;
		merged = begin_merged(merge, record->key, summary->spec);
	}
	timeline_route_record(&merged->timeline, &merged->delta, record, 1);
}

/* Leaves the delta empty. */
static void
write_checkpoint(Merged *merged)
{
	GmsBuffer records = {0};
	StoreRow row = {0};

	delta_encode(&records, merged->key, &merged->delta);
	delta_clear(&merged->delta);
	timeline_encode(&records, merged->key, &merged->timeline);
	timeline_clear(&merged->timeline);
	if (records.length == 0)
		return;
	row_put(&row, UInt64GetDatum(merged->key.summary));
	row_put(&row, ObjectIdGetDatum(merged->key.leaf));
	row_put_bytes(&row, records.data, records.length);
	store_insert(TABLE_CHECKPOINT, &row);
	pfree(DatumGetPointer(row.values[row.column - 1]));
	gms_buffer_free(&records);
}

void
checkpoint_absorb_segment(int segment, LogCursor *cursor, TimestampTz now)
{
	HASHCTL control = {
		.keysize = TALLY_KEY_SIZE, .entrysize = sizeof(Merged), .hcxt = CurrentMemoryContext};
	Merge merge = {
		summaries_load(),
		hash_create("gmsketch merge", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT), now};
	HASH_SEQ_STATUS rest;
	Merged *merged;
	StoreScan scan;

	store_begin(&scan, TABLE_CHECKPOINT, NULL);
	change_log_read(segment, scan.snapshot, NULL, merge_record, &merge);
	while (store_next(&scan))
	{
		TallyKey key = read_key(&scan.row);

		merged = hash_search(merge.tallies, &key, HASH_FIND, NULL);
		if (!merged)
			merged = begin_pruning(&merge, key, scan.row.values[scan.row.column]);
		if (!merged)
			continue;
		read_records(&scan.row, merge_record, &merge);
		store_delete_current(&scan);
		write_checkpoint(merged);
	}
	store_end(&scan);

	hash_seq_init(&rest, merge.tallies);
	while ((merged = hash_seq_search(&rest)) != NULL)
		write_checkpoint(merged);
	change_log_truncate(segment, cursor);
}

void
checkpoint_discard(TallyTest unwanted, void *arg)
{
	bool any = false;
	StoreScan scan;

	lock_take(LOCK_CHECKPOINTS, 0);
	store_begin(&scan, TABLE_CHECKPOINT, NULL);
	while (store_next(&scan))
		if (unwanted(arg, read_key(&scan.row)))
		{
			store_delete_current(&scan);
			any = true;
		}
	store_end(&scan);
	if (any)
		store_announce_change(TABLE_CHECKPOINT);
}
