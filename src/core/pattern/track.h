/*
 * A track holds one key's items in the order of their times. It is a treap whose leaves are short
 * arrays, and whose nodes remember their summaries: a change costs a leaf and a path.
 */
#ifndef GMS_TRACK_H
#define GMS_TRACK_H

#include "core/pattern/item.h"

typedef struct GmsTrackNode GmsTrackNode;

struct GmsTrackNode
{
	GmsTrackNode *parent;
	GmsTrackNode *children[2]; /* NULL in a leaf */
	int64_t split;			   /* the second child has this time and the later ones */
	GmsMask types;			   /* at least those of the events below */
	bool is_summarized;
	bool has_changed; /* since `ended` was worked out; then so has its parent */
	GmsSummary *summary;
	GmsNumber *ended; /* with a window: the weight of the matches that end below */

	/* A leaf is never empty, and holds all the items of its instants. */
	GMS_ARRAY(GmsItem) items;
	GmsTrackNode *neighbours[2];
	int64_t last_change; /* the latest time at which it has changed */
};

/* A zeroed track is empty. */
typedef struct GmsTrack
{
	GmsTrackNode *root;
	GmsTrackNode *last_leaf;
} GmsTrack;

/* A place between two items. */
typedef struct GmsPlace
{
	GmsTrackNode *leaf; /* NULL if the track is empty */
	size_t index;		/* of the item after it; it may be at the leaf's end */
} GmsPlace;

extern void gms_track_free(const GmsAutomaton *automaton, GmsTrack *track);

/* Adds to the count of an item, which goes when that is zero. An entry can be there only once. */
extern void gms_track_add(const GmsAutomaton *automaton, GmsTrack *track, const GmsItem *item);

/* The place before the items of this time and the later ones. Any change invalidates it. */
extern GmsPlace gms_track_seek(const GmsTrack *track, int64_t time);

/* Returns the item after the place and moves past it, or NULL if there is none before `end`. */
extern const GmsItem *gms_place_next(GmsPlace *place, int64_t end);

/* The time of the first event of these types at or after `time`, or GMS_END. */
extern int64_t gms_track_next_of(const GmsTrack *track, GmsMask types, int64_t time);
/* The time of the last one at or before `time`, or GMS_BEGINNING. */
extern int64_t gms_track_previous_of(const GmsTrack *track, GmsMask types, int64_t time);

/* Appends the stretch from `start` to just before `end`. */
extern void gms_track_summarize(const GmsAutomaton *automaton, const GmsTrack *track, int64_t start,
								int64_t end, GmsSummary *summary);

/* Adds the weight of all matches. With a window, only those near a change are counted again. */
extern void gms_track_add_matches(const GmsAutomaton *automaton, GmsTrack *track,
								  GmsNumber *target);

static inline int64_t
gms_earlier(int64_t left, int64_t right)
{
	return left < right ? left : right;
}

static inline int64_t
gms_later(int64_t left, int64_t right)
{
	return left > right ? left : right;
}

#endif
