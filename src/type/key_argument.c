#include "type/key_argument.h"

#include "catalog/pg_type.h"

#include "type/key_part.h"

KeyHasher *
key_argument_hasher(FunctionCallInfo fcinfo, int argument, Node *expression, int64 seed,
					const char *wanted_family)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, argument);
	int32 typmod = -1;

	if (!OidIsValid(type))
		elog(ERROR, "could not determine the type of a sketch's key");
	if (type == RECORDOID && expression && (IsA(expression, RowExpr) || IsA(expression, Const)))
		typmod = key_expression_typmod(expression);
	if (type == RECORDOID && typmod < 0)
	{
		if (PG_ARGISNULL(argument))
			return NULL;
		typmod = key_row_typmod(PG_GETARG_DATUM(argument));
	}
	return key_hasher_create_probe(type, typmod, PG_GET_COLLATION(), seed, wanted_family);
}
