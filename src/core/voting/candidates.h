/* The itemsets and rules that are worth a vote, if a voter's present guesses are right. */
#ifndef GMS_CANDIDATES_H
#define GMS_CANDIDATES_H

#include "core/voting/voter.h"

#define GMS_MAX_CANDIDATES 200000

/* An itemset of more items has too many rules to be among the candidates. */
#define GMS_MAX_ITEMSET_SIZE 18

/*
 * An itemset's id is the sum of its items' ids, which are even. A rule's is odd. So a vote's id
 * chooses one of these, and a peer can pass on a vote without knowing what it is about.
 */
typedef enum GmsMeasure
{
	GMS_SUPPORT,
	GMS_CONFIDENCE
} GmsMeasure;

typedef struct GmsItem
{
	uint64_t id;
	char *name;
	uint32_t baskets;
	bool frequent; /* when the candidates were raised */
} GmsItem;

typedef struct GmsItemset
{
	uint64_t id;
	uint64_t raised_at; /* for the miner */
	uint32_t baskets;	/* likewise */
	uint32_t prefix;	/* the place of the itemset without its last item, or GMS_NOWHERE */
	uint32_t last_item; /* a place among the items */
	uint8_t size;
	bool frequent; /* when the candidates were raised */
} GmsItemset;

/* Both parts are places of itemsets. The consequent is what the antecedent leaves of the whole. */
typedef struct GmsRule
{
	uint64_t id;
	uint32_t whole;
	uint32_t antecedent;
} GmsRule;

/* A zeroed one is empty. Itemsets are in the order of their sizes, the frequent items first. */
typedef struct GmsCandidates
{
	GmsItemset *itemsets;
	uint32_t itemset_count;
	GmsIdMap places;
	GmsRule *rules;
	uint32_t rule_count;
} GmsCandidates;

/*
 * Apriori's candidate generation, with the voter's outcomes in place of counts. Returns false, and
 * leaves out the largest itemsets or rules, if there would be more than `limit` in all.
 */
extern bool gms_candidates_raise(GmsCandidates *candidates, const GmsItem *items,
								 uint32_t item_count, const GmsVoter *voter, uint32_t limit);
extern void gms_candidates_clear(GmsCandidates *candidates);

/* Fills in the places of the items on each side, and returns how many the antecedent has. */
extern int gms_candidates_sides(const GmsCandidates *candidates, const GmsRule *rule,
								uint32_t *antecedent, uint32_t *consequent);

static inline uint32_t
gms_candidates_count(const GmsCandidates *candidates)
{
	return candidates->itemset_count + candidates->rule_count;
}

static inline GmsItemset *
gms_candidates_find(const GmsCandidates *candidates, uint64_t id)
{
	uint32_t place = gms_id_map_find(&candidates->places, id);

	return place == GMS_NOWHERE ? NULL : &candidates->itemsets[place];
}

#endif
