/* A node's part of `difference`: sketches in which no row is left out for having a NULL field. */
#ifndef GMSKETCH_COMPARISON_H
#define GMSKETCH_COMPARISON_H

#include "node/reading.h"

/*
 * Puts for each summary its key family and counters, and whether that took a long scan. Where the
 * catalogs allow a key to have a NULL field, a scan adds such rows, with NULL as a value.
 */
extern void put_comparable(GmsBuffer *reply, const List *summaries, ScanObserver keep_alive);

#endif
