/* What sets each published protocol apart. test_simulation.c checks that all keep their bounds. */
#include "unit_test.h"

#include <math.h>

#include "brute_force.h"
#include "core/protocol/round.h"
#include "core/protocol/round_policy.h"
#include "simulated_network.h"

#define NODES 4
#define DEPTH 3
#define WIDTH 256
#define COUNTERS (DEPTH * WIDTH)
#define HEAVY_KEY 1
#define OTHER_KEY 2

/* With a tolerance of 0.1, the heavy key's total may grow by 1 / sqrt(0.9) - 1 of itself. */
#define HEAVY_WEIGHT 100000
#define ROOM 21637

static uint64_t
hash_of(uint64_t key)
{
	return draw_bits(&key);
}

static void
add_key(SimulatedNetwork *network, int node, uint64_t key, int64_t weight)
{
	if (network->problem.function == GMS_COUNT)
		network_set(network, node, 0, &(int64_t){network->nodes[node].counters[0][0] + weight});
	else
		for (int input = 0; input < network->inputs; input++)
			network_update(network, node, input, (GmsUpdate){hash_of(key), weight});
}

/* Each node starts with the heavy key, and enough light ones to make its sketch dear. */
static SimulatedNetwork
start(const GmsProblem *problem)
{
	SimulatedNetwork network = network_create(problem, NODES);

	for (int node = 0; node < NODES; node++)
	{
		add_key(&network, node, HEAVY_KEY, HEAVY_WEIGHT);
		for (int key = 0; key < WIDTH; key++)
			add_key(&network, node, (uint64_t) (node + 1) * WIDTH + (uint64_t) key, 1);
		network_connect(&network, node);
	}
	assert_true(network_settle(&network));
	network.bytes = network.messages = 0;
	return network;
}

static SimulatedNetwork
start_self_join(const char *protocol, int depth)
{
	return start(&(GmsProblem){
		.protocol = gms_protocol_find(protocol), .shape = {depth, WIDTH, 0}, .tolerance = 0.1});
}

/* Settles the network, and counts the messages down that start with this order. */
static int
count_orders(SimulatedNetwork *network, GmsOrder order)
{
	int count = 0;

	while (!network_is_quiet(network))
	{
		for (int node = 0; node < NODES; node++)
		{
			network_run_site(network, node);
			network_deliver(network, node, TO_COORDINATOR);
		}
		network_run_coordinator(network);
		for (int node = 0; node < NODES; node++)
		{
			GmsBuffer message = network_intercept(network, node, TO_SITE);
			GmsReader in = gms_reader(message.data, message.length);

			if (message.length == 0)
				continue;
			count += gms_get_heading(&in, GMS_ORDER_BITS).kind == order;
			network_hand_over(network, node, TO_SITE, message);
		}
	}
	assert_int_equal(network->refusals, 0);
	return count;
}

static double
true_value(const SimulatedNetwork *network)
{
	int64_t sums[GMS_MAX_INPUTS * COUNTERS] = {0};

	for (int node = 0; node < NODES; node++)
		for (int input = 0; input < network->inputs; input++)
			for (size_t i = 0; i < network->counters; i++)
				sums[(size_t) input * network->counters + i] +=
					network->nodes[node].counters[input][i];
	return brute_force_value(&network->problem, sums).value;
}

static void
a_geometric_violation_is_balanced_before_it_ends_the_round(void **state)
{
	SimulatedNetwork network = start_self_join("geometric-static", 1);
	double estimate = network.answer.estimate;

	add_key(&network, 0, HEAVY_KEY, ROOM / NODES - 50);
	assert_true(network_settle(&network));
	assert_int_equal(network.messages, 0);

	add_key(&network, 0, HEAVY_KEY, 100);
	assert_int_equal(count_orders(&network, GMS_ORDER_SLACK), 2);
	assert_true(network.answer.settled && network.answer.estimate == estimate);

	add_key(&network, 0, HEAVY_KEY, ROOM);
	assert_int_equal(count_orders(&network, GMS_ORDER_REFERENCE), NODES);
	assert_true(network.answer.estimate == true_value(&network));
	network_destroy(&network);
}

static void
a_reference_goes_down_as_keys_when_that_is_shorter(void **state)
{
	uint64_t bytes[2];

	for (int as_vector = 0; as_vector < 2; as_vector++)
	{
		SimulatedNetwork network = start_self_join("geometric-static", GMS_MAX_DEPTH);
		int64_t counters[GMS_MAX_DEPTH * WIDTH];
		uint64_t sent_up;

		add_key(&network, 0, HEAVY_KEY, 10 * ROOM);
		memcpy(counters, network.nodes[0].counters[0], sizeof counters);
		if (as_vector)
			network_set(&network, 0, 0, counters);
		network_run_site(&network, 0);
		sent_up = network.bytes;
		assert_int_equal(count_orders(&network, GMS_ORDER_REFERENCE), NODES);
		bytes[as_vector] = network.bytes - sent_up;
		network_destroy(&network);
	}
	assert_true(3 * bytes[0] < bytes[1]);
}

static void
one_functional_site_may_use_nearly_all_the_room(void **state)
{
	static const char *const protocols[] = {"functional-full", "functional-radial"};

	for (size_t i = 0; i < LENGTH_OF(protocols); i++)
	{
		SimulatedNetwork network = start_self_join(protocols[i], 1);
		int added = 0;

		for (; count_orders(&network, GMS_ORDER_FLUSH) == 0; added += 100)
			add_key(&network, 0, HEAVY_KEY, 100);
		assert_in_range(added, ROOM * 0.75, ROOM + 100);
		network_destroy(&network);
	}
}

static void
functional_drifts_that_cancel_are_rebalanced(void **state)
{
	SimulatedNetwork network = start_self_join("functional-full", DEPTH);
	double estimate = network.answer.estimate;

	add_key(&network, 0, OTHER_KEY, 5 * ROOM);
	add_key(&network, 1, OTHER_KEY, -5 * ROOM + 100);
	add_key(&network, 2, HEAVY_KEY, ROOM / 3);
	assert_int_equal(count_orders(&network, GMS_ORDER_REBALANCE), NODES);
	assert_true(network.answer.settled && network.answer.estimate == estimate);

	/* What was flushed still counts against the room. */
	for (int added = 0; added < ROOM; added += 100)
	{
		add_key(&network, added / 100 % NODES, HEAVY_KEY, 100);
		assert_true(network_settle(&network));
		assert_true(network.answer.estimate >= 0.9 * true_value(&network));
	}
	network_destroy(&network);
}

static uint64_t
bytes_of_steady_growth(const char *protocol)
{
	SimulatedNetwork network = start_self_join(protocol, DEPTH);
	uint64_t bytes;

	for (int step = 0; step < 100; step++)
	{
		for (int node = 0; node < NODES; node++)
			for (uint64_t key = 0; key < 50; key++)
				add_key(&network, node, HEAVY_KEY + key, HEAVY_WEIGHT);
		assert_true(network_settle(&network));
	}
	bytes = network.bytes;
	network_destroy(&network);
	return bytes;
}

static void
push_predicts_steady_growth(void **state)
{
	assert_true(2 * bytes_of_steady_growth("push-linear") < bytes_of_steady_growth("push-static"));
	assert_true(bytes_of_steady_growth("push-static") < bytes_of_steady_growth("keys"));
}

/* The heavy key rises through both thresholds and falls back. Returns the messages. */
static uint64_t
cross_thresholds(const char *protocol, GmsFunction function, double tolerance)
{
	GmsShape shape = function == GMS_COUNT ? (GmsShape){1, 1, 0} : (GmsShape){DEPTH, WIDTH, 0};
	double power = function == GMS_SELF_JOIN || function == GMS_JOIN ? 2 : 1;
	double thresholds[] = {pow(9.1 * HEAVY_WEIGHT, power), pow(6.3 * HEAVY_WEIGHT, power)};
	int64_t constant[COUNTERS] = {0};
	uint64_t random = 0;
	int crossings = 0;
	int old_side = 0;

	gms_sketch_update(constant, shape, &(GmsUpdate){hash_of(HEAVY_KEY), 1}, 1);

	SimulatedNetwork network = start(&(GmsProblem){
		gms_protocol_find(protocol), function, shape, tolerance, constant, .thresholds = thresholds,
		.threshold_count = 2, .only_thresholds = tolerance == 0});

	for (int step = 0; step < 400; step++)
	{
		add_key(&network, (int) (draw_bits(&random) % NODES), HEAVY_KEY, step < 200 ? 3001 : -3001);
		assert_true(network_settle(&network));

		double value = true_value(&network);
		double estimate = network.answer.estimate;
		int side = (value > thresholds[0]) + (value > thresholds[1]);

		assert_int_equal((estimate > thresholds[0]) + (estimate > thresholds[1]), side);
		assert_true(tolerance == 0 || fabs(estimate - value) <= tolerance * value);
		crossings += side != old_side;
		old_side = side;
	}
	assert_int_equal(crossings, 4);

	uint64_t messages = network.messages;

	network_destroy(&network);
	return messages;
}

static void
the_estimate_crosses_a_threshold_when_the_value_does(void **state)
{
	for (int i = 0; gms_protocol_name(i); i++)
		for (GmsFunction function = GMS_SELF_JOIN; function <= GMS_COUNT; function++)
			if (strcmp(gms_protocol_name(i), "auto") != 0)
			{
				cross_thresholds(gms_protocol_name(i), function, 0);
				cross_thresholds(gms_protocol_name(i), function, 0.2);
			}
}

static void
thresholds_alone_cost_less_than_a_tolerance(void **state)
{
	assert_true(2 * cross_thresholds("geometric-dynamic", GMS_SELF_JOIN, 0) <
				cross_thresholds("geometric-dynamic", GMS_SELF_JOIN, 0.02));
}

/* Returns the bytes of many rounds of 1,000 changes each. */
static double
follow_policy(GmsRoundPolicy *policy, const double *rates)
{
	double bytes = 0;

	for (int round = 0; round < 2000; round++)
	{
		bytes += 1000 * rates[policy->next];
		gms_policy_learn(policy, policy->next, 1000 * rates[policy->next], 1000);
	}
	return bytes;
}

static void
the_policy_follows_the_cheapest_kind_of_round(void **state)
{
	static const double rates[][GMS_ROUND_KINDS] = {{3, 1, 5}, {3, 2, 1}, {3, 9, 20}, {3, 1, 2}};
	static const double cheapest[] = {1, 1, 3, 1};
	GmsRoundPolicy policy = gms_policy_create((1U << GMS_ROUND_KINDS) - 1, NODES);

	for (size_t i = 0; i < LENGTH_OF(rates); i++)
		assert_true(follow_policy(&policy, rates[i]) < 1.4 * 2000 * 1000 * cheapest[i]);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_geometric_violation_is_balanced_before_it_ends_the_round),
		cmocka_unit_test(a_reference_goes_down_as_keys_when_that_is_shorter),
		cmocka_unit_test(one_functional_site_may_use_nearly_all_the_room),
		cmocka_unit_test(functional_drifts_that_cancel_are_rebalanced),
		cmocka_unit_test(push_predicts_steady_growth),
		cmocka_unit_test(the_estimate_crosses_a_threshold_when_the_value_does),
		cmocka_unit_test(thresholds_alone_cost_less_than_a_tolerance),
		cmocka_unit_test(the_policy_follows_the_cheapest_kind_of_round),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
