/* Intervals hold the exact answer as often as they promise, over many seeds and kinds of data. */
#include "unit_test.h"

#include <math.h>

#include "core/estimate.h"
#include "core/hash.h"

#define SEEDS 1000
#define MOST_KEYS 400
#define WIDTH 256

/* Key k has the count 1000 / k^skew on the left. On the right it has that of key k + shift. */
typedef struct Workload
{
	int keys;
	double skew;
	int shift;
} Workload;

/* A few equally heavy keys are the hard case: one collision among them is a large error. */
static const Workload workloads[] = {
	{MOST_KEYS, 0, 0}, {MOST_KEYS, 1, 0}, {MOST_KEYS, 1, 7}, {MOST_KEYS, 2, 1},
	{5, 0, 0},		   {12, 0, 0},		  {20, 0, 0},		 {30, 0, 0},
};

/* Each array is indexed by the left and right sides that are joined: LL, LR and RR. */
typedef struct Trial
{
	double exact[3];
	double estimate[3];
} Trial;

static Trial
run_trial(Workload workload, GmsShape shape, int seed)
{
	size_t count = gms_shape_counters(shape);
	int64_t *counters = test_calloc(2 * count, sizeof(int64_t));
	GmsUpdate updates[2][MOST_KEYS] = {0};
	Trial trial = {0};

	for (int key = 0; key < workload.keys; key++)
		updates[0][key] = (GmsUpdate){gms_hash_word(key, gms_hash_seed(seed)),
									  (int64_t) ceil(1000 / pow(key + 1, workload.skew))};
	for (int key = 0; key < workload.keys; key++)
		updates[1][key] = (GmsUpdate){updates[0][key].hash,
									  updates[0][(key + workload.shift) % workload.keys].weight};
	for (int side = 0; side < 2; side++)
		gms_sketch_update(counters + side * count, shape, updates[side], workload.keys);
	for (int pair = 0; pair < 3; pair++)
	{
		int left = pair / 2;
		int right = (pair + 1) / 2;

		for (int key = 0; key < workload.keys; key++)
			trial.exact[pair] += (double) (updates[left][key].weight * updates[right][key].weight);
		trial.estimate[pair] =
			gms_join_size(counters + left * count, counters + right * count, shape);
	}
	test_free(counters);
	return trial;
}

/* Allows three standard deviations of sampling error. */
static void
assert_rare(int misses, double chance)
{
	assert_in_range(misses, 0, SEEDS * chance + 3 * sqrt(SEEDS * chance * (1 - chance)));
}

static bool
misses(GmsInterval interval, double exact)
{
	assert_true(isfinite(interval.high));
	return exact < interval.low || exact > interval.high;
}

/* Returns how often the self-join's interval missed. */
static int
check_coverage(Workload workload, GmsShape shape, double confidence)
{
	int self_join_misses = 0;
	int join_misses = 0;

	for (int seed = 0; seed < SEEDS; seed++)
	{
		Trial trial = run_trial(workload, shape, seed);

		self_join_misses +=
			misses(gms_self_join_interval(trial.estimate[0], shape, confidence), trial.exact[0]);
		join_misses += misses(gms_join_interval(trial.estimate[1], trial.estimate[0],
												trial.estimate[2], shape, confidence),
							  trial.exact[1]);
	}
	assert_rare(self_join_misses, 1 - confidence);
	assert_rare(join_misses, 1 - confidence);
	return self_join_misses;
}

static void
intervals_cover_and_are_not_idly_wide(void **state)
{
	static const int depths[] = {1, 4, 7};

	for (size_t i = 0; i < LENGTH_OF(depths); i++)
	{
		int all_misses = 0;

		for (size_t j = 0; j < LENGTH_OF(workloads); j++)
			all_misses += check_coverage(workloads[j], (GmsShape){depths[i], WIDTH, 0}, 0.95);
		/* An even depth is given the interval of one row fewer, which may never miss. */
		assert_true(all_misses > 0 || depths[i] % 2 == 0);
	}
	check_coverage(workloads[0], (GmsShape){7, WIDTH, 0}, 0.5);
}

static void
a_shape_keeps_the_error_it_was_chosen_for(void **state)
{
	const double epsilon = 0.3;
	const double delta = 0.02;
	GmsShape shape;

	assert_true(gms_shape_for_error(epsilon, delta, &shape));
	for (size_t i = 0; i < LENGTH_OF(workloads); i++)
	{
		int errors = 0;

		for (int seed = 0; seed < SEEDS; seed++)
		{
			Trial trial = run_trial(workloads[i], shape, seed);

			errors += fabs(trial.estimate[1] - trial.exact[1]) >
					  epsilon * sqrt(trial.exact[0] * trial.exact[2]);
		}
		assert_rare(errors, delta);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_cover_and_are_not_idly_wide),
		cmocka_unit_test(a_shape_keeps_the_error_it_was_chosen_for),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
