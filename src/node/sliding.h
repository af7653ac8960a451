/* Keeping a count's sum to the panes that are in its window. */
#ifndef GMSKETCH_SLIDING_H
#define GMSKETCH_SLIDING_H

#include "node/fold.h"

/* Has the clock stepped back to panes that the count has forgotten? */
extern bool count_is_ahead_of(const Count *count, TimestampTz now);

/* Adds the panes that have entered the window to the news, and subtracts those that have left. */
extern void count_slide(Count *count, TimestampTz now);

/* Takes in a record of any place. */
extern void tally_add_record(Tally *tally, const Record *record);

/* Is it valid, and does it lack no row of the window? */
extern bool tally_is_counted(const Tally *tally);

/* Also true a while before rows that were too far ahead to keep will enter the window. */
extern bool tally_needs_recount(const Tally *tally);

#endif
