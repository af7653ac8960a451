/* Pinned vectors, the choice of pins, and the default protocol over both. */
#include "unit_test.h"

#include <math.h>

#include "core/memory.h"
#include "core/profile.h"
#include "join_trial.h"
#include "simulated_network.h"

#define NODES 3

static const GmsShape small = {7, 128, 0};
static const GmsShape usual = {GMS_DEFAULT_DEPTH, GMS_DEFAULT_WIDTH, 0};

static uint64_t
hash_of(uint64_t key)
{
	return draw_bits(&key);
}

static int
compare_hashes(const void *left, const void *right)
{
	return (*(const uint64_t *) left > *(const uint64_t *) right) -
		   (*(const uint64_t *) left < *(const uint64_t *) right);
}

/* The keys from 0 on. */
static GmsPins
first_keys(uint64_t *hashes, int count)
{
	for (int key = 0; key < count; key++)
		hashes[key] = hash_of(key);
	qsort(hashes, count, sizeof *hashes, compare_hashes);
	return (GmsPins){hashes, count};
}

static void
pinning_and_unpinning_equal_counting_afresh(void **state)
{
	for (uint64_t seed = 0; seed < 100; seed++)
	{
		uint64_t random = seed << 32;
		GmsShape plain = {1 + (int) (seed % 9), 2 + (int) (draw_bits(&random) % 100), 0};
		uint64_t hashes[64];
		GmsPins pins = first_keys(hashes, (int) (draw_bits(&random) % (gms_most_pins(plain) + 1)));
		GmsPinIndex *index = gms_pin_index_create(pins);
		GmsShape shape = gms_pinned_shape(plain, pins);
		int64_t sketch[2000] = {0};
		int64_t vector[2000] = {0};
		int64_t counts[64] = {0};
		GmsUpdate aliased[700];
		int64_t *converted;

		for (size_t row = 0; row < LENGTH_OF(aliased); row++)
		{
			GmsUpdate update = {hash_of(draw_bits(&random) % 80), (int8_t) draw_bits(&random)};

			for (int i = 0; i < pins.count; i++)
				counts[i] += hashes[i] == update.hash ? update.weight : 0;
			gms_sketch_update(sketch, plain, &update, 1);
			aliased[row] = (GmsUpdate){gms_pin_alias(index, update.hash), update.weight};
		}
		gms_sketch_update(vector, shape, aliased, LENGTH_OF(aliased));
		assert_memory_equal(gms_pinned_counts(vector, plain), counts, pins.count * sizeof *counts);
		converted = gms_vector_unpin(vector, plain, pins);
		assert_memory_equal(converted, sketch, gms_shape_counters(plain) * sizeof *sketch);
		gms_free(converted);
		converted = gms_vector_pin(sketch, plain, pins, counts);
		assert_memory_equal(converted, vector, gms_shape_counters(shape) * sizeof *vector);
		gms_free(converted);
		gms_free(index);
	}
}

static void
pins_that_crowd_one_bucket_are_all_found(void **state)
{
	static uint64_t hashes[GMS_MAX_PINS];
	GmsPins pins = {hashes, GMS_MAX_PINS};
	GmsPinIndex *index;

	for (int i = 0; i < pins.count; i++)
		hashes[i] = UINT64_MAX - 2 * (uint64_t) (pins.count - 1 - i);
	index = gms_pin_index_create(pins);
	for (int i = 0; i < pins.count; i++)
	{
		assert_int_equal(gms_pin_alias(index, hashes[i]), i);
		assert_int_equal(gms_pin_hash(pins, i), hashes[i]);
		assert_int_equal(gms_pin_alias(index, hashes[i] - 1), hashes[i] - 1);
	}
	gms_free(index);
}

static void
pinned_shapes_stay_valid(void **state)
{
	static const GmsShape shapes[] = {
		{1, 1, 0}, {1, GMS_MAX_WIDTH - 5, 0}, {31, GMS_MAX_COUNTERS / 31, 0}, {7, 100000, 0}};

	for (size_t i = 0; i < LENGTH_OF(shapes); i++)
	{
		GmsPins most = {NULL, gms_most_pins(shapes[i])};

		assert_in_range(most.count, 0, GMS_MAX_PINS);
		assert_true(gms_shape_is_valid(gms_pinned_shape(shapes[i], most)));
	}
}

/* Whatever is read without failing is in order and in range. */
static void
damaged_pins_and_profiles_are_refused(void **state)
{
	uint64_t hashes[5];
	GmsPins pins = first_keys(hashes, LENGTH_OF(hashes));
	GmsUpdate keys[] = {{hashes[0], 7}, {hashes[1], -3}};
	GmsBuffer bytes = {0};
	uint64_t random = 0;
	int refused = 0;

	gms_pins_put(&bytes, pins);
	gms_profile_put(&bytes, &(GmsProfile){keys, LENGTH_OF(keys), 10, 4});
	for (int trial = 0; trial < 3000; trial++)
	{
		size_t place = draw_bits(&random) % bytes.length;
		uint8_t flip = trial == 0 ? 0 : (uint8_t) draw_bits(&random);
		GmsReader in = gms_reader(bytes.data, bytes.length);
		GmsProfile profile;
		GmsPins read;

		bytes.data[place] ^= flip;
		read = gms_pins_get(&in, small);
		profile = gms_profile_get(&in);
		bytes.data[place] ^= flip;
		if (flip == 0)
			assert_true(gms_finished(&in) && gms_pins_equal(read, pins) && profile.rest == 10 &&
						profile.keys[1].weight == -3);
		refused += !gms_finished(&in);
		for (int i = 1; i < read.count; i++)
			assert_true(read.hashes[i - 1] < read.hashes[i]);
		assert_true(!gms_finished(&in) || (isfinite(profile.rest) && profile.rest >= 0));
		gms_free((void *) read.hashes);
		gms_profile_free(&profile);
	}
	assert_true(refused > 100);
	gms_buffer_free(&bytes);
}

/* Key k counts 1 + top / k^skew on each node. */
static Join
like_nodes(int keys, double top, double skew, double *exact)
{
	JoinSide side = {calloc((size_t) keys * NODES, sizeof(KeyCount)), (size_t) keys * NODES};

	*exact = 0;
	for (int key = 0; key < keys; key++)
	{
		int64_t count = 1 + (int64_t) (top / pow(key + 1, skew));

		for (int node = 0; node < NODES; node++)
			side.keys[key * NODES + node] = (KeyCount){key, count, node};
		*exact += pow((double) count * NODES, 2);
	}
	return (Join){GMS_SELF_JOIN, NODES, {side}};
}

static void
pins_halve_the_error_of_skewed_keys(void **state)
{
	static const double skews[] = {0.6, 1, 1.5};
	static const GmsShape plain = {7, 512, 0};

	for (size_t i = 0; i < LENGTH_OF(skews); i++)
	{
		double exact;
		Join join = like_nodes(2000, 1e5, skews[i], &exact);
		double pinned_error = 0;
		double plain_error = 0;

		for (int seed = 0; seed < 20; seed++)
		{
			GmsShape used;

			pinned_error += fabs(trial_with_pins(&join, plain, seed, &used).estimate - exact);
			plain_error += fabs(trial_in_same_memory(&join, used, seed).estimate - exact);
		}
		assert_true(2 * pinned_error < plain_error);
		free(join.sides[0].keys);
	}
}

static void
nothing_is_pinned_where_nothing_is_gained(void **state)
{
	static const int key_counts[] = {1, 20, 12000};

	for (size_t i = 0; i < LENGTH_OF(key_counts); i++)
	{
		double exact;
		Join join = like_nodes(key_counts[i], 9, 0, &exact);
		GmsShape used;

		trial_with_pins(&join, usual, 0, &used);
		assert_int_equal(used.pinned, 0);
		free(join.sides[0].keys);
	}
}

/* A sample of whole blocks sees all of a clustered key's rows, or none. Key 0 alone is heavy. */
static void
a_clustered_sample_is_not_taken_for_skew(void **state)
{
	int64_t *sketch = gms_alloc(gms_shape_counters(usual) * sizeof *sketch);
	GmsCensus census = gms_census_create(GMS_CENSUS_CAPACITY);
	GmsProfile profile;
	GmsPins pins;

	for (uint64_t key = 0; key < 100000; key++)
	{
		gms_sketch_update(sketch, usual, &(GmsUpdate){hash_of(key), key ? 100 : 10000}, 1);
		if (key % 100 == 0)
			gms_census_add(&census, (GmsUpdate){hash_of(key), 100}, 1);
	}
	profile = gms_profile_create(&census, 100, sketch, usual);
	pins = gms_pins_choose(&profile, 1, usual);
	assert_non_null(bsearch(&(uint64_t){hash_of(0)}, pins.hashes, pins.count, sizeof(uint64_t),
							compare_hashes));
	assert_false(gms_pins_pay(&profile, &profile, usual, (GmsPins){0}, pins));
	gms_free((void *) pins.hashes);
	gms_profile_free(&profile);
	gms_free(census.entries);
	gms_free(sketch);
}

/* Returns the width of the standing interval, less the tolerance's, over that of the fresh one. */
static double
check_against_fresh(SimulatedNetwork *network)
{
	const GmsProblem *problem = &network->problem;
	int64_t sums[GMS_MAX_INPUTS][2000] = {0};
	GmsInterval standing;
	GmsInterval fresh;
	GmsAnswer exact;
	double slack;

	assert_true(network_settle(network) && network->refusals == 0 && network->answer.settled);
	for (int input = 0; input < network->inputs; input++)
		for (size_t i = 0; i < NODES * network->counters; i++)
			sums[input][i / NODES] += network->nodes[i % NODES].counters[input][i / NODES];
	exact = gms_exact_answer(problem, (const int64_t *[]){sums[0], sums[1]});
	fresh = gms_answer_interval(problem, &exact, 0, TRIAL_CONFIDENCE);
	standing = gms_answer_interval(problem, &network->answer, 0, TRIAL_CONFIDENCE);

	/* An unpinned join's sides are known only roughly. */
	slack = (problem->shape.pinned ? 1e-9 : problem->tolerance) * (fresh.high - fresh.low) + 1e-6;
	assert_true(fabs(standing.estimate - fresh.estimate) <=
				problem->tolerance * fabs(fresh.estimate));
	assert_true(network->answer.mean_low <= exact.mean_low + 1e-6 &&
				exact.mean_high <= network->answer.mean_high + 1e-6);
	assert_true(standing.low <= fresh.low + slack && fresh.high <= standing.high + slack);
	return (standing.high - standing.low - 2 * problem->tolerance * fabs(fresh.estimate)) /
		   (fresh.high - fresh.low);
}

static void
follow_changes(GmsFunction function, int pinned, double tolerance)
{
	uint64_t hashes[64];
	GmsPins pins = first_keys(hashes, pinned);
	GmsPinIndex *index = gms_pin_index_create(pins);
	SimulatedNetwork network = network_create(&(GmsProblem){.function = function,
															.shape = gms_pinned_shape(small, pins),
															.tolerance = tolerance},
											  NODES);
	uint64_t random = (uint64_t) pinned << 32;
	double widening = 0;

	for (int node = 0; node < NODES; node++)
		network_connect(&network, node);
	for (int row = 1; row <= 4000; row++)
	{
		/* The heavy keys move off the pins half-way. */
		uint64_t key = 1000 / (1 + draw_bits(&random) % 1000) + (row > 2000 ? 100 : 0);

		network_update(&network, row % NODES, row / NODES % network.inputs,
					   (GmsUpdate){gms_pin_alias(index, hash_of(key)), row % 7 ? 10 : -10});
		if (row % 100 == 0)
			widening = check_against_fresh(&network);
	}
	if (tolerance < 0.01)
		assert_true(widening < 1.03);
	network_destroy(&network);
	gms_free(index);
}

static void
the_standing_interval_holds_the_fresh_one_and_adds_only_the_tolerance(void **state)
{
	for (int pinned = 0; pinned <= 20; pinned += 20)
		for (GmsFunction function = GMS_SELF_JOIN; function <= GMS_JOIN; function++)
		{
			follow_changes(function, pinned, 0.1);
			follow_changes(function, pinned, 0.001);
		}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pinning_and_unpinning_equal_counting_afresh),
		cmocka_unit_test(pins_that_crowd_one_bucket_are_all_found),
		cmocka_unit_test(pinned_shapes_stay_valid),
		cmocka_unit_test(damaged_pins_and_profiles_are_refused),
		cmocka_unit_test(pins_halve_the_error_of_skewed_keys),
		cmocka_unit_test(nothing_is_pinned_where_nothing_is_gained),
		cmocka_unit_test(a_clustered_sample_is_not_taken_for_skew),
		cmocka_unit_test(the_standing_interval_holds_the_fresh_one_and_adds_only_the_tolerance),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
