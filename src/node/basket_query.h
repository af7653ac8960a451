/*
 * Reading a relation's baskets at one snapshot. These are ordinary queries, so PostgreSQL checks
 * privileges, applies row-level security, and groups and sorts within work_mem.
 */
#ifndef GMSKETCH_BASKET_QUERY_H
#define GMSKETCH_BASKET_QUERY_H

#include "postgres.h"

#include "utils/snapshot.h"

#include "capture/summary.h"
#include "core/pairs/baskets.h"
#include "node/item_list.h"

typedef struct BasketQuery
{
	char *rows; /* SQL for a FROM clause and a WHERE clause, with the columns basket and item */
	ItemType item;
	Snapshot snapshot;
} BasketQuery;

/*
 * The spec's key is the item. The relation stays locked until the transaction ends, and the query
 * must be closed by then. Call all but the last with the author's rights and settings.
 */
extern void basket_query_open(BasketQuery *query, const Summary *summary, const char *basket);

/* Puts the text of each item that is in at least so many rows, up to so many bytes in all. */
extern void basket_query_put_items(const BasketQuery *query, int64 least_rows, size_t most_bytes,
								   GmsBuffer *out);

/* Counts every basket, and adds those of its items that are listed. */
extern void basket_query_fill(const BasketQuery *query, ItemList *listed, GmsBaskets *baskets);

/* Does nothing to a query that is zeroed or closed. */
extern void basket_query_close(BasketQuery *query);

#endif
