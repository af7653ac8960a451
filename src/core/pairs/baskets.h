/*
 * A node's baskets of numbered items. They are written once, a word for each item in each basket,
 * and each word links to the last basket before it that holds the same item. So one item's partners
 * are counted by reading that item's baskets alone, and no table of pairs is ever held.
 */
#ifndef GMS_BASKETS_H
#define GMS_BASKETS_H

#include <stddef.h>
#include <stdint.h>

#define GMS_ITEM_BITS 23
#define GMS_MAX_ITEMS (1 << GMS_ITEM_BITS)
#define GMS_MAX_BASKET_ROWS ((INT64_C(1) << (63 - GMS_ITEM_BITS)) - 1)

/* Where the words are kept. Nothing is appended after the first read. */
typedef struct GmsShelf
{
	void (*append)(struct GmsShelf *shelf, uint64_t word);
	/* Shows one or more words from `position` on, until the next read, and returns how many. */
	size_t (*read)(struct GmsShelf *shelf, uint64_t position, const uint64_t **words);
} GmsShelf;

typedef struct GmsBaskets
{
	GmsShelf *shelf;
	uint32_t item_count;
	int64_t count;
	int64_t *frequencies; /* by item: how many baskets hold it */
	uint64_t *last_links; /* by item: one more than where its last basket begins, or 0 */
	uint64_t word_count;
	uint64_t open_link; /* to the basket that is being filled */

	/* The result of gms_baskets_count_partners. The item is among its own partners. */
	uint32_t *partners;
	uint32_t partner_count;
	int64_t *supports; /* by item */
} GmsBaskets;

extern GmsBaskets gms_baskets_create(uint32_t item_count, GmsShelf *shelf);
extern void gms_baskets_free(GmsBaskets *baskets);

extern void gms_baskets_begin_next(GmsBaskets *baskets);

/* An item that the basket already holds is ignored. */
extern void gms_baskets_add(GmsBaskets *baskets, uint32_t item);

extern void gms_baskets_count_partners(GmsBaskets *baskets, uint32_t item);

#endif
