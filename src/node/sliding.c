#include "node/sliding.h"

/* A recount that takes less time than this many panes interrupts no answer. */
#define PANES_OF_NOTICE 30

static TimestampTz
end_of_window(const Count *count, TimestampTz now)
{
	return count->survey->summary->moment ? count->survey->summary->moment : now;
}

bool
count_is_ahead_of(const Count *count, TimestampTz now)
{
	return count->panes.window &&
		   window_span(count->panes.window, end_of_window(count, now)).first < count->panes.oldest;
}

void
count_slide(Count *count, TimestampTz now)
{
	PaneSpan span;
	ListCell *cell;

	if (!count->panes.window)
		return;
	now = end_of_window(count, now);
	span = window_span(count->panes.window, now);
	for (int i = 0; i < count->panes.count; i++)
	{
		const TimelineEntry *entry = &count->panes.entries[i];
		bool counts = span_holds(span, entry->place.pane);

		if (entry->place.kind != PLACE_PANE || counts == span_holds(count->span, entry->place.pane))
			continue;
		if (counts)
			delta_add(&count->news, &entry->delta);
		else
			delta_subtract(&count->news, &entry->delta);
	}
	count->span = span;
	timeline_advance(&count->panes, now);
	foreach(cell, count->tallies)
		timeline_advance(&((Tally *) lfirst(cell))->gaps, now);
}

void
tally_add_record(Tally *tally, const Record *record)
{
	Count *count = tally->count;
	bool is_pane = record->place.kind == PLACE_PANE;

	if (record->place.kind == PLACE_NONE)
		totals_add(tally->totals, record->totals, 1);
	if (is_pane && span_holds(count->span, record->place.pane))
		delta_add_record(&count->news, record, 1);
	timeline_route_record(is_pane ? &count->panes : &tally->gaps, &count->news, record, 1);
}

static bool
is_counted_for(const Tally *tally, PaneSpan span)
{
	return tally_is_valid(tally->totals, tally->leaf->stamp) &&
		   !timeline_has_gap_in(&tally->gaps, span);
}

bool
tally_is_counted(const Tally *tally)
{
	return is_counted_for(tally, tally->count->span);
}

bool
tally_needs_recount(const Tally *tally)
{
	PaneSpan span = tally->count->span;

	return !is_counted_for(tally, (PaneSpan){span.first, span.last + PANES_OF_NOTICE});
}
