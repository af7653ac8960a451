/* Every peer's rules against brute force over all baskets, while rows come and go. */
#include "unit_test.h"

#include "core/hash.h"
#include "core/voting/basket_store.h"
#include "voting_tree.h"

#define ITEMS 6
#define SETS (1 << ITEMS)
#define MOST_PEERS 6
#define BATCHES 3
#define BASKETS 12
#define MOST_ROWS 1000
#define PATIENCE 10000

/* Sets of items are masks. */
typedef struct Peer
{
	GmsBasketStore baskets;
	GmsBatch batches[BATCHES];
	uint64_t contents[BATCHES][BASKETS];
} Peer;

typedef struct Market
{
	VotingTree *tree;
	Peer peers[MOST_PEERS];
	int support; /* these two are percentages */
	int confidence;
} Market;

static void
open_market(Market *market, uint32_t peers, int support, int confidence, uint64_t seed)
{
	GmsQuorum quorums[] = {gms_quorum(support / 100.0, true), gms_quorum(confidence / 100.0, true)};

	*market = (Market){voting_tree_create(peers, quorums, seed), .support = support,
					   .confidence = confidence};
	for (uint32_t i = 0; i < peers; i++)
		gms_basket_store_init(&market->peers[i].baskets, &market->tree->voters[i]);
}

static void
close_market(Market *market)
{
	for (Peer *peer = market->peers; peer < market->peers + market->tree->size; peer++)
	{
		for (int batch = 0; batch < BATCHES; batch++)
			gms_basket_store_replace(&peer->baskets, &peer->batches[batch], NULL, 0);
		gms_basket_store_free(&peer->baskets);
	}
	voting_tree_destroy(market->tree);
}

static void
store_batch(Peer *peer, int batch)
{
	GmsMiner *miner = &peer->baskets.miner;
	GmsBasketRow rows[MOST_ROWS];
	uint32_t count = 0;

	for (int item = 63; item >= 0; item--)
		for (int basket = 0; basket < BASKETS; basket++)
			if (peer->contents[batch][basket] >> item & 1)
			{
				uint64_t hash = gms_hash_word(item, 0);
				uint32_t place = gms_miner_find_item(miner, hash);

				if (place == GMS_NOWHERE)
					place = gms_miner_add_item(miner, hash, (char[]){(char) ('0' + item), '\0'});
				rows[count++] = (GmsBasketRow){gms_hash_word(basket, 1), place};
			}
	gms_basket_store_replace(&peer->baskets, &peer->batches[batch], rows, count);
}

/* Each batch has its own taste, so local rules differ from the true ones. */
static void
draw_batch(Market *market, Peer *peer, int batch)
{
	uint64_t half_taste = voting_tree_draw(market->tree, SETS);
	uint64_t taste = half_taste | voting_tree_draw(market->tree, SETS);
	uint64_t busy = voting_tree_draw(market->tree, 4);

	for (int basket = 0; basket < BASKETS; basket++)
		peer->contents[batch][basket] = voting_tree_draw(market->tree, 4) < busy
											? taste & voting_tree_draw(market->tree, SETS)
											: 0;
	store_batch(peer, batch);
}

/* Returns true if a miner has more to do. */
static bool
step(Market *market, uint32_t slots)
{
	bool busy = false;

	voting_tree_deliver(market->tree, 60);
	for (uint32_t i = 0; i < market->tree->size; i++)
	{
		GmsMiner *miner = &market->peers[i].baskets.miner;

		gms_miner_read(miner, slots);
		gms_voter_set_standing(miner->voter, gms_miner_vote(miner));
		busy |= miner->voter->own_standing == GMS_VOTING;
	}
	voting_tree_speak(market->tree);
	return busy || market->tree->in_flight > 0;
}

static void
count_sets(const Market *market, int *counts)
{
	for (const Peer *peer = market->peers; peer < market->peers + market->tree->size; peer++)
		for (int basket = 0; basket < BASKETS; basket++)
		{
			uint64_t items = 0;

			for (int batch = 0; batch < BATCHES; batch++)
				items |= peer->contents[batch][basket];
			for (uint64_t set = 0; items && set < SETS; set++)
				counts[set] += (items & set) == set;
		}
}

static bool
is_rule(const Market *market, const int *counts, int antecedent, int consequent)
{
	int both = counts[antecedent | consequent];

	return antecedent && consequent && !(antecedent & consequent) && both > 0 &&
		   100 * both >= market->support * counts[0] &&
		   100 * both >= market->confidence * counts[antecedent];
}

static int
mask_of(const GmsMiner *miner, const uint32_t *items, int count)
{
	int mask = 0;

	for (int i = 0; i < count; i++)
		mask |= 1 << (miner->items[items[i]].name[0] - '0');
	return mask;
}

/* Returns the number of rules. */
static int
check_rules(const Market *market, const GmsMiner *miner)
{
	int counts[SETS] = {0};
	int expected = 0;
	int found = 0;

	count_sets(market, counts);
	for (int pair = 0; pair < SETS * SETS; pair++)
		expected += is_rule(market, counts, pair / SETS, pair % SETS);
	for (uint32_t i = 0; i < miner->candidates.rule_count; i++)
	{
		const GmsRule *rule = &miner->candidates.rules[i];
		uint32_t left[GMS_MAX_ITEMSET_SIZE];
		uint32_t right[GMS_MAX_ITEMSET_SIZE];
		int count = gms_candidates_sides(&miner->candidates, rule, left, right);
		int size = miner->candidates.itemsets[rule->whole].size;

		found += gms_miner_believes(miner, rule);
		assert_int_equal(gms_miner_believes(miner, rule),
						 is_rule(market, counts, mask_of(miner, left, count),
								 mask_of(miner, right, size - count)));
	}
	assert_int_equal(found, expected);
	return found;
}

static void
settle(Market *market, uint32_t slots, GmsStanding expected)
{
	for (int steps = 0; step(market, slots); steps++)
		assert_in_range(steps, 0, PATIENCE);
	for (uint32_t i = 0; i < market->tree->size; i++)
		assert_int_equal(gms_voter_standing(&market->tree->voters[i]), expected);
}

static void
rules_equal_brute_force(void **state)
{
	static Market market;
	int rules = 0;

	for (uint64_t seed = 0; seed < 150; seed++)
	{
		uint32_t peers = 1 + seed % MOST_PEERS;

		open_market(&market, peers, 5 + 5 * (int) (seed % 5), 25 * (int) (seed / 5 % 5), seed);
		for (int change = 1; change <= 40; change++)
		{
			uint32_t peer = (uint32_t) voting_tree_draw(market.tree, peers);

			draw_batch(&market, &market.peers[peer], change % BATCHES);
			if (peer > 0 && change % 7 == 0)
				voting_tree_move(market.tree, peer, voting_tree_draw(market.tree, peer));
			step(&market, 5);
			if (change % 10 != 0)
				continue;
			settle(&market, 5, GMS_SETTLED);
			for (uint32_t i = 0; i < peers; i++)
				rules += check_rules(&market, &market.peers[i].baskets.miner);
		}
		close_market(&market);
	}
	assert_true(rules > 10000);
}

/* By itself, one basket of 64 items makes every set of them frequent. */
static void
the_limit_holds_and_lifts(void **state)
{
	static Market market;
	Peer *wide = &market.peers[0];

	open_market(&market, 2, 20, 50, 1);
	wide->contents[0][0] = UINT64_MAX;
	store_batch(wide, 0);
	gms_voter_set_standing(&market.tree->voters[1], GMS_BUILDING);
	for (int i = 0; i < 5; i++)
	{
		gms_miner_read(&wide->baskets.miner, BASKETS);
		gms_miner_vote(&wide->baskets.miner);
	}
	assert_in_range(gms_candidates_count(&wide->baskets.miner.candidates), 2000,
					GMS_MAX_UNINFORMED_CANDIDATES);

	settle(&market, BASKETS, GMS_OVER_LIMIT);
	assert_in_range(gms_candidates_count(&wide->baskets.miner.candidates),
					GMS_MAX_UNINFORMED_CANDIDATES, GMS_MAX_CANDIDATES);

	for (int basket = 0; basket < BASKETS; basket++)
		market.peers[1].contents[0][basket] = 3;
	store_batch(&market.peers[1], 0);
	settle(&market, BASKETS, GMS_SETTLED);
	assert_int_equal(check_rules(&market, &wide->baskets.miner), 2);
	assert_in_range(market.tree->voters[0].vote_count, 5, 100);
	close_market(&market);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(rules_equal_brute_force),
									   cmocka_unit_test(the_limit_holds_and_lifts)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
