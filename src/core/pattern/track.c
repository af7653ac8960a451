#include "core/pattern/track.h"

#include <string.h>

#include "core/hash.h"
#include "core/pattern/tuning.h"

static bool
is_leaf(const GmsTrackNode *node)
{
	return node->children[0] == NULL;
}

static void
release_item(const GmsAutomaton *automaton, const GmsItem *item)
{
	if (gms_item_is_event(item))
		return;
	gms_weight_clear(&automaton->pattern, item->weight);
	gms_free(item->weight);
}

static void
free_node(const GmsAutomaton *automaton, GmsTrackNode *node)
{
	for (size_t i = 0; i < node->items.count; i++)
		release_item(automaton, &node->items.items[i]);
	if (node->ended)
		gms_weight_clear(&automaton->pattern, node->ended);
	gms_summary_free(automaton, node->summary);
	gms_free(node->ended);
	gms_free(node->items.items);
	gms_free(node);
}

static void
free_tree(const GmsAutomaton *automaton, GmsTrackNode *node)
{
	if (!node)
		return;
	free_tree(automaton, node->children[0]);
	free_tree(automaton, node->children[1]);
	free_node(automaton, node);
}

void
gms_track_free(const GmsAutomaton *automaton, GmsTrack *track)
{
	free_tree(automaton, track->root);
	*track = (GmsTrack){0};
}

static GmsTrackNode *
find_leaf(const GmsTrack *track, int64_t time)
{
	GmsTrackNode *node = track->last_leaf;

	if (node && node->parent && time < node->parent->split)
		for (node = track->root; !is_leaf(node);)
			node = node->children[time >= node->split];
	return node;
}

static int
compare_items(const GmsItem *left, const GmsItem *right)
{
	if (left->time != right->time)
		return GMS_COMPARE(left->time, right->time);
	if (left->kind != right->kind)
		return left->kind - right->kind;
	if (left->site != right->site)
		return left->site - right->site;
	if (left->has_amount != right->has_amount)
		return left->has_amount - right->has_amount;
	return left->has_amount ? GMS_COMPARE(left->amount, right->amount) : 0;
}

/* How many of the leaf's items come before this one. */
static size_t
rank_in(const GmsTrackNode *leaf, const GmsItem *item)
{
	size_t low = 0;
	size_t high = leaf->items.count;

	if (high > 0 && leaf->items.items[high - 1].time < item->time)
		return high;
	while (low < high)
	{
		size_t middle = low + (high - low) / 2;

		if (compare_items(&leaf->items.items[middle], item) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t
count_before(const GmsTrackNode *leaf, int64_t time)
{
	return rank_in(leaf, &(GmsItem){.time = time});
}

static void
note_change(GmsTrackNode *leaf, int64_t time, GmsMask types)
{
	leaf->last_change = leaf->has_changed ? gms_later(leaf->last_change, time) : time;
	for (GmsTrackNode *node = leaf;
		 node && (node->is_summarized || !node->has_changed || (types & ~node->types));
		 node = node->parent)
	{
		node->is_summarized = false;
		node->has_changed = true;
		node->types |= types;
	}
}

static void
adopt(GmsTrackNode *parent, int side, GmsTrackNode *child)
{
	parent->children[side] = child;
	child->parent = parent;
}

static void
replace(GmsTrack *track, const GmsTrackNode *old, GmsTrackNode *new)
{
	new->parent = old->parent;
	if (old->parent)
		old->parent->children[old->parent->children[1] == old] = new;
	else
		track->root = new;
}

static uint64_t
priority_of(const GmsTrackNode *node)
{
	return gms_hash_word((uint64_t) node->split, 0);
}

/* The nodes on its path are all marked as changed already. */
static void
rotate_into_place(GmsTrack *track, GmsTrackNode *node)
{
	while (node->parent && priority_of(node) > priority_of(node->parent))
	{
		GmsTrackNode *parent = node->parent;
		int side = parent->children[1] == node;

		replace(track, parent, node);
		adopt(parent, side, node->children[!side]);
		adopt(node, !side, parent);
		node->types = parent->types;
		parent->types = parent->children[0]->types | parent->children[1]->types;
	}
}

static void
retype(GmsTrackNode *leaf)
{
	leaf->types = 0;
	for (size_t i = 0; i < leaf->items.count; i++)
		leaf->types |= gms_item_types(&leaf->items.items[i]);
}

/* The leaf has just changed, and holds more than one instant. */
static void
split_leaf(GmsTrack *track, GmsTrackNode *leaf, size_t near)
{
	const GmsItem *items = leaf->items.items;
	int64_t split = gms_later(items[near].time, items[0].time + 1);
	size_t kept = count_before(leaf, split);
	GmsTrackNode *later = gms_alloc(sizeof *later);
	GmsTrackNode *parent = gms_alloc(sizeof *parent);

	*later = (GmsTrackNode){.has_changed = true,
							.last_change = leaf->last_change,
							.neighbours = {leaf, leaf->neighbours[1]}};
	later->items.count = later->items.capacity = leaf->items.count - kept;
	later->items.items = gms_realloc(NULL, later->items.count * sizeof *items);
	memcpy(later->items.items, items + kept, later->items.count * sizeof *items);
	leaf->items.count = kept;
	if (leaf->neighbours[1])
		leaf->neighbours[1]->neighbours[0] = later;
	else
		track->last_leaf = later;
	leaf->neighbours[1] = later;

	*parent = (GmsTrackNode){.split = split, .types = leaf->types, .has_changed = true};
	retype(leaf);
	retype(later);
	replace(track, leaf, parent);
	adopt(parent, 0, leaf);
	adopt(parent, 1, later);
	rotate_into_place(track, parent);
}

/* A neighbour inherits the news of its changes. */
static void
remove_leaf(const GmsAutomaton *automaton, GmsTrack *track, GmsTrackNode *leaf)
{
	GmsTrackNode *parent = leaf->parent;
	int other_side;

	if (!parent)
	{
		gms_track_free(automaton, track);
		return;
	}
	other_side = parent->children[0] == leaf;
	leaf->neighbours[other_side]->neighbours[!other_side] = leaf->neighbours[!other_side];
	if (leaf->neighbours[!other_side])
		leaf->neighbours[!other_side]->neighbours[other_side] = leaf->neighbours[other_side];
	if (track->last_leaf == leaf)
		track->last_leaf = leaf->neighbours[0];
	replace(track, parent, parent->children[other_side]);
	note_change(leaf->neighbours[other_side], leaf->last_change, 0);
	free_node(automaton, parent);
	free_node(automaton, leaf);
}

static void
insert_item(GmsTrack *track, GmsTrackNode *leaf, size_t index, const GmsItem *item)
{
	size_t last = leaf->items.count;
	GmsItem *items = GMS_APPEND(leaf->items) - last;

	memmove(&items[index + 1], &items[index], (last - index) * sizeof *item);
	items[index] = *item;

	/* Items that come in order leave full leaves behind. */
	if (last + 1 >= gms_pattern_tuning.leaf_items && items[0].time != items[last].time)
		split_leaf(track, leaf, index == last && leaf == track->last_leaf ? last : last / 2);
}

void
gms_track_add(const GmsAutomaton *automaton, GmsTrack *track, const GmsItem *item)
{
	GmsTrackNode *leaf;
	GmsItem *found;
	size_t index;

	if (item->count == 0)
		return;
	if (!track->root)
		track->root = track->last_leaf = gms_alloc(sizeof *leaf);
	leaf = find_leaf(track, item->time);
	index = rank_in(leaf, item);
	note_change(leaf, item->time, gms_item_types(item));
	if (index == leaf->items.count || compare_items(&leaf->items.items[index], item) != 0)
	{
		insert_item(track, leaf, index, item);
		return;
	}
	found = &leaf->items.items[index];
	found->count = gms_add_counts(found->count, item->count);
	if (found->count != 0)
		return;
	release_item(automaton, found);
	memmove(found, found + 1, (--leaf->items.count - index) * sizeof *found);
	if (leaf->items.count == 0)
		remove_leaf(automaton, track, leaf);
}

GmsPlace
gms_track_seek(const GmsTrack *track, int64_t time)
{
	GmsTrackNode *leaf = find_leaf(track, time);

	return (GmsPlace){leaf, leaf ? count_before(leaf, time) : 0};
}

const GmsItem *
gms_place_next(GmsPlace *place, int64_t end)
{
	if (place->leaf && place->index == place->leaf->items.count)
		*place = (GmsPlace){place->leaf->neighbours[1], 0};
	if (!place->leaf || place->leaf->items.items[place->index].time >= end)
		return NULL;
	return &place->leaf->items.items[place->index++];
}

static const GmsItem *
nearest_of(const GmsTrackNode *node, GmsMask types, int64_t time, bool forwards)
{
	const GmsItem *found;
	int side;

	if (!node || !(node->types & types))
		return NULL;
	if (is_leaf(node))
	{
		/* Going backwards, the index wraps around at the start. */
		size_t index = forwards ? count_before(node, time) : count_before(node, time + 1) - 1;

		for (; index < node->items.count; index += forwards ? 1 : SIZE_MAX)
			if (gms_item_types(&node->items.items[index]) & types)
				return &node->items.items[index];
		return NULL;
	}
	side = time >= node->split;
	found = nearest_of(node->children[side], types, time, forwards);
	return found || side == forwards ? found
									 : nearest_of(node->children[!side], types, time, forwards);
}

int64_t
gms_track_next_of(const GmsTrack *track, GmsMask types, int64_t time)
{
	const GmsItem *item = nearest_of(track->root, types, time, true);

	return item ? item->time : GMS_END;
}

int64_t
gms_track_previous_of(const GmsTrack *track, GmsMask types, int64_t time)
{
	const GmsItem *item = nearest_of(track->root, types, time, false);

	return item ? item->time : GMS_BEGINNING;
}

static const GmsSummary *
summary_of(const GmsAutomaton *automaton, GmsTrackNode *node)
{
	if (node->is_summarized)
		return node->summary;
	if (automaton->pause)
		automaton->pause();
	if (node->summary)
		gms_summary_clear(automaton, node->summary);
	else
		node->summary = gms_summary_create(automaton);
	if (is_leaf(node))
		gms_items_append(automaton, node->summary, node->items.items, node->items.count);
	for (int side = 0; side <= 1 && !is_leaf(node); side++)
		gms_summary_append(automaton, node->summary, summary_of(automaton, node->children[side]));
	node->is_summarized = true;
	return node->summary;
}

/* An end that is known to lie outside the node is passed as the beginning or end of time. */
static void
summarize(const GmsAutomaton *automaton, GmsTrackNode *node, int64_t start, int64_t end,
		  GmsSummary *summary)
{
	if (start <= GMS_BEGINNING && end >= GMS_END && node->parent)
		gms_summary_append(automaton, summary, summary_of(automaton, node));
	else if (is_leaf(node))
	{
		size_t first = count_before(node, start);

		gms_items_append(automaton, summary, node->items.items + first,
						 count_before(node, end) - first);
	}
	else
	{
		if (start < node->split)
			summarize(automaton, node->children[0], start, end < node->split ? end : GMS_END,
					  summary);
		if (end > node->split)
			summarize(automaton, node->children[1], start > node->split ? start : GMS_BEGINNING,
					  end, summary);
	}
}

void
gms_track_summarize(const GmsAutomaton *automaton, const GmsTrack *track, int64_t start,
					int64_t end, GmsSummary *summary)
{
	if (track->root && start < end)
		summarize(automaton, track->root, start, end, summary);
}
