/* The first two rounds of top_pairs, which find every eligible item and its exact frequency. */
#ifndef GMSKETCH_ITEM_CENSUS_H
#define GMSKETCH_ITEM_CENSUS_H

#include "coordinator/conversation.h"
#include "core/pairs/pair_ranking.h"

/*
 * The key of the source's spec is the item. Completes a question that has its score and
 * min_support, and returns the items' texts, by the numbers that they are listed under.
 */
extern List *take_item_census(Conversation *conversation, const StreamDefinition *source,
							  const char *basket, GmsPairQuestion *question);

#endif
