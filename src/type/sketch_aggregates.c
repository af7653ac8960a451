/* sketch_agg and merge_agg. They share a state, so partial sketch_aggs combine as merge_agg does.
 */
#include "type/sketch_value.h"

#include "type/aggregate_call.h"
#include "type/key_argument.h"
#include "type/key_part.h"

/* The arguments of sketch_agg's support functions. Those after the key may be absent. */
enum
{
	ARG_STATE,
	ARG_KEY,
	ARG_WEIGHT,
	ARG_DEPTH,
	ARG_WIDTH,
	ARG_SEED,
	ARG_COUNT
};

/* Lives in `memory`, with its counters. */
typedef struct SketchState
{
	GmsSketch sketch;
	MemoryContext memory;
	KeyHasher *hasher;	/* sketch_agg's, shared among groups */
	KeyPart *plain_key; /* set if every row is just one value to count once */
	int64 merged;		/* merge_agg's count of sketches in the sum */
} SketchState;

/* What a call of sketch_agg keeps from group to group. */
typedef struct CachedHasher
{
	KeyHasher *hasher;
	int64 seed;
	bool only_key_varies;
} CachedHasher;

static SketchState *
state_argument(FunctionCallInfo fcinfo, int argument)
{
	return PG_ARGISNULL(argument) ? NULL : (SketchState *) PG_GETARG_POINTER(argument);
}

static MemoryContext
aggregate_memory(FunctionCallInfo fcinfo)
{
	MemoryContext memory;

	if (!AggCheckCallContext(fcinfo, &memory))
		elog(ERROR, "a sketch aggregate's support function was called outside an aggregate");
	return memory;
}

static SketchState *
create_state(MemoryContext memory, GmsSketchHeader header)
{
	SketchState *state = MemoryContextAllocZero(memory, sizeof(SketchState));

	state->sketch = gms_sketch_empty(header);
	state->memory = memory;
	return state;
}

/* The shape, unchecked, and the seed. An absent or NULL argument asks for the default. */
static inline GmsSketchHeader
requested_header(const NullableDatum *arguments, int count)
{
	GmsSketchHeader header = {.shape = {GMS_DEFAULT_DEPTH, GMS_DEFAULT_WIDTH, 0},
							  .seed = GMS_DEFAULT_SEED};

	if (count > ARG_DEPTH && !arguments[ARG_DEPTH].isnull)
		header.shape.depth = DatumGetInt32(arguments[ARG_DEPTH].value);
	if (count > ARG_WIDTH && !arguments[ARG_WIDTH].isnull)
		header.shape.width = DatumGetInt32(arguments[ARG_WIDTH].value);
	if (count > ARG_SEED && !arguments[ARG_SEED].isnull)
		header.seed = DatumGetInt64(arguments[ARG_SEED].value);
	return header;
}

static inline bool
same_request(const GmsSketchHeader *left, const GmsSketchHeader *right)
{
	return left->shape.depth == right->shape.depth && left->shape.width == right->shape.width &&
		   left->seed == right->seed;
}

static bool
only_key_varies(FunctionCallInfo fcinfo, List *call)
{
	for (int i = ARG_WEIGHT; i < PG_NARGS(); i++)
		if (!call || !IsA(list_nth(call, i - ARG_KEY), Const))
			return false;
	return true;
}

static const CachedHasher *
cached_hasher(FunctionCallInfo fcinfo, int64 seed)
{
	CachedHasher *cache = fcinfo->flinfo->fn_extra;

	if (!cache)
		cache = fcinfo->flinfo->fn_extra =
			MemoryContextAllocZero(fcinfo->flinfo->fn_mcxt, sizeof(CachedHasher));
	if (!cache->hasher || cache->seed != seed)
	{
		MemoryContext caller = MemoryContextSwitchTo(fcinfo->flinfo->fn_mcxt);
		List *calls = aggregate_candidate_calls(fcinfo);
		List *call = list_length(calls) == 1 ? linitial(calls) : NIL;
		Node *key = call ? linitial(call) : NULL;

		*cache = (CachedHasher){key_argument_hasher(fcinfo, ARG_KEY, key, seed, NULL), seed,
								only_key_varies(fcinfo, call)};
		MemoryContextSwitchTo(caller);
	}
	return cache;
}

static bool
has_unit_weight(FunctionCallInfo fcinfo)
{
	return PG_NARGS() <= ARG_WEIGHT ||
		   (!PG_ARGISNULL(ARG_WEIGHT) && PG_GETARG_INT64(ARG_WEIGHT) == 1);
}

/* Returns NULL while the key's family is unknown: only NULLs of an anonymous row type have come. */
static pg_noinline SketchState *
start_sketch(FunctionCallInfo fcinfo, GmsSketchHeader header, MemoryContext memory)
{
	const CachedHasher *cache = cached_hasher(fcinfo, header.seed);
	KeyHasher *hasher = cache->hasher;
	SketchState *state;

	sketch_checked_shape(header.shape.depth, header.shape.width);
	if (!hasher)
		return NULL;
	header.family = key_hasher_family(hasher);
	header.family_length = strlen(header.family);
	state = create_state(memory, header);
	state->hasher = hasher;
	if (cache->only_key_varies && has_unit_weight(fcinfo))
		state->plain_key = key_hasher_plain_part(hasher);
	return state;
}

static pg_noinline void
report_varying_request(const GmsSketchHeader *first, GmsSketchHeader later)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the depth, width and seed of sketch_agg must not vary within a group"),
			errdetail("One row has (%d, %d, %lld) and another has (%d, %d, %lld).",
					  first->shape.depth, first->shape.width, (long long) first->seed,
					  later.shape.depth, later.shape.width, (long long) later.seed));
}

static pg_noinline void
add_key(SketchState *state, uint64 hash, int64 weight)
{
	MemoryContext caller = MemoryContextSwitchTo(state->memory);

	gms_sketch_add_key(&state->sketch, hash, weight);
	MemoryContextSwitchTo(caller);
}

static inline void
count_key(SketchState *state, uint64 hash, int64 weight)
{
	if (weight != 1 || unlikely(!gms_sketch_try_queue(&state->sketch, hash)))
		add_key(state, hash, weight);
}

/* Adds `sign` times the row's weight to its key. */
static pg_attribute_always_inline void
count_row(FunctionCallInfo fcinfo, SketchState *state, int sign)
{
	int64 weight = 1;
	uint64 hash;

	if (PG_NARGS() > ARG_WEIGHT)
	{
		GmsSketchHeader requested = requested_header(fcinfo->args, PG_NARGS());

		if (!same_request(&state->sketch.header, &requested))
			report_varying_request(&state->sketch.header, requested);
		if (PG_ARGISNULL(ARG_WEIGHT))
			return;
		weight = PG_GETARG_INT64(ARG_WEIGHT);
		sketch_check_overflow(weight == PG_INT64_MIN);
	}
	if (key_hash(state->hasher, &fcinfo->args[ARG_KEY].value, &fcinfo->args[ARG_KEY].isnull, &hash))
		count_key(state, hash, sign * weight);
}

static pg_noinline Datum
add_any_row(FunctionCallInfo fcinfo)
{
	SketchState *state = state_argument(fcinfo, ARG_STATE);

	if (unlikely(!state))
		state = start_sketch(fcinfo, requested_header(fcinfo->args, PG_NARGS()),
							 aggregate_memory(fcinfo));
	if (state)
		count_row(fcinfo, state, 1);

	/* A moving aggregate must not return NULL, so a null pointer stands for no state. */
	PG_RETURN_POINTER(state);
}

/* The usual row takes a short path, since each instruction here shows in a scan's time. */
PG_FUNCTION_INFO_V1(gmsketch_sketch_agg_add);
Datum
gmsketch_sketch_agg_add(PG_FUNCTION_ARGS)
{
	SketchState *state = state_argument(fcinfo, ARG_STATE);

	if (unlikely(!state || !state->plain_key || PG_ARGISNULL(ARG_KEY)))
		return add_any_row(fcinfo);
	count_key(state, state->plain_key->hash(state->plain_key, PG_GETARG_DATUM(ARG_KEY)), 1);
	PG_RETURN_POINTER(state);
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_agg_remove);
Datum
gmsketch_sketch_agg_remove(PG_FUNCTION_ARGS)
{
	SketchState *state = state_argument(fcinfo, ARG_STATE);

	if (state)
		count_row(fcinfo, state, -1);
	PG_RETURN_POINTER(state);
}

static bool
constant_request(FunctionCallInfo fcinfo, List *call, GmsSketchHeader *header)
{
	NullableDatum arguments[ARG_COUNT] = {0};

	for (int i = ARG_DEPTH; i < PG_NARGS(); i++)
		if (!aggregate_constant_argument(fcinfo, list_nth(call, i - ARG_KEY), &arguments[i]))
			return false;
	*header = requested_header(arguments, PG_NARGS());
	return true;
}

/* The empty sketch that the query asks for, or NULL if only a row could tell which that is. */
static SketchState *
state_without_rows(FunctionCallInfo fcinfo)
{
	GmsSketchHeader header = requested_header(NULL, 0);
	List *calls = aggregate_candidate_calls(fcinfo);
	ListCell *cell;

	if (PG_NARGS() > ARG_DEPTH && (!calls || !constant_request(fcinfo, linitial(calls), &header)))
		return NULL;
	for_each_from(cell, calls, 1)
	{
		GmsSketchHeader other;

		if (!constant_request(fcinfo, lfirst(cell), &other) || !same_request(&header, &other))
			return NULL;
	}
	return start_sketch(fcinfo, header, CurrentMemoryContext);
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_agg_final);
Datum
gmsketch_sketch_agg_final(PG_FUNCTION_ARGS)
{
	SketchState *state = state_argument(fcinfo, ARG_STATE);

	if (!state)
		state = state_without_rows(fcinfo);
	if (!state)
		PG_RETURN_NULL();
	return sketch_from_state(&state->sketch);
}

/* Adds `sign` times a stored sketch. */
static SketchState *
merge(FunctionCallInfo fcinfo, SketchState *state, Datum value, int sign)
{
	StoredSketch stored = sketch_open(value);
	MemoryContext caller = MemoryContextSwitchTo(aggregate_memory(fcinfo));

	if (!state)
	{
		state = create_state(CurrentMemoryContext, stored.header);
		state->sketch.header.family = sketch_family(&stored.header);
	}
	sketch_check_compatible(&state->sketch.header, &stored.header, "merge");
	sketch_add_stored(&state->sketch, stored, sign);
	state->merged += sign;
	MemoryContextSwitchTo(caller);
	return state;
}

/* Also combines partial states. */
PG_FUNCTION_INFO_V1(gmsketch_merge_agg_add);
Datum
gmsketch_merge_agg_add(PG_FUNCTION_ARGS)
{
	SketchState *state = state_argument(fcinfo, 0);

	PG_RETURN_POINTER(PG_ARGISNULL(1) ? state : merge(fcinfo, state, PG_GETARG_DATUM(1), 1));
}

/* Returning NULL makes the window start again, which forgets the last sketch's header. */
PG_FUNCTION_INFO_V1(gmsketch_merge_agg_remove);
Datum
gmsketch_merge_agg_remove(PG_FUNCTION_ARGS)
{
	SketchState *state = state_argument(fcinfo, 0);

	if (PG_ARGISNULL(1))
		PG_RETURN_POINTER(state);
	if (!state || state->merged == 1)
		PG_RETURN_NULL();
	PG_RETURN_POINTER(merge(fcinfo, state, PG_GETARG_DATUM(1), -1));
}

/* Also serializes a partial state, whose stored form passes for a bytea. */
PG_FUNCTION_INFO_V1(gmsketch_merge_agg_final);
Datum
gmsketch_merge_agg_final(PG_FUNCTION_ARGS)
{
	SketchState *state = state_argument(fcinfo, 0);

	if (!state)
		PG_RETURN_NULL();
	return sketch_from_state(&state->sketch);
}

/* A partial state stays encoded: its only use is to be added, straight from these bytes. */
PG_FUNCTION_INFO_V1(gmsketch_sketch_deserialize);
Datum
gmsketch_sketch_deserialize(PG_FUNCTION_ARGS)
{
	PG_RETURN_POINTER(PG_GETARG_BYTEA_P_COPY(0));
}
