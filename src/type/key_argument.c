#include "type/key_argument.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/typcache.h"

/* A typmod for the row's type that identifies the anonymous rows inside it too. */
static int32
typmod_of_row(Datum value)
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
			field->atttypmod = typmod_of_row(inner);
	}
	descriptor->tdtypeid = RECORDOID;
	descriptor->tdtypmod = -1;
	return BlessTupleDesc(descriptor)->tdtypmod;
}

KeyHasher *
key_argument_hasher(FunctionCallInfo fcinfo, int argument, Node *expression, int64 seed,
					const char *wanted_family)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, argument);
	int32 typmod = -1;

	if (!OidIsValid(type))
		elog(ERROR, "could not determine the type of a sketch's key");
	if (type == RECORDOID)
	{
		if (expression && IsA(expression, RowExpr))
			typmod = key_expression_typmod(expression);
		else if (!PG_ARGISNULL(argument))
			typmod = typmod_of_row(PG_GETARG_DATUM(argument));
		else
			return NULL;
	}
	return key_hasher_create_probe(type, typmod, PG_GET_COLLATION(), seed, wanted_family);
}
