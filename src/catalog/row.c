#include "catalog/row.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/tuplestore.h"

#include "compat.h"

Datum
bytea_datum(const void *bytes, size_t size)
{
	return PointerGetDatum(cstring_to_text_with_len(size ? bytes : "", (int) size));
}

GmsReader
bytea_reader(Datum value)
{
	bytea *bytes = DatumGetByteaPP(value);

	return gms_reader(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes));
}

void
row_put_nullable(StoreRow *row, Datum value, bool isnull)
{
	Assert(row->column < STORE_MAX_COLUMNS);
	row->values[row->column] = value;
	row->nulls[row->column++] = isnull;
}

void
row_put(StoreRow *row, Datum value)
{
	row_put_nullable(row, value, false);
}

void
row_put_oid(StoreRow *row, Oid value)
{
	row_put_nullable(row, ObjectIdGetDatum(value), !OidIsValid(value));
}

void
row_put_text(StoreRow *row, const char *value)
{
	row_put_nullable(row, value ? CStringGetTextDatum(value) : 0, value == NULL);
}

void
row_put_bytes(StoreRow *row, const void *bytes, size_t size)
{
	row_put(row, bytea_datum(bytes, size));
}

void
row_put_interval(StoreRow *row, GmsInterval interval)
{
	row_put_nullable(row, Float8GetDatum(interval.estimate), gms_interval_is_null(interval));
	row_put_nullable(row, Float8GetDatum(interval.low), gms_interval_is_null(interval));
	row_put_nullable(row, Float8GetDatum(interval.high), gms_interval_is_null(interval));
}

GmsInterval
row_get_interval(StoreRow *row)
{
	bool is_null = row_next_is_null(row);
	GmsInterval interval;

	interval.estimate = DatumGetFloat8(row_get(row));
	interval.low = DatumGetFloat8(row_get(row));
	interval.high = DatumGetFloat8(row_get(row));
	return is_null ? GMS_NULL_INTERVAL : interval;
}

void
row_put_list(StoreRow *row, const List *list, Oid element_type)
{
	ArrayBuildState *array = initArrayResult(element_type, CurrentMemoryContext, false);
	ListCell *cell;

	foreach(cell, list)
		accumArrayResult(array,
						 element_type == TEXTOID ? CStringGetTextDatum(lfirst(cell))
												 : ObjectIdGetDatum(lfirst_oid(cell)),
						 false, element_type, CurrentMemoryContext);
	row_put(row, makeArrayResult(array, CurrentMemoryContext));
}

bool
row_next_is_null(const StoreRow *row)
{
	return row->nulls[row->column];
}

Datum
row_get(StoreRow *row)
{
	int column = row->column++;

	return row->nulls[column] ? 0 : row->values[column];
}

char *
row_get_text(StoreRow *row)
{
	Datum value = row_get(row);

	return value ? TextDatumGetCString(value) : NULL;
}

GmsReader
row_get_bytes(StoreRow *row)
{
	return bytea_reader(row_get(row));
}

List *
row_get_list(StoreRow *row)
{
	Datum value = row_get(row);
	ArrayType *array;
	ArrayIterator elements;
	List *list = NIL;
	bool isnull;

	if (!value)
		return NIL;
	array = DatumGetArrayTypeP(value);
	elements = array_create_iterator(array, 0, NULL);
	while (array_iterate(elements, &value, &isnull))
	{
		if (isnull)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("array must not contain nulls"));
		list = ARR_ELEMTYPE(array) == TEXTOID ? lappend(list, TextDatumGetCString(value))
											  : lappend_oid(list, DatumGetObjectId(value));
	}
	array_free_iterator(elements);
	return list;
}

Datum
row_return(StoreRow *row, FunctionCallInfo fcinfo)
{
	TupleDesc columns = fcinfo->flinfo->fn_extra;

	if (!columns)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

		/* A call in FROM has worked the columns out already. */
		if (result && IsA(result, ReturnSetInfo) && result->expectedDesc)
			columns = CreateTupleDescCopy(result->expectedDesc);
		else
			get_call_result_type(fcinfo, NULL, &columns);
		fcinfo->flinfo->fn_extra = BlessTupleDesc(columns);
		MemoryContextSwitchTo(caller);
	}
	return HeapTupleGetDatum(heap_form_tuple(columns, row->values, row->nulls));
}

void
row_return_next(StoreRow *row, FunctionCallInfo fcinfo)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	tuplestore_putvalues(result->setResult, result->setDesc, row->values, row->nulls);
}
