#ifndef GMSKETCH_RANDOM_ID_H
#define GMSKETCH_RANDOM_ID_H

#include "postgres.h"

/* Positive and unguessable. Unlike a sequence's values, never handed out again by a restored copy.
 */
static inline int64
random_id(void)
{
	uint64 bits;

	if (!pg_strong_random(&bits, sizeof bits))
		elog(ERROR, "could not generate a random id");
	return (int64) (bits >> 1 | 1);
}

#endif
