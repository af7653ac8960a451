/* The SQL functions that read a sketch: estimates, their intervals, and its properties. */
#include "type/sketch_value.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "core/estimate.h"
#include "type/key_argument.h"

/* What frequency() keeps between calls, since one sketch is often asked about many keys. */
typedef struct FrequencyCache
{
	MemoryContext memory;
	Datum argument; /* a copy of the sketch as it was passed; 0 until all below is set */
	GmsSketch sketch;
	KeyHasher *hasher;
} FrequencyCache;

static Datum
row_result(FunctionCallInfo fcinfo, Datum *values)
{
	static bool no_nulls[4];
	TupleDesc descriptor = fcinfo->flinfo->fn_extra;

	if (!descriptor)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);

		if (get_call_result_type(fcinfo, NULL, &descriptor) != TYPEFUNC_COMPOSITE ||
			descriptor->natts > (int) lengthof(no_nulls))
			elog(ERROR, "a sketch function is declared with the wrong result type");
		fcinfo->flinfo->fn_extra = BlessTupleDesc(descriptor);
		MemoryContextSwitchTo(caller);
	}
	return HeapTupleGetDatum(heap_form_tuple(descriptor, values, no_nulls));
}

static Datum
interval_result(FunctionCallInfo fcinfo, GmsInterval interval)
{
	return row_result(fcinfo,
					  (Datum[]){Float8GetDatum(interval.estimate), Float8GetDatum(interval.low),
								Float8GetDatum(interval.high)});
}

static double
checked_fraction(const char *name, double value)
{
	if (!(value > 0 && value < 1))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be above 0 and below 1, not %g", name, value));
	return value;
}

static double
estimate_self_join(StoredSketch stored)
{
	GmsSketch sketch = sketch_read(stored);
	double estimate = gms_sketch_join_size(&sketch, &sketch);

	gms_sketch_free(&sketch);
	return estimate;
}

static double
estimate_join(StoredSketch stored_left, StoredSketch stored_right)
{
	GmsSketch left;
	GmsSketch right;
	double estimate;

	sketch_check_compatible(&stored_left.header, &stored_right.header, "join");
	if (gms_packed_join_size(stored_left.counters, stored_right.counters, stored_left.header.shape,
							 &estimate))
		return estimate;
	left = sketch_read(stored_left);
	right = sketch_read(stored_right);
	estimate = gms_sketch_join_size(&left, &right);
	gms_sketch_free(&left);
	gms_sketch_free(&right);
	return estimate;
}

static GmsInterval
narrow_interval(GmsInterval interval, StoredSketch stored_left, StoredSketch stored_right)
{
	GmsShape shape = stored_left.header.shape;
	GmsSketch left = sketch_read(stored_left);
	GmsSketch right = sketch_read(stored_right);
	double sum = gms_counters_dot(&left.counters, &right.counters, 0, gms_shape_counters(shape));

	gms_sketch_free(&left);
	gms_sketch_free(&right);
	return gms_interval_given_mean(interval, sum / shape.depth, shape);
}

PG_FUNCTION_INFO_V1(gmsketch_self_join_size);
Datum
gmsketch_self_join_size(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(estimate_self_join(sketch_open(PG_GETARG_DATUM(0))));
}

PG_FUNCTION_INFO_V1(gmsketch_join_size);
Datum
gmsketch_join_size(PG_FUNCTION_ARGS)
{
	PG_RETURN_FLOAT8(
		estimate_join(sketch_open(PG_GETARG_DATUM(0)), sketch_open(PG_GETARG_DATUM(1))));
}

PG_FUNCTION_INFO_V1(gmsketch_self_join_bounds);
Datum
gmsketch_self_join_bounds(PG_FUNCTION_ARGS)
{
	double confidence = checked_fraction("confidence", PG_GETARG_FLOAT8(1));
	StoredSketch stored = sketch_open(PG_GETARG_DATUM(0));
	GmsInterval interval =
		gms_self_join_interval(estimate_self_join(stored), stored.header.shape, confidence);

	return interval_result(fcinfo, narrow_interval(interval, stored, stored));
}

PG_FUNCTION_INFO_V1(gmsketch_join_bounds);
Datum
gmsketch_join_bounds(PG_FUNCTION_ARGS)
{
	double confidence = checked_fraction("confidence", PG_GETARG_FLOAT8(2));
	bool negative_counts = PG_GETARG_BOOL(3);
	StoredSketch left = sketch_open(PG_GETARG_DATUM(0));
	StoredSketch right = sketch_open(PG_GETARG_DATUM(1));
	double estimate = estimate_join(left, right);
	GmsInterval interval =
		gms_join_interval(estimate, estimate_self_join(left), estimate_self_join(right),
						  left.header.shape, confidence);

	interval = narrow_interval(interval, left, right);
	return interval_result(fcinfo, negative_counts ? interval : gms_interval_of_count(interval));
}

static KeyHasher *
create_probe(FunctionCallInfo fcinfo, const GmsSketchHeader *header)
{
	char *family = sketch_family(header);
	KeyHasher *hasher = key_argument_hasher(fcinfo, 1, NULL, header->seed, family);

	if (strcmp(key_hasher_family(hasher), family) != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot look up a key of a different family in a sketch"),
				errdetail("The sketch has %s keys and this key is %s.", family,
						  key_hasher_family(hasher)),
				errhint("Cast the key to the type that the sketch was built from."));
	return hasher;
}

static bool
is_cached(const FrequencyCache *cache, Datum argument)
{
	/* Equal bytes mean an equal value even for a TOAST pointer, unless that points into memory. */
	return cache->argument && !VARATT_IS_EXTERNAL_INDIRECT(DatumGetPointer(argument)) &&
		   datumIsEqual(cache->argument, argument, false, -1);
}

static FrequencyCache *
frequency_cache(FunctionCallInfo fcinfo)
{
	FrequencyCache *cache = fcinfo->flinfo->fn_extra;
	Datum argument = PG_GETARG_DATUM(0);
	MemoryContext caller;

	if (!cache)
	{
		cache = MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(FrequencyCache));
		cache->memory =
			AllocSetContextCreate(fcinfo->flinfo->fn_mcxt, "frequency", ALLOCSET_DEFAULT_SIZES);
		fcinfo->flinfo->fn_extra = cache;
	}
	if (is_cached(cache, argument))
		return cache;
	cache->argument = 0;
	MemoryContextReset(cache->memory);
	caller = MemoryContextSwitchTo(cache->memory);
	argument = datumCopy(argument, false, -1);
	cache->sketch = sketch_read(sketch_open(argument));
	cache->hasher = create_probe(fcinfo, &cache->sketch.header);
	cache->argument = argument;
	MemoryContextSwitchTo(caller);
	return cache;
}

PG_FUNCTION_INFO_V1(gmsketch_frequency);
Datum
gmsketch_frequency(PG_FUNCTION_ARGS)
{
	FrequencyCache *cache = frequency_cache(fcinfo);
	uint64 hash;

	if (!key_hash(cache->hasher, &fcinfo->args[1].value, &fcinfo->args[1].isnull, &hash))
		PG_RETURN_NULL();
	PG_RETURN_FLOAT8(gms_sketch_frequency(&cache->sketch, hash));
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_shape);
Datum
gmsketch_sketch_shape(PG_FUNCTION_ARGS)
{
	double epsilon = checked_fraction("epsilon", PG_GETARG_FLOAT8(0));
	double delta = checked_fraction("delta", PG_GETARG_FLOAT8(1));
	GmsShape shape;

	if (!gms_shape_for_error(epsilon, delta, &shape))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("no sketch is large enough for epsilon %g and delta %g", epsilon, delta),
				errdetail("A sketch has at most %d counters.", GMS_MAX_COUNTERS),
				errhint("Raise epsilon or delta."));
	return row_result(fcinfo, (Datum[]){Int32GetDatum(shape.depth), Int32GetDatum(shape.width)});
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_info);
Datum
gmsketch_sketch_info(PG_FUNCTION_ARGS)
{
	GmsSketchHeader header = sketch_open(PG_GETARG_DATUM(0)).header;

	return row_result(
		fcinfo, (Datum[]){Int32GetDatum(header.shape.depth), Int32GetDatum(header.shape.width),
						  Int64GetDatum(header.seed), CStringGetTextDatum(sketch_family(&header))});
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_counters);
Datum
gmsketch_sketch_counters(PG_FUNCTION_ARGS)
{
	GmsSketch sketch = sketch_read(sketch_open(PG_GETARG_DATUM(0)));
	int dimensions[] = {sketch.header.shape.depth, sketch.header.shape.width};
	Datum *elements = palloc(sketch.counters.count * sizeof(Datum));

	gms_counters_make_dense(&sketch.counters);
	for (size_t i = 0; i < sketch.counters.count; i++)
		elements[i] = Int64GetDatum(sketch.counters.dense[i]);
	PG_RETURN_ARRAYTYPE_P(construct_md_array(elements, NULL, 2, dimensions, (int[]){1, 1}, INT8OID,
											 sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}
