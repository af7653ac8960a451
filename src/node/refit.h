/* Giving a histogram new edges when its keys have moved away from the old ones. */
#ifndef GMSKETCH_REFIT_H
#define GMSKETCH_REFIT_H

#include "node/fold.h"

/* Has the janitor something to refit? It looks only now and then, and says no in between. */
extern bool refit_is_wanted(const Fold *fold);

/* The janitor's. Runs its own transactions, and returns true if it refitted a histogram. */
extern bool refit_one_histogram(const Fold *fold);

#endif
