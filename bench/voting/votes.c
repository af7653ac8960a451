/* One vote in simulated trees, in lock step. It fails if any peer ends with the wrong outcome. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/memory.h"
#include "voting_tree.h"

#define NOISY_STEPS 100
#define WARMUP_STEPS 100

typedef struct Network
{
	uint32_t peers;
	int runs;
} Network;

static const Network networks[] = {{1600, 20}, {100000, 1}};

typedef struct Run
{
	VotingTree *tree;
	GmsBallots *ballots;
	GmsBallots sum;
} Run;

static void
swap_ballots(Run *run, uint32_t first, uint32_t second)
{
	GmsBallots kept = run->ballots[first];

	run->ballots[first] = run->ballots[second];
	run->ballots[second] = kept;
	run->tree->voters[first].stirred = run->tree->voters[second].stirred = true;
}

static double
draw_uniform(VotingTree *tree)
{
	return ((double) voting_tree_draw(tree, 1 << 30) + 0.5) / (1 << 30);
}

/* Exactly the share of all rows say yes. Each peer's count varies as a random sample's would. */
static void
deal_rows(Run *run, int64_t rows, double share)
{
	uint32_t peers = run->tree->size;

	run->sum.total = rows * peers;
	run->sum.yes = llround(share * (double) run->sum.total);
	for (uint32_t i = 0; i < peers; i++)
		run->ballots[i] = (GmsBallots){run->sum.yes / peers + (i < run->sum.yes % peers), rows};
	for (uint32_t i = 0; rows > 1 && i + 1 < peers; i += 2)
	{
		double radius =
			sqrt(-2 * log(draw_uniform(run->tree)) * (double) rows * share * (1 - share));
		int64_t shift = llround(radius * cos(2 * M_PI * draw_uniform(run->tree)));

		run->ballots[i].yes += shift;
		run->ballots[i + 1].yes -= shift;
	}
	for (uint32_t i = 1; i < peers; i++)
		swap_ballots(run, i, (uint32_t) voting_tree_draw(run->tree, i + 1));
}

static Run
begin_run(uint32_t peers, int64_t rows, double share, int seed)
{
	GmsQuorum quorums[GMS_QUORUMS] = {gms_quorum(0.5, false)};
	Run run = {voting_tree_create(peers, quorums, seed),
			   .ballots = gms_alloc(peers * sizeof(GmsBallots))};

	deal_rows(&run, rows, share);
	return run;
}

static void
end_run(Run *run)
{
	voting_tree_destroy(run->tree);
	gms_free(run->ballots);
}

/* A voter that has not been stirred has heard nothing new. */
static void
step(Run *run)
{
	voting_tree_deliver(run->tree, 100);
	for (uint32_t i = 0; i < run->tree->size; i++)
		if (run->tree->voters[i].stirred)
			gms_voter_cast(&run->tree->voters[i], 0, run->ballots[i], NULL);
	voting_tree_speak(run->tree);
}

static uint32_t
count_right(const Run *run)
{
	uint32_t right = 0;

	for (uint32_t i = 0; i < run->tree->size; i++)
		right += gms_voter_outcome(&run->tree->voters[i], 0) == (2 * run->sum.yes > run->sum.total);
	return right;
}

static void
print_cost_of_settling(Network network, int64_t rows, double share)
{
	double nodes = (double) network.peers * network.runs;
	double with_ballots = 0;
	double all = 0;

	for (int seed = 0; seed < network.runs; seed++)
	{
		Run run = begin_run(network.peers, rows, share, seed);

		do
			step(&run);
		while (run.tree->in_flight > 0);
		if (count_right(&run) != network.peers)
			abort();
		with_ballots += (double) voting_tree_ballots_sent(run.tree);
		all += (double) run.tree->messages;
		end_run(&run);
	}
	printf(" %.2f (%.1f) |", with_ballots / nodes, all / nodes);
}

/* In each step, this share of the peers trade their rows. */
static void
print_cost_of_noise(Network network, double noise)
{
	Run run = begin_run(network.peers, 1, 0.48, 0);
	double samples = (double) network.peers * NOISY_STEPS;
	double trades = 0;
	double right = 0;
	uint64_t before = 0;

	for (int i = -WARMUP_STEPS; i < NOISY_STEPS; i++)
	{
		trades = fmod(trades, 1) + noise * network.peers / 2;
		for (int trade = 0; trade < (int) trades; trade++)
			swap_ballots(&run, (uint32_t) voting_tree_draw(run.tree, network.peers),
						 (uint32_t) voting_tree_draw(run.tree, network.peers));
		step(&run);
		if (i < 0)
			before = run.tree->messages;
		else
			right += count_right(&run);
	}
	printf(" %.4f, %.2f%% |", (double) (run.tree->messages - before) / samples,
		   100 * right / samples);
	end_run(&run);
}

int
main(void)
{
	static const double shares[] = {0.4, 0.48, 0.499, 0.5, 0.501, 0.52, 0.6};
	static const double noises[] = {0.001, 0.01};

	puts("Messages for each node until silence: those with ballots (and all).\n\n"
		 "| Yes | 1,600 nodes of 10,000 rows | 100,000 of 10,000 | 1,600 of 1 | 100,000 of 1 |\n"
		 "| ---: | ---: | ---: | ---: | ---: |");
	for (size_t i = 0; i < sizeof shares / sizeof *shares; i++)
	{
		printf("| %g%% |", 100 * shares[i]);
		for (int column = 0; column < 4; column++)
			print_cost_of_settling(networks[column % 2], column < 2 ? 10000 : 1, shares[i]);
		puts("");
	}
	puts("\nWith 48% yes and one row each: messages for each node and step, and nodes that are "
		 "right.\n\n| Nodes that trade rows in each step | 1,600 nodes | 100,000 nodes |\n"
		 "| ---: | ---: | ---: |");
	for (size_t i = 0; i < sizeof noises / sizeof *noises; i++)
	{
		printf("| %g%% |", 100 * noises[i]);
		print_cost_of_noise(networks[0], noises[i]);
		print_cost_of_noise(networks[1], noises[i]);
		puts("");
	}
	return 0;
}
