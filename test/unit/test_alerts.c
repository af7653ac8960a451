/* Alerts' rules, thresholds that move while 'auto' runs, and the thinning of history. */
#include "unit_test.h"

#include <math.h>

#include "core/alert_rule.h"
#include "core/thinning.h"
#include "simulated_network.h"

#define NODES 3
#define DEPTH 3
#define WIDTH 32
#define KEYS 20
#define HOUR INT64_C(3600)
#define DAY (24 * HOUR)

static void
a_margin_delays_only_the_end_of_firing(void **state)
{
	static const GmsAlertRule rule = {.below = 10, .above = 100, .margin = 5};
	static const struct
	{
		double value;
		bool fires;
	} walk[] = {{100, false}, {101, true}, {96, true},	{95, false}, {99, false},
				{10, false},  {9, true},   {200, true}, {14, true},	 {15, false}};
	bool firing = false;

	for (size_t i = 0; i < LENGTH_OF(walk); i++)
	{
		firing = gms_alert_fires(&rule, firing, walk[i].value);
		assert_int_equal(firing, walk[i].fires);
	}
	assert_true(gms_alert_can_stop(&(GmsAlertRule){10, 20, 5}));
	assert_false(gms_alert_can_stop(&(GmsAlertRule){10, 20, 5.1}));
}

static void
write_key(SimulatedNetwork *network, uint64_t *random, int64_t weight)
{
	int node = (int) (draw_bits(random) % NODES);
	uint64_t key = draw_bits(random) % KEYS * (draw_bits(random) % 2);

	if (network->problem.function == GMS_COUNT)
		network_set(network, node, 0, &(int64_t){network->nodes[node].counters[0][0] + weight});
	else
		network_update(network, node, (int) (draw_bits(random) % (uint64_t) network->inputs),
					   (GmsUpdate){draw_bits(&key), weight});
}

/* Writes go on while messages are in flight, and then the network settles. */
static void
write_burst(SimulatedNetwork *network, uint64_t *random, int sign)
{
	for (uint64_t left = 1 + draw_bits(random) % 4; left > 0; left--)
	{
		int node = (int) (draw_bits(random) % NODES);

		write_key(network, random, draw_bits(random) % 4 == 0 ? -sign : sign);
		network_run_site(network, node);
		network_deliver(network, node, (Direction) (draw_bits(random) % DIRECTIONS));
		network_run_coordinator(network);
	}
	assert_true(network_settle(network));
}

static void
aim(SimulatedNetwork *network, const GmsAlertRule *rule, bool firing, double *thresholds,
	bool only_thresholds)
{
	gms_coordinator_move_thresholds(network->coordinator, thresholds,
									gms_alert_thresholds(rule, firing, thresholds),
									only_thresholds);
	network->step_is_due = true;
	assert_true(network_settle(network));
}

/* Rows come and go in waves. Returns the changes of state, each checked against brute force. */
static int
follow_waves(GmsFunction function, const GmsAlertRule *rule, bool only_thresholds, uint64_t random)
{
	GmsShape shape = function == GMS_COUNT ? (GmsShape){1, 1, 0} : (GmsShape){DEPTH, WIDTH, 0};
	int64_t constant[DEPTH * WIDTH] = {0};
	double thresholds[GMS_ALERT_THRESHOLDS];
	SimulatedNetwork network;
	bool firing = false;
	int changes = 0;

	gms_sketch_update(constant, shape, &(GmsUpdate){draw_bits(&(uint64_t){0}), 1}, 1);
	network = network_create(&(GmsProblem){.protocol = gms_protocol_find("auto"),
										   .function = function,
										   .shape = shape,
										   .tolerance = 0.5,
										   .constant = constant},
							 NODES);
	for (int node = 0; node < NODES; node++)
		network_connect(&network, node);
	aim(&network, rule, firing, thresholds, only_thresholds);
	for (int step = 0; step < 800; step++)
	{
		write_burst(&network, &random, step / 200 % 2 == 0 ? 1 : -1);

		double value = network_true_value(&network);
		bool fires = gms_alert_fires(rule, firing, network.answer.estimate);

		assert_true(network.answer.settled);
		assert_true(network.answer.low <= value && value <= network.answer.high);
		assert_true(only_thresholds || fabs(network.answer.estimate - value) <= 0.5 * fabs(value));
		assert_int_equal(fires, gms_alert_fires(rule, firing, value));
		if (fires != firing)
			aim(&network, rule, fires, thresholds, only_thresholds);
		changes += fires != firing;
		firing = fires;
	}
	network_destroy(&network);
	return changes;
}

static void
no_crossing_is_missed_or_made_up(void **state)
{
	static const double halfway[] = {
		[GMS_SELF_JOIN] = 4900, [GMS_JOIN] = 1200, [GMS_LINEAR] = 70, [GMS_COUNT] = 120};

	for (GmsFunction function = GMS_SELF_JOIN; function <= GMS_COUNT; function++)
		for (uint64_t seed = 0; seed < 8; seed++)
		{
			GmsAlertRule rule = {seed & 1 ? halfway[function] / 5 : -INFINITY, halfway[function],
								 seed & 2 ? halfway[function] / 10 : 0};

			assert_true(follow_waves(function, &rule, seed & 4, seed << 32) >= 2);
		}
}

static void
thresholds_may_be_zero_or_out_of_reach(void **state)
{
	for (GmsFunction function = GMS_SELF_JOIN; function <= GMS_COUNT; function++)
	{
		assert_int_equal(follow_waves(function, &(GmsAlertRule){-1e308, 1e308, 0}, true, 1), 0);
		assert_true(follow_waves(function, &(GmsAlertRule){-INFINITY, 0, 0}, true, 2) > 0);
	}
}

/* `kept` holds each slot's second. */
static void
add_point(int64_t *kept, int64_t second)
{
	int slots[GMS_RINGS];

	for (int left = gms_thinning_slots(kept[GMS_NEWEST_SLOT], second, slots); left > 0; left--)
	{
		assert_in_range(slots[left - 1], GMS_NEWEST_SLOT + 1, GMS_THINNING_SLOTS - 1);
		kept[slots[left - 1]] = kept[GMS_NEWEST_SLOT];
	}
	kept[GMS_NEWEST_SLOT] = second;
}

static int64_t
last_kept_by(const int64_t *kept, int64_t second)
{
	int64_t last = 0;

	for (int slot = 0; slot < GMS_THINNING_SLOTS; slot++)
		if (kept[slot] <= second && kept[slot] > last)
			last = kept[slot];
	return last;
}

static void
history_thins_with_age(void **state)
{
	static const int64_t reach_and_gap[][2] = {
		{120, 1}, {HOUR, 30}, {DAY, HOUR / 4}, {31 * DAY, 6 * HOUR}};
	int64_t kept[GMS_THINNING_SLOTS] = {0};
	int64_t now = 40 * DAY + 12345;

	for (int64_t second = 1; second <= now; second++)
		add_point(kept, second);
	for (size_t i = 0; i < LENGTH_OF(reach_and_gap); i++)
		for (int64_t age = 0; age <= reach_and_gap[i][0]; age += reach_and_gap[i][0] / 119)
			assert_true(now - age - last_kept_by(kept, now - age) < reach_and_gap[i][1]);
}

static void
the_point_before_a_long_quiet_is_kept(void **state)
{
	int64_t kept[GMS_THINNING_SLOTS] = {0};

	for (int64_t second = 1; second <= 1234; second++)
		add_point(kept, second);
	for (int64_t second = DAY; second <= 4 * DAY; second++)
		add_point(kept, second);
	assert_int_equal(last_kept_by(kept, DAY / 2), 1234);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_margin_delays_only_the_end_of_firing),
		cmocka_unit_test(no_crossing_is_missed_or_made_up),
		cmocka_unit_test(thresholds_may_be_zero_or_out_of_reach),
		cmocka_unit_test(history_thins_with_age),
		cmocka_unit_test(the_point_before_a_long_quiet_is_kept),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
