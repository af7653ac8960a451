#include "core/voting/candidates.h"

#include "core/hash.h"
#include "core/memory.h"

typedef struct Raising
{
	GmsCandidates *candidates;
	const GmsItem *items;
	const GmsVoter *voter;
	uint32_t limit;
} Raising;

static bool
is_full(const Raising *raising)
{
	return gms_candidates_count(raising->candidates) >= raising->limit;
}

static bool
add_itemset(const Raising *raising, uint32_t prefix, uint32_t item)
{
	GmsCandidates *candidates = raising->candidates;
	GmsItemset set = {raising->items[item].id, .prefix = prefix, .last_item = item, .size = 1};

	if (is_full(raising))
		return false;
	if (prefix != GMS_NOWHERE)
	{
		set.id += candidates->itemsets[prefix].id;
		set.size += candidates->itemsets[prefix].size;
	}
	set.frequent = gms_voter_outcome(raising->voter, set.id);
	candidates->itemsets =
		gms_room_for_one_more(candidates->itemsets, candidates->itemset_count, sizeof set);
	candidates->itemsets[candidates->itemset_count++] = set;
	return true;
}

static int
list_items(const GmsCandidates *candidates, uint32_t itemset, uint32_t *items)
{
	int count = 0;

	for (; itemset != GMS_NOWHERE; itemset = candidates->itemsets[itemset].prefix)
		items[count++] = candidates->itemsets[itemset].last_item;
	return count;
}

/* Every itemset lists its items in the same order. */
int
gms_candidates_sides(const GmsCandidates *candidates, const GmsRule *rule, uint32_t *antecedent,
					 uint32_t *consequent)
{
	uint32_t whole[GMS_MAX_ITEMSET_SIZE];
	int size = list_items(candidates, rule->whole, whole);
	int count = list_items(candidates, rule->antecedent, antecedent);

	for (int i = 0, matched = 0; i < size; i++)
		if (matched < count && whole[i] == antecedent[matched])
			matched++;
		else
			consequent[i - matched] = whole[i];
	return count;
}

/* The two that the extension was joined from are known to be. */
static bool
subsets_are_frequent(const Raising *raising, const GmsItemset *set, uint32_t added_item)
{
	const GmsItemset *itemsets = raising->candidates->itemsets;
	uint64_t id = set->id + raising->items[added_item].id;

	for (uint32_t at = set->prefix; at != GMS_NOWHERE; at = itemsets[at].prefix)
	{
		const GmsItemset *subset = gms_candidates_find(
			raising->candidates, id - raising->items[itemsets[at].last_item].id);

		if (!subset || !subset->frequent)
			return false;
	}
	return true;
}

/* Joins it with each later frequent itemset that differs in the last item alone. */
static bool
add_extensions(const Raising *raising, uint32_t place, uint32_t level_end)
{
	GmsItemset set = raising->candidates->itemsets[place];

	for (uint32_t at = place + 1; at < level_end; at++)
	{
		GmsItemset sibling = raising->candidates->itemsets[at];

		if (sibling.prefix != set.prefix)
			break;
		if (sibling.frequent && subsets_are_frequent(raising, &set, sibling.last_item) &&
			!add_itemset(raising, place, sibling.last_item))
			return false;
	}
	return true;
}

static bool
add_rules(const Raising *raising, uint32_t whole, uint32_t level_end)
{
	GmsCandidates *candidates = raising->candidates;
	uint32_t items[GMS_MAX_ITEMSET_SIZE];
	int size = list_items(candidates, whole, items);

	for (uint32_t chosen = 1; chosen + 1 < 1U << size; chosen++)
	{
		uint64_t id = 0;

		if (is_full(raising))
			return false;
		for (int i = 0; i < size; i++)
			id += chosen >> i & 1 ? raising->items[items[i]].id : 0;
		candidates->rules =
			gms_room_for_one_more(candidates->rules, candidates->rule_count, sizeof(GmsRule));
		candidates->rules[candidates->rule_count++] =
			(GmsRule){gms_hash_pair(candidates->itemsets[whole].id, id, 0) | GMS_CONFIDENCE, whole,
					  gms_id_map_find(&candidates->places, id)};
	}
	return true;
}

/* All or nothing, so that peers which agree on the outcomes stop at the same candidates. */
static bool
add_for_level(const Raising *raising, uint32_t first, uint32_t end,
			  bool (*add)(const Raising *raising, uint32_t place, uint32_t level_end))
{
	GmsCandidates *candidates = raising->candidates;
	uint32_t rule_count = candidates->rule_count;

	for (uint32_t place = first; place < end; place++)
		if (candidates->itemsets[place].frequent && !add(raising, place, end))
		{
			candidates->itemset_count = end;
			candidates->rule_count = rule_count;
			return false;
		}
	return true;
}

bool
gms_candidates_raise(GmsCandidates *candidates, const GmsItem *items, uint32_t item_count,
					 const GmsVoter *voter, uint32_t limit)
{
	Raising raising = {candidates, items, voter, limit};

	*candidates = (GmsCandidates){0};
	for (uint32_t item = 0; item < item_count; item++)
		if (gms_voter_outcome(voter, items[item].id) && !add_itemset(&raising, GMS_NOWHERE, item))
		{
			gms_candidates_clear(candidates);
			return false;
		}
	for (uint32_t first = 0, end; first < candidates->itemset_count; first = end)
	{
		end = candidates->itemset_count;
		for (uint32_t place = first; place < end; place++)
			gms_id_map_put(&candidates->places, candidates->itemsets[place].id, place);
		if (!add_for_level(&raising, first, end, add_rules) ||
			!add_for_level(&raising, first, end, add_extensions))
			return false;
	}
	return true;
}

void
gms_candidates_clear(GmsCandidates *candidates)
{
	gms_free(candidates->itemsets);
	gms_free(candidates->rules);
	gms_id_map_clear(&candidates->places);
	*candidates = (GmsCandidates){0};
}
