/*
 * The arithmetic of sliding windows. Time is cut into panes of equal length, numbered from
 * 2000-01-01 UTC. A row counts while its pane overlaps the window that ends at the present.
 */
#ifndef GMSKETCH_WINDOW_H
#define GMSKETCH_WINDOW_H

#include "postgres.h"

#include "datatype/timestamp.h"

#define PANES_PER_WINDOW 60

/* A length in microseconds; 0 for a stream that has no window. */
typedef int64 Window;

/* It reaches back beyond the earliest timestamp, and cannot overflow when subtracted from one. */
#define LONGEST_WINDOW (INT64_C(1) << 62)

typedef int64 Pane;

/* Both ends are included. */
typedef struct PaneSpan
{
	Pane first;
	Pane last;
} PaneSpan;

/* Raises an error unless the interval is positive. */
extern Window window_from_interval(const Interval *interval);

extern Pane window_pane(Window window, TimestampTz time);
extern PaneSpan window_span(Window window, TimestampTz now);

/* The present. It may step either way, and differ between processes. */
extern TimestampTz window_clock(void);
extern void window_define_settings(void);

static inline bool
span_holds(PaneSpan span, Pane pane)
{
	return span.first <= pane && pane <= span.last;
}

#endif
