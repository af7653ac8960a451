/* A node's part of heavy_keys and skew: finding the keys that may be heavy. */
#ifndef GMSKETCH_HEAVY_KEYS_H
#define GMSKETCH_HEAVY_KEYS_H

#include "core/census.h"
#include "node/key_scan.h"

/*
 * Puts, all as of one snapshot: the key family and counters; the total weight; the bounds on the
 * count of any key that is not listed; and a list of keys, each with its hash, bounds and text.
 * The text is NULL for a key that is of no interest to a caller who wants `k` keys.
 */
extern void put_heavy_keys(GmsBuffer *reply, Summary *summary, int k, ScanObserver keep_alive);

/* A census of the rows, or of a sample that leaves out `unseen` of them. */
extern GmsCensus sample_keys(KeyScan *scan, const Reading *reading, int64 *unseen);

#endif
