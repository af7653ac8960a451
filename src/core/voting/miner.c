#include "core/voting/miner.h"

#include <string.h>

#include "core/memory.h"

#define LAP (UINT64_C(1) << 32)

/* No more items can be frequent if their pairs are to be within the limit. */
#define MAX_PAIRED_ITEMS 640
static_assert(MAX_PAIRED_ITEMS * (MAX_PAIRED_ITEMS - 1) / 2 > GMS_MAX_CANDIDATES, "too few");

/* A sample in which so few baskets would make an itemset frequent is mostly noise, and abstains. */
#define TELLING_COUNT 8

/* One basket on its way into the counts. */
typedef struct Visit
{
	GmsMiner *miner;
	uint32_t slot;
	int sign;
	bool by_cursor;
	int count;
	uint64_t frequent_items[MAX_PAIRED_ITEMS];
} Visit;

GmsMiner
gms_miner(GmsVoter *voter, GmsShelf shelf, void *shelf_arg, uint32_t slots)
{
	return (GmsMiner){voter, shelf, shelf_arg, slots, .counts_changed = true};
}

void
gms_miner_free(GmsMiner *miner)
{
	for (uint32_t i = 0; i < miner->item_count; i++)
		gms_free(miner->items[i].name);
	gms_free(miner->items);
	gms_id_map_clear(&miner->item_places);
	gms_candidates_clear(&miner->candidates);
}

static uint64_t
item_id(uint64_t hash)
{
	return hash - hash % GMS_QUORUMS;
}

uint32_t
gms_miner_find_item(const GmsMiner *miner, uint64_t hash)
{
	return gms_id_map_find(&miner->item_places, item_id(hash));
}

uint32_t
gms_miner_add_item(GmsMiner *miner, uint64_t hash, const char *name)
{
	size_t size = strlen(name) + 1;

	miner->items = gms_room_for_one_more(miner->items, miner->item_count, sizeof(GmsItem));
	miner->items[miner->item_count] =
		(GmsItem){.id = item_id(hash), .name = memcpy(gms_alloc(size), name, size)};
	gms_id_map_put(&miner->item_places, item_id(hash), miner->item_count);
	return miner->item_count++;
}

static bool
has_seen_all(const GmsMiner *miner, uint64_t raised_at)
{
	return miner->cursor >= raised_at + LAP;
}

/* The cursor brings a basket to counts that have not seen its slot, and a change to all others. */
static bool
takes(const Visit *visit, uint64_t raised_at)
{
	uint64_t due = raised_at + (uint32_t) (visit->slot - (uint32_t) raised_at);

	return (due < visit->miner->cursor) != visit->by_cursor;
}

/* A candidate's subsets are all frequent, so it is reached whatever the order of the items. */
static void
count_extensions(const Visit *visit, uint64_t prefix, int first)
{
	for (int i = first; i < visit->count; i++)
	{
		GmsItemset *set =
			gms_candidates_find(&visit->miner->candidates, prefix + visit->frequent_items[i]);

		if (set && takes(visit, set->raised_at))
			set->baskets += (uint32_t) visit->sign;
		if (set && set->frequent)
			count_extensions(visit, set->id, i + 1);
	}
}

static void
count_basket(GmsMiner *miner, uint32_t slot, GmsBasket basket, int sign, bool by_cursor)
{
	Visit visit;
	uint32_t step;

	visit.miner = miner;
	visit.slot = slot;
	visit.sign = sign;
	visit.by_cursor = by_cursor;
	visit.count = 0;
	step = takes(&visit, 0) ? (uint32_t) sign : 0;
	miner->baskets += basket.count > 0 ? step : 0;
	for (uint32_t i = 0; i < basket.count; i++)
	{
		GmsItem *item = &miner->items[basket.items[i]];

		if (i > 0 && basket.items[i] == basket.items[i - 1])
			continue;
		item->baskets += step;
		if (item->frequent && visit.count < MAX_PAIRED_ITEMS)
			visit.frequent_items[visit.count++] = item->id;
	}
	for (int i = 0; i < visit.count; i++)
		count_extensions(&visit, visit.frequent_items[i], i + 1);
	miner->counts_changed = true;
}

void
gms_miner_change(GmsMiner *miner, uint32_t slot, GmsBasket basket, int sign)
{
	if (slot >= miner->slots)
		miner->slots = slot + 1;
	count_basket(miner, slot, basket, sign, false);
}

bool
gms_miner_read(GmsMiner *miner, uint32_t slots)
{
	while (!has_seen_all(miner, miner->last_raised_at))
	{
		uint32_t slot = (uint32_t) miner->cursor;

		if (slot >= miner->slots)
			miner->cursor += LAP - slot;
		else if (slots-- == 0)
			return true;
		else
		{
			count_basket(miner, slot, miner->shelf(miner->shelf_arg, slot), 1, true);
			miner->cursor++;
		}
	}
	return false;
}

static uint32_t
slots_seen(const GmsMiner *miner, uint64_t raised_at)
{
	uint32_t moved = (uint32_t) miner->cursor - (uint32_t) raised_at;

	if (has_seen_all(miner, raised_at))
		return miner->slots;
	return miner->cursor / LAP == raised_at / LAP ? moved : miner->slots + moved;
}

/* `yes` baskets among the slots seen since one moment, out of `total` among those since another. */
static GmsBallots
ballots_of(const GmsMiner *miner, uint32_t yes, uint64_t yes_since, uint32_t total,
		   uint64_t total_since)
{
	const GmsQuorum *support = &miner->voter->quorums[GMS_SUPPORT];
	uint64_t part = slots_seen(miner, yes_since);
	uint64_t whole = slots_seen(miner, total_since);

	if (part < miner->slots && gms_carries(support, (GmsBallots){TELLING_COUNT, (int64_t) part}))
		return (GmsBallots){0};
	return (GmsBallots){yes, (int64_t) (part < whole ? total * part / whole : total)};
}

/* A peer learns the name of an item that it does not have from the item's vote. */
static void
learn_items(GmsMiner *miner)
{
	for (uint32_t i = 0; i < miner->voter->vote_count; i++)
	{
		const GmsVote *vote = &miner->voter->votes[i];

		if (vote->label && gms_miner_find_item(miner, vote->id) == GMS_NOWHERE)
			gms_miner_add_item(miner, vote->id, vote->label);
	}
}

/* This and the next return true if some outcome is not what the candidates were raised from. */
static bool
cast_items(GmsMiner *miner)
{
	const GmsQuorum *support = &miner->voter->quorums[GMS_SUPPORT];
	uint32_t frequent_here = 0;
	bool surprised = false;

	for (uint32_t i = 0; i < miner->item_count; i++)
		frequent_here +=
			gms_carries(support, (GmsBallots){miner->items[i].baskets, miner->baskets});
	miner->too_many_items = frequent_here > GMS_MAX_CANDIDATES;
	for (uint32_t i = 0; i < miner->item_count && !miner->too_many_items; i++)
	{
		const GmsItem *item = &miner->items[i];

		surprised |= gms_voter_cast(miner->voter, item->id,
									ballots_of(miner, item->baskets, 0, miner->baskets, 0),
									item->name) != item->frequent;
	}
	return surprised;
}

static bool
cast_candidates(GmsMiner *miner)
{
	GmsItemset *itemsets = miner->candidates.itemsets;
	bool surprised = false;

	for (uint32_t i = 0; i < miner->candidates.itemset_count; i++)
	{
		GmsItemset *set = &itemsets[i];

		if (set->size == 1)
			set->baskets = miner->items[set->last_item].baskets;
		else
			surprised |=
				gms_voter_cast(miner->voter, set->id,
							   ballots_of(miner, set->baskets, set->raised_at, miner->baskets, 0),
							   NULL) != set->frequent;
	}
	for (uint32_t i = 0; i < miner->candidates.rule_count; i++)
	{
		const GmsRule *rule = &miner->candidates.rules[i];
		const GmsItemset *whole = &itemsets[rule->whole];
		const GmsItemset *antecedent = &itemsets[rule->antecedent];

		gms_voter_cast(miner->voter, rule->id,
					   ballots_of(miner, whole->baskets, whole->raised_at, antecedent->baskets,
								  antecedent->raised_at),
					   NULL);
	}
	return surprised;
}

static void
cast_all(GmsMiner *miner)
{
	bool surprised;

	gms_voter_abstain_from_all(miner->voter);
	surprised = cast_items(miner);
	miner->surprised = cast_candidates(miner) || surprised;
	miner->castings++;
}

/* An itemset that stays a candidate keeps its count. */
static void
adopt(GmsMiner *miner, GmsCandidates raised)
{
	for (uint32_t i = 0; i < miner->item_count; i++)
		miner->items[i].frequent = gms_voter_outcome(miner->voter, miner->items[i].id);
	miner->last_raised_at = 0;
	for (uint32_t i = 0; i < raised.itemset_count; i++)
	{
		GmsItemset *set = &raised.itemsets[i];
		const GmsItemset *old = gms_candidates_find(&miner->candidates, set->id);

		if (set->size == 1)
			continue;
		set->baskets = old ? old->baskets : 0;
		set->raised_at = old ? old->raised_at : miner->cursor;
		if (set->raised_at > miner->last_raised_at)
			miner->last_raised_at = set->raised_at;
	}
	gms_candidates_clear(&miner->candidates);
	miner->candidates = raised;
}

static void
raise_candidates(GmsMiner *miner)
{
	bool informed = gms_voter_is_informed(miner->voter);
	uint32_t limit = gms_candidates_count(&miner->candidates);
	GmsCandidates raised;
	bool fits;

	if (limit < GMS_MAX_UNINFORMED_CANDIDATES)
		limit = GMS_MAX_UNINFORMED_CANDIDATES;
	fits = gms_candidates_raise(&raised, miner->items, miner->item_count, miner->voter,
								informed ? GMS_MAX_CANDIDATES : limit);
	miner->held_back = !fits && !informed;
	if (miner->held_back)
		gms_candidates_clear(&raised);
	else
	{
		miner->over_limit = !fits;
		adopt(miner, raised);
	}
}

static bool
may_raise(const GmsMiner *miner)
{
	return miner->surprised && (!miner->held_back || gms_voter_is_informed(miner->voter));
}

bool
gms_miner_has_work(const GmsMiner *miner)
{
	return may_raise(miner) || !has_seen_all(miner, miner->last_raised_at);
}

GmsStanding
gms_miner_vote(GmsMiner *miner)
{
	bool has_news = miner->counts_changed || miner->voter_news != miner->voter->news;
	bool raises = may_raise(miner) || (has_news && miner->surprised);

	miner->counts_changed = false;
	miner->voter_news = miner->voter->news;
	if (has_news)
		learn_items(miner);
	if (raises)
		raise_candidates(miner);
	if (has_news || raises)
		cast_all(miner);
	if (miner->surprised || gms_miner_has_work(miner))
		return GMS_VOTING;
	return miner->over_limit || miner->too_many_items ? GMS_OVER_LIMIT : GMS_SETTLED;
}

bool
gms_miner_believes(const GmsMiner *miner, const GmsRule *rule)
{
	return gms_voter_outcome(miner->voter, rule->id) &&
		   gms_voter_outcome(miner->voter, miner->candidates.itemsets[rule->whole].id);
}
