/*
 * The part of a windowed tally that depends on time: a delta for each pane near the present.
 *
 * So that its size is bounded, rows of other panes leave only a gap: a sum that is not zero for as
 * long as something is left out. Gaps are records like any other, so a recount takes back exactly
 * those that it saw. Whatever clocks the writers had, a tally is right for a span of panes if no
 * gap reaches into that span, and otherwise it is counted again.
 *
 * A gap behind sums random numbers. A gap ahead sums digests of its rows, so that it closes when
 * they are deleted; the further ahead, the more panes share one.
 */
#ifndef GMSKETCH_TIMELINE_H
#define GMSKETCH_TIMELINE_H

#include "capture/delta.h"

/* How many panes are kept before the window, for a clock that steps back, and after it. */
#define PANES_BEHIND 15
#define PANES_AHEAD 120

/* Of a delta's totals, only TOTAL_WEIGHT is used here. In a gap, that is the sum. */
typedef struct TimelineEntry
{
	Place place;
	Delta delta;
} TimelineEntry;

typedef struct Timeline
{
	MemoryContext context;
	GmsShape shape;
	Window window;
	Pane oldest;  /* earlier panes are forgotten; it never falls */
	Pane present; /* when it last advanced */
	int count;
	int capacity;
	TimelineEntry *entries; /* in the order of their places */
	Size footprint;
} Timeline;

extern Timeline timeline_empty(GmsShape shape, Window window);
extern void timeline_clear(Timeline *timeline);

/* Forgets the panes that have long expired. Does nothing if there is no window. */
extern void timeline_advance(Timeline *timeline, TimestampTz now);

extern void timeline_add_row(Timeline *timeline, Pane pane, GmsUpdate row);
extern void timeline_add(Timeline *timeline, const Timeline *other);

/* Adds a record to the timeline if it has a place there, and otherwise to `timeless`. */
extern void timeline_route_record(Timeline *timeline, Delta *timeless, const Record *record,
								  int sign);

extern void timeline_encode(GmsBuffer *out, TallyKey key, Timeline *timeline);

extern bool timeline_has_gap_in(const Timeline *timeline, PaneSpan span);

#endif
