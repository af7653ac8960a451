/*
 * A rule set in a simulated tree, in lock step. It stops after SCANS scans, unless that is 0. At
 * silence, it fails unless every peer has the rules of one miner that has all the baskets.
 *
 *   rules PEERS SCANS <lines of "basket item", sorted, with items from 0 to 499
 *
 * Each eight peers share out the first 80,000 baskets in an order of their own, so the rules of
 * those baskets are the rules of all.
 */
#include <stdio.h>
#include <stdlib.h>

#include "core/hash.h"
#include "core/memory.h"
#include "core/voting/miner.h"
#include "voting_tree.h"

#define ITEMS 500
#define POOL 80000
#define BASKETS_PER_PEER 10000
#define PEERS_PER_POOL (POOL / BASKETS_PER_PEER)
#define BASKETS_PER_STEP 150
#define MIN_SUPPORT 0.01
#define MIN_CONFIDENCE 0.5

static const int steps_per_scan = (BASKETS_PER_PEER + BASKETS_PER_STEP - 1) / BASKETS_PER_STEP;
static GmsBasket pool[POOL];

static void
read_pool(void)
{
	char line[64];
	long last = -1;
	int count = 0;

	while (fgets(line, sizeof line, stdin))
	{
		char *rest;
		long number = strtol(line, &rest, 10);
		GmsBasket *basket;

		count += number != last;
		last = number;
		if (count > POOL || count == 0)
			continue;
		basket = &pool[count - 1];
		basket->items = gms_room_for_one_more(basket->items, basket->count, sizeof(uint32_t));
		basket->items[basket->count++] = strtoul(rest, NULL, 10) % ITEMS;
	}
	if (count < POOL)
		abort();
}

static GmsBasket
basket_of(void *order, uint32_t slot)
{
	return pool[order ? ((uint32_t *) order)[slot] : slot];
}

static GmsMiner
create_miner(GmsVoter *voter, uint32_t *order, uint32_t baskets)
{
	GmsMiner miner = gms_miner(voter, basket_of, order, baskets);

	for (uint64_t item = 0; item < ITEMS; item++)
		gms_miner_add_item(&miner, gms_hash_word(item, 0), "");
	return miner;
}

static GmsMiner *
create_miners(VotingTree *tree)
{
	GmsMiner *miners = gms_alloc(tree->size * sizeof *miners);
	uint32_t *order = NULL;

	for (uint32_t peer = 0; peer < tree->size; peer++)
	{
		uint32_t part = peer % PEERS_PER_POOL;

		if (part == 0)
			order = gms_alloc(POOL * sizeof *order);
		for (uint32_t i = 0; part == 0 && i < POOL; i++)
		{
			uint64_t other = voting_tree_draw(tree, i + 1);

			order[i] = order[other];
			order[other] = i;
		}
		miners[peer] =
			create_miner(&tree->voters[peer], order + part * BASKETS_PER_PEER, BASKETS_PER_PEER);
	}
	return miners;
}

/* Returns the ids of the pool's rules. */
static GmsIdMap
mine_centrally(const GmsQuorum *quorums)
{
	GmsVoter voter = {.quorums = {quorums[0], quorums[1]}};
	GmsMiner miner = create_miner(&voter, NULL, POOL);
	GmsIdMap rules = {0};

	do
		gms_miner_read(&miner, POOL);
	while (gms_miner_vote(&miner) == GMS_VOTING);
	for (uint32_t i = 0; i < miner.candidates.rule_count; i++)
		if (gms_miner_believes(&miner, &miner.candidates.rules[i]))
			gms_id_map_put(&rules, miner.candidates.rules[i].id, 0);
	gms_miner_free(&miner);
	gms_voter_free(&voter);
	return rules;
}

/* Prints the means over the peers. Returns true if every peer has exactly the true rules. */
static bool
report(const VotingTree *tree, const GmsMiner *miners, const GmsIdMap *truth, int step)
{
	double found = 0;
	double wrong = 0;
	bool exact = true;

	for (const GmsMiner *miner = miners; miner < miners + tree->size; miner++)
	{
		uint32_t believed = 0;
		uint32_t right = 0;

		for (uint32_t i = 0; i < miner->candidates.rule_count; i++)
			if (gms_miner_believes(miner, &miner->candidates.rules[i]))
			{
				believed++;
				right += gms_id_map_find(truth, miner->candidates.rules[i].id) != GMS_NOWHERE;
			}
		found += (double) right / truth->count;
		wrong += believed > 0 ? (double) (believed - right) / believed : 0;
		exact &= right == truth->count && believed == right;
	}
	printf("| %d | %.1f | %.1f%% | %.1f%% | %.0f | %.0f |\n", step, (double) step / steps_per_scan,
		   100 * found / tree->size, 100 * wrong / tree->size, (double) tree->messages / tree->size,
		   (double) tree->bytes / 1000 / tree->size);
	(void) fflush(stdout);
	return exact;
}

/* Returns false once all is silent. */
static bool
take_step(VotingTree *tree, GmsMiner *miners)
{
	bool busy = false;

	voting_tree_deliver(tree, 100);
	for (GmsMiner *miner = miners; miner < miners + tree->size; miner++)
	{
		gms_miner_read(miner, BASKETS_PER_STEP);
		gms_voter_set_standing(miner->voter, gms_miner_vote(miner));
		busy |= miner->voter->own_standing == GMS_VOTING;
	}
	voting_tree_speak(tree);
	return busy || tree->in_flight > 0;
}

int
main(int argc, char **argv)
{
	GmsQuorum quorums[] = {gms_quorum(MIN_SUPPORT, true), gms_quorum(MIN_CONFIDENCE, true)};
	uint32_t peers = argc == 3 ? (uint32_t) strtoul(argv[1], NULL, 10) : 0;
	long last_step = argc == 3 ? strtol(argv[2], NULL, 10) * steps_per_scan : 0;
	VotingTree *tree;
	GmsMiner *miners;
	GmsIdMap truth;
	int step = 1;

	if (peers == 0 || peers % PEERS_PER_POOL != 0)
	{
		(void) fprintf(stderr, "the number of peers must be a multiple of %d\n", PEERS_PER_POOL);
		return EXIT_FAILURE;
	}
	read_pool();
	truth = mine_centrally(quorums);
	tree = voting_tree_create(peers, quorums, 1);
	miners = create_miners(tree);
	printf(
		"%u peers, %u true rules.\n\n"
		"| Step | Scans | Rules found | False rules | Messages for each peer | kB for each peer |\n"
		"| ---: | ---: | ---: | ---: | ---: | ---: |\n",
		peers, truth.count);
	for (; take_step(tree, miners); step++)
	{
		if (step == steps_per_scan / 4 || step == steps_per_scan / 2 || step % steps_per_scan == 0)
			report(tree, miners, &truth, step);
		if (step == last_step)
			return EXIT_SUCCESS;
	}
	return report(tree, miners, &truth, step) ? EXIT_SUCCESS : EXIT_FAILURE;
}
