#include "core/voting/basket_store.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

typedef struct GmsSlot
{
	GmsBasket basket;
	uint64_t hash; /* or, in a free slot, the next free one */
} GmsSlot;

static GmsBasket
basket_in(void *baskets, uint32_t slot)
{
	return ((GmsBasketStore *) baskets)->slots[slot].basket;
}

void
gms_basket_store_init(GmsBasketStore *baskets, GmsVoter *voter)
{
	*baskets = (GmsBasketStore){gms_miner(voter, basket_in, baskets, 0), .first_free = GMS_NOWHERE};
}

void
gms_basket_store_free(GmsBasketStore *baskets)
{
	gms_miner_free(&baskets->miner);
	gms_free(baskets->slots);
	gms_id_map_clear(&baskets->places);
}

static uint32_t
slot_for(GmsBasketStore *baskets, uint64_t hash)
{
	uint32_t slot = gms_id_map_find(&baskets->places, hash);

	if (slot != GMS_NOWHERE)
		return slot;
	slot = baskets->first_free;
	if (slot != GMS_NOWHERE)
		baskets->first_free = (uint32_t) baskets->slots[slot].hash;
	else
	{
		slot = baskets->slot_count++;
		baskets->slots = gms_room_for_one_more(baskets->slots, slot, sizeof(GmsSlot));
	}
	baskets->slots[slot] = (GmsSlot){.hash = hash};
	gms_id_map_put(&baskets->places, hash, slot);
	return slot;
}

static void
free_slot(GmsBasketStore *baskets, uint32_t slot)
{
	gms_id_map_remove(&baskets->places, baskets->slots[slot].hash);
	baskets->slots[slot].hash = baskets->first_free;
	baskets->first_free = slot;
}

static uint32_t
first_slot(GmsBatch rest)
{
	return rest.count > 0 ? (uint32_t) (rest.rows[0] >> 32) : GMS_NOWHERE;
}

static GmsBatch
take_rows_of(GmsBatch *rest, uint32_t slot)
{
	GmsBatch taken = {rest->rows, 0};

	for (; rest->count > 0 && first_slot(*rest) == slot; rest->rows++, rest->count--)
		taken.count++;
	return taken;
}

/* All three are in order, and what is removed is in the basket. */
static GmsBasket
merge(GmsBasket basket, GmsBatch removed, GmsBatch added)
{
	GmsBasket merged = {NULL, basket.count - removed.count + added.count};
	uint32_t next_removed = 0;
	uint32_t next_added = 0;
	uint32_t filled = 0;

	if (merged.count == 0)
		return merged;
	merged.items = gms_alloc(merged.count * sizeof(uint32_t));
	for (uint32_t i = 0; i < basket.count; i++)
	{
		while (next_added < added.count && (uint32_t) added.rows[next_added] < basket.items[i])
			merged.items[filled++] = (uint32_t) added.rows[next_added++];
		if (next_removed < removed.count &&
			(uint32_t) removed.rows[next_removed] == basket.items[i])
			next_removed++;
		else
			merged.items[filled++] = basket.items[i];
	}
	while (next_added < added.count)
		merged.items[filled++] = (uint32_t) added.rows[next_added++];
	return merged;
}

static void
change_basket(GmsBasketStore *baskets, uint32_t slot, GmsBatch removed, GmsBatch added)
{
	GmsBasket old = baskets->slots[slot].basket;
	GmsBasket new;

	if (removed.count == added.count && added.count > 0 &&
		memcmp(removed.rows, added.rows, added.count * sizeof(uint64_t)) == 0)
		return;
	new = baskets->slots[slot].basket = merge(old, removed, added);
	gms_miner_change(&baskets->miner, slot, old, -1);
	gms_miner_change(&baskets->miner, slot, new, 1);
	gms_free(old.items);
	if (new.count == 0)
		free_slot(baskets, slot);
}

static int
compare_rows(const void *left, const void *right)
{
	uint64_t first = *(const uint64_t *) left;
	uint64_t second = *(const uint64_t *) right;

	return (first > second) - (first < second);
}

void
gms_basket_store_replace(GmsBasketStore *baskets, GmsBatch *batch, const GmsBasketRow *rows,
						 uint32_t count)
{
	GmsBatch replacement = {count > 0 ? gms_alloc(count * sizeof(uint64_t)) : NULL, count};
	GmsBatch added = replacement;
	GmsBatch removed = *batch;

	for (uint32_t i = 0; i < count; i++)
		added.rows[i] = (uint64_t) slot_for(baskets, rows[i].basket) << 32 | rows[i].item;
	if (count > 0)
		qsort(added.rows, count, sizeof(uint64_t), compare_rows);
	while (added.count + removed.count > 0)
	{
		uint32_t slot =
			first_slot(added) < first_slot(removed) ? first_slot(added) : first_slot(removed);

		change_basket(baskets, slot, take_rows_of(&removed, slot), take_rows_of(&added, slot));
	}
	baskets->row_count += (uint64_t) count - batch->count;
	gms_free(batch->rows);
	*batch = replacement;
}
