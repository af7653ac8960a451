/* A peer's baskets, put together from batches of rows. It tells the miner of every change. */
#ifndef GMS_BASKET_STORE_H
#define GMS_BASKET_STORE_H

#include "core/voting/miner.h"

typedef struct GmsBasketRow
{
	uint64_t basket; /* a hash */
	uint32_t item;	 /* a place among the miner's items */
} GmsBasketRow;

/* Rows that are replaced together. A basket may have rows in any number of batches. */
typedef struct GmsBatch
{
	uint64_t *rows; /* each a slot times 2^32 plus an item, in rising order */
	uint32_t count;
} GmsBatch;

typedef struct GmsBasketStore
{
	GmsMiner miner;
	struct GmsSlot *slots;
	uint32_t slot_count;
	uint32_t first_free; /* a slot, or GMS_NOWHERE */
	GmsIdMap places;
	uint64_t row_count;
} GmsBasketStore;

/* It must not move afterwards. Its batches are to be emptied before it is freed. */
extern void gms_basket_store_init(GmsBasketStore *baskets, GmsVoter *voter);
extern void gms_basket_store_free(GmsBasketStore *baskets);

/* A zeroed batch is empty. */
extern void gms_basket_store_replace(GmsBasketStore *baskets, GmsBatch *batch,
									 const GmsBasketRow *rows, uint32_t count);

#endif
