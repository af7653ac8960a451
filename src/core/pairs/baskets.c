#include "core/pairs/baskets.h"

#include "core/memory.h"

/* From its lowest bits up, a word holds the item, whether it begins a basket, and the link. */
#define BEGINS_BASKET ((uint64_t) GMS_MAX_ITEMS)
#define LINK_SHIFT (GMS_ITEM_BITS + 1)

GmsBaskets
gms_baskets_create(uint32_t item_count, GmsShelf *shelf)
{
	return (GmsBaskets){.shelf = shelf,
						.item_count = item_count,
						.frequencies = gms_alloc(item_count * sizeof(int64_t)),
						.last_links = gms_alloc(item_count * sizeof(uint64_t)),
						.partners = gms_alloc(item_count * sizeof(uint32_t)),
						.supports = gms_alloc(item_count * sizeof(int64_t))};
}

void
gms_baskets_free(GmsBaskets *baskets)
{
	gms_free(baskets->frequencies);
	gms_free(baskets->last_links);
	gms_free(baskets->partners);
	gms_free(baskets->supports);
}

void
gms_baskets_begin_next(GmsBaskets *baskets)
{
	baskets->count++;
	baskets->open_link = baskets->word_count + 1;
}

void
gms_baskets_add(GmsBaskets *baskets, uint32_t item)
{
	uint64_t word = baskets->last_links[item] << LINK_SHIFT | item;

	if (baskets->last_links[item] == baskets->open_link)
		return;
	if (++baskets->word_count == baskets->open_link)
		word |= BEGINS_BASKET;
	baskets->shelf->append(baskets->shelf, word);
	baskets->last_links[item] = baskets->open_link;
	baskets->frequencies[item]++;
}

/* Returns the link to the item's previous basket. */
static uint64_t
count_basket(GmsBaskets *baskets, uint64_t start, uint32_t item)
{
	uint64_t previous = 0;

	for (uint64_t position = start; position < baskets->word_count;)
	{
		const uint64_t *words;
		size_t shown = baskets->shelf->read(baskets->shelf, position, &words);

		for (size_t i = 0; i < shown; i++, position++)
		{
			uint32_t partner = words[i] % GMS_MAX_ITEMS;

			if ((words[i] & BEGINS_BASKET) && position > start)
				return previous;
			if (partner == item)
				previous = words[i] >> LINK_SHIFT;
			if (baskets->supports[partner]++ == 0)
				baskets->partners[baskets->partner_count++] = partner;
		}
	}
	return previous;
}

void
gms_baskets_count_partners(GmsBaskets *baskets, uint32_t item)
{
	while (baskets->partner_count > 0)
		baskets->supports[baskets->partners[--baskets->partner_count]] = 0;
	for (uint64_t link = baskets->last_links[item]; link != 0;)
		link = count_basket(baskets, link - 1, item);
}
