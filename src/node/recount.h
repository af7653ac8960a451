/*
 * Making tallies valid by counting their leaf's rows, while writers keep writing.
 *
 * At one snapshot, the recount finds both what the tally should be and what it is, and logs the
 * difference like any other change. That is right provided that every writer which commits after
 * the snapshot captures its changes; so the caller first outlasts those that might not.
 */
#ifndef GMSKETCH_RECOUNT_H
#define GMSKETCH_RECOUNT_H

#include "node/fold.h"
#include "node/scan.h"

/* The tallies share a leaf. Raises an error if it is busy, or has changed since their survey. */
extern void recount(const List *tallies, ScanObserver observe);

/* Passes the keys of the tally's rows to `intake`, and logs nothing. It raises the same errors. */
extern void scan_tally_keys(const Tally *tally, KeyPart *intake, ScanObserver observe);

#endif
