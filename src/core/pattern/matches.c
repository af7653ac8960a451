/*
 * Counting a track's matches. With a window, each leaf keeps the weight of the matches that end in
 * it, and a change makes the leaves of the window after it stale.
 *
 * A sweep goes through stale leaves. It splits each window at a pivot: going back from there gives
 * a vector for each live first event, and going on from there gives one summary. When the window
 * has passed the pivot it takes a new one, so each item is visited at most once in each direction.
 */
#include "core/pattern/track.h"

/* The partial matches that begin at this time or later, as they stand at the pivot. */
typedef struct Start
{
	int64_t time;
	GmsSummary *vector;
} Start;

typedef struct Sweep
{
	const GmsAutomaton *automaton;
	const GmsTrack *track;
	int64_t last_time;		 /* of the run of stale leaves at hand */
	GMS_ARRAY(Start) starts; /* the earliest last; none if there is no pivot */
	GmsSummary *since_pivot;
	GmsSummary *scratch;
	GMS_ARRAY(GmsTrackNode *) stale;
	int64_t stale_until;
} Sweep;

static void
drop_starts_before(Sweep *sweep, int64_t time)
{
	while (sweep->starts.count > 0 && sweep->starts.items[sweep->starts.count - 1].time < time)
		gms_summary_free(sweep->automaton, sweep->starts.items[--sweep->starts.count].vector);
}

static void
push_start(Sweep *sweep, int64_t time)
{
	*GMS_APPEND(sweep->starts) =
		(Start){time, gms_summary_copy_starts(sweep->automaton, sweep->scratch)};
}

/* Moves back over one instant that is no earlier than `start`, and returns its number of items. */
static size_t
step_back(GmsPlace *place, int64_t start)
{
	size_t end;
	const GmsItem *items;

	if (place->index == 0 && place->leaf->neighbours[0])
		*place = (GmsPlace){place->leaf->neighbours[0], place->leaf->neighbours[0]->items.count};
	end = place->index;
	items = place->leaf->items.items;
	while (place->index > 0 && items[place->index - 1].time >= start &&
		   items[place->index - 1].time == items[end - 1].time)
		place->index--;
	return end - place->index;
}

/* What all the run's windows share is taken from the tree, so an append costs no whole window. */
static void
take_pivot(Sweep *sweep, int64_t pivot)
{
	const GmsAutomaton *automaton = sweep->automaton;
	int64_t shared = gms_earlier(pivot, sweep->last_time - automaton->pattern.window);
	GmsPlace place = gms_track_seek(sweep->track, shared);
	size_t count;

	gms_summary_clear(automaton, sweep->since_pivot);
	gms_track_summarize(automaton, sweep->track, shared, pivot, sweep->scratch);
	push_start(sweep, shared);
	while ((count = step_back(&place, pivot - automaton->pattern.window)) > 0)
	{
		const GmsItem *items = &place.leaf->items.items[place.index];

		gms_items_gather(automaton, items, count);
		gms_summary_prepend(automaton, sweep->scratch, automaton->instant);
		if (automaton->instant->reached_from[0])
			push_start(sweep, items->time);
		gms_summary_clear(automaton, automaton->instant);
	}
	gms_summary_clear(automaton, sweep->scratch);
}

/* Adds the matches that end in automaton->instant. */
static void
add_ended(Sweep *sweep, GmsNumber *target)
{
	const GmsAutomaton *automaton = sweep->automaton;
	int last = automaton->pattern.length;
	GmsWeight ended = {0};

	for (int from = 0; from < last; from++)
	{
		gms_summary_add_ended(automaton, ended.numbers, sweep->since_pivot, automaton->instant,
							  from, last);
		gms_summary_absorb(automaton, sweep->scratch, from, last, ended.numbers);
	}
	gms_summary_add_ended(automaton, target, sweep->starts.items[sweep->starts.count - 1].vector,
						  sweep->scratch, 0, last);
	gms_summary_clear(automaton, sweep->scratch);
}

static bool
can_end_a_match(const GmsAutomaton *automaton, const GmsItem *item)
{
	int last = automaton->pattern.length;

	return gms_item_is_event(item) ? item->kind == automaton->pattern.type[last]
								   : automaton->entry_to[item->kind - GMS_FIRST_ENTRY_KIND] == last;
}

static void
sweep_instant(Sweep *sweep, const GmsItem *items, size_t count, GmsNumber *target)
{
	const GmsAutomaton *automaton = sweep->automaton;

	drop_starts_before(sweep, items->time - automaton->pattern.window);
	if (sweep->starts.count == 0)
		take_pivot(sweep, items->time);
	gms_items_gather(automaton, items, count);
	add_ended(sweep, target);
	gms_summary_append(automaton, sweep->since_pivot, automaton->instant);
	gms_summary_clear(automaton, automaton->instant);
}

static void
reset_ended(const GmsAutomaton *automaton, GmsTrackNode *node)
{
	if (node->ended)
		gms_weight_clear(&automaton->pattern, node->ended);
	else
		node->ended = gms_alloc((size_t) automaton->width * sizeof(GmsNumber));
}

static void
sweep_leaf(Sweep *sweep, GmsTrackNode *leaf)
{
	const GmsAutomaton *automaton = sweep->automaton;
	const GmsItem *items = leaf->items.items;

	if (automaton->pause)
		automaton->pause();
	reset_ended(automaton, leaf);
	for (size_t done = 0, next = 0; done < leaf->items.count; done = next)
	{
		size_t count;

		while (next < leaf->items.count && !can_end_a_match(automaton, &items[next]))
			next++;
		while (next > done && next < leaf->items.count && items[next - 1].time == items[next].time)
			next--;
		drop_starts_before(sweep, items[done].time - automaton->pattern.window);
		if (sweep->starts.count > 0)
			gms_items_append(automaton, sweep->since_pivot, items + done, next - done);
		if (next == leaf->items.count)
			break;
		count = gms_items_of_instant(items + next, leaf->items.count - next);
		sweep_instant(sweep, items + next, count, leaf->ended);
		next += count;
	}
}

/* No item below the node is earlier than `start`. Marks the stale nodes as changed. */
static void
find_stale(Sweep *sweep, GmsTrackNode *node, int64_t start)
{
	if (!node->has_changed && start > sweep->stale_until)
		return;
	if (node->children[0])
	{
		find_stale(sweep, node->children[0], start);
		find_stale(sweep, node->children[1], node->split);
	}
	else
	{
		if (node->has_changed)
			sweep->stale_until =
				gms_later(sweep->stale_until, node->last_change + sweep->automaton->pattern.window);
		*GMS_APPEND(sweep->stale) = node;
	}
	node->has_changed = true;
}

static void
sweep_stale(Sweep *sweep)
{
	GmsTrackNode **leaves = sweep->stale.items;

	for (size_t first = 0, last = 0; first < sweep->stale.count; first = ++last)
	{
		while (last + 1 < sweep->stale.count && leaves[last + 1] == leaves[last]->neighbours[1])
			last++;
		sweep->last_time = leaves[last]->items.items[leaves[last]->items.count - 1].time;
		for (size_t i = first; i <= last; i++)
			sweep_leaf(sweep, leaves[i]);
		drop_starts_before(sweep, GMS_END);
	}
}

static void
add_up(const GmsAutomaton *automaton, GmsTrackNode *node)
{
	if (node->has_changed && node->children[0])
	{
		reset_ended(automaton, node);
		for (int side = 0; side <= 1; side++)
		{
			add_up(automaton, node->children[side]);
			gms_weight_add(&automaton->pattern, node->ended, node->children[side]->ended);
		}
	}
	node->has_changed = false;
}

void
gms_track_add_matches(const GmsAutomaton *automaton, GmsTrack *track, GmsNumber *target)
{
	Sweep sweep = {.automaton = automaton, .track = track, .stale_until = INT64_MIN};

	if (!track->root)
		return;
	sweep.scratch = gms_summary_create(automaton);
	if (automaton->pattern.window)
	{
		sweep.since_pivot = gms_summary_create(automaton);
		find_stale(&sweep, track->root, GMS_BEGINNING);
		sweep_stale(&sweep);
		add_up(automaton, track->root);
		gms_weight_add(&automaton->pattern, target, track->root->ended);
	}
	else
	{
		gms_track_summarize(automaton, track, GMS_BEGINNING, GMS_END, sweep.scratch);
		gms_weight_add(&automaton->pattern, target,
					   gms_summary_entry(automaton, sweep.scratch, 0, automaton->pattern.length));
	}
	gms_summary_free(automaton, sweep.scratch);
	gms_summary_free(automaton, sweep.since_pivot);
	gms_free(sweep.starts.items);
	gms_free(sweep.stale.items);
}
