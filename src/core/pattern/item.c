#include "core/pattern/item.h"

#include <stdckdint.h>

static void
gather_events(const GmsAutomaton *automaton, int type, uint64_t count, const GmsAmount *amount)
{
	for (GmsMask positions = automaton->positions_of[type]; positions; positions &= positions - 1)
	{
		int to = gms_lowest_bit(positions);

		gms_weight_add_events(&automaton->pattern,
							  gms_summary_open_entry(automaton, automaton->instant, to - 1, to),
							  count, amount);
	}
}

void
gms_items_gather(const GmsAutomaton *automaton, const GmsItem *items, size_t count)
{
	for (const GmsItem *item = items; item < items + count; item++)
	{
		int entry = item->kind - GMS_FIRST_ENTRY_KIND;

		if (entry >= 0)
			gms_weight_add(&automaton->pattern,
						   gms_summary_open_entry(automaton, automaton->instant,
												  automaton->entry_from[entry],
												  automaton->entry_to[entry]),
						   item->weight);
		else if (item->count > 0)
			gather_events(automaton, item->kind, (uint64_t) item->count,
						  item->has_amount ? &item->amount : NULL);
	}
}

/*
 * Successive events of a type that has one position act like many at one instant: as many as they
 * have matches of that position. Gathers such a run, as far as one word can count it.
 */
static size_t
gather_run(const GmsAutomaton *automaton, const GmsItem *items, size_t count)
{
	GmsMask positions = gms_item_is_event(items) ? automaton->positions_of[items->kind] : 0;
	uint64_t matches = 0;
	size_t taken = 0;

	if (positions == 0 || (positions & (positions - 1)) != 0)
		return 0;
	for (const GmsItem *item = items; taken < count; item++, taken++)
	{
		uint64_t prefixes = positions & automaton->pattern.repeated ? matches + 1 : 1;
		uint64_t more;

		if (item->kind != items->kind || item->has_amount || item->count < 0 ||
			(taken + 1 < count && item[1].time == item->time) ||
			ckd_mul(&more, prefixes, (uint64_t) item->count) || more >= UINT64_MAX - matches)
			break;
		matches += more;
	}
	if (taken > 0)
		gather_events(automaton, items->kind, matches, NULL);
	return taken;
}

void
gms_items_append(const GmsAutomaton *automaton, GmsSummary *summary, const GmsItem *items,
				 size_t count)
{
	for (size_t done = 0, taken; done < count; done += taken)
	{
		taken = gather_run(automaton, items + done, count - done);
		if (taken == 0)
		{
			taken = gms_items_of_instant(items + done, count - done);
			gms_items_gather(automaton, items + done, taken);
		}
		gms_summary_append(automaton, summary, automaton->instant);
		gms_summary_clear(automaton, automaton->instant);
	}
}
