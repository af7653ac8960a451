/* Voters joined in a tree, whose messages wait on the edges until they are delivered. */
#ifndef GMS_VOTING_TREE_H
#define GMS_VOTING_TREE_H

#include "core/voting/voter.h"

typedef struct VotingTree
{
	uint32_t size;
	GmsVoter *voters;
	uint32_t *parents; /* each comes before its children */
	struct EdgeEnd *ends;
	uint64_t random;
	uint64_t in_flight;
	uint64_t messages; /* these two are totals so far */
	uint64_t bytes;
} VotingTree;

/* Grown by preferential attachment, so its degrees follow a power law as the Internet's do. */
extern VotingTree *voting_tree_create(uint32_t size, const GmsQuorum *quorums, uint64_t seed);
extern void voting_tree_destroy(VotingTree *tree);

/* A seeded random number below the bound. */
extern uint64_t voting_tree_draw(VotingTree *tree, uint64_t bound);

/* On each edge, delivers one message after another for as long as a draw is below `percent`. */
extern void voting_tree_deliver(VotingTree *tree, unsigned percent);
extern void voting_tree_speak(VotingTree *tree);

/* Hangs a peer, with all below it, from an earlier one. What was on its old edge is lost. */
extern void voting_tree_move(VotingTree *tree, uint32_t peer, uint32_t parent);

/* How many times the voters have sent the ballots of some vote. */
extern uint64_t voting_tree_ballots_sent(const VotingTree *tree);

#endif
