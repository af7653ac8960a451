/* Keys of several fields, given one by one or as a row. */
#include "type/key_part.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "core/hash.h"
#include "core/sketch_format.h"
#include "type/key.h"

typedef struct FieldsPart
{
	KeyPart part;
	int count;
	KeyPart *fields[FLEXIBLE_ARRAY_MEMBER]; /* NULL for a dropped column */
} FieldsPart;

/* `descriptor` is a private copy, which every row is checked against before it is taken apart. */
typedef struct RowPart
{
	KeyPart part;
	KeyPart *fields;
	TupleDesc descriptor;
	TypeCacheEntry *named_type; /* NULL for an anonymous row */
	uint64 named_type_version;
	int32 checked_typmod;
	Datum *values;
	bool *nulls;
} RowPart;

/* A field of type InvalidOid is a dropped column. */
KeyPart *
key_fields_part(KeyContext *context, int count, const KeyType *types)
{
	FieldsPart *list = key_part_allocate(offsetof(FieldsPart, fields) + count * sizeof(KeyPart *),
										 (KeyPart){NULL, context, NULL, RECORDOID});
	StringInfoData family;

	initStringInfo(&family);
	appendStringInfoChar(&family, '(');
	list->count = count;
	for (int i = 0; i < count; i++)
	{
		if (!OidIsValid(types[i].type))
			continue;
		list->fields[i] = key_part_create(context, types[i]);
		appendStringInfo(&family, "%s%s", family.len > 1 ? "," : "", list->fields[i]->family);
		if (family.len > GMS_MAX_FAMILY_LENGTH / 2)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("a sketch's key has too many fields"));
	}
	appendStringInfoChar(&family, ')');
	list->part.family = family.data;
	return &list->part;
}

bool
key_hash_fields(KeyPart *part, const Datum *values, const bool *nulls, uint64 *hash)
{
	FieldsPart *list = (FieldsPart *) part;
	uint64 seed = part->context->seed;
	uint64 chain = seed;
	bool complete = true;

	for (int i = 0; i < list->count; i++)
	{
		if (!list->fields[i])
			continue;
		chain = gms_hash_pair(chain, key_hash_nullable(list->fields[i], values[i], nulls[i]), seed);
		complete &= !nulls[i];
	}
	*hash = chain;
	return complete;
}

/* Steps over the "(" or "," at `*rest`, and takes the family of one field. */
static const char *
take_field_family(const char **rest)
{
	const char *start;
	int nesting = 0;

	if (!*rest || (**rest != '(' && **rest != ','))
		return NULL;
	for (start = ++*rest; **rest && (nesting > 0 || !strchr(",)", **rest)); ++*rest)
		nesting += (**rest == '(') - (**rest == ')');
	return pnstrdup(start, *rest - start);
}

static void
describe_row(RowPart *row, int32 typmod, const char *wanted_family)
{
	TupleDesc descriptor = lookup_rowtype_tupdesc_copy(row->part.type, typmod);
	KeyType *types = palloc0(descriptor->natts * sizeof(KeyType));

	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(descriptor, i);

		if (!field->attisdropped)
			types[i] = (KeyType){field->atttypid, field->atttypmod, field->attcollation,
								 take_field_family(&wanted_family)};
	}
	row->fields = key_fields_part(row->part.context, descriptor->natts, types);
	row->descriptor = descriptor;
	row->values = palloc(descriptor->natts * sizeof(Datum));
	row->nulls = palloc(descriptor->natts * sizeof(bool));
	row->checked_typmod = typmod;
	if (row->named_type)
		row->named_type_version = row->named_type->tupDesc_identifier;
}

/* A hasher may outlive an ALTER of its row type. */
static void
follow_named_type(RowPart *row)
{
	MemoryContext caller = MemoryContextSwitchTo(row->part.context->memory);

	describe_row(row, -1, NULL);
	MemoryContextSwitchTo(caller);
}

/* Each anonymous row brings its own type, and nothing makes those of one column agree. */
static void
check_anonymous_type(RowPart *row, HeapTupleHeader value)
{
	TupleDesc actual =
		lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(value), HeapTupleHeaderGetTypMod(value));
	bool same = actual->natts == row->descriptor->natts;

	for (int i = 0; same && i < actual->natts; i++)
		same = TupleDescAttr(actual, i)->atttypid == TupleDescAttr(row->descriptor, i)->atttypid;
	ReleaseTupleDesc(actual);
	if (!same)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot use rows of different types as keys of one sketch"),
				errhint("Cast the rows to one composite type."));
	if (HeapTupleHeaderGetTypeId(value) == RECORDOID)
		row->checked_typmod = HeapTupleHeaderGetTypMod(value);
}

bool
key_hash_row(KeyPart *part, Datum value, uint64 *hash)
{
	RowPart *row = (RowPart *) part;
	HeapTupleData tuple = {.t_data = DatumGetHeapTupleHeader(value)};

	if (row->named_type)
	{
		if (!row->named_type->tupDesc ||
			row->named_type->tupDesc_identifier != row->named_type_version)
			follow_named_type(row);
	}
	else if (HeapTupleHeaderGetTypMod(tuple.t_data) != row->checked_typmod)
		check_anonymous_type(row, tuple.t_data);
	tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
	heap_deform_tuple(&tuple, row->descriptor, row->values, row->nulls);
	return key_hash_fields(row->fields, row->values, row->nulls, hash);
}

static uint64
hash_inner_row(KeyPart *part, Datum value)
{
	uint64 hash;

	key_hash_row(part, value, &hash);
	return hash;
}

/* Positions count too: dropping a field and adding one of its type changes every value. */
static void
note_fields(const RowPart *row)
{
	const FieldsPart *list = (const FieldsPart *) row->fields;

	for (int i = 0; i < list->count; i++)
		key_note_catalog_fact(row->part.context, list->fields[i] ? list->fields[i]->family : "");
}

KeyPart *
key_row_part(KeyContext *context, KeyType type)
{
	RowPart *row =
		key_part_allocate(sizeof(RowPart), (KeyPart){hash_inner_row, context, NULL, type.type});

	if (type.type != RECORDOID)
		row->named_type = lookup_type_cache(type.type, TYPECACHE_TUPDESC);
	else if (type.typmod < 0)
		ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
				errmsg("cannot determine the fields of an anonymous row in a sketch's key"),
				errhint("Write ROW(...) in the call itself, or cast it to a composite type."));
	describe_row(row, type.typmod, type.wanted_family);
	row->part.family = row->fields->family;
	if (row->named_type)
		note_fields(row);
	return &row->part;
}

int32
key_row_typmod(Datum value)
{
	HeapTupleHeader row = DatumGetHeapTupleHeader(value);
	TupleDesc descriptor =
		lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(row), HeapTupleHeaderGetTypMod(row));

	check_stack_depth();
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(descriptor, i);
		bool is_null;
		Datum inner = GetAttributeByNum(row, field->attnum, &is_null);

		if (field->atttypid == RECORDOID && !is_null)
			field->atttypmod = key_row_typmod(inner);
	}
	descriptor->tdtypeid = RECORDOID;
	descriptor->tdtypmod = -1;
	return BlessTupleDesc(descriptor)->tdtypmod;
}

int32
key_expression_typmod(Node *expression)
{
	List *fields;
	TupleDesc descriptor;
	ListCell *cell;

	if (exprType(expression) != RECORDOID)
		return exprTypmod(expression);
	if (IsA(expression, Const) && !((Const *) expression)->constisnull)
		return key_row_typmod(((Const *) expression)->constvalue);
	if (!IsA(expression, RowExpr))
		return exprTypmod(expression);
	check_stack_depth();
	fields = ((RowExpr *) expression)->args;
	descriptor = ExecTypeFromExprList(fields);
	foreach(cell, fields)
		TupleDescAttr(descriptor, foreach_current_index(cell))->atttypmod =
			key_expression_typmod(lfirst(cell));
	return BlessTupleDesc(descriptor)->tdtypmod;
}
