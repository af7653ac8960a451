/* Local majority voting against the sum of all ballots, with messages delayed at random. */
#include "unit_test.h"

#include "voting_tree.h"

#define MOST_PEERS 2000
#define PATIENCE 100000

typedef struct Election
{
	VotingTree *tree;
	GmsBallots ballots[MOST_PEERS];
} Election;

static void
begin(Election *election, uint32_t peers, double quorum, bool tie_carries, uint64_t seed)
{
	GmsQuorum quorums[GMS_QUORUMS] = {gms_quorum(quorum, tie_carries), gms_quorum(0, false)};

	*election = (Election){.tree = voting_tree_create(peers, quorums, seed)};
}

static void
step(Election *election, unsigned percent)
{
	voting_tree_deliver(election->tree, percent);
	for (uint32_t peer = 0; peer < election->tree->size; peer++)
		gms_voter_cast(&election->tree->voters[peer], 0, election->ballots[peer], NULL);
	voting_tree_speak(election->tree);
}

static void
settle(Election *election)
{
	int steps = 0;

	do
		step(election, 100);
	while (election->tree->in_flight > 0 && ++steps < PATIENCE);
	assert_int_equal(election->tree->in_flight, 0);
}

static void
draw_ballots(Election *election, uint32_t peer)
{
	int64_t total = (int64_t) voting_tree_draw(election->tree, 4);

	election->ballots[peer] =
		(GmsBallots){(int64_t) voting_tree_draw(election->tree, total + 1), total};
}

/* The quorum is so many sixths. */
static bool
true_outcome(const Election *election, int sixths, bool tie_carries)
{
	GmsBallots sum = {0};

	for (uint32_t peer = 0; peer < election->tree->size; peer++)
		sum = gms_ballots_add(sum, election->ballots[peer]);
	return 6 * sum.yes > sixths * sum.total ||
		   (tie_carries && sum.total > 0 && 6 * sum.yes == sixths * sum.total);
}

/* While no ballots change, a peer that says it is settled is right already. */
static void
check_until_silent(Election *election, bool outcome, bool from_the_start)
{
	VotingTree *tree = election->tree;
	int steps = 0;

	do
	{
		step(election, 40);
		for (uint32_t peer = 0; peer < tree->size; peer++)
		{
			bool settled = gms_voter_standing(&tree->voters[peer]) == GMS_SETTLED;

			assert_true(settled || tree->in_flight > 0);
			if (settled && (from_the_start || tree->in_flight == 0))
				assert_int_equal(gms_voter_outcome(&tree->voters[peer], 0), outcome);
		}
		assert_in_range(++steps, 0, PATIENCE);
	} while (tree->in_flight > 0);
}

static void
every_peer_finds_the_outcome(void **state)
{
	static Election election;

	for (uint64_t seed = 0; seed < 400; seed++)
	{
		uint32_t peers = 2 + seed % 23;
		int sixths = 2 + (int) (seed / 2 % 3);

		begin(&election, peers, sixths / 6.0, seed % 2, seed);
		for (uint32_t peer = 0; peer < peers; peer++)
			draw_ballots(&election, peer);
		check_until_silent(&election, true_outcome(&election, sixths, seed % 2), true);
		for (int change = 1; change <= 30; change++)
		{
			uint32_t peer = 1 + (uint32_t) voting_tree_draw(election.tree, peers - 1);

			draw_ballots(&election, peer - change % 2);
			if (change % 4 == 0)
				voting_tree_move(election.tree, peer, voting_tree_draw(election.tree, peer));
			step(&election, 40);
			if (change % 6 == 0)
				check_until_silent(&election, true_outcome(&election, sixths, seed % 2), false);
		}
		voting_tree_destroy(election.tree);
	}
}

static void
an_abandoned_vote_is_forgotten(void **state)
{
	static Election election;

	begin(&election, 50, 0.5, true, 1);
	for (uint32_t peer = 0; peer < 50; peer++)
		draw_ballots(&election, peer);
	settle(&election);
	assert_true(voting_tree_ballots_sent(election.tree) > 0);
	memset(election.ballots, 0, sizeof election.ballots);
	settle(&election);
	for (uint32_t peer = 0; peer < 50; peer++)
		assert_int_equal(election.tree->voters[peer].vote_count, 0);
	voting_tree_destroy(election.tree);
}

static void
a_change_stays_local(void **state)
{
	static Election election;
	uint64_t before;

	begin(&election, MOST_PEERS, 0.5, false, 1);
	for (uint32_t peer = 0; peer < MOST_PEERS; peer++)
		election.ballots[peer] = (GmsBallots){1, 10};
	settle(&election);
	assert_int_equal(voting_tree_ballots_sent(election.tree), 0);
	before = election.tree->messages;
	election.ballots[MOST_PEERS - 1].yes = 7;
	settle(&election);
	assert_in_range(election.tree->messages - before, 2, 20);
	voting_tree_destroy(election.tree);
}

static void
trouble_is_known_everywhere(void **state)
{
	static Election election;

	begin(&election, 30, 0.5, false, 1);
	for (GmsStanding standing = GMS_READING; standing <= GMS_UNREACHABLE; standing++)
	{
		gms_voter_set_standing(&election.tree->voters[29], standing);
		settle(&election);
		for (uint32_t peer = 0; peer < 30; peer++)
			assert_int_equal(gms_voter_standing(&election.tree->voters[peer]), standing);
	}
	gms_voter_set_standing(&election.tree->voters[29], GMS_SETTLED);
	check_until_silent(&election, false, false);
	voting_tree_destroy(election.tree);
}

static void
shares_become_their_fractions(void **state)
{
	for (int64_t denominator = 1; denominator <= 100000000; denominator += 1 + denominator / 7)
		for (int64_t part = 0; part <= denominator; part += 1 + denominator / 50)
		{
			GmsQuorum quorum = gms_quorum((double) part / (double) denominator, false);

			assert_int_equal(gms_excess_sign(&quorum, (GmsBallots){part, denominator}), 0);
		}
	assert_int_equal(gms_quorum(1e-300, true).numerator, 1);
}

static void
damaged_messages_do_no_harm(void **state)
{
	uint64_t random = 0;
	int refused = 0;

	for (int trial = 0; trial < 20000; trial++)
	{
		uint8_t message[] = {0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 3, 'a', 'b'};
		GmsVoter voter = {.quorums = {gms_quorum(0.5, true), gms_quorum(0.1, true)}};
		GmsBuffer reply = {0};
		GmsEdge *edge = gms_voter_add_edge(&voter, &reply);
		bool understood;

		gms_voter_connect(&voter, edge);
		for (int i = 0; i < trial % 4; i++)
			message[draw_bits(&random) % sizeof message] = (uint8_t) draw_bits(&random);
		understood = gms_voter_receive(&voter, edge, gms_reader(message, sizeof message));
		assert_true(understood || trial % 4 != 0);
		refused += !understood;
		gms_voter_speak(&voter, gms_post_to_buffer);
		gms_buffer_free(&reply);
		gms_voter_free(&voter);
	}
	assert_true(refused > 1000);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(every_peer_finds_the_outcome),
									   cmocka_unit_test(an_abandoned_vote_is_forgotten),
									   cmocka_unit_test(a_change_stays_local),
									   cmocka_unit_test(trouble_is_known_everywhere),
									   cmocka_unit_test(shares_become_their_fractions),
									   cmocka_unit_test(damaged_messages_do_no_harm)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
