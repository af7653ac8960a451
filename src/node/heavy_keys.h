/* A node's part of heavy_keys and skew: finding the keys that may be heavy. */
#ifndef GMSKETCH_HEAVY_KEYS_H
#define GMSKETCH_HEAVY_KEYS_H

#include "node/reading.h"

/*
 * Puts, all as of one snapshot: the key family and counters; the total weight; the bounds on the
 * count of any key that is not listed; and a list of keys, each with its hash, bounds and text.
 * The text is NULL for a key that is of no interest to a caller who wants `k` keys.
 */
extern void put_heavy_keys(GmsBuffer *reply, Summary *summary, int k, ScanObserver keep_alive);

#endif
