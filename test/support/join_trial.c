#include "join_trial.h"

#include "core/hash.h"
#include "core/memory.h"
#include "core/profile.h"

#define ALL_NODES (-1)

static GmsUpdate
update_of(const KeyCount *key, int seed)
{
	return (GmsUpdate){gms_hash_word((uint64_t) key->key, gms_hash_seed(seed)), key->count};
}

static int64_t *
count_side(const JoinSide *side, int node, GmsShape plain, GmsPins pins, int seed)
{
	GmsShape shape = gms_pinned_shape(plain, pins);
	GmsPinIndex *index = gms_pin_index_create(pins);
	int64_t *vector = gms_alloc(gms_shape_counters(shape) * sizeof *vector);
	GmsUpdate *updates = gms_alloc((side->count + 1) * sizeof *updates);
	size_t count = 0;

	for (const KeyCount *key = side->keys; key < side->keys + side->count; key++)
		if (node == ALL_NODES || key->node == node)
		{
			GmsUpdate update = update_of(key, seed);

			updates[count++] = (GmsUpdate){gms_pin_alias(index, update.hash), update.weight};
		}
	gms_sketch_update(vector, shape, updates, count);
	gms_free(updates);
	gms_free(index);
	return vector;
}

/* A census that never fills up gives the same result at any capacity. */
static GmsProfile
profile_node(const JoinSide *side, int node, GmsShape plain, int seed)
{
	int64_t *sketch = count_side(side, node, plain, (GmsPins){0}, seed);
	size_t capacity = GMS_CENSUS_CAPACITY;
	GmsProfile profile;
	GmsCensus census;

	while (capacity / 2 > side->count + 1)
		capacity /= 2;
	census = gms_census_create(capacity);
	for (const KeyCount *key = side->keys; key < side->keys + side->count; key++)
		if (key->node == node)
			gms_census_add(&census, update_of(key, seed), 1);
	profile = gms_profile_create(&census, 1, sketch, plain);
	gms_free(census.entries);
	gms_free(sketch);
	return profile;
}

static GmsInterval
answer_with(const Join *join, GmsShape plain, GmsPins pins, int seed)
{
	GmsProblem problem = {.function = join->function, .shape = gms_pinned_shape(plain, pins)};
	int64_t *inputs[GMS_MAX_INPUTS] = {0};
	GmsAnswer answer;

	for (int i = 0; i < gms_function_inputs(join->function); i++)
		inputs[i] = count_side(&join->sides[i], ALL_NODES, plain, pins, seed);
	answer = gms_exact_answer(&problem, (const int64_t *const *) inputs);
	for (int i = 0; i < GMS_MAX_INPUTS; i++)
		gms_free(inputs[i]);
	return gms_interval_of_count(gms_answer_interval(&problem, &answer, 0, TRIAL_CONFIDENCE));
}

GmsInterval
trial_with_pins(const Join *join, GmsShape plain, int seed, GmsShape *used)
{
	int sides = gms_function_inputs(join->function);
	GmsProfile profiles[GMS_MAX_INPUTS] = {0};
	GmsInterval interval;
	GmsPins pins;

	for (int i = 0; i < sides; i++)
		for (int node = 0; node < join->nodes; node++)
		{
			GmsProfile profile = profile_node(&join->sides[i], node, plain, seed);

			gms_profile_add(&profiles[i], &profile);
			gms_profile_free(&profile);
		}
	pins = gms_pins_choose(profiles, sides, plain);
	if (!gms_pins_pay(&profiles[0], &profiles[sides - 1], plain, (GmsPins){0}, pins))
		pins.count = 0;
	*used = gms_pinned_shape(plain, pins);
	interval = answer_with(join, plain, pins, seed);
	gms_free((void *) pins.hashes);
	for (int i = 0; i < sides; i++)
		gms_profile_free(&profiles[i]);
	return interval;
}

GmsInterval
trial_in_same_memory(const Join *join, GmsShape shape, int seed)
{
	int columns_for_hashes = (shape.pinned + shape.depth - 1) / shape.depth;

	return answer_with(join, (GmsShape){shape.depth, shape.width + columns_for_hashes, 0},
					   (GmsPins){0}, seed);
}
