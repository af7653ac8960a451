/* Deadlines, on a clock that never jumps. */
#ifndef GMSKETCH_CLOCK_H
#define GMSKETCH_CLOCK_H

#include "postgres.h"

#include <time.h>

typedef int64 Milliseconds;

static inline Milliseconds
clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64) now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* True at most once in each interval, and the first time. */
static inline bool
clock_is_due(Milliseconds *due, Milliseconds interval)
{
	Milliseconds now = clock_now();

	if (now < *due)
		return false;
	*due = now + interval;
	return true;
}

/* `first`, doubled for each failure so far, up to `most`. */
static inline int
clock_backoff(int first, int failures, int most)
{
	return Min(first << Min(failures, 16), most);
}

#endif
