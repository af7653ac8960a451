/*
 * Coverage and width of the 95% intervals, printed for each workload. Width is given as a share of
 * the textbook's, which is sqrt(8 / width) * sqrt(F_left * F_right) on either side.
 */
#include "unit_test.h"

#include <math.h>

#include "core/hash.h"
#include "core/skim.h"
#include "join_trial.h"

#define DEFAULT_SEEDS 200
#define CONFIDENCE 0.95
#define LEAST_COVERAGE 0.93
#define TOP 10
#define SEEDS_A_PINNED_TRIAL 4

/* Key k counts 1 + top / k^skew. The right side has the same counts, from key `offset` on. */
typedef struct Workload
{
	const char *name;
	int keys;
	double top;
	double skew;
	int offset;
} Workload;

/* About sqrt(width) equal keys are the hard case: one collision is just beyond the margin. */
static const Workload workloads[] = {
	{"3 rows", 3, 0, 0, 1},
	{"one dominant key", 2000, 1e5, 20, 0},
	{"40 uniform keys", 40, 99, 0, 0},
	{"64 uniform keys", 64, 99, 0, 0},
	{"90 uniform keys", 90, 99, 0, 0},
	{"130 uniform keys", 130, 99, 0, 0},
	{"5000 uniform keys", 5000, 99, 0, 1000},
	{"Zipf", 2000, 1e5, 1, 3},
	{"no match, 50 keys", 50, 99, 0, 50},
	{"no match, Zipf", 2000, 1e5, 1, 2000},
};

static const GmsShape shape = {GMS_DEFAULT_DEPTH, GMS_DEFAULT_WIDTH, 0};

typedef struct Score
{
	double trials;
	double covered;
	double width;
} Score;

typedef enum Question
{
	SELF_JOIN,
	JOIN,
	SELF_JOIN_BY_MEDIAN,
	JOIN_BY_MEDIAN,
	PINNED_SELF_JOIN,
	PINNED_JOIN,
	KEY_COUNT,
	QUESTIONS
} Question;

static void
add_trial(Score *score, GmsInterval interval, double exact, double textbook_scale)
{
	assert_true(interval.low <= interval.estimate && interval.estimate <= interval.high);
	score->trials++;
	score->covered += interval.low <= exact && exact <= interval.high;
	score->width += (interval.high - interval.low) / (2 * sqrt(8.0 / shape.width) * textbook_scale);
}

static void
add_join(Score *scores, Question question, GmsInterval interval, double mean, double exact,
		 double self_join)
{
	GmsInterval narrowed = gms_interval_given_mean(interval, mean, shape);

	add_trial(&scores[question], gms_interval_of_count(narrowed), exact, self_join);
	add_trial(&scores[question + SELF_JOIN_BY_MEDIAN], gms_interval_of_count(interval), exact,
			  self_join);
}

/* As after sampling a huge table: the candidates are known, but next to nothing of their counts. */
static void
add_key_counts(Score *score, int64_t *counters, const GmsUpdate *keys, int count, double self_join)
{
	GmsCandidate candidates[20 * TOP];
	int listed = count < (int) LENGTH_OF(candidates) ? count : (int) LENGTH_OF(candidates);
	GmsResidue residue;

	for (int i = 0; i < listed; i++)
		candidates[i] = (GmsCandidate){.hash = keys[i].hash, .bounds = {0, INT32_MAX}};
	residue = gms_skim(counters, shape, candidates, listed);
	for (int i = 0; i < listed; i += 1 + listed / TOP)
		add_trial(score, gms_skimmed_count(&residue, &candidates[i], CONFIDENCE),
				  (double) keys[i].weight, sqrt(self_join));
	assert_true(fabs(gms_skimmed_self_join(&residue, candidates, listed) / self_join - 1) < 0.06);
}

static void
add_pinned_joins(Score *scores, const Workload *workload, const int64_t *counts, int seed,
				 const double *exact)
{
	KeyCount *keys = calloc(2 * (size_t) workload->keys, sizeof *keys);
	Join join = {.nodes = 1,
				 .sides = {{keys, workload->keys}, {keys + workload->keys, workload->keys}}};
	GmsShape used;

	for (int k = 0; k < workload->keys; k++)
	{
		join.sides[0].keys[k] = (KeyCount){k, counts[k], 0};
		join.sides[1].keys[k] = (KeyCount){k + workload->offset, counts[k], 0};
	}
	for (Question question = SELF_JOIN; question <= JOIN; question++)
	{
		join.function = question == JOIN ? GMS_JOIN : GMS_SELF_JOIN;
		add_trial(&scores[PINNED_SELF_JOIN + question], trial_with_pins(&join, shape, seed, &used),
				  exact[question], exact[SELF_JOIN]);
	}
	free(keys);
}

static void
run_trial(const Workload *workload, const int64_t *counts, int seed, Score *scores)
{
	size_t size = gms_shape_counters(shape);
	static int64_t left[2 * GMS_DEFAULT_DEPTH * GMS_DEFAULT_WIDTH];
	int64_t *right = left + size;
	GmsUpdate *keys = calloc(workload->keys, sizeof *keys);
	double exact[2] = {0};
	double estimate;

	memset(left, 0, sizeof left);
	for (int k = 0; k < workload->keys; k++)
		keys[k] = (GmsUpdate){gms_hash_word(k + workload->offset, gms_hash_seed(seed)), counts[k]};
	gms_sketch_update(right, shape, keys, workload->keys);
	for (int k = 0; k < workload->keys; k++)
	{
		keys[k].hash = gms_hash_word(k, gms_hash_seed(seed));
		exact[SELF_JOIN] += (double) (counts[k] * counts[k]);
		if (k >= workload->offset)
			exact[JOIN] += (double) (counts[k] * counts[k - workload->offset]);
	}
	gms_sketch_update(left, shape, keys, workload->keys);

	estimate = gms_join_size(left, left, shape);
	add_join(scores, SELF_JOIN, gms_self_join_interval(estimate, shape, CONFIDENCE),
			 gms_mean_join_size(left, left, shape), exact[SELF_JOIN], exact[SELF_JOIN]);
	add_join(scores, JOIN,
			 gms_join_interval(gms_join_size(left, right, shape), estimate,
							   gms_join_size(right, right, shape), shape, CONFIDENCE),
			 gms_mean_join_size(left, right, shape), exact[JOIN], exact[SELF_JOIN]);
	if (seed % SEEDS_A_PINNED_TRIAL == 0)
		add_pinned_joins(scores, workload, counts, seed, exact);
	add_key_counts(&scores[KEY_COUNT], left, keys, workload->keys, exact[SELF_JOIN]);
	free(keys);
}

/* A published protocol knows only the median of the rows, which cannot be bounded as tightly. */
static void
intervals_cover_at_half_the_textbook_width(void **state)
{
	static const double widest[QUESTIONS] = {0.5, 0.5, 0.72, 0.72, 0.5, 0.5, 0.5};
	const char *wanted = getenv("GMSKETCH_SEEDS");
	long seeds = wanted ? strtol(wanted, NULL, 10) : DEFAULT_SEEDS;

	print_message("%-18s %12s %12s %12s %12s %12s %12s %12s\n", "coverage, width", "self-join",
				  "join", "median self", "median join", "pinned self", "pinned join", "key count");
	for (const Workload *workload = workloads; workload < workloads + LENGTH_OF(workloads);
		 workload++)
	{
		int64_t *counts = calloc(workload->keys, sizeof *counts);
		Score scores[QUESTIONS] = {0};

		for (int k = 0; k < workload->keys; k++)
			counts[k] = 1 + (int64_t) (workload->top / pow(k + 1, workload->skew));
		for (int seed = 0; seed < seeds; seed++)
			run_trial(workload, counts, seed, scores);
		free(counts);

		print_message("%-18s", workload->name);
		for (const Score *score = scores; score < scores + QUESTIONS; score++)
			print_message("  %5.1f%% %.2f", 100 * score->covered / score->trials,
						  score->width / score->trials);
		print_message("\n");
		for (int i = 0; i < QUESTIONS; i++)
		{
			assert_true(scores[i].covered >= LEAST_COVERAGE * scores[i].trials);
			assert_true(scores[i].width <= widest[i] * scores[i].trials);
		}
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_cover_at_half_the_textbook_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
