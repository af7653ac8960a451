#include "capture/delta_events.h"

/*
 * A delta with more distinct events than this drops them, and adds DROPPED_EVENTS to its failures.
 * So memory is bounded, and a recount takes the mark back when it restores them.
 */
#define MAX_EVENTS 8000000
#define DROPPED_EVENTS (UINT64_C(1) << 52)

#define FEWEST_UNTIDY 1024
#define MOST_UNTIDY (MAX_EVENTS / 4)

#define RECORD_HEAD_BYTES 128

const GmsEvents *
delta_events(Delta *delta)
{
	size_t present = 0;

	if (delta->tidy_events == delta->events.count)
		return &delta->events;
	gms_events_normalize(&delta->events);
	for (size_t i = 0; i < delta->events.count; i++)
		present += delta->events.items[i].count > 0;
	if (present > MAX_EVENTS)
	{
		gms_events_free(&delta->events);
		delta->totals[TOTAL_FAILURES] += DROPPED_EVENTS;
	}
	delta->tidy_events = delta->events.count;
	return &delta->events;
}

void
delta_add_event(Delta *delta, const GmsEvent *event)
{
	MemoryContext caller = MemoryContextSwitchTo(delta->context);
	size_t untidy = delta->events.count - delta->tidy_events;

	*GMS_APPEND(delta->events) = *event;
	if (untidy >= Min(delta->tidy_events + FEWEST_UNTIDY, MOST_UNTIDY) ||
		delta->events.count > Max(MAX_EVENTS, delta->tidy_events + FEWEST_UNTIDY))
		(void) delta_events(delta);
	MemoryContextSwitchTo(caller);
}

size_t
events_put_body(GmsBuffer *body, const GmsEvents *events, size_t first)
{
	GmsEventCoder coder = {0};

	gms_put_varint(body, EVENTS_FORM);
	while (first < events->count &&
		   body->length + GMS_LONGEST_EVENT_BYTES + RECORD_HEAD_BYTES <= MAX_RECORD_BYTES)
		gms_event_put(body, &coder, &events->items[first++]);
	return first;
}

void
delta_read_events(Delta *delta, GmsReader *body, int sign)
{
	GmsEventCoder coder = {0};

	while (gms_remaining(body) > 0 && !body->failed)
	{
		GmsEvent event = gms_event_get(body, &coder);

		event.count = sign > 0 ? event.count : gms_opposite_count(event.count);
		delta_add_event(delta, &event);
	}
}

void
delta_put_events(GmsBuffer *out, Delta *delta)
{
	const GmsEvents *events = delta_events(delta);

	gms_events_put(out, &(GmsEventCoder){0}, events->items, events->count);
}

bool
deltas_have_same_events(Delta *left, Delta *right)
{
	const GmsEvents *kept = delta_events(left);
	const GmsEvents *other = delta_events(right);

	return kept->count == other->count &&
		   (kept->count == 0 ||
			memcmp(kept->items, other->items, kept->count * sizeof(GmsEvent)) == 0);
}

const char *
events_problem(const uint64 *totals)
{
	if (totals[TOTAL_FAILURES] >= DROPPED_EVENTS)
		return "the pattern has more than 8 million events on this node; rebuild its stream with a "
			   "narrower filter";
	if (totals[TOTAL_FAILURES] >= UNFIT_EVENT)
		return "some events have an amount that is NaN or not within 10^20 of zero, or a time "
			   "after the year 38000; change or delete them";
	return NULL;
}
