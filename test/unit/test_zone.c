/* Every geometric bound against a numerical search among the counters themselves. */
#include "unit_test.h"

#include <math.h>

#include "core/protocol/functional_safe.h"
#include "core/protocol/geometric_ball.h"

#define SCENES 240
#define WIDTH 2
#define MOST_ROWS 13
#define MOST_COUNTERS (GMS_MAX_INPUTS * MOST_ROWS * WIDTH)
#define SEARCH_STEPS 400
#define SLOP 1e-6

/* A problem with its zone. A vector holds one input after the other. */
typedef struct Scene
{
	uint64_t random;
	GmsProblem problem;
	double threshold;
	int counters; /* in an input */
	int size;
	double unit; /* the zone's length of a unit vector */
	int64_t constant[MOST_COUNTERS];
	int64_t reference[MOST_COUNTERS];
	GmsZone zone;
} Scene;

typedef struct Vector
{
	double at[MOST_COUNTERS];
} Vector;

/* Uniform in [-1, 1). */
static double
draw_real(uint64_t *random)
{
	return (double) (int64_t) draw_bits(random) * 0x1p-63;
}

static int
compare_doubles(const void *left, const void *right)
{
	return (*(const double *) left > *(const double *) right) -
		   (*(const double *) left < *(const double *) right);
}

static double
value_of(const Scene *scene, const Vector *vector)
{
	int depth = scene->problem.shape.depth;
	double rows[MOST_ROWS] = {0};
	double sum = 0;

	for (int i = 0; i < scene->counters; i++)
	{
		double partner = scene->problem.function == GMS_LINEAR
							 ? (double) scene->constant[i]
							 : vector->at[scene->size - scene->counters + i];

		rows[i / WIDTH] += vector->at[i] * partner;
		sum += vector->at[i] * partner;
	}
	if (gms_protocol_takes_mean(scene->problem.protocol))
		return sum / depth;
	qsort(rows, (size_t) depth, sizeof(double), compare_doubles);
	return (rows[(depth - 1) / 2] + rows[depth / 2]) / 2;
}

static Vector
vector_of(const Scene *scene, const int64_t *counters)
{
	Vector vector = {0};

	for (int i = 0; i < scene->size; i++)
		vector.at[i] = (double) counters[i];
	return vector;
}

static Vector
add(Vector left, double times, const Vector *right)
{
	for (int i = 0; i < MOST_COUNTERS; i++)
		left.at[i] += times * right->at[i];
	return left;
}

static double
length_of(Vector vector)
{
	double square = 0;

	for (int i = 0; i < MOST_COUNTERS; i++)
		square += vector.at[i] * vector.at[i];
	return sqrt(square);
}

/* How far inside the band the value is. */
static double
leeway(const Scene *scene, Vector vector)
{
	double value = value_of(scene, &vector);

	return fmin(value - scene->zone.band.low, scene->zone.band.high - value);
}

/* The scenes cover each function, odd and even depths, the mean, tolerances and thresholds. */
static void
set_scene(Scene *scene, int seed)
{
	static const GmsFunction functions[] = {GMS_SELF_JOIN, GMS_JOIN, GMS_LINEAR};
	static const int depths[] = {1, 2, 3, 4, 5, 7, MOST_ROWS};
	GmsProblem *problem = &scene->problem;

	*scene = (Scene){.random = (uint64_t) seed << 32};
	*problem =
		(GmsProblem){.protocol = gms_protocol_find(seed % 5 ? "geometric" : "geometric-mean"),
					 .function = functions[seed % 3],
					 .shape = {depths[seed % 7], WIDTH, 0},
					 .tolerance = 0.3 + 0.29 * draw_real(&scene->random),
					 .constant = scene->constant};
	scene->counters = problem->shape.depth * WIDTH;
	scene->size = scene->counters * gms_function_inputs(problem->function);
	scene->unit = problem->function == GMS_JOIN ? sqrt(2) : 1;
	for (int i = 0; i < scene->size; i++)
	{
		scene->reference[i] = llround(1e6 * draw_real(&scene->random));
		scene->constant[i] = llround(3 * draw_real(&scene->random)) | (i % WIDTH);
	}
	if (seed % 4 == 0)
	{
		Vector reference = vector_of(scene, scene->reference);

		scene->threshold = value_of(scene, &reference) * (1 + 0.9 * draw_real(&scene->random));
		problem->thresholds = &scene->threshold;
		problem->threshold_count = 1;
		problem->only_thresholds = true;
	}
	gms_zone_init(&scene->zone, problem);
	gms_zone_centre(&scene->zone,
					(int64_t *[]){scene->reference, scene->reference + scene->counters});
	assert_true(scene->zone.clearance > 0);
}

/* Returns how many times the checks met the case that they look for. */
static int
in_every_scene(int (*check)(Scene *scene))
{
	int cases = 0;

	for (int seed = 0; seed < SCENES; seed++)
	{
		Scene scene;

		set_scene(&scene, seed);
		cases += check(&scene);
		gms_zone_free(&scene.zone);
	}
	return cases;
}

static Vector
draw_vector(Scene *scene, double length)
{
	Vector vector = {0};

	for (int i = 0; i < scene->size; i++)
		vector.at[i] = draw_real(&scene->random);
	return add((Vector){0}, length / length_of(vector), &vector);
}

/* Even whole numbers, so that the mean of two is whole; up to some clearances long. */
static Vector
draw_drift(Scene *scene, double clearances)
{
	Vector drift = draw_vector(scene, clearances * fabs(draw_real(&scene->random)) *
										  scene->zone.clearance / scene->unit);

	for (int i = 0; i < scene->size; i++)
		drift.at[i] = 2 * round(drift.at[i] / 2);
	return drift;
}

static GmsDriftSums
sums_of(const Scene *scene, Vector drift)
{
	static const int64_t zeros[MOST_COUNTERS];
	int64_t counters[MOST_COUNTERS] = {0};
	GmsDriftSums sums;

	for (int i = 0; i < scene->size; i++)
		counters[i] = (int64_t) drift.at[i];
	gms_zone_sum(&scene->zone,
				 &(GmsDrift){.now = {counters, counters + scene->counters}, .then = {zeros, zeros}},
				 &sums);
	return sums;
}

static GmsPoint
point_of(const Scene *scene, Vector drift, double times)
{
	GmsDriftSums sums = sums_of(scene, drift);
	GmsPoint point;

	gms_zone_locate(&scene->zone, &sums, times, &point);
	return point;
}

/* The change of counters that lengthens each part along its axis by `along`. */
static Vector
along_axes(const Scene *scene, const GmsPoint *way)
{
	const GmsZone *zone = &scene->zone;
	Vector change = {0};

	for (int i = 0; i < scene->counters; i++)
		for (int part = 0; part < zone->parts; part++)
		{
			size_t row = (size_t) i / zone->rows.width;
			double step = way->rows[row][part].along * zone->axes[part][i] /
						  zone->axis_lengths[row][part] / zone->parts;

			change.at[i] += step;
			if (zone->parts == 2)
				change.at[scene->counters + i] += part == 0 ? step : -step;
		}
	return change;
}

/* The least leeway that a random descent finds in a ball. */
static double
search_ball(Scene *scene, Vector centre, double radius)
{
	Vector best = {0};
	double least = leeway(scene, centre);

	for (int step = 0; step < SEARCH_STEPS; step++)
	{
		Vector nudge = draw_vector(scene, radius * exp2(-(double) (step % 8)));
		Vector tried = add(best, 1, &nudge);

		tried = add((Vector){0}, fmin(1, radius / length_of(tried)), &tried);

		double found = leeway(scene, add(centre, 1, &tried));

		if (found < least)
		{
			least = found;
			best = tried;
		}
	}
	return least;
}

static double
hyperbola_distance(GmsPair from, double level)
{
	GmsPair to = gms_hyperbola_nearest(from, level);

	assert_true(fabs(to.x * to.x - to.y * to.y - level) < 1e-9);
	return hypot(to.x - from.x, to.y - from.y);
}

static void
the_nearest_point_of_a_hyperbola_matches_a_scan(void **state)
{
	uint64_t random = 0;

	for (int i = 0; i < 400; i++)
	{
		double level = i % 10 ? 9 * pow(draw_real(&random), 3) : 0;
		GmsPair from = {5 * draw_real(&random), i % 7 ? 5 * fabs(draw_real(&random)) : 0};
		double least = INFINITY;

		from.x = level > 0 ? from.x : fabs(from.x);
		for (int step = 0; step <= 5000; step++)
		{
			double lesser = step * 1e-3;
			double greater = sqrt(fabs(level) + lesser * lesser);

			least = fmin(least, level > 0 ? hypot(greater - from.x, lesser - from.y)
										  : hypot(lesser - from.x, greater - from.y));
		}
		assert_true(hyperbola_distance(from, level) <= least + 1e-12);
		assert_true(hyperbola_distance(from, level) >= least - 1e-3);
	}
}

/* With |a| = 3. The parts are (6, 0) if b = a and (0, 6) if b = -a, and squares are doubled. */
static void
the_special_cases_of_the_thesis_hold(void **state)
{
	assert_float_equal(pow(hyperbola_distance((GmsPair){6, 0}, 4 * 16), 2) / 2,
					   2 * (4 - 3) * (4 - 3), 1e-5);
	assert_float_equal(pow(hyperbola_distance((GmsPair){0, 6}, 4 * -4), 2) / 2,
					   2 * (2 - 3) * (2 - 3), 1e-5);
	assert_float_equal(pow(hyperbola_distance((GmsPair){0, 6}, 4 * -1), 2) / 2, 2 * -1 + 9, 1e-5);
	assert_float_equal(pow(hyperbola_distance((GmsPair){0, 6}, 4 * 5), 2) / 2, 2 * 5 + 9, 1e-5);
}

/* Tries every set of rows that could hold the rank at this level. */
static double
least_cost_of_level(const double *values, int count, int rank, double level)
{
	double least = INFINITY;

	for (unsigned set = 0; set < 1U << count; set++)
	{
		double square = 0;

		for (int i = 0; i < count; i++)
			square += set >> i & 1 ? pow(fmax(level - values[i], 0), 2) : 0;
		if (__builtin_popcount(set) >= count - rank)
			least = fmin(least, square);
	}
	return sqrt(least);
}

static void
max_median_spends_exactly_its_radius(void **state)
{
	uint64_t random = 0;

	for (int i = 0; i < 1000; i++)
	{
		int count = 1 + i % 7;
		int rank = (int) (draw_bits(&random) % (uint64_t) count);
		double radius = i % 50 ? 10 * fabs(draw_real(&random)) : 0;
		double values[7];

		for (int row = 0; row < count; row++)
			values[row] = round(20 * draw_real(&random)) / 4;

		double level = gms_max_median(values, count, rank, radius);

		assert_true(fabs(least_cost_of_level(values, count, rank, level) - radius) < 1e-9);
		assert_true(least_cost_of_level(values, count, rank, level + SLOP) > radius);
	}
}

static int
check_clearance(Scene *scene)
{
	Vector reference = vector_of(scene, scene->reference);
	double radius = scene->zone.clearance / scene->unit;
	GmsPoint way;

	assert_true(fabs(scene->zone.estimate / value_of(scene, &reference) - 1) < SLOP);
	assert_true(search_ball(scene, reference, radius * (1 - SLOP)) > 0);
	gms_zone_clearance(&scene->zone, &scene->zone.reference, &way);

	Vector exit = along_axes(scene, &way);

	/* The median of an even number of rows is held more tightly than it need be. */
	assert_true(fabs(length_of(exit) / radius - 1) < SLOP);
	if (scene->zone.rows.count % 2 == 1)
		assert_true(fabs(leeway(scene, add(reference, 1, &exit))) <
					SLOP * leeway(scene, reference));
	return scene->zone.rows.count % 2 == 1 && search_ball(scene, reference, radius * 1.1) < 0;
}

static void
the_clearance_is_the_distance_to_the_nearest_wrong_value(void **state)
{
	/* The search is strong enough to expose a clearance that is a tenth too long. */
	assert_true(in_every_scene(check_clearance) > SCENES / 3);
}

static int
check_ball(Scene *scene, const GmsPoint *anchor)
{
	const GmsZone *zone = &scene->zone;
	GmsPoint shift = *anchor;
	Vector drift = draw_drift(scene, 3);
	Vector step = draw_drift(scene, 0.3);
	GmsPoint point = point_of(scene, drift, 1);
	GmsPoint moved = point_of(scene, add(drift, 1, &step), 1);
	double margin = gms_ball_margin(zone, anchor, &point);

	assert_true(gms_ball_margin(zone, anchor, &moved) >=
				margin - scene->unit * length_of(step) - SLOP);
	if (margin <= 0)
		return 0;
	for (int row = 0; row < zone->rows.count; row++)
		for (int part = 0; part < zone->parts; part++)
			shift.rows[row][part].along -= zone->reference.rows[row][part].along;

	Vector from = along_axes(scene, &shift);
	Vector centre = add(add(vector_of(scene, scene->reference), 0.5, &from), 0.5, &drift);
	double radius = length_of(add(drift, -1, &from)) / 2 + margin / scene->unit;

	assert_true(search_ball(scene, centre, radius * (1 - SLOP)) > 0);
	return 1;
}

static int
check_static_ball(Scene *scene)
{
	return check_ball(scene, &scene->zone.reference);
}

static int
check_dynamic_ball(Scene *scene)
{
	const GmsZone *zone = &scene->zone;
	GmsPoint anchor;

	gms_ball_anchor(zone, &anchor);
	assert_true(gms_ball_margin(zone, &anchor, &zone->reference) > 0);
	return gms_zone_clearance(zone, &anchor, NULL) > 1.1 * zone->clearance &&
		   check_ball(scene, &anchor);
}

static void
a_ball_and_its_margin_hold_no_wrong_value(void **state)
{
	assert_in_range(in_every_scene(check_static_ball), SCENES / 3, SCENES - 1);
	assert_true(in_every_scene(check_dynamic_ball) > SCENES / 8);
}

/* Self-joins are tested with MaxMedian, which must refuse the same balls as the clearance. */
static int
check_verdicts(Scene *scene)
{
	const GmsZone *zone = &scene->zone;
	int refused = 0;

	for (int i = 0; i < 20 && scene->problem.function == GMS_SELF_JOIN; i++)
	{
		Vector drift = draw_drift(scene, 4);
		GmsPoint point = point_of(scene, drift, 1);
		GmsPoint centre = point_of(scene, drift, 0.5);
		bool fits = gms_zone_clearance(zone, &centre, NULL) > length_of(drift) / 2;

		assert_int_equal(gms_ball_margin(zone, &zone->reference, &point) > 0, fits);
		refused += !fits;
	}
	return refused;
}

static void
max_median_refuses_only_balls_that_leave_the_zone(void **state)
{
	assert_true(in_every_scene(check_verdicts) > SCENES);
}

static double
safe_value(const Scene *scene, const GmsSafeFunction *safe, Vector drift)
{
	GmsDriftSums sums = sums_of(scene, drift);

	return gms_safe_value(safe, &sums, 1);
}

static int
check_safe_function(Scene *scene)
{
	double slop = SLOP * scene->zone.clearance;
	GmsSafeFunction safe;
	int wrong_values = 0;

	gms_safe_prepare(&safe, &scene->zone);
	assert_true(safe.at_reference > 0);
	if (scene->zone.rows.count < MOST_ROWS)
		assert_true(fabs(safe.at_reference - scene->zone.clearance) < slop);
	for (int i = 0; i < 30; i++)
	{
		Vector left = draw_drift(scene, 10);
		Vector right = draw_drift(scene, i % 2 ? 10 : 100);
		Vector between = add(add((Vector){0}, 0.5, &left), 0.5, &right);
		Vector place = add(vector_of(scene, scene->reference), 1, &left);
		double at_left = safe_value(scene, &safe, left);
		double at_right = safe_value(scene, &safe, right);

		assert_true(safe_value(scene, &safe, between) >= (at_left + at_right) / 2 - slop);
		assert_true(fabs(at_left - at_right) <=
					scene->unit * length_of(add(left, -1, &right)) + slop);
		assert_true(at_left < 0 || leeway(scene, place) >= 0);
		if (i == 0 && at_left > 0)
			assert_true(search_ball(scene, place, at_left / scene->unit * (1 - SLOP)) > 0);
		wrong_values += leeway(scene, place) < 0;
	}
	return wrong_values;
}

static void
the_safe_function_is_concave_and_no_more_than_the_distance_to_a_wrong_value(void **state)
{
	assert_true(in_every_scene(check_safe_function) > SCENES);
}

static int
check_sums(Scene *scene)
{
	static const int64_t zeros[MOST_COUNTERS];
	int64_t now[MOST_COUNTERS] = {0};
	GmsDrift drift = {{now, now + scene->counters},
					  {zeros, zeros},
					  {scene->constant, scene->constant},
					  {zeros, zeros},
					  0.25};
	GmsDriftSums kept = {0};
	GmsDriftSums fresh = {0};
	GmsCell cells[MOST_ROWS];

	gms_zone_sum(&scene->zone, &drift, &kept);
	for (int i = 0; i < 20; i++)
	{
		GmsUpdate update = {draw_bits(&scene->random), i - 7};
		int input = i % scene->zone.parts;

		gms_sketch_update(now + input * scene->counters, scene->problem.shape, &update, 1);
		for (int row = 0; row < scene->problem.shape.depth; row++)
			cells[row] = gms_cell(update.hash, row, WIDTH);
		gms_zone_sum_key(&scene->zone, &drift, input, update.weight, cells, &kept);
	}
	gms_zone_sum(&scene->zone, &drift, &fresh);
	for (int row = 0; row < MOST_ROWS; row++)
		for (int part = 0; part < GMS_MAX_PARTS; part++)
			assert_true(kept.products[row][part] == fresh.products[row][part] &&
						kept.squares[row][part] == fresh.squares[row][part]);
	return 1;
}

static void
sums_kept_key_by_key_equal_fresh_ones(void **state)
{
	in_every_scene(check_sums);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_nearest_point_of_a_hyperbola_matches_a_scan),
		cmocka_unit_test(the_special_cases_of_the_thesis_hold),
		cmocka_unit_test(max_median_spends_exactly_its_radius),
		cmocka_unit_test(the_clearance_is_the_distance_to_the_nearest_wrong_value),
		cmocka_unit_test(a_ball_and_its_margin_hold_no_wrong_value),
		cmocka_unit_test(max_median_refuses_only_balls_that_leave_the_zone),
		cmocka_unit_test(
			the_safe_function_is_concave_and_no_more_than_the_distance_to_a_wrong_value),
		cmocka_unit_test(sums_kept_key_by_key_equal_fresh_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
