/*
 * Finding the k best pairs over all nodes, exactly, once the items' frequencies are known.
 *
 * 1. Each node names the contenders that look best from there.
 * 2. All nodes count all contenders. The k-th best of them is a bar that the answer clears.
 * 3. Each node names as candidates the pairs whose local upper bounds pass the bar. A pair that
 *    truly passes it is named by at least one node.
 * 4. All nodes count all candidates.
 *
 * The last two repeat, a batch at a time, and each batch may raise the bar for the next.
 */
#ifndef GMS_PAIR_SEARCH_H
#define GMS_PAIR_SEARCH_H

#include "core/pairs/pair_ranking.h"

typedef struct GmsPairSearch
{
	GmsPairQuestion question;
	int node_count;
	size_t batch; /* how many pairs a node should name at a time */

	/* Gives the request to every node's site. Returns their replies, good until the next call. */
	GmsReader *(*ask)(void *arg, const GmsBuffer *request);
	void *arg;

	GmsLeaders leaders;
	uint64_t pairs_counted;
} GmsPairSearch;

/* Fills and settles the leaders. Returns false if a reply was malformed. */
extern bool gms_pair_search_run(GmsPairSearch *search);

#endif
