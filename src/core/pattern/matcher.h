/* The events of all keys, and the aggregate over their matches, kept up to date as they change. */
#ifndef GMS_MATCHER_H
#define GMS_MATCHER_H

#include "core/pattern/track.h"

typedef struct GmsPartition
{
	uint64_t key;
	size_t number;
	GmsTrack track;
	struct GmsGapList *gaps; /* see core/pattern/gaps.h */
	bool has_changed;
	bool total_has_changed;
	GmsNumber weights[]; /* its own, then the total with the partitions below it in a wide heap */
} GmsPartition;

typedef struct GmsMatcher
{
	GmsAutomaton automaton;
	GMS_ARRAY(GmsPartition *) partitions;
	GmsPartition **slots; /* a hash table */
	size_t slot_count;
} GmsMatcher;

typedef bool (*GmsItemTest)(const void *arg, const GmsItem *item);

extern void gms_matcher_init(GmsMatcher *matcher, const GmsPattern *pattern);
extern void gms_matcher_free(GmsMatcher *matcher);

/* Creates it if need be. */
extern GmsPartition *gms_matcher_partition(GmsMatcher *matcher, uint64_t key);

extern void gms_matcher_add_item(GmsMatcher *matcher, GmsPartition *partition, const GmsItem *item);
extern void gms_matcher_add_events(GmsMatcher *matcher, const GmsEvent *events, size_t count);

/* Removes the items from `start` to just before `end` that pass the test. */
extern void gms_matcher_remove(GmsMatcher *matcher, GmsPartition *partition, int64_t start,
							   int64_t end, GmsItemTest test, const void *arg);

extern GmsPatternValue gms_matcher_value(GmsMatcher *matcher);

#endif
