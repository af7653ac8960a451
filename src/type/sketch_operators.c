/* Sums and differences of sketches. Comparison needs no C: equal sketches have equal bytes. */
#include "type/sketch_value.h"

static Datum
combine(FunctionCallInfo fcinfo, int sign, const char *action)
{
	StoredSketch left = sketch_open(PG_GETARG_DATUM(0));
	StoredSketch right = sketch_open(PG_GETARG_DATUM(1));
	GmsSketch sum;
	Datum result;

	sketch_check_compatible(&left.header, &right.header, action);
	sum = sketch_read(left);
	sketch_add_stored(&sum, right, sign);
	result = sketch_from_state(&sum);
	gms_sketch_free(&sum);
	return result;
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_add);
Datum
gmsketch_sketch_add(PG_FUNCTION_ARGS)
{
	return combine(fcinfo, 1, "add");
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_subtract);
Datum
gmsketch_sketch_subtract(PG_FUNCTION_ARGS)
{
	return combine(fcinfo, -1, "subtract");
}
