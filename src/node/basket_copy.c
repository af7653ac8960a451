#include "node/basket_copy.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "capture/counter.h"
#include "core/vector.h"
#include "core/voting/basket_store.h"
#include "support/guard.h"

#define BLOCKS_PER_CHUNK 16
#define MAX_ITEM_BYTES 2000

/* Items are not forgotten one by one. Once this many more are known than rows, all are. */
#define SPARE_ITEMS (2 * GMS_MAX_CANDIDATES)

/* Neighbouring blocks, as they were when last read. */
typedef struct Chunk
{
	GmsBatch batch;
	int64 *checksum; /* NULL if it has no rows */
} Chunk;

typedef struct CopiedLeaf
{
	Oid relid;
	List *chunks;
} CopiedLeaf;

struct BasketCopy
{
	MemoryContext context;
	GmsBasketStore baskets;
	GmsShape shape;
	int64 *checksum;
	List *leaves; /* in the order of the last survey's */
	bool loaded;

	/* A sweep takes each leaf's last chunk, then each one's last but one, and so on. */
	int from_end;
	int next_leaf;
};

enum
{
	KEY_BASKET,
	KEY_ITEM,
	KEYS
};

/* One call of basket_copy_refresh. */
typedef struct Refresh
{
	BasketCopy *copy;
	const Survey *survey;
	const int64 *wanted;
	Milliseconds deadline;
	MemoryContext garbage;
	Evaluator *evaluator;
	KeyHasher *hashers[KEYS];
	Oid item_output;
	GmsBasketRow *rows; /* of the chunk at hand */
	uint32 row_count;
	int64 *checksum; /* likewise */
} Refresh;

static size_t
checksum_bytes(const BasketCopy *copy)
{
	return gms_shape_counters(copy->shape) * sizeof(int64);
}

BasketCopy *
basket_copy_create(GmsVoter *voter, GmsShape checksum_shape)
{
	BasketCopy *copy = palloc0(sizeof *copy);

	copy->context = CurrentMemoryContext;
	copy->shape = checksum_shape;
	copy->checksum = palloc0(checksum_bytes(copy));
	gms_basket_store_init(&copy->baskets, voter);
	return copy;
}

GmsMiner *
basket_copy_miner(BasketCopy *copy)
{
	return &copy->baskets.miner;
}

bool
basket_copy_matches(const BasketCopy *copy, const int64 *checksum)
{
	return checksum && memcmp(copy->checksum, checksum, checksum_bytes(copy)) == 0;
}

bool
basket_copy_is_loaded(const BasketCopy *copy)
{
	return copy->loaded;
}

static void
replace_chunk(BasketCopy *copy, Chunk *chunk, const GmsBasketRow *rows, uint32 count,
			  const int64 *checksum)
{
	MemoryContext caller = MemoryContextSwitchTo(copy->context);

	gms_basket_store_replace(&copy->baskets, &chunk->batch, rows, count);
	if (chunk->checksum)
	{
		gms_vector_subtract(copy->checksum, chunk->checksum, gms_shape_counters(copy->shape));
		pfree(chunk->checksum);
	}
	chunk->checksum = NULL;
	if (count > 0)
	{
		chunk->checksum = memcpy(palloc(checksum_bytes(copy)), checksum, checksum_bytes(copy));
		gms_vector_add(copy->checksum, checksum, gms_shape_counters(copy->shape));
	}
	MemoryContextSwitchTo(caller);
}

static void
resize_leaf(BasketCopy *copy, CopiedLeaf *leaf, BlockNumber blocks)
{
	MemoryContext caller = MemoryContextSwitchTo(copy->context);
	int chunks = (int) (((uint64) blocks + BLOCKS_PER_CHUNK - 1) / BLOCKS_PER_CHUNK);

	while (list_length(leaf->chunks) < chunks)
		leaf->chunks = lappend(leaf->chunks, palloc0(sizeof(Chunk)));
	while (list_length(leaf->chunks) > chunks)
	{
		replace_chunk(copy, llast(leaf->chunks), NULL, 0, NULL);
		pfree(llast(leaf->chunks));
		leaf->chunks = list_delete_last(leaf->chunks);
	}
	MemoryContextSwitchTo(caller);
}

static CopiedLeaf *
take_leaf(List **leaves, Oid relid)
{
	CopiedLeaf *leaf;
	ListCell *cell;

	foreach(cell, *leaves)
		if (((CopiedLeaf *) lfirst(cell))->relid == relid)
		{
			leaf = lfirst(cell);
			*leaves = foreach_delete_current(*leaves, cell);
			return leaf;
		}
	leaf = palloc0(sizeof *leaf);
	leaf->relid = relid;
	return leaf;
}

/* Takes a list of Leaf, and drops the rows of all others. */
static void
follow_leaves(BasketCopy *copy, const List *leaves)
{
	MemoryContext caller = MemoryContextSwitchTo(copy->context);
	List *old = copy->leaves;
	ListCell *cell;

	copy->leaves = NIL;
	foreach(cell, leaves)
		copy->leaves = lappend(copy->leaves, take_leaf(&old, ((Leaf *) lfirst(cell))->relid));
	foreach(cell, old)
		resize_leaf(copy, lfirst(cell), 0);
	list_free_deep(old);
	MemoryContextSwitchTo(caller);
}

static void
start_over(BasketCopy *copy)
{
	GmsMiner old;

	follow_leaves(copy, NIL);
	old = copy->baskets.miner;
	gms_basket_store_free(&copy->baskets);
	gms_basket_store_init(&copy->baskets, old.voter);
	copy->baskets.miner.castings = old.castings;
	copy->loaded = false;
	copy->from_end = copy->next_leaf = 0;
}

static uint64
hash_key(const Refresh *refresh, int key)
{
	uint64 hash;

	(void) key_hash(refresh->hashers[key], &evaluator_key_values(refresh->evaluator)[key],
					&(bool){false}, &hash);
	return hash;
}

static uint32
place_item(const Refresh *refresh)
{
	GmsMiner *miner = basket_copy_miner(refresh->copy);
	uint64 hash = hash_key(refresh, KEY_ITEM);
	uint32 place = gms_miner_find_item(miner, hash);
	MemoryContext caller;
	char *name;

	if (place != GMS_NOWHERE)
		return place;
	name = OidOutputFunctionCall(refresh->item_output,
								 evaluator_key_values(refresh->evaluator)[KEY_ITEM]);
	if (strlen(name) > MAX_ITEM_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("an item must be at most %d bytes long as text", MAX_ITEM_BYTES));
	name = pg_server_to_any(name, (int) strlen(name), PG_UTF8);
	caller = MemoryContextSwitchTo(refresh->copy->context);
	place = gms_miner_add_item(miner, hash, name);
	MemoryContextSwitchTo(caller);
	return place;
}

static void
take_row(Refresh *refresh, TupleTableSlot *row, const Leaf *leaf)
{
	MemoryContext caller;
	GmsUpdate update;

	refresh->rows = gms_room_for_one_more(refresh->rows, refresh->row_count, sizeof(GmsBasketRow));
	caller = MemoryContextSwitchTo(refresh->garbage);
	if (evaluator_read_row(refresh->evaluator, row, leaf->columns, &update) == ROW_COUNTED)
	{
		gms_sketch_update(refresh->checksum, refresh->copy->shape, &update, 1);
		refresh->rows[refresh->row_count++] =
			(GmsBasketRow){hash_key(refresh, KEY_BASKET), place_item(refresh)};
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(refresh->garbage);
	CHECK_FOR_INTERRUPTS();
}

static void
scan_chunk(Refresh *refresh, Relation table, const Leaf *leaf, int number)
{
	TupleTableSlot *row = table_slot_create(table, NULL);
	ItemPointerData first;
	ItemPointerData last;
	TableScanDesc scan;

	if (!table->rd_tableam->scan_getnextslot_tidrange)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("table \"%s\" cannot be read by ranges of blocks",
					   RelationGetRelationName(table)));
	refresh->row_count = 0;
	memset(refresh->checksum, 0, checksum_bytes(refresh->copy));
	ItemPointerSet(&first, (BlockNumber) number * BLOCKS_PER_CHUNK, FirstOffsetNumber);
	ItemPointerSet(&last, (BlockNumber) (number + 1) * BLOCKS_PER_CHUNK - 1, MaxOffsetNumber);
	scan = table_beginscan_tidrange(table, GetActiveSnapshot(), &first, &last);
	while (table_scan_getnextslot_tidrange(scan, ForwardScanDirection, row))
		take_row(refresh, row, leaf);
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(row);
}

static void
keep_chunk(const Refresh *refresh, Chunk *chunk)
{
	BasketCopy *copy = refresh->copy;

	if (chunk->checksum && memcmp(chunk->checksum, refresh->checksum, checksum_bytes(copy)) == 0)
		return;
	if (refresh->row_count > chunk->batch.count && copy->baskets.row_count > MAX_COPIED_ROWS)
	{
		/* The sweep goes on, so that it finds the rows that are deleted to make room. */
		copy->next_leaf++;
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a rule set can have at most %d rows on one node", MAX_COPIED_ROWS));
	}
	replace_chunk(copy, chunk, refresh->rows, refresh->row_count, refresh->checksum);
}

static void
refresh_next_chunk(Refresh *refresh)
{
	BasketCopy *copy = refresh->copy;
	CopiedLeaf *leaf = list_nth(copy->leaves, copy->next_leaf);
	int number = list_length(leaf->chunks) - 1 - copy->from_end;

	if (number >= 0)
	{
		Relation table = table_open(leaf->relid, NoLock);

		scan_chunk(refresh, table, list_nth(refresh->survey->leaves, copy->next_leaf), number);
		table_close(table, NoLock);
		keep_chunk(refresh, list_nth(leaf->chunks, number));
	}
	copy->next_leaf++;
}

/* Returns the number of chunks in the longest. */
static int
measure_leaves(BasketCopy *copy)
{
	int longest = 0;
	ListCell *cell;

	foreach(cell, copy->leaves)
	{
		CopiedLeaf *leaf = lfirst(cell);
		Relation table = table_open(leaf->relid, NoLock);

		resize_leaf(copy, leaf, RelationGetNumberOfBlocks(table));
		table_close(table, NoLock);
		longest = Max(longest, list_length(leaf->chunks));
	}
	return longest;
}

/* It reads at least one chunk, however long the preparations have taken. */
static void
sweep(Refresh *refresh)
{
	BasketCopy *copy = refresh->copy;
	int longest = measure_leaves(copy);

	for (bool begun = false; !basket_copy_matches(copy, refresh->wanted); begun = true)
	{
		if (copy->next_leaf >= list_length(copy->leaves))
		{
			copy->next_leaf = 0;
			copy->from_end++;
		}
		if (copy->from_end >= longest)
			break;
		if (begun && clock_now() >= refresh->deadline)
			return;
		refresh_next_chunk(refresh);
	}
	copy->loaded = true;
	copy->from_end = copy->next_leaf = 0;
}

/* The survey took no lock, so it is made again. */
static void
confirm_survey(Refresh *refresh)
{
	const List *tables = refresh->survey->tables;
	bool locked = true;
	ListCell *cell;

	foreach(cell, tables)
		locked = locked && ConditionalLockRelationOid(lfirst_oid(cell), AccessShareLock);
	if (locked)
		refresh->survey = survey_strictly(refresh->survey->summary);
	if (!locked || !equal(tables, refresh->survey->tables))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE), errmsg("the table is being altered"));
	if (list_length(refresh->survey->expression->keys) != KEYS)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("the basket and the item must each be an expression"));
}

static void
prepare_keys(Refresh *refresh)
{
	const Expression *expression = refresh->survey->expression;
	Expression part = *expression;
	bool is_varlena;

	refresh->evaluator = evaluator_create(expression);
	for (int key = 0; key < KEYS; key++)
	{
		part.keys = list_make1(list_nth(expression->keys, key));
		refresh->hashers[key] = expression_create_hasher(&part);
	}
	getTypeOutputInfo(exprType(list_nth(expression->keys, KEY_ITEM)), &refresh->item_output,
					  &is_varlena);
}

/* The subtransaction around this is what ends the read-only state. */
static void
refresh_as_author(void *arg)
{
	Refresh *refresh = arg;
	AuthorScope scope;

	confirm_survey(refresh);
	prepare_keys(refresh);
	follow_leaves(refresh->copy, refresh->survey->leaves);
	scope = author_enter(refresh->survey->summary, true);
	XactReadOnly = true;
	PushActiveSnapshot(GetLatestSnapshot());
	sweep(refresh);
	PopActiveSnapshot();
	author_leave(scope);
}

ErrorData *
basket_copy_refresh(BasketCopy *copy, const Survey *survey, const int64 *checksum,
					Milliseconds deadline)
{
	Refresh refresh = {
		copy,
		survey,
		checksum,
		deadline,
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch basket", ALLOCSET_DEFAULT_SIZES),
		.checksum = palloc(checksum_bytes(copy))};
	ErrorData *error;

	if (copy->baskets.miner.item_count > 2 * copy->baskets.row_count + SPARE_ITEMS)
		start_over(copy);
	error = run_guarded(refresh_as_author, &refresh);

	/* That can strike in the middle of a change to the copy. */
	if (error && error->sqlerrcode == ERRCODE_OUT_OF_MEMORY)
		ReThrowError(error);
	MemoryContextDelete(refresh.garbage);
	return error;
}
