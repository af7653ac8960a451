/*
 * A node's part of range_count and quantile. Each is within RANGE_ERROR_SHARE of the node's rows,
 * so their sum over nodes is too. Where the kept histogram is too blunt for that, the rows are
 * scanned. Both replies begin with the key's type.
 */
#ifndef GMSKETCH_RANGE_ANSWERS_H
#define GMSKETCH_RANGE_ANSWERS_H

#include "node/reading.h"

/*
 * After its spec, the request has the caller's settings, and the value and type of each end. Puts
 * the fewest rows that the range can hold, how many more a guess has, and how many more it may.
 */
extern void put_range_count(GmsBuffer *reply, GmsReader *request, bool is_local,
							ScanObserver keep_alive);

/* Puts to the end at most HISTOGRAM_WIDTH / 2 pairs of a number of rows and a key near theirs. */
extern void put_ranks(GmsBuffer *reply, Summary *summary, ScanObserver keep_alive);

#endif
