/* The aggregates over two conditions. Their state counts the rows of each pair of truth values. */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/array.h"

#include "compat.h"
#include "core/statistic/sums.h"
#include "core/statistic/value.h"
#include "core/vector.h"

#define CELLS 4

static int64 *
cells_of(ArrayType *state)
{
	if (ARR_NDIM(state) != 1 || ARR_DIMS(state)[0] != CELLS || ARR_HASNULL(state) ||
		ARR_ELEMTYPE(state) != INT8OID)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a contingency table must be an array of %d counts", CELLS));
	return (int64 *) ((char *) state + ARR_OVERHEAD_NONULLS(1));
}

static Datum
add_to_state(FunctionCallInfo fcinfo, const int64 *change)
{
	ArrayType *state = AggCheckCallContext(fcinfo, NULL) ? PG_GETARG_ARRAYTYPE_P(0)
														 : PG_GETARG_ARRAYTYPE_P_COPY(0);

	if (!gms_vector_add(cells_of(state), change, CELLS))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE), errmsg("bigint out of range"));
	PG_RETURN_ARRAYTYPE_P(state);
}

static Datum
count_row(FunctionCallInfo fcinfo, int sign)
{
	int64 change[CELLS] = {0};

	change[2 * !PG_GETARG_BOOL(1) + !PG_GETARG_BOOL(2)] = sign;
	return add_to_state(fcinfo, change);
}

PG_FUNCTION_INFO_V1(gmsketch_contingency_add);
Datum
gmsketch_contingency_add(PG_FUNCTION_ARGS)
{
	return count_row(fcinfo, 1);
}

PG_FUNCTION_INFO_V1(gmsketch_contingency_remove);
Datum
gmsketch_contingency_remove(PG_FUNCTION_ARGS)
{
	return count_row(fcinfo, -1);
}

PG_FUNCTION_INFO_V1(gmsketch_contingency_combine);
Datum
gmsketch_contingency_combine(PG_FUNCTION_ARGS)
{
	return add_to_state(fcinfo, cells_of(PG_GETARG_ARRAYTYPE_P(1)));
}

/* By the same formula as a monitor's, so that the two agree to the last digit. */
static Datum
finish(FunctionCallInfo fcinfo, const char *name)
{
	const GmsFormula *formula;
	int64 *counters;
	GmsValue value;

	if (!fcinfo->flinfo->fn_extra)
	{
		char *program = psprintf("count:0d count:1d count:2d count:3d %s ", name);
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		fcinfo->flinfo->fn_extra = gms_formula_compile(program);
		MemoryContextSwitchTo(caller);
	}
	formula = fcinfo->flinfo->fn_extra;
	counters = palloc0(gms_shape_counters(gms_sums_shape(formula)) * sizeof *counters);
	memcpy(counters, cells_of(PG_GETARG_ARRAYTYPE_P(0)), CELLS * sizeof *counters);
	value = gms_formula_value(formula, counters);
	if (value.is_null)
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(value.number);
}

PG_FUNCTION_INFO_V1(gmsketch_mutual_information_final);
Datum
gmsketch_mutual_information_final(PG_FUNCTION_ARGS)
{
	return finish(fcinfo, "mutual_information");
}

PG_FUNCTION_INFO_V1(gmsketch_chi_square_final);
Datum
gmsketch_chi_square_final(PG_FUNCTION_ARGS)
{
	return finish(fcinfo, "chi_square");
}
