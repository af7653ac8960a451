#include "capture/timeline.h"

#include "common/hashfn.h"
#include "common/pg_prng.h"
#include "port/pg_bitutils.h"

#define FIRST_CAPACITY 2

/* A gap ahead spans at most 2^-4 of its distance from the present. */
#define GAP_WIDTH_SHIFT 4

static_assert(PANES_AHEAD >= 1 << GAP_WIDTH_SHIFT, "a gap must span at least one pane");

Timeline
timeline_empty(GmsShape shape, Window window)
{
	return (Timeline){.context = CurrentMemoryContext,
					  .shape = shape,
					  .window = window,
					  .oldest = PG_INT64_MIN,
					  .present = PG_INT64_MIN};
}

void
timeline_clear(Timeline *timeline)
{
	if (!timeline->entries)
		return;
	for (int i = 0; i < timeline->count; i++)
		delta_clear(&timeline->entries[i].delta);
	pfree(timeline->entries);
	timeline->entries = NULL;
	timeline->count = timeline->capacity = 0;
	timeline->footprint = 0;
}

static bool
precedes(Place left, Place right)
{
	return left.kind != right.kind ? left.kind < right.kind : left.pane < right.pane;
}

static void
insert_entry(Timeline *timeline, int index, Place place)
{
	TimelineEntry *entry;

	if (timeline->count == timeline->capacity)
	{
		int capacity = Max(2 * timeline->capacity, FIRST_CAPACITY);
		Size size = capacity * sizeof *entry;

		timeline->entries = timeline->entries ? repalloc(timeline->entries, size)
											  : MemoryContextAlloc(timeline->context, size);
		timeline->footprint += (capacity - timeline->capacity) * sizeof *entry;
		timeline->capacity = capacity;
	}
	entry = &timeline->entries[index];
	/* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): there is room for one more */
	memmove(entry + 1, entry, (timeline->count++ - index) * sizeof *entry);
	*entry = (TimelineEntry){place, delta_empty(timeline->shape)};
	entry->delta.context = timeline->context;
}

/* Good until the next call. */
static Delta *
find_or_insert(Timeline *timeline, Place place)
{
	int low = 0;
	int high = timeline->count;

	while (low < high)
	{
		int middle = low + (high - low) / 2;

		if (precedes(timeline->entries[middle].place, place))
			low = middle + 1;
		else
			high = middle;
	}
	if (low == timeline->count || precedes(place, timeline->entries[low].place))
		insert_entry(timeline, low, place);
	return &timeline->entries[low].delta;
}

static void
add_to_gap(Timeline *timeline, Place place, uint64 value)
{
	find_or_insert(timeline, place)->totals[TOTAL_WEIGHT] += value;
}

static void
note_forgetting(Timeline *timeline)
{
	add_to_gap(timeline, (Place){PLACE_GAP_BEHIND, timeline->oldest},
			   pg_prng_uint64(&pg_global_prng_state));
}

static bool
is_forgotten(const Timeline *timeline, Place place)
{
	return place.kind != PLACE_GAP_AHEAD && place.pane < timeline->oldest;
}

/* Returns NULL, and leaves a gap, if the place is forgotten. */
static Delta *
open_place(Timeline *timeline, Place place)
{
	if (!is_forgotten(timeline, place))
		return find_or_insert(timeline, place);
	note_forgetting(timeline);
	return NULL;
}

static bool
is_closed_gap(const TimelineEntry *entry)
{
	return entry->place.kind != PLACE_PANE && entry->delta.totals[TOTAL_WEIGHT] == 0;
}

void
timeline_advance(Timeline *timeline, TimestampTz now)
{
	bool forgot = false;
	int kept = 0;
	PaneSpan span;

	if (!timeline->window)
		return;
	span = window_span(timeline->window, now);
	timeline->present = span.last;
	if (span.first - PANES_BEHIND <= timeline->oldest)
		return;

	timeline->oldest = span.first - PANES_BEHIND;
	for (int i = 0; i < timeline->count; i++)
	{
		TimelineEntry *entry = &timeline->entries[i];

		if (is_forgotten(timeline, entry->place))
		{
			forgot = true;
			timeline->footprint -= delta_footprint(&entry->delta);
			delta_clear(&entry->delta);
		}
		else if (!is_closed_gap(entry))
			timeline->entries[kept++] = *entry;
	}
	timeline->count = kept;
	if (forgot)
		note_forgetting(timeline);
}

static bool
is_far_ahead(const Timeline *timeline, Pane pane)
{
	return pane > timeline->present + PANES_AHEAD;
}

static void
add_far_row(Timeline *timeline, Pane pane, GmsUpdate row)
{
	uint64 distance = (uint64) pane - (uint64) timeline->present;
	uint64 width = UINT64CONST(1) << (pg_leftmost_one_pos64(distance) - GAP_WIDTH_SHIFT);
	uint64 digest = hash_bytes_extended((unsigned char *) &pane, sizeof pane, row.hash) | 1;

	add_to_gap(timeline, (Place){PLACE_GAP_AHEAD, (Pane) ((uint64) pane & ~(width - 1))},
			   digest * (uint64) row.weight);
}

void
timeline_add_row(Timeline *timeline, Pane pane, GmsUpdate row)
{
	Delta *delta;

	/* The clock is read for the first row, and whenever it might have moved on. */
	if (is_far_ahead(timeline, pane))
		timeline_advance(timeline, window_clock());
	if (is_far_ahead(timeline, pane))
	{
		add_far_row(timeline, pane, row);
		return;
	}
	delta = open_place(timeline, (Place){PLACE_PANE, pane});
	if (!delta)
		return;
	timeline->footprint -= delta_footprint(delta);
	if (timeline->shape.depth > 0)
		delta_add_key(delta, row.hash, row.weight);
	delta->totals[TOTAL_WEIGHT] += (uint64) row.weight;
	timeline->footprint += delta_footprint(delta);
}

void
timeline_add(Timeline *timeline, const Timeline *other)
{
	for (int i = 0; i < other->count; i++)
	{
		Delta *delta = open_place(timeline, other->entries[i].place);

		if (!delta)
			continue;
		timeline->footprint -= delta_footprint(delta);
		delta_add(delta, &other->entries[i].delta);
		timeline->footprint += delta_footprint(delta);
	}
}

void
timeline_route_record(Timeline *timeline, Delta *timeless, const Record *record, int sign)
{
	Delta *delta;

	if (record->place.kind == PLACE_NONE)
	{
		delta_add_record(timeless, record, sign);
		return;
	}
	delta = open_place(timeline, record->place);
	if (!delta)
		return;
	timeline->footprint -= delta_footprint(delta);
	delta_add_record(delta, record, sign);
	timeline->footprint += delta_footprint(delta);
}

void
timeline_encode(GmsBuffer *out, TallyKey key, Timeline *timeline)
{
	for (int i = 0; i < timeline->count; i++)
		delta_encode_at(out, key, timeline->entries[i].place, &timeline->entries[i].delta);
}

bool
timeline_has_gap_in(const Timeline *timeline, PaneSpan span)
{
	for (int i = 0; i < timeline->count; i++)
	{
		Place place = timeline->entries[i].place;

		if (!is_closed_gap(&timeline->entries[i]) &&
			((place.kind == PLACE_GAP_BEHIND && place.pane > span.first) ||
			 (place.kind == PLACE_GAP_AHEAD && place.pane <= span.last)))
			return true;
	}
	return false;
}
