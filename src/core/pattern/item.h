/* An item is an event, or one entry of a site's summary of the gap that begins at its time. */
#ifndef GMS_ITEM_H
#define GMS_ITEM_H

#include "core/pattern/summary.h"

/* An item's kind is an event's type, or this plus the number of an entry. */
#define GMS_FIRST_ENTRY_KIND GMS_MAX_POSITIONS

typedef struct GmsItem
{
	int64_t time;
	union
	{
		GmsAmount amount;
		GmsNumber *weight; /* of an entry; the item owns it */
	};
	int32_t count; /* 1 for an entry */
	uint16_t site;
	uint8_t kind;
	bool has_amount;
} GmsItem;

/* Fills automaton->instant from items of one time. Those never follow one another. */
extern void gms_items_gather(const GmsAutomaton *automaton, const GmsItem *items, size_t count);

/* The items are in the order of their times. */
extern void gms_items_append(const GmsAutomaton *automaton, GmsSummary *summary,
							 const GmsItem *items, size_t count);

/* How many of the items have the time of the first. */
static inline size_t
gms_items_of_instant(const GmsItem *items, size_t count)
{
	size_t taken = 1;

	while (taken < count && items[taken].time == items[0].time)
		taken++;
	return taken;
}

static inline bool
gms_item_is_event(const GmsItem *item)
{
	return item->kind < GMS_FIRST_ENTRY_KIND;
}

static inline GmsMask
gms_item_types(const GmsItem *item)
{
	return gms_item_is_event(item) ? GMS_BIT(item->kind) : 0;
}

static inline GmsItem
gms_item_of(const GmsEvent *event)
{
	return (GmsItem) {.time = event->time,
					  .amount = event->amount,
					  .count = event->count,
					  .site = event->site,
					  .kind = event->type,
					  .has_amount = event->has_amount};
}

static inline GmsEvent
gms_item_event(const GmsItem *item, uint64_t key)
{
	return (GmsEvent) {key,		   item->time,		 item->amount, item->count,
					   item->kind, item->has_amount, item->site};
}

#endif
