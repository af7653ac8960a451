/* Exact sums, formulas and their bounds, and the protocol for statistics. */
#include "unit_test.h"

#include <float.h>
#include <math.h>

#include "core/column_hash.h"
#include "core/memory.h"
#include "core/statistic/bound.h"
#include "core/statistic/frame.h"
#include "core/statistic/rounds.h"
#include "core/statistic/sums.h"
#include "simulated_statistic.h"

#define TABLE "count:0d count:1d count:2d count:3d "
#define NODES 4
#define MOST_ROWS 300

static const char *const programs[] = {
	"count:0d ",
	"sum:0f ",
	"avg:0d ",
	"var_pop:0f ",
	"stddev_samp:0d ",
	"corr:0f ",
	"regr_intercept:0f ",
	"regr_r2:0f ",
	"count:0d count:1d quotient ",
	"count:0d count:0d count:1d + / ",
	"avg:0f 3 / avg:1f 2 / greatest avg:2f least ",
	"avg:0f avg:1f - abs 1 + ln ",
	"avg:0f 9 - 3 power avg:1f 100 / exp * ",
	"avg:0f 9 - 2 power 2 avg:1f 50 / power + sqrt ",
	"sum:0d count:1d 7 nullif / -1 coalesce ",
	(TABLE "mutual_information "),
	(TABLE "chi_square "),
};

static double
draw_unit(uint64_t *seed)
{
	return (double) (draw_bits(seed) >> 11) * 0x1p-53;
}

static int
draw_below(uint64_t *seed, int limit)
{
	return (int) (draw_bits(seed) % (uint64_t) limit);
}

static int64_t *
new_counters(const GmsFormula *formula)
{
	return gms_alloc(gms_shape_counters(gms_sums_shape(formula)) * sizeof(int64_t));
}

static GmsValue
value_of(const char *program, const StatisticRow *rows, size_t count)
{
	GmsFormula *formula = gms_formula_compile(program);
	int64_t *counters = new_counters(formula);
	GmsValue value;

	for (size_t i = 0; i < count; i++)
		count_statistic_row(formula, rows[i], 1, counters, NULL);
	gms_sums_carry(formula, counters);
	value = gms_formula_value(formula, counters);
	gms_free(counters);
	gms_formula_free(formula);
	return value;
}

static void
hashes_pick_their_columns(void **state)
{
	for (int width = 1; width < 6000; width += 427)
		for (int column = 0; column < width; column++)
		{
			GmsCell cell = gms_cell(gms_hash_of_column(column, width), 0, width);

			assert_true(cell.column == (uint32_t) column && cell.sign == 1);
		}
}

/* One addition or multiplication of doubles is rounded once, as the result of a formula is. */
static void
doubles_of_any_size_are_exact(void **state)
{
	const double extremes[] = {DBL_MAX, -DBL_MAX, DBL_MIN, DBL_TRUE_MIN, -DBL_TRUE_MIN, 0};
	uint64_t seed = 1;

	for (size_t i = 0; i < 300; i++)
	{
		double x = ldexp(draw_unit(&seed) - 0.5, draw_below(&seed, 2000) - 1000);
		double y = i < LENGTH_OF(extremes)
					   ? extremes[i]
					   : ldexp(draw_unit(&seed) - 0.5, draw_below(&seed, 2090) - 1070);
		StatisticRow rows[] = {{.x = y, .y = y}, {.x = x}, {.x = -y}};
		StatisticRow pair = {.x = x, .y = y};
		double product = value_of("count:0f xy * ", &pair, 1).number;

		assert_true(value_of("sum:0f ", rows, 3).number == x);
		assert_true(value_of("avg:0f ", rows, 1).number == y);
		assert_true(value_of("var_pop:0f ", rows, 1).number == 0);
		assert_true(product == x * y || product == nextafter(x * y, product));
	}
}

static void
constants_are_exact_decimals(void **state)
{
	assert_true(value_of("0.1 0.2 + 0.3 - ", NULL, 0).number == 0);
	assert_true(value_of("1 3 / 3 * 1 - ", NULL, 0).number == 0);
	assert_true(value_of("-1234567890123.000000000456 1234567890123 + ", NULL, 0).number ==
				-4.56e-10);
	assert_true(value_of("9223372036854775807 2 quotient 4611686018427387900 - ", NULL, 0).number ==
				3);
	assert_true(value_of("-7 2 quotient ", NULL, 0).number == -3);
	assert_true(isinf(value_of("9 16 power 16 power 16 power 16 power 16 power 16 power 16 power "
							   "16 power 16 power ",
							   NULL, 0)
						  .number));
}

static void
malformed_programs_are_refused(void **state)
{
	const char *const malformed[] = {"",	 " ",	 "1",		"1 2 ",		"+ ",
									 "1 + ", "avg ", "avg:1d ", "avg:-1d ", "1e5 ",
									 "NaN ", "$0 ",	 "min:0d ", "1  2 + ",	"1 2 3 chi_square "};
	uint64_t seed = 2;

	for (size_t i = 0; i < LENGTH_OF(malformed); i++)
		assert_null(gms_formula_compile(malformed[i]));
	for (int i = 0; i < 1000; i++)
	{
		char *program = strdup(programs[draw_below(&seed, LENGTH_OF(programs))]);
		GmsFormula *formula;

		program[draw_below(&seed, (int) strlen(program))] = " :$-.019fdxyn"[draw_below(&seed, 14)];
		formula = gms_formula_compile(program);
		if (formula)
		{
			gms_formula_free(formula);
			(void) value_of(program, NULL, 0);
		}
		free(program);
	}
}

static StatisticRow
draw_row(uint64_t *seed, const GmsFormula *formula, double level)
{
	double x = level + 20 * draw_unit(seed);

	/* The first nodes and samples are the busiest. */
	return (StatisticRow){draw_below(seed, 1 + draw_below(seed, NODES)),
						  draw_below(seed, 1 + draw_below(seed, formula->sample_count)), x,
						  x / 2 + 10 * draw_unit(seed)};
}

/* Takes a ball about one set of rows, whose first axis ends at a larger set. Returns if it is
 * known. */
static bool
check_bound(const GmsFormula *formula, uint64_t *seed)
{
	int64_t *counters = new_counters(formula);
	GmsBound *work = gms_alloc((size_t) (GMS_MAX_SUMS + formula->step_count) * sizeof *work);
	double sums[2][GMS_MAX_SUMS] = {{0}};
	const GmsBound *bound;
	GmsOutcome outcome;
	GmsFrame frame;
	GmsValue value;

	gms_frame_reset(&frame, formula);
	for (int i = 0; i < frame.size; i++)
		frame.pivots[i] = 10 * draw_unit(seed);
	for (int set = 0; set < 2; set++)
	{
		for (int rows = draw_below(seed, set == 0 ? 200 : 20); rows > 0; rows--)
			count_statistic_row(formula, draw_row(seed, formula, -3 * set), 1, counters, NULL);
		gms_frame_sums(&frame, formula, counters, sums[set]);
	}
	for (int i = 0; i < frame.size; i++)
	{
		work[i] = (GmsBound){.centre = sums[0][i], .error = 1e-14 * fabs(sums[0][i])};
		work[i].slopes[0] = sums[1][i] - sums[0][i];
		work[i].slopes[1] = work[i].slopes[0] * (draw_unit(seed) - 0.5) / 10;
	}
	bound = gms_formula_bound(formula, frame.pivots, work, work + GMS_MAX_SUMS);
	outcome = bound->outcome;
	value = gms_formula_value(formula, counters);
	assert_true(outcome == GMS_UNKNOWN || value.is_null == (outcome == GMS_ALWAYS_NULL));
	if (outcome == GMS_ALWAYS_A_NUMBER)
	{
		assert_true(bound->low <= value.number && value.number <= bound->high);
		assert_true(fabs(bound->centre + bound->slopes[0] - value.number) <= bound->error);
	}
	gms_free(counters);
	gms_free(work);
	return outcome != GMS_UNKNOWN;
}

static void
bounds_hold_the_value(void **state)
{
	uint64_t seed = 3;

	for (size_t i = 0; i < LENGTH_OF(programs); i++)
	{
		GmsFormula *formula = gms_formula_compile(programs[i]);
		int known = 0;

		for (int trial = 0; trial < 60; trial++)
			known += check_bound(formula, &seed);
		assert_in_range(known, 20, 60);
		gms_formula_free(formula);
	}
}

typedef struct Run
{
	uint64_t seed;
	GmsFormula *formula;
	SimulatedNetwork network;
	int64_t *counters;
	StatisticRow rows[MOST_ROWS];
	int row_count;
	double level;
	double threshold;
} Run;

static Run
begin_run(const char *program, const char *protocol, double tolerance, uint64_t seed)
{
	Run run = {.seed = seed << 32, .formula = gms_formula_compile(program)};
	GmsProblem problem = statistic_problem(run.formula, protocol, tolerance);

	run.network = network_create(&problem, NODES);
	run.counters = new_counters(run.formula);
	for (int node = 0; node < NODES; node++)
		network_connect(&run.network, node);
	return run;
}

static void
end_run(Run *run)
{
	network_destroy(&run->network);
	gms_free(run->counters);
	gms_formula_free(run->formula);
}

static void
settle_and_check(Run *run)
{
	for (int node = 0; node < NODES; node++)
		if (!run->network.nodes[node].site)
			network_connect(&run->network, node);
	assert_true(network_settle(&run->network));
	assert_true(statistic_answer_is_right(&run->network.problem, run->network.answer,
										  gms_formula_value(run->formula, run->counters)));
}

static void
watch_threshold(Run *run, double threshold, bool alone)
{
	GmsProblem *problem = &run->network.problem;

	run->threshold = threshold;
	problem->thresholds = &run->threshold;
	problem->threshold_count = isfinite(threshold);
	problem->only_thresholds = alone;
	gms_coordinator_move_thresholds(run->network.coordinator, problem->thresholds,
									problem->threshold_count, alone);
	run->network.step_is_due = true;
}

static void
insert_row(Run *run, StatisticRow row)
{
	run->rows[run->row_count++] = row;
	count_statistic_row(run->formula, row, 1, run->counters, &run->network);
}

static void
delete_row(Run *run, int index)
{
	count_statistic_row(run->formula, run->rows[index], -1, run->counters, &run->network);
	run->rows[index] = run->rows[--run->row_count];
}

static void
visit_of_outlier(Run *run)
{
	const double outliers[] = {1e15, NAN, INFINITY, -1e200};
	StatisticRow row = draw_row(&run->seed, run->formula, 0);
	bool is_float = run->formula->samples[row.sample].radix == GMS_BINARY_RADIX;

	row.x = outliers[is_float ? draw_below(&run->seed, LENGTH_OF(outliers)) : 0];
	insert_row(run, row);
	settle_and_check(run);
	delete_row(run, run->row_count - 1);
}

static void
take_random_step(Run *run)
{
	int choice = draw_below(&run->seed, 400);
	int node = draw_below(&run->seed, NODES);

	if (choice < 100 && run->row_count < MOST_ROWS - 1)
		insert_row(run, draw_row(&run->seed, run->formula, run->level += 0.03));
	else if (choice < 140 && run->row_count > 0)
		delete_row(run, draw_below(&run->seed, run->row_count));
	else if (choice < 200)
		network_run_site(&run->network, node);
	else if (choice < 300)
		network_deliver(&run->network, node, (Direction) (choice % DIRECTIONS));
	else if (choice < 340)
		network_run_coordinator(&run->network);
	else if (choice < 396)
		settle_and_check(run);
	else if (choice == 396)
		network_disconnect(&run->network, node);
	else if (choice == 397)
		visit_of_outlier(run);
	else
		watch_threshold(run, run->network.answer.estimate * (1 + 0.03 * (node - 1)), choice % 2);
}

static void
answers_are_right_under_any_schedule(void **state)
{
	for (size_t i = 0; i < LENGTH_OF(programs); i++)
		for (int protocol = 0; gms_statistic_protocol_name(protocol); protocol++)
		{
			Run run = begin_run(programs[i], gms_statistic_protocol_name(protocol),
								protocol % 2 ? 0.3 : 0.1, i * 16 + (size_t) protocol);

			for (int step = 0; step < (protocol == 0 ? 2500 : 600); step++)
				take_random_step(&run);
			while (run.row_count > 0)
				delete_row(&run, 0);
			settle_and_check(&run);
			assert_int_equal(run.network.refusals, 0);
			end_run(&run);
		}
}

/* Whatever a damaged message does, nothing crashes, and new links put the answer right. */
static void
damaged_messages_are_survived(void **state)
{
	Run run = begin_run("corr:0f avg:1d + ", "auto", 0.05, 1);

	for (int trial = 0; trial < 1500; trial++)
	{
		int node = draw_below(&run.seed, NODES);
		Direction direction = (Direction) draw_below(&run.seed, DIRECTIONS);
		GmsBuffer message;

		if (run.row_count < MOST_ROWS)
			insert_row(&run, draw_row(&run.seed, run.formula, 0));
		if (!run.network.nodes[node].site || trial % 5 == 0)
			network_connect(&run.network, node);
		network_run_site(&run.network, node);
		network_run_coordinator(&run.network);
		message = network_intercept(&run.network, node, direction);
		if (message.length > 0 && trial % 3 == 0)
			message.data[draw_below(&run.seed, (int) message.length)] =
				(uint8_t) draw_bits(&run.seed);
		if (message.length > 0)
			network_hand_over(&run.network, node, direction, message);
	}
	assert_true(run.network.refusals > 0);
	for (int node = 0; node < NODES; node++)
		network_connect(&run.network, node);
	settle_and_check(&run);
	end_run(&run);
}

/* The bytes of watching a variance that stays well below a threshold, while the rows are replaced.
 */
static uint64_t
bytes_of_quiet_variance(const char *protocol, double level)
{
	Run run = begin_run("var_pop:0f ", protocol, 0.05, 2);
	uint64_t bytes;

	watch_threshold(&run, 60, true);
	for (int i = 0; i < 2000; i++)
	{
		if (run.row_count == MOST_ROWS)
			delete_row(&run, draw_below(&run.seed, MOST_ROWS));
		insert_row(&run, draw_row(&run.seed, run.formula, level));
		if (run.row_count == MOST_ROWS)
			settle_and_check(&run);
	}
	bytes = run.network.bytes;
	end_run(&run);
	return bytes;
}

static void
the_default_is_quiet_far_from_a_threshold(void **state)
{
	uint64_t spheres = bytes_of_quiet_variance("geometric", 0);

	assert_in_range(bytes_of_quiet_variance("auto", 0), 1, spheres / 10);
	assert_in_range(bytes_of_quiet_variance("auto", 1e9), 1, spheres / 10);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hashes_pick_their_columns),
		cmocka_unit_test(doubles_of_any_size_are_exact),
		cmocka_unit_test(constants_are_exact_decimals),
		cmocka_unit_test(malformed_programs_are_refused),
		cmocka_unit_test(bounds_hold_the_value),
		cmocka_unit_test(answers_are_right_under_any_schedule),
		cmocka_unit_test(damaged_messages_are_survived),
		cmocka_unit_test(the_default_is_quiet_far_from_a_threshold),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
