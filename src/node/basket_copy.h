/*
 * A copy of a table's baskets in memory, for a rule set's miner.
 *
 * Which baskets hold an itemset is no linear function of the rows, so no summary can count that.
 * The summary serves as a checksum instead. While it differs from the copy's own, the table is read
 * again a few blocks at a time, from the end, where new rows mostly are.
 */
#ifndef GMSKETCH_BASKET_COPY_H
#define GMSKETCH_BASKET_COPY_H

#include "core/voting/miner.h"
#include "node/survey.h"
#include "support/clock.h"

#define MAX_COPIED_ROWS 20000000

typedef struct BasketCopy BasketCopy;

/* It lives in the current memory context, which must be that of the voter. */
extern BasketCopy *basket_copy_create(GmsVoter *voter, GmsShape checksum_shape);

extern GmsMiner *basket_copy_miner(BasketCopy *copy);
extern bool basket_copy_matches(const BasketCopy *copy, const int64 *checksum);

/* Has it been through the whole table, or matched a checksum, at least once? */
extern bool basket_copy_is_loaded(const BasketCopy *copy);

/*
 * Reads until the copy matches the checksum, if one is given, or the table or the time is at an
 * end. It waits for no lock. Returns NULL, or an error that leaves the copy fit for another try.
 */
extern ErrorData *basket_copy_refresh(BasketCopy *copy, const Survey *survey, const int64 *checksum,
									  Milliseconds deadline);

#endif
