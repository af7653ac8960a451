#include "core/pattern/gaps.h"

#include <string.h>

static size_t
count_ended(const GmsGapList *list, int64_t time)
{
	size_t low = 0;
	size_t high = list->gaps.count;

	if (high == 0 || list->gaps.items[high - 1]->end <= time)
		return high;
	while (low < high)
	{
		size_t middle = low + (high - low) / 2;

		if (list->gaps.items[middle]->end <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static GmsGapList *
list_of(const GmsPartition *partition, int position)
{
	static GmsGapList none;

	return partition->gaps ? &partition->gaps[position - 1] : &none;
}

GmsGap *
gms_gaps_add(GmsGaps *gaps, const GmsPattern *pattern, const GmsGap *gap)
{
	GmsGap *copy = gms_alloc(sizeof *copy);
	GmsGapList *list;
	GmsGap **place;
	size_t later;

	*copy = *gap;
	copy->number = gaps->count;
	*GMS_APPEND(*gaps) = copy;
	if (!gap->partition->gaps)
		gap->partition->gaps = gms_alloc((size_t) pattern->length * sizeof *list);
	list = list_of(gap->partition, gap->part.first);
	later = list->gaps.count - count_ended(list, gap->start);
	place = GMS_APPEND(list->gaps) - later;
	memmove(place + 1, place, later * sizeof(GmsGap *));
	*place = copy;
	return copy;
}

void
gms_gaps_remove(GmsGaps *gaps, GmsGap *gap)
{
	GmsGapList *list = list_of(gap->partition, gap->part.first);
	size_t index = count_ended(list, gap->start);

	list->gaps.count--;
	memmove(list->gaps.items + index, list->gaps.items + index + 1,
			(list->gaps.count - index) * sizeof(GmsGap *));
	gaps->items[gap->number] = NULL;
	gms_free(gap);
}

void
gms_gaps_free(GmsGaps *gaps, GmsMatcher *matcher)
{
	for (size_t i = 0; i < matcher->partitions.count; i++)
	{
		GmsGapList *lists = matcher->partitions.items[i]->gaps;

		for (int j = 0; lists && j < matcher->automaton.pattern.length; j++)
			gms_free(lists[j].gaps.items);
		gms_free(lists);
	}
	for (size_t i = 0; i < gaps->count; i++)
		gms_free(gaps->items[i]);
	gms_free(gaps->items);
}

GmsGap *
gms_gap_from(const GmsPartition *partition, int position, int64_t time)
{
	const GmsGapList *list = list_of(partition, position);
	size_t index = count_ended(list, time);

	return index < list->gaps.count ? list->gaps.items[index] : NULL;
}

int64_t
gms_gaps_end_before(const GmsPartition *partition, int position, int64_t time)
{
	const GmsGapList *list = list_of(partition, position);
	size_t index = count_ended(list, time);

	return index > 0 ? list->gaps.items[index - 1]->end : GMS_BEGINNING;
}

bool
gms_gap_survives(GmsGap *gap, int64_t horizon)
{
	if (gap->is_listed && gap->start < horizon)
		gap->end = gms_earlier(gap->end, horizon);
	return gap->end <= horizon;
}
