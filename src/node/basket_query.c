#include "node/basket_query.h"

#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"
#include "utils/varlena.h"

#include "capture/expression.h"
#include "catalog/store.h"
#include "catalog/wire.h"
#include "compat.h"

/* Takes a query's rows one by one, so that none is kept. Their first column is the item. */
typedef struct RowSink
{
	DestReceiver receiver;
	const BasketQuery *query;
	bool (*take)(struct RowSink *sink, TupleTableSlot *row); /* false to stop */
	MemoryContext lasting;
	MemoryContext garbage; /* current while a row is taken */
} RowSink;

typedef struct ItemSink
{
	RowSink sink;
	FmgrInfo output;
	GmsBuffer *out;
	size_t most_bytes;
} ItemSink;

typedef struct BasketSink
{
	RowSink sink;
	ItemList *listed;
	GmsBaskets *baskets;
	TypeCacheEntry *type; /* of a basket; NULL before the first row */
	Datum basket;
} BasketSink;

/* Each query looks its names up anew, and a renamed schema could lead them elsewhere. */
static void
start_rows(DestReceiver *receiver, int operation, TupleDesc columns)
{
	const BasketQuery *query = ((RowSink *) receiver)->query;

	if (getBaseType(TupleDescAttr(columns, 0)->atttypid) != query->item.type)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("the item's type changed while it was being read"));
}

static bool
receive_row(TupleTableSlot *row, DestReceiver *receiver)
{
	RowSink *sink = (RowSink *) receiver;
	MemoryContext caller = MemoryContextSwitchTo(sink->garbage);
	bool wants_more;

	slot_getallattrs(row);
	wants_more = sink->take(sink, row);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(sink->garbage);
	return wants_more;
}

static void
end_rows(DestReceiver *receiver)
{
}

static void
run_query(const char *sql, DestReceiver *receiver)
{
	SPI_connect();
	if (SPI_execute_extended(sql, &(SPIExecuteOptions){.read_only = true, .dest = receiver}) < 0)
		elog(ERROR, "could not run \"%s\"", sql);
	SPI_finish();
}

static void
pour_rows(const BasketQuery *query, const char *sql, RowSink *sink)
{
	sink->receiver = (DestReceiver){receive_row, start_rows, end_rows, end_rows, DestTuplestore};
	sink->query = query;
	sink->lasting = CurrentMemoryContext;
	sink->garbage =
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch row", ALLOCSET_DEFAULT_SIZES);
	PushActiveSnapshot(query->snapshot);
	run_query(sql, &sink->receiver);
	PopActiveSnapshot();
	MemoryContextDelete(sink->garbage);
}

static Oid
lock_relation(const char *name)
{
	Oid relid =
		RangeVarGetRelid(makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(name))),
						 AccessShareLock, false);

	if (relid < FirstNormalObjectId || get_rel_namespace(relid) == store_namespace())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot read baskets from \"%s\", which is a system table", name));
	return relid;
}

static Node *
parse(Expression *expression, const char *role, const char *text, Oid type)
{
	return linitial(parse_clause(expression, role, text, type));
}

static Node *
number_as_in_table(Node *node, void *columns)
{
	if (node && IsA(node, Var))
		return list_nth(columns, ((Var *) node)->varattno - 1);
	return expression_tree_mutator(node, number_as_in_table, columns);
}

/* Users' text reaches a query only by way of PostgreSQL's parser and deparser. */
static char *
deparse(const Expression *expression, Node *tree)
{
	Oid relid = expression->binding.relid;

	return deparse_expression(number_as_in_table(tree, expression->columns),
							  deparse_context_for(get_rel_name(relid), relid), false, false);
}

/* Nodes may differ in the widths of columns and the labels of enums, yet must read all items. */
static ItemType
portable_type(Node *item)
{
	Oid type = getBaseType(exprType(item));

	if (type == INT2OID || type == INT4OID)
		return (ItemType){INT8OID, -1, InvalidOid};
	if (type_is_enum(type))
		return (ItemType){TEXTOID, -1, DEFAULT_COLLATION_OID};
	return (ItemType){type == VARCHAROID ? TEXTOID : type,
					  type == RECORDOID ? key_expression_typmod(item) : -1, exprCollation(item)};
}

/* Returns a query for the basket and the item of each row of the relation. */
static char *
select_rows(const Summary *summary, const char *name, const char *basket, ItemType *type)
{
	const Spec *spec = summary->spec;
	Oid relid = lock_relation(name);
	Expression expression = {.summary = summary, .binding.relid = relid};
	char *relation = quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
												get_rel_name(relid));
	Node *item;
	char *item_text;

	/* This locks partitions and views' tables too; one rewritten after the snapshot looks empty. */
	run_query(psprintf("SELECT FROM %s LIMIT 0", relation), None_Receiver);

	item = parse(&expression, "item", spec->key, InvalidOid);
	item_text = deparse(&expression, item);
	*type = portable_type(item);
	if (type->type != getBaseType(exprType(item)))
		item_text = psprintf("CAST(%s AS %s)", item_text, format_type_be_qualified(type->type));
	return psprintf(
		"SELECT %s, %s FROM %s WHERE %s",
		deparse(&expression, parse(&expression, "basket", basket, InvalidOid)), item_text, relation,
		spec->filter ? deparse(&expression, parse(&expression, "filter", spec->filter, BOOLOID))
					 : "true");
}

void
basket_query_open(BasketQuery *query, const Summary *summary, const char *basket)
{
	const Spec *spec = summary->spec;
	const List *names = spec->shards ? spec->shards : list_make1(spec->relation);
	StringInfoData rows;
	ListCell *name;

	initStringInfo(&rows);
	appendStringInfo(&rows, "FROM (%s",
					 select_rows(summary, linitial(names), basket, &query->item));
	foreach(name, list_copy_tail(names, 1))
	{
		ItemType type;

		appendStringInfo(&rows, " UNION ALL %s", select_rows(summary, lfirst(name), basket, &type));
		if (memcmp(&type, &query->item, sizeof type) != 0)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("shards %s and %s differ in the item's type or collation",
						   (char *) linitial(names), (char *) lfirst(name)));
	}
	appendStringInfoString(
		&rows, ") baskets (basket, item) WHERE basket IS NOT NULL AND item IS NOT NULL");
	query->rows = rows.data;
	query->snapshot =
		RegisterSnapshotOnOwner(GetTransactionSnapshot(), TopTransactionResourceOwner);
}

void
basket_query_close(BasketQuery *query)
{
	UnregisterSnapshotFromOwner(query->snapshot, TopTransactionResourceOwner);
	query->snapshot = InvalidSnapshot;
}

static bool
take_item(RowSink *sink, TupleTableSlot *row)
{
	ItemSink *items = (ItemSink *) sink;

	wire_put_text(items->out, OutputFunctionCall(&items->output, row->tts_values[0]));
	return items->out->length <= items->most_bytes;
}

void
basket_query_put_items(const BasketQuery *query, int64 least_rows, size_t most_bytes,
					   GmsBuffer *out)
{
	ItemSink items = {.sink.take = take_item, .out = out, .most_bytes = most_bytes};
	Oid output;
	bool is_varlena;

	/* Once it is allocated, the buffer grows in its own memory context. */
	(void) gms_buffer_reserve(out, 1);
	getTypeOutputInfo(query->item.type, &output, &is_varlena);
	fmgr_info(output, &items.output);
	pour_rows(query,
			  psprintf("SELECT item %s GROUP BY item "
					   "HAVING pg_catalog.count(*) OPERATOR(pg_catalog.>=) " INT64_FORMAT,
					   query->rows, least_rows),
			  &items.sink);
}

static void
begin_basket(BasketSink *sink, TupleTableSlot *row)
{
	Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, 1);
	MemoryContext caller = MemoryContextSwitchTo(sink->sink.lasting);

	if (!sink->type)
		sink->type = lookup_type_cache(getBaseType(column->atttypid), TYPECACHE_EQ_OPR_FINFO);
	else if (!column->attbyval)
		pfree(DatumGetPointer(sink->basket));
	sink->basket = datumCopy(row->tts_values[1], column->attbyval, column->attlen);
	MemoryContextSwitchTo(caller);
	gms_baskets_begin_next(sink->baskets);
}

static bool
take_basket_row(RowSink *row_sink, TupleTableSlot *row)
{
	BasketSink *sink = (BasketSink *) row_sink;
	Oid collation = TupleDescAttr(row->tts_tupleDescriptor, 1)->attcollation;
	int item = item_list_find(sink->listed, row->tts_values[0]);

	if (!sink->type || !DatumGetBool(FunctionCall2Coll(&sink->type->eq_opr_finfo, collation,
													   sink->basket, row->tts_values[1])))
		begin_basket(sink, row);
	if (item >= 0)
		gms_baskets_add(sink->baskets, item);
	return true;
}

void
basket_query_fill(const BasketQuery *query, ItemList *listed, GmsBaskets *baskets)
{
	BasketSink sink = {.sink.take = take_basket_row, .listed = listed, .baskets = baskets};

	pour_rows(query, psprintf("SELECT item, basket %s ORDER BY basket", query->rows), &sink.sink);
}
