#include "capture/change_log.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/store.h"
#include "compat.h"
#include "support/workers.h"

#define SEGMENT_TURN_USECS (4 * USECS_PER_SEC)

/* A segment that reaches 16 MB may have nobody to empty it, so writers call for a janitor. */
#define NEGLECTED_BLOCKS (16 * 1024 * 1024 / BLCKSZ)
#define BLOCKS_BETWEEN_CALLS 256

#define SMALLEST_ROW_BYTES 48

static_assert(MAX_RECORD_BYTES + 64 < MaxHeapTupleSize, "a record must fit on a page");

typedef struct PageMemo
{
	uint16 seen_count;
	bool closed; /* all its rows are seen, and no more will fit */
	uint8 seen[MaxHeapTuplesPerPage / 8 + 1];
} PageMemo;

typedef struct SegmentMemo
{
	Oid filenode; /* invalid until the segment is first read */
	BlockNumber capacity;
	PageMemo *pages;
} SegmentMemo;

struct LogCursor
{
	SegmentMemo segments[LOG_SEGMENTS];
};

static Oid
segment_relid(int segment)
{
	return store_relid(TABLE_FIRST_LOG_SEGMENT + segment);
}

int
change_log_active_segment(void)
{
	return (int) ((uint64) GetCurrentTimestamp() / SEGMENT_TURN_USECS % LOG_SEGMENTS);
}

static Relation
open_for_append(void)
{
	int active = change_log_active_segment();

	for (int i = 0; i < LOG_SEGMENTS; i++)
	{
		Oid relid = segment_relid((active + i) % LOG_SEGMENTS);

		if (ConditionalLockRelationOid(relid, RowExclusiveLock))
			return table_open(relid, NoLock);
	}
	/* Only a superuser's own command locks them all. */
	return table_open(segment_relid(active), RowExclusiveLock);
}

static void
append_row(Relation segment, const uint8 *records, size_t size)
{
	Datum value = bytea_datum(records, size);
	bool isnull = false;
	HeapTuple tuple = heap_form_tuple(RelationGetDescr(segment), &value, &isnull);
	BlockNumber block;

	heap_insert(segment, tuple, GetCurrentCommandId(true), HEAP_INSERT_NO_LOGICAL, NULL);
	block = ItemPointerGetBlockNumber(&tuple->t_self);
	if (block >= NEGLECTED_BLOCKS && block % BLOCKS_BETWEEN_CALLS == 0 &&
		ItemPointerGetOffsetNumber(&tuple->t_self) == FirstOffsetNumber)
		worker_launch(WORKER_JANITOR, MyDatabaseId);
	heap_freetuple(tuple);
	pfree(DatumGetPointer(value));
}

/* How many of these bytes, in whole records, go into one row? */
static size_t
row_size(GmsReader records)
{
	const uint8 *start = records.next;
	size_t size = gms_remaining(&records);
	Record record;

	if (size > MAX_RECORD_BYTES)
		while (record_next(&records, &record) && records.next - start <= MAX_RECORD_BYTES)
			size = records.next - start;
	return size;
}

void
change_log_append(const GmsBuffer *records)
{
	GmsReader rest = gms_reader(records->data, records->length);
	Relation segment;

	if (records->length == 0)
		return;
	segment = open_for_append();
	while (gms_remaining(&rest) > 0)
	{
		size_t size = row_size(rest);

		append_row(segment, gms_get_bytes(&rest, size), size);
	}
	table_close(segment, NoLock);
}

static void
unlock_first(int segments)
{
	for (int segment = 0; segment < segments; segment++)
		UnlockRelationOid(segment_relid(segment), AccessShareLock);
}

bool
change_log_lock(bool wait)
{
	for (int segment = 0; segment < LOG_SEGMENTS; segment++)
	{
		if (wait)
			LockRelationOid(segment_relid(segment), AccessShareLock);
		else if (!ConditionalLockRelationOid(segment_relid(segment), AccessShareLock))
		{
			unlock_first(segment);
			return false;
		}
	}
	return true;
}

void
change_log_unlock(void)
{
	unlock_first(LOG_SEGMENTS);
}

/* Finds the rows that the snapshot sees and the memo has not, and notes them there. */
static int
collect_new_rows(Relation segment, Buffer buffer, Snapshot snapshot, PageMemo *memo,
				 HeapTupleHeader *rows)
{
	Page page = BufferGetPage(buffer);
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	int count = 0;

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last && memo->seen_count < last;
		 offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		uint8 bit = 1 << (offset % 8);
		HeapTupleData tuple = {.t_tableOid = RelationGetRelid(segment)};

		if ((memo->seen[offset / 8] & bit) || !ItemIdIsNormal(item))
			continue;
		tuple.t_data = (HeapTupleHeader) PageGetItem(page, item);
		tuple.t_len = ItemIdGetLength(item);
		ItemPointerSet(&tuple.t_self, BufferGetBlockNumber(buffer), offset);
		if (!HeapTupleSatisfiesVisibility(&tuple, snapshot, buffer))
			continue;
		memo->seen[offset / 8] |= bit;
		memo->seen_count++;
		rows[count++] = tuple.t_data;
	}
	memo->closed =
		last > 0 && memo->seen_count == last && PageGetHeapFreeSpace(page) < SMALLEST_ROW_BYTES;
	return count;
}

static void
read_page(Relation segment, BlockNumber block, Snapshot snapshot, PageMemo *memo,
		  RecordVisitor visit, void *arg)
{
	Buffer buffer = ReadBuffer(segment, block);
	HeapTupleHeader rows[MaxHeapTuplesPerPage];
	int count;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	count = collect_new_rows(segment, buffer, snapshot, memo, rows);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);

	for (int i = 0; i < count; i++)
	{
		const char *value = (const char *) rows[i] + rows[i]->t_hoff;
		GmsReader records = gms_reader(VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
		Record record;

		while (record_next(&records, &record))
			visit(arg, &record);
	}
	ReleaseBuffer(buffer);
}

static void
grow_memo(LogCursor *cursor, SegmentMemo *memo, BlockNumber blocks)
{
	PageMemo *pages;

	if (blocks <= memo->capacity)
		return;
	pages = MemoryContextAllocZero(GetMemoryChunkContext(cursor), sizeof(PageMemo) * 2 * blocks);
	if (memo->pages)
	{
		memcpy(pages, memo->pages, sizeof(PageMemo) * memo->capacity);
		pfree(memo->pages);
	}
	memo->pages = pages;
	memo->capacity = 2 * blocks;
}

void
change_log_read(int segment, Snapshot snapshot, LogCursor *cursor, RecordVisitor visit, void *arg)
{
	Relation relation = table_open(segment_relid(segment), NoLock);
	BlockNumber blocks = RelationGetNumberOfBlocks(relation);
	SegmentMemo *memo = cursor ? &cursor->segments[segment] : NULL;

	if (memo)
	{
		memo->filenode = relation->rd_rel->relfilenode;
		grow_memo(cursor, memo, blocks);
	}
	for (BlockNumber block = 0; block < blocks; block++)
	{
		PageMemo unseen = {0};
		PageMemo *page = memo ? &memo->pages[block] : &unseen;

		CHECK_FOR_INTERRUPTS();
		if (!page->closed)
			read_page(relation, block, snapshot, page, visit, arg);
	}
	table_close(relation, NoLock);
}

Size
change_log_size(int segment)
{
	Relation relation;
	BlockNumber blocks;

	if (!ConditionalLockRelationOid(segment_relid(segment), AccessShareLock))
		return 0;
	relation = table_open(segment_relid(segment), NoLock);
	blocks = RelationGetNumberOfBlocks(relation);
	table_close(relation, AccessShareLock);
	return (Size) blocks * BLCKSZ;
}

bool
change_log_try_seize(int segment)
{
	/* The exclusive lock costs a transaction id, so first see whether writers are in the way. */
	return ConditionalLockRelationOid(segment_relid(segment), ShareLock) &&
		   ConditionalLockRelationOid(segment_relid(segment), AccessExclusiveLock);
}

void
change_log_truncate(int segment, LogCursor *cursor)
{
	Relation relation = table_open(segment_relid(segment), NoLock);

	RelationSetNewRelfilenumber(relation, relation->rd_rel->relpersistence);
	pgstat_count_truncate(relation);
	if (cursor)
	{
		SegmentMemo *memo = &cursor->segments[segment];

		if (memo->pages)
			pfree(memo->pages);
		*memo = (SegmentMemo){.filenode = relation->rd_rel->relfilenode};
	}
	table_close(relation, NoLock);
}

LogCursor *
log_cursor_create(MemoryContext context)
{
	return MemoryContextAllocZero(context, sizeof(LogCursor));
}

bool
log_cursor_is_outdated(const LogCursor *cursor)
{
	bool outdated = false;

	for (int segment = 0; segment < LOG_SEGMENTS; segment++)
	{
		Relation relation = table_open(segment_relid(segment), NoLock);

		outdated |= relation->rd_rel->relfilenode != cursor->segments[segment].filenode;
		table_close(relation, NoLock);
	}
	return outdated;
}

static bool
page_has_unseen_rows(Relation segment, BlockNumber block, const PageMemo *memo)
{
	Buffer buffer = ReadBuffer(segment, block);
	bool has_more;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	has_more = PageGetMaxOffsetNumber(BufferGetPage(buffer)) > memo->seen_count;
	UnlockReleaseBuffer(buffer);
	return has_more;
}

bool
log_cursor_may_lag(const LogCursor *cursor)
{
	bool lags;

	if (!change_log_lock(false))
		return true;
	lags = log_cursor_is_outdated(cursor);
	for (int segment = 0; segment < LOG_SEGMENTS && !lags; segment++)
	{
		Relation relation = table_open(segment_relid(segment), NoLock);
		BlockNumber blocks = RelationGetNumberOfBlocks(relation);
		const SegmentMemo *memo = &cursor->segments[segment];

		lags = blocks > memo->capacity;
		for (BlockNumber block = 0; block < blocks && !lags; block++)
			lags = !memo->pages[block].closed &&
				   page_has_unseen_rows(relation, block, &memo->pages[block]);
		table_close(relation, NoLock);
	}
	change_log_unlock();
	return lags;
}
