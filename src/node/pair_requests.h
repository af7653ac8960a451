/*
 * A node's end of top_pairs: a series of requests in one transaction, between which it keeps its
 * snapshot and then its baskets.
 *
 * 1. spec, work_mem, basket, least rows, most bytes -> the item's type, and the text of each item
 *    that is in so many rows here
 * 2. the items of all nodes, whether to order them -> the number of baskets; for each item, twice
 *    its frequency, or if it equals an earlier one, twice that one's number plus one; their order
 * 3. and later: the requests of core/pairs/pair_site.h
 */
#ifndef GMSKETCH_PAIR_REQUESTS_H
#define GMSKETCH_PAIR_REQUESTS_H

#include "postgres.h"

#include "core/bytes.h"

#define MAX_ITEM_LIST_BYTES (256 * 1024 * 1024)

extern void pair_requests_begin(GmsReader *request, bool is_local, GmsBuffer *reply);
extern void pair_requests_continue(GmsReader *request, GmsBuffer *reply);

/* Frees what is kept. An error in a request and the end of the transaction do so too. */
extern void pair_requests_end(void);

/* Raises an error if a view or function that a request runs has come back here. */
extern void pair_requests_check_idle(void);

#endif
