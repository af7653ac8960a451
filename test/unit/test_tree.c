/* Trees of relays, made of the state machines that servers run, against brute force. */
#include "unit_test.h"

#include <stdio.h>

#include "brute_force.h"
#include "core/memory.h"
#include "core/relay_sum.h"
#include "simulated_network.h"

#define MOST_LEVELS 4
#define KEYS 500

static const GmsShape sketch_shape = {.depth = 5, .width = 32};

/* One input's way from a database to its relay. */
typedef struct Uplink
{
	GmsSite *site; /* NULL while the link is down */
	GmsShare *share;
	GmsBuffer in_flight; /* each message behind its length */
	bool in_step;
	bool send_is_due;
} Uplink;

/* A relay if it has sums, and else a node with rows. */
typedef struct Database
{
	GmsRelaySum *sums[GMS_MAX_INPUTS];
	int64_t *rows[GMS_MAX_INPUTS];
	Uplink uplinks[GMS_MAX_INPUTS]; /* the root's own nodes use only `in_step` */
} Database;

/* Relays come before their nodes, and the root's own come first. */
typedef struct Tree
{
	uint64_t random;
	SimulatedNetwork root;
	GmsProblem feed;
	Database *databases;
	int count;
	int first_leaf;
	uint64_t feed_bytes;
	uint64_t updates;
} Tree;

static int
draw(Tree *tree, int bound)
{
	return (int) (draw_bits(&tree->random) % (uint64_t) bound);
}

static void
cut_link(Tree *tree, int place)
{
	for (int input = 0; input < tree->root.inputs; input++)
	{
		Uplink *uplink = &tree->databases[place].uplinks[input];

		if (uplink->site)
			gms_site_destroy(uplink->site);
		gms_buffer_free(&uplink->in_flight);
		*uplink = (Uplink){.share = uplink->share};
	}
}

static void
renew_link(Tree *tree, int place)
{
	Database *database = &tree->databases[place];

	cut_link(tree, place);
	if (place < tree->root.node_count)
	{
		network_connect(&tree->root, place);
		return;
	}
	for (int input = 0; input < tree->root.inputs; input++)
	{
		Uplink *uplink = &database->uplinks[input];

		uplink->site = gms_site_create(&tree->feed);
		uplink->send_is_due = true;
		gms_share_restart(uplink->share);
		if (database->rows[input])
			gms_site_set(uplink->site, 0, database->rows[input]);
	}
}

/* `fans` says how many nodes each database of a level has, from the root down; it ends with 0. */
static Tree
plant_tree(const GmsProblem *problem, const int *fans, uint64_t seed)
{
	Tree tree = {
		.random = seed << 32,
		.root = network_create(problem, fans[0]),
		.feed = {.protocol = gms_protocol_find(GMS_FEED_PROTOCOL), .shape = problem->shape}};
	int level_above = 0;
	int size = 1;

	for (const int *fan = fans; *fan; fan++)
	{
		size *= *fan;
		tree.databases =
			gms_realloc(tree.databases, (size_t) (tree.count + size) * sizeof(Database));
		for (int i = 0; i < size; i++)
		{
			Database *database = &tree.databases[tree.count + i];

			*database = (Database){0};
			for (int input = 0; input < tree.root.inputs; input++)
			{
				if (fan[1])
					database->sums[input] = gms_relay_sum_create(problem->shape);
				else
					database->rows[input] = gms_alloc(tree.root.counters * sizeof(int64_t));
				if (fan > fans)
					database->uplinks[input].share =
						gms_share_create(tree.databases[level_above + i / *fan].sums[input]);
			}
			renew_link(&tree, tree.count + i);
		}
		tree.first_leaf = level_above = tree.count;
		tree.count += size;
	}
	return tree;
}

static void
fell_tree(Tree *tree)
{
	for (int place = tree->count - 1; place >= 0; place--)
	{
		Database *database = &tree->databases[place];

		cut_link(tree, place);
		for (int input = 0; input < tree->root.inputs; input++)
		{
			if (database->uplinks[input].share)
				gms_share_destroy(database->uplinks[input].share);
			if (database->sums[input])
				gms_relay_sum_destroy(database->sums[input]);
			gms_free(database->rows[input]);
		}
	}
	gms_free(tree->databases);
	network_destroy(&tree->root);
}

/* One change in `deletes_one_in` takes a row away, and one in 50 reaches the site as a vector. */
static void
write_row(Tree *tree, int deletes_one_in)
{
	Database *leaf =
		&tree->databases[tree->first_leaf + draw(tree, tree->count - tree->first_leaf)];
	int input = draw(tree, tree->root.inputs);
	Uplink *uplink = &leaf->uplinks[input];
	uint64_t key = (uint64_t) (KEYS / (1 + draw(tree, KEYS)));
	GmsUpdate update = {draw_bits(&key), draw(tree, deletes_one_in) ? 1 : -1};
	bool is_count = tree->root.problem.function == GMS_COUNT;

	if (is_count)
		leaf->rows[input][0] += update.weight;
	else
		gms_sketch_update(leaf->rows[input], tree->feed.shape, &update, 1);
	tree->updates++;
	uplink->send_is_due = uplink->site != NULL;
	if (uplink->site && (is_count || draw(tree, 50) == 0))
		gms_site_set(uplink->site, 0, leaf->rows[input]);
	else if (uplink->site)
		gms_site_update(uplink->site, 0, &update, 1);
}

static void
send_up(Tree *tree, Uplink *uplink)
{
	GmsBuffer message = {0};

	if (!uplink->send_is_due)
		return;
	uplink->send_is_due = false;
	gms_site_send(uplink->site, &message);
	gms_put_varint(&uplink->in_flight, message.length);
	gms_put_bytes(&uplink->in_flight, message.data, message.length);
	tree->feed_bytes += message.length;
	gms_buffer_free(&message);
}

static void
deliver(Uplink *uplink)
{
	GmsReader in = gms_reader(uplink->in_flight.data, uplink->in_flight.length);

	while (gms_remaining(&in) > 0)
	{
		size_t length = gms_get_varint(&in);

		assert_true(gms_share_receive(uplink->share, gms_get_bytes(&in, length), length));
	}
	uplink->in_flight.length = 0;
}

static void
poll_database(Tree *tree, int place, int percent_delayed)
{
	Database *database = &tree->databases[place];
	Node *seat = place < tree->root.node_count ? &tree->root.nodes[place] : NULL;

	for (int input = 0; input < tree->root.inputs; input++)
	{
		Uplink *uplink = &database->uplinks[input];
		GmsRelaySum *sum = database->sums[input];

		if (seat)
			seat->send_is_due |= gms_relay_sum_feed(sum, seat->site, input, uplink->in_step);
		else if (sum && uplink->site)
			uplink->send_is_due |= gms_relay_sum_feed(sum, uplink->site, 0, uplink->in_step);
		if (sum)
			gms_relay_sum_forget_news(sum);
		uplink->in_step = seat || uplink->site;
		send_up(tree, uplink);
		if (uplink->in_flight.length > 0 && draw(tree, 100) >= percent_delayed)
			deliver(uplink);
	}
}

static void
poll_tree(Tree *tree, int percent_delayed)
{
	for (int place = tree->count - 1; place >= 0; place--)
		poll_database(tree, place, percent_delayed);
	assert_true(network_settle(&tree->root));
}

static void
check_answer(Tree *tree)
{
	size_t size = tree->root.counters;
	int64_t *sums = gms_alloc(GMS_MAX_INPUTS * size * sizeof(int64_t));

	for (int place = tree->root.node_count; place < tree->count; place++)
		if (!tree->databases[place].uplinks[0].site)
			renew_link(tree, place);
	poll_tree(tree, 0);
	for (int place = tree->first_leaf; place < tree->count; place++)
		for (int input = 0; input < tree->root.inputs; input++)
			for (size_t i = 0; i < size; i++)
				sums[(size_t) input * size + i] += tree->databases[place].rows[input][i];
	assert_int_equal(tree->root.refusals, 0);
	assert_true(answer_is_right(&tree->root.problem, tree->root.answer,
								brute_force_value(&tree->root.problem, sums)));
	gms_free(sums);
}

/* Rounds of writes, with delays and lost links. The table grows, and shrinks in the last third. */
static void
run_tree(Tree *tree, int rounds, int writes, int faults)
{
	check_answer(tree);
	for (int round = 0; round < rounds; round++)
	{
		for (int i = 0; i < writes; i++)
			write_row(tree, 3 * round < 2 * rounds ? 5 : 1);
		poll_tree(tree, 30);
		for (int i = 0; i < faults; i++)
		{
			int place = draw(tree, tree->count);

			if (place < tree->root.node_count || draw(tree, 2))
				renew_link(tree, place);
			else
				cut_link(tree, place);
		}
		if (round % 3 == 2)
			check_answer(tree);
	}
}

static GmsProblem
problem_of(const char *protocol, GmsFunction function)
{
	return (GmsProblem){.protocol = gms_protocol_find(protocol),
						.function = function,
						.shape = function == GMS_COUNT ? (GmsShape){.depth = 1, .width = 1}
													   : sketch_shape,
						.tolerance = 0.05};
}

static const GmsFunction functions[] = {GMS_SELF_JOIN, GMS_JOIN, GMS_COUNT};

static void
every_protocol_keeps_its_tolerance_over_relays(void **state)
{
	static const int shapes[][MOST_LEVELS + 1] = {{1, 3}, {3, 2, 2}, {2, 1, 2, 2}};
	uint64_t seed = 0;

	for (int protocol = 0; gms_protocol_name(protocol); protocol++)
		for (size_t function = 0; function < LENGTH_OF(functions); function++)
		{
			GmsProblem problem = problem_of(gms_protocol_name(protocol), functions[function]);
			Tree tree = plant_tree(&problem, shapes[(protocol + function) % 3], ++seed);

			run_tree(&tree, 18, 30, 1);
			fell_tree(&tree);
		}
}

static void
ten_thousand_nodes_keep_the_tolerance(void **state)
{
	static const int shapes[][MOST_LEVELS + 1] = {{100, 100}, {10, 10, 100}, {40, 250}};
	static const char *const names[] = {"self-join", "join", "count"};

	for (size_t i = 0; i < LENGTH_OF(functions); i++)
	{
		GmsProblem problem = problem_of("auto", functions[i]);
		Tree tree = plant_tree(&problem, shapes[i], i + 1);

		assert_int_equal(tree.count - tree.first_leaf, 10000);
		run_tree(&tree, 18, 5000, 20);
		printf("%s, %d relays at the root: %.1f bytes a change below relays, %.2f at the root\n",
			   names[i], tree.root.node_count, (double) tree.feed_bytes / (double) tree.updates,
			   (double) tree.root.bytes / (double) tree.updates);
		fell_tree(&tree);
	}
}

static bool
pass_on(GmsSite *site, GmsShare *share)
{
	GmsBuffer message = {0};
	bool sound;

	gms_site_send(site, &message);
	sound = gms_share_receive(share, message.data, message.length);
	gms_buffer_free(&message);
	return sound;
}

static void
counters_beyond_a_sites_reach_are_kept_from_it(void **state)
{
	GmsProblem feed = {.protocol = gms_protocol_find(GMS_FEED_PROTOCOL), .shape = sketch_shape};
	GmsRelaySum *sum = gms_relay_sum_create(sketch_shape);
	GmsShare *shares[] = {gms_share_create(sum), gms_share_create(sum)};
	GmsSite *sites[] = {gms_site_create(&feed), gms_site_create(&feed)};
	GmsUpdate most = {UINT64_MAX / 3, GMS_MAX_SITE_COUNTER};
	int64_t before[5 * 32];

	for (int i = 0; i < 2; i++)
	{
		assert_true(pass_on(sites[i], shares[i]));
		gms_site_update(sites[i], 0, &most, 1);
		assert_true(pass_on(sites[i], shares[i]));
		assert_int_equal(gms_relay_sum_fits(sum), i == 0);
	}
	gms_site_update(sites[1], 0, &(GmsUpdate){most.hash, -most.weight}, 1);
	assert_true(pass_on(sites[1], shares[1]));
	assert_true(gms_relay_sum_fits(sum));

	memcpy(before, gms_share_counters(shares[0]), sizeof before);
	gms_site_update(sites[0], 0, &(GmsUpdate){most.hash, 1}, 1);
	assert_false(pass_on(sites[0], shares[0]));
	assert_memory_equal(before, gms_share_counters(shares[0]), sizeof before);
	before[0] = INT64_MIN;
	assert_false(gms_share_assume(shares[0], before));
	for (int i = 0; i < 2; i++)
	{
		gms_site_destroy(sites[i]);
		gms_share_destroy(shares[i]);
	}
	gms_relay_sum_destroy(sum);
}

static void
a_refused_message_changes_nothing(void **state)
{
	GmsRelaySum *sum = gms_relay_sum_create(sketch_shape);
	GmsShare *share = gms_share_create(sum);
	uint64_t random = 0;
	int refusals = 0;

	for (int i = 0; i < 5000; i++)
	{
		uint64_t noise[] = {draw_bits(&random), draw_bits(&random), draw_bits(&random)};
		int64_t before[5 * 32];

		memcpy(before, gms_share_counters(share), sizeof before);
		if (gms_share_receive(share, (uint8_t *) noise, draw_bits(&random) % sizeof noise))
			continue;
		refusals++;
		assert_memory_equal(before, gms_share_counters(share), sizeof before);
		if (i % 2)
			gms_share_restart(share);
	}
	assert_true(refusals > 1000);
	assert_true(gms_relay_sum_fits(sum));
	gms_share_destroy(share);
	gms_relay_sum_destroy(sum);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_protocol_keeps_its_tolerance_over_relays),
		cmocka_unit_test(ten_thousand_nodes_keep_the_tolerance),
		cmocka_unit_test(counters_beyond_a_sites_reach_are_kept_from_it),
		cmocka_unit_test(a_refused_message_changes_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
