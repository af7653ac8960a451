/*
 * An event is a byte of its type and flags, its key if that is new, the step in time, its count
 * unless that is 1, and its amount: a byte of its trailing zeros and flags, then one or two words.
 */
#include "core/pattern/events.h"

#include <string.h>

#define TYPE_BITS 0x0F
#define NEW_KEY 0x10
#define HAS_COUNT 0x20
#define HAS_AMOUNT 0x40

#define ZEROS_BITS 0x3F
#define NEGATIVE 0x40
#define TWO_WORDS 0x80

#define QUINTILLION UINT64_C(1000000000000000000)
#define AMOUNT_LIMIT ((unsigned __int128) QUINTILLION * QUINTILLION * 100)

void
gms_events_free(GmsEvents *events)
{
	gms_free(events->items);
	*events = (GmsEvents){0};
}

static inline int
compare_events(const GmsEvent *left, const GmsEvent *right)
{
	if (left->key != right->key)
		return GMS_COMPARE(left->key, right->key);
	if (left->time != right->time)
		return GMS_COMPARE(left->time, right->time);
	if (left->type != right->type)
		return left->type - right->type;
	if (left->site != right->site)
		return left->site - right->site;
	if (left->has_amount != right->has_amount)
		return left->has_amount - right->has_amount;
	return GMS_COMPARE(left->amount, right->amount);
}

/*
 * Events mostly come in sorted runs, which cost this merge sort one pass where qsort gains nothing.
 * `spare` has room for half of them.
 */
static void
sort_events(GmsEvent *items, size_t count, GmsEvent *spare)
{
	GmsEvent *right = items + count / 2;
	GmsEvent *end = items + count;
	GmsEvent *spare_end;

	if (count > 3)
		sort_events(items, count / 2, spare);
	if (count > 2)
		sort_events(right, count - count / 2, spare);
	if (compare_events(right - 1, right) <= 0)
		return;
	while (compare_events(items, right) <= 0)
		items++;
	spare_end = spare + (right - items);
	memcpy(spare, items, (size_t) (right - items) * sizeof *items);
	while (spare < spare_end)
		*items++ = right < end && compare_events(right, spare) < 0 ? *right++ : *spare++;
}

void
gms_events_normalize(GmsEvents *events)
{
	GmsEvent *items = events->items;
	size_t sorted = 1;
	size_t kept = 0;

	while (sorted < events->count && compare_events(&items[sorted - 1], &items[sorted]) <= 0)
		sorted++;
	if (sorted < events->count)
	{
		GmsEvent *spare = gms_realloc(NULL, events->count / 2 * sizeof *spare);

		sort_events(items, events->count, spare);
		gms_free(spare);
	}
	for (size_t i = 0; i < events->count; i++)
	{
		if (kept > 0 && compare_events(&items[kept - 1], &items[i]) == 0)
			items[kept - 1].count = gms_add_counts(items[kept - 1].count, items[i].count);
		else
			items[kept++] = items[i];
		kept -= items[kept - 1].count == 0;
	}
	events->count = kept;
}

static void
put_amount(GmsBuffer *out, GmsAmount amount)
{
	unsigned __int128 digits = (unsigned __int128) (amount < 0 ? -amount : amount);
	unsigned zeros = 0;

	for (; digits != 0 && digits % 100000000 == 0; zeros += 8)
		digits /= 100000000;
	for (; digits != 0 && digits % 10 == 0; zeros++)
		digits /= 10;
	gms_put_byte(out,
				 (uint8_t) (zeros | (amount < 0 ? NEGATIVE : 0) | (digits >> 64 ? TWO_WORDS : 0)));
	gms_put_varint(out, (uint64_t) digits);
	if (digits >> 64)
		gms_put_varint(out, (uint64_t) (digits >> 64));
}

static GmsAmount
get_amount(GmsReader *in)
{
	uint8_t head = gms_get_byte(in);
	unsigned __int128 digits = gms_get_varint(in);

	if (head & TWO_WORDS)
		digits |= (unsigned __int128) gms_get_varint(in) << 64;
	for (int zeros = head & ZEROS_BITS; zeros > 0; zeros--)
		digits = digits < AMOUNT_LIMIT / 10 ? digits * 10 : AMOUNT_LIMIT;
	if (digits >= AMOUNT_LIMIT)
		return gms_reader_fail(in);
	return head & NEGATIVE ? -(GmsAmount) digits : (GmsAmount) digits;
}

void
gms_event_put(GmsBuffer *out, GmsEventCoder *coder, const GmsEvent *event)
{
	gms_put_byte(out, (uint8_t) (event->type | (event->key != coder->key ? NEW_KEY : 0) |
								 (event->count != 1 ? HAS_COUNT : 0) |
								 (event->has_amount ? HAS_AMOUNT : 0)));
	if (event->key != coder->key)
		gms_put_fixed(out, event->key, sizeof event->key);
	gms_put_signed(out, event->time - coder->time);
	if (event->count != 1)
		gms_put_signed(out, event->count);
	if (event->has_amount)
		put_amount(out, event->amount);
	*coder = (GmsEventCoder){event->key, event->time};
}

GmsEvent
gms_event_get(GmsReader *in, GmsEventCoder *coder)
{
	uint8_t head = gms_get_byte(in);
	GmsEvent event = {.type = head & TYPE_BITS, .has_amount = (head & HAS_AMOUNT) != 0};

	event.key = head & NEW_KEY ? gms_get_fixed(in, sizeof event.key) : coder->key;
	event.time = (int64_t) ((uint64_t) coder->time + (uint64_t) gms_get_signed(in));
	event.count = head & HAS_COUNT ? (int32_t) gms_unzigzag(gms_get_bounded(in, UINT32_MAX)) : 1;
	event.amount = event.has_amount ? get_amount(in) : 0;
	if (head >= 2 * HAS_AMOUNT || event.time <= GMS_BEGINNING || event.time >= GMS_END)
		event.time = (int64_t) gms_reader_fail(in);
	*coder = (GmsEventCoder){event.key, event.time};
	return event;
}

void
gms_events_put(GmsBuffer *out, GmsEventCoder *coder, const GmsEvent *events, size_t count)
{
	gms_put_varint(out, count);
	for (size_t i = 0; i < count; i++)
		gms_event_put(out, coder, &events[i]);
}

void
gms_events_get(GmsReader *in, GmsEventCoder *coder, int type_count, GmsEvents *events)
{
	for (uint64_t left = gms_get_varint(in); left > 0 && !in->failed; left--)
	{
		GmsEvent event = gms_event_get(in, coder);

		if (event.type >= type_count)
			gms_reader_fail(in);
		if (!in->failed)
			*GMS_APPEND(*events) = event;
	}
}
