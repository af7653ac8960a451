#include "core/pattern/matcher.h"

#define HEAP_FAN_OUT 8

void
gms_matcher_init(GmsMatcher *matcher, const GmsPattern *pattern)
{
	*matcher = (GmsMatcher){0};
	gms_automaton_init(&matcher->automaton, pattern);
}

void
gms_matcher_free(GmsMatcher *matcher)
{
	for (size_t i = 0; i < matcher->partitions.count; i++)
	{
		GmsPartition *partition = matcher->partitions.items[i];

		gms_track_free(&matcher->automaton, &partition->track);
		for (int j = 0; j < 2 * matcher->automaton.width; j++)
			gms_number_clear(&partition->weights[j]);
		gms_free(partition);
	}
	gms_free(matcher->partitions.items);
	gms_free(matcher->slots);
	gms_automaton_free(&matcher->automaton);
}

static GmsPartition **
find_slot(const GmsMatcher *matcher, uint64_t key)
{
	size_t slot = (size_t) (key * UINT64_C(0x9E3779B97F4A7C15) >> 32) & (matcher->slot_count - 1);

	while (matcher->slots[slot] && matcher->slots[slot]->key != key)
		slot = (slot + 1) & (matcher->slot_count - 1);
	return &matcher->slots[slot];
}

static void
grow_slots(GmsMatcher *matcher)
{
	gms_free(matcher->slots);
	matcher->slot_count = matcher->slot_count ? 2 * matcher->slot_count : 4;
	matcher->slots = gms_alloc(matcher->slot_count * sizeof(GmsPartition *));
	for (size_t i = 0; i < matcher->partitions.count; i++)
		*find_slot(matcher, matcher->partitions.items[i]->key) = matcher->partitions.items[i];
}

GmsPartition *
gms_matcher_partition(GmsMatcher *matcher, uint64_t key)
{
	GmsPartition **slot;

	if (2 * matcher->partitions.count >= matcher->slot_count)
		grow_slots(matcher);
	slot = find_slot(matcher, key);
	if (*slot)
		return *slot;
	*slot =
		gms_alloc(sizeof(GmsPartition) + 2 * (size_t) matcher->automaton.width * sizeof(GmsNumber));
	(*slot)->key = key;
	(*slot)->number = matcher->partitions.count;
	*GMS_APPEND(matcher->partitions) = *slot;
	return *slot;
}

void
gms_matcher_add_item(GmsMatcher *matcher, GmsPartition *partition, const GmsItem *item)
{
	gms_track_add(&matcher->automaton, &partition->track, item);
	partition->has_changed = true;
	while (!partition->total_has_changed)
	{
		partition->total_has_changed = true;
		if (partition->number > 0)
			partition = matcher->partitions.items[(partition->number - 1) / HEAP_FAN_OUT];
	}
}

void
gms_matcher_add_events(GmsMatcher *matcher, const GmsEvent *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
	{
		GmsItem item = gms_item_of(&events[i]);

		gms_matcher_add_item(matcher, gms_matcher_partition(matcher, events[i].key), &item);
	}
}

void
gms_matcher_remove(GmsMatcher *matcher, GmsPartition *partition, int64_t start, int64_t end,
				   GmsItemTest test, const void *arg)
{
	GmsPlace place = gms_track_seek(&partition->track, start);
	GMS_ARRAY(GmsItem) found = {0};
	const GmsItem *item;

	while ((item = gms_place_next(&place, end)) != NULL)
		if (test(arg, item))
			*GMS_APPEND(found) = *item;
	while (found.count > 0)
	{
		GmsItem *opposite = &found.items[--found.count];

		opposite->count = gms_opposite_count(opposite->count);
		gms_matcher_add_item(matcher, partition, opposite);
	}
	gms_free(found.items);
}

static const GmsNumber *
total_of(GmsMatcher *matcher, size_t number)
{
	const GmsAutomaton *automaton = &matcher->automaton;
	GmsPartition *partition = matcher->partitions.items[number];
	GmsNumber *total = partition->weights + automaton->width;

	if (!partition->total_has_changed)
		return total;
	if (partition->has_changed)
	{
		if (automaton->pause)
			automaton->pause();
		gms_weight_clear(&automaton->pattern, partition->weights);
		gms_track_add_matches(automaton, &partition->track, partition->weights);
	}
	gms_weight_clear(&automaton->pattern, total);
	gms_weight_add(&automaton->pattern, total, partition->weights);
	for (size_t child = HEAP_FAN_OUT * number + 1;
		 child <= HEAP_FAN_OUT * (number + 1) && child < matcher->partitions.count; child++)
		gms_weight_add(&automaton->pattern, total, total_of(matcher, child));
	partition->has_changed = partition->total_has_changed = false;
	return total;
}

GmsPatternValue
gms_matcher_value(GmsMatcher *matcher)
{
	static const GmsWeight none = {0};

	return gms_weight_value(&matcher->automaton.pattern,
							matcher->partitions.count > 0 ? total_of(matcher, 0) : none.numbers);
}
