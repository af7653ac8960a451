/*
 * Telling at once, where that is possible, that a rule set would have too many candidates. Each
 * node counts the itemsets that are frequent in its own baskets. The sums are at most the true
 * counts, so what they show to be frequent is, and no rule set within the limit is refused.
 */
#ifndef GMSKETCH_FORECAST_H
#define GMSKETCH_FORECAST_H

#include "catalog/poll.h"

/* Checks the request's spec, and puts its key family. For a rule set, the forecast follows. */
extern void forecast_put(GmsBuffer *out, GmsReader *request, bool is_local);

/* Takes a GmsReader for each node, and raises an error if the limit is sure to be hit.
 */
extern void forecasts_check(const Poll *poll, const List *forecasts);

[[noreturn]] extern void report_too_many_candidates(const Poll *poll);

#endif
