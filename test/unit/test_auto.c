/* What the default protocol spares. test_simulation.c checks that it keeps its bounds. */
#include "unit_test.h"

#include <math.h>

#include "brute_force.h"
#include "simulated_network.h"

#define NODES 4
#define TOLERANCE 0.1
#define ROWS_A_CHECK 50

typedef struct Stream
{
	uint64_t seed;
	int keys;
	bool is_skewed; /* if so, key n has odds of 1 / (n * (n + 1)) */
} Stream;

static const Stream skewed = {.keys = 1 << 20, .is_skewed = true};

static SimulatedNetwork
start(const char *protocol, GmsFunction function, GmsShape shape)
{
	GmsProblem problem = {.protocol = gms_protocol_find(protocol),
						  .function = function,
						  .shape = shape,
						  .tolerance = TOLERANCE};
	SimulatedNetwork network = network_create(&problem, NODES);

	for (int node = 0; node < NODES; node++)
		network_connect(&network, node);
	return network;
}

static TrueValue
true_value(const SimulatedNetwork *network)
{
	const int64_t *counters[NODES][GMS_MAX_INPUTS];

	for (int node = 0; node < NODES; node++)
		for (int input = 0; input < network->inputs; input++)
			counters[node][input] = network->nodes[node].counters[input];
	return brute_force_sum(&network->problem, counters, NODES);
}

static void
check(SimulatedNetwork *network)
{
	assert_true(network_settle(network));
	assert_int_equal(network->refusals, 0);
	assert_true(answer_is_right(&network->problem, network->answer, true_value(network)));
}

static void
write_rows(SimulatedNetwork *network, Stream *stream, int rows, int64_t weight)
{
	for (int row = 0; row < rows; row++)
	{
		uint64_t key = 1 + draw_bits(&stream->seed) % (uint64_t) stream->keys;
		uint64_t place = draw_bits(&stream->seed);

		if (stream->is_skewed)
			key = (uint64_t) stream->keys / key;
		network_update(network, (int) (place % NODES),
					   (int) (place / NODES % (uint64_t) network->inputs),
					   (GmsUpdate){draw_bits(&key), weight});
		assert_true(network_settle(network));
		if (row % ROWS_A_CHECK == 0)
			check(network);
	}
	check(network);
}

static uint64_t
bytes_for(const char *protocol, GmsFunction function, Stream stream, int rows)
{
	SimulatedNetwork network = start(protocol, function, (GmsShape){5, 256, 0});
	uint64_t bytes;

	write_rows(&network, &stream, rows, 1);
	bytes = network.bytes;
	network_destroy(&network);
	return bytes;
}

static void
skewed_keys_cost_a_part_of_what_push_sends(void **state)
{
	assert_true(3 * bytes_for("auto", GMS_SELF_JOIN, skewed, 30000) <
				bytes_for("push", GMS_SELF_JOIN, skewed, 30000));
	assert_true(2 * bytes_for("auto", GMS_JOIN, skewed, 30000) <
				bytes_for("push", GMS_JOIN, skewed, 30000));
}

static void
keys_that_never_repeat_cost_little_more_than_sending_each(void **state)
{
	Stream unique = {.keys = INT32_MAX};

	assert_true(3 * bytes_for("auto", GMS_SELF_JOIN, unique, 10000) <
				4 * bytes_for("keys", GMS_SELF_JOIN, unique, 10000));
}

/*
 * A silent node's total is known to within a factor of (1 + t) / (1 - t) of its share, so each
 * needs log(growth) / log((1 + t) / (1 - t)) reports. A self-join size grows as the rows squared.
 */
static void
growth_takes_little_more_than_the_fewest_reports(void **state)
{
	const double fewest = NODES * log(8) / log((1 + TOLERANCE) / (1 - TOLERANCE));

	for (int power = 1; power <= 2; power++)
	{
		SimulatedNetwork network = power == 1 ? start("auto", GMS_COUNT, (GmsShape){1, 1, 0})
											  : start("auto", GMS_SELF_JOIN, (GmsShape){5, 256, 0});
		Stream stream = skewed;

		write_rows(&network, &stream, 10000, 1);
		network.messages = 0;
		write_rows(&network, &stream, 70000, 1);
		assert_in_range(network.messages, 1, 1.8 * power * fewest);
		network_destroy(&network);
	}
}

static void
a_table_emptied_row_by_row_is_answered_with_zero(void **state)
{
	SimulatedNetwork network = start("auto", GMS_SELF_JOIN, (GmsShape){5, 256, 0});
	Stream inserted = skewed;
	Stream deleted = skewed;

	write_rows(&network, &inserted, 5000, 1);
	write_rows(&network, &deleted, 5000, -1);
	assert_true(network.answer.estimate == 0);
	network_destroy(&network);
}

static void
a_lost_node_counts_as_it_was(void **state)
{
	for (GmsFunction function = GMS_SELF_JOIN; function <= GMS_JOIN; function++)
	{
		SimulatedNetwork network = start("auto", function, (GmsShape){5, 256, 0});
		Stream stream = skewed;

		write_rows(&network, &stream, 20000, 1);
		for (int node = 0; node < NODES; node++)
		{
			double value = true_value(&network).value;

			network_disconnect(&network, node);
			assert_true(network_settle(&network));
			assert_true(network.answer.complete && network.answer.settled);
			assert_true(fabs(network.answer.estimate - value) <= TOLERANCE * value);
		}
		network_destroy(&network);
	}
}

/* Flat keys make the coordinator amend its references, which a new site must get whole. */
static void
a_node_that_returns_gets_the_amended_reference(void **state)
{
	SimulatedNetwork network = start("auto", GMS_SELF_JOIN, (GmsShape){3, 64, 0});
	Stream stream = {.keys = 5000};

	for (int round = 0; round < 10; round++)
	{
		write_rows(&network, &stream, 3000, 1);
		network_connect(&network, round % NODES);
	}
	check(&network);
	network_destroy(&network);
}

/* A loaded table has no keys, and then more keys come at once than a site or a link remembers. */
static void
a_flood_of_keys_is_survived(void **state)
{
	SimulatedNetwork network = start("auto", GMS_SELF_JOIN, (GmsShape){7, 4096, 0});
	int64_t *loaded = calloc(network.counters, sizeof(int64_t));
	uint64_t seed = 0;

	draw_counters(&seed, loaded, network.counters, 3, 50);
	network_set(&network, 1, 0, loaded);
	for (int batch = 0; batch < 60; batch++)
	{
		for (int row = 0; row < (batch % 30 == 29 ? 40000 : 400); row++)
		{
			uint64_t key = draw_bits(&seed) % 60000;

			network_update(&network, 0, 0, (GmsUpdate){draw_bits(&key), 1000});
		}
		check(&network);
	}
	free(loaded);
	network_destroy(&network);
}

static void
many_nodes_with_the_largest_counters_add_up(void **state)
{
	const int64_t largest[] = {GMS_MAX_SITE_COUNTER, -GMS_MAX_SITE_COUNTER};
	const int nodes = 200;
	SimulatedNetwork network = network_create(&(GmsProblem){.shape = {1, 2, 0}}, nodes);

	for (int node = 0; node < nodes; node++)
	{
		network_set(&network, node, 0, largest);
		network_connect(&network, node);
	}
	assert_true(network_settle(&network));
	assert_true(network.answer.estimate == ldexp(2 * nodes * nodes, 106));
	for (int node = 1; node < nodes; node++)
		network_set(&network, node, 0, (int64_t[]){0, 0});
	assert_true(network_settle(&network));
	assert_true(network.answer.estimate == ldexp(2, 106));
	network_destroy(&network);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(skewed_keys_cost_a_part_of_what_push_sends),
		cmocka_unit_test(keys_that_never_repeat_cost_little_more_than_sending_each),
		cmocka_unit_test(growth_takes_little_more_than_the_fewest_reports),
		cmocka_unit_test(a_table_emptied_row_by_row_is_answered_with_zero),
		cmocka_unit_test(a_lost_node_counts_as_it_was),
		cmocka_unit_test(a_node_that_returns_gets_the_amended_reference),
		cmocka_unit_test(a_flood_of_keys_is_survived),
		cmocka_unit_test(many_nodes_with_the_largest_counters_add_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
