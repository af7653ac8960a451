/* The life of a link, which is the same under every protocol. */
#include "unit_test.h"

#include "simulated_network.h"

#define NODES 2

typedef void (*Scenario)(SimulatedNetwork *network);

/* Counts exactly. Node 0 holds 5 and has reported; node 1 holds 7 and has never connected. */
static void
run_under_each_protocol(Scenario scenario)
{
	for (int i = 0; gms_protocol_name(i); i++)
	{
		GmsProblem problem = {.protocol = gms_protocol_find(gms_protocol_name(i)),
							  .function = GMS_COUNT,
							  .shape = {1, 1, 0}};
		SimulatedNetwork network = network_create(&problem, NODES);

		network_set(&network, 0, 0, &(int64_t){5});
		network_set(&network, 1, 0, &(int64_t){7});
		network_connect(&network, 0);
		assert_true(network_settle(&network));
		scenario(&network);
		network_destroy(&network);
	}
}

static void
assert_count(SimulatedNetwork *network, double count)
{
	network->step_is_due = true;
	assert_true(network_settle(network));
	assert_true(network->answer.complete);
	assert_true(network->answer.estimate == count);
}

static void
assume_then_connect(SimulatedNetwork *network)
{
	int64_t recalled = 0;

	assert_false(gms_coordinator_recall(network->coordinator, 1, 0, &recalled));
	gms_coordinator_assume(network->coordinator, 1, 0, &(int64_t){GMS_MAX_SITE_COUNTER + 1});
	assert_false(gms_coordinator_step(network->coordinator).complete);
	gms_coordinator_assume(network->coordinator, 1, 0, &(int64_t){100});
	assert_count(network, 105);

	network_connect(network, 1);
	assert_false(gms_coordinator_is_tracking(network->coordinator, 1));
	assert_count(network, 12);
	assert_true(gms_coordinator_is_tracking(network->coordinator, 1));
	gms_coordinator_assume(network->coordinator, 1, 0, &(int64_t){100});
	assert_count(network, 12);
	assert_true(gms_coordinator_recall(network->coordinator, 1, 0, &recalled));
	assert_int_equal(recalled, 7);
}

static void
send_bad_messages(SimulatedNetwork *network)
{
	GmsBuffer message;

	network_connect(network, 1);
	assert_count(network, 12);
	network_set(network, 0, 0, &(int64_t){50});
	network_run_site(network, 0);
	message = network_intercept(network, 0, TO_COORDINATOR);
	gms_put_byte(&message, 0);
	assert_false(gms_coordinator_receive(network->coordinator, 0, message.data, message.length));
	assert_false(gms_coordinator_is_tracking(network->coordinator, 0));
	assert_false(
		gms_coordinator_receive(network->coordinator, 0, message.data, message.length - 1));
	assert_false(gms_coordinator_receive(network->coordinator, 1, message.data, 0));
	assert_false(gms_site_receive(network->nodes[1].site, message.data, 0));
	assert_count(network, 12);
	gms_buffer_free(&message);
}

static void
an_assumed_contribution_stands_until_the_site_reports(void **state)
{
	run_under_each_protocol(assume_then_connect);
}

static void
overlong_empty_and_unexpected_messages_change_nothing(void **state)
{
	run_under_each_protocol(send_bad_messages);
}

static void
protocols_are_found_by_name(void **state)
{
	assert_string_equal(gms_protocol_name(0), "auto");
	assert_null(gms_protocol_name(-1));
	assert_null(gms_protocol_find("Auto"));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_assumed_contribution_stands_until_the_site_reports),
		cmocka_unit_test(overlong_empty_and_unexpected_messages_change_nothing),
		cmocka_unit_test(protocols_are_found_by_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
