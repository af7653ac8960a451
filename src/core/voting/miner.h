/*
 * Association rules from votes: one peer's baskets, cast in a vote on each candidate's support or
 * confidence. Candidates are raised from the outcomes as they stand, and withdrawn when those
 * change. Once the items' votes are settled all peers have the same pairs, and so on upward.
 *
 * The baskets lie in numbered slots, which a cursor goes round while some candidate has yet to see
 * them all. Until it has, a candidate's ballots are those of the part that it has seen.
 */
#ifndef GMS_MINER_H
#define GMS_MINER_H

#include "core/voting/candidates.h"

/* A peer goes no further than this on guesses that the others have had no chance to correct. */
#define GMS_MAX_UNINFORMED_CANDIDATES 20000

/* Places among the miner's items, in rising order. An item may be repeated. */
typedef struct GmsBasket
{
	uint32_t *items;
	uint32_t count; /* 0 in an unused slot */
} GmsBasket;

typedef GmsBasket (*GmsShelf)(void *arg, uint32_t slot);

typedef struct GmsMiner
{
	GmsVoter *voter;
	GmsShelf shelf;
	void *shelf_arg;
	uint32_t slots;

	GmsItem *items;
	uint32_t item_count;
	GmsIdMap item_places;
	uint32_t baskets;
	GmsCandidates candidates;

	uint64_t cursor;		 /* the lap times 2^32, plus the next slot */
	uint64_t last_raised_at; /* the cursor when the newest candidate was raised */
	uint64_t voter_news;	 /* as of the last casting */
	uint64_t castings;		 /* the rules are as they were while this is */
	bool counts_changed;
	bool surprised; /* some outcome is not what the candidates were raised from */
	bool held_back; /* they cannot be raised anew until the voter is informed */
	bool over_limit;
	bool too_many_items;
} GmsMiner;

/* The shelf holds `slots` baskets at first. */
extern GmsMiner gms_miner(GmsVoter *voter, GmsShelf shelf, void *shelf_arg, uint32_t slots);
extern void gms_miner_free(GmsMiner *miner);

/* The place of the item with this hash, or GMS_NOWHERE; and adding one that is not there. */
extern uint32_t gms_miner_find_item(const GmsMiner *miner, uint64_t hash);
extern uint32_t gms_miner_add_item(GmsMiner *miner, uint64_t hash, const char *name);

/* Tells that a basket leaves (-1) or enters (1) a slot of the shelf. */
extern void gms_miner_change(GmsMiner *miner, uint32_t slot, GmsBasket basket, int sign);

/* Moves the cursor on by at most this many slots. Returns false if no candidate needs more. */
extern bool gms_miner_read(GmsMiner *miner, uint32_t slots);

/* Brings the candidates and their ballots up to date. Due before each gms_voter_speak. */
extern GmsStanding gms_miner_vote(GmsMiner *miner);

/* Would reading and voting again do anything, with no news? */
extern bool gms_miner_has_work(const GmsMiner *miner);

/* Is this candidate a rule, as far as the peer knows? */
extern bool gms_miner_believes(const GmsMiner *miner, const GmsRule *rule);

#endif
