/*
 * A record is: the summary (8 bytes), the leaf (4), the totals (signed varints), and the length and
 * bytes of a body. A body is empty, or a 0 and then keys (hash, weight), or 1 + the number of a
 * slice and then that slice's counters. The length's low bits are the kind of the record's place,
 * and the pane of a place comes before the body.
 */
#include "capture/delta.h"

#include "capture/delta_events.h"
#include "core/counter_codec.h"
#include "core/vector.h"

#define FIRST_KEY_CAPACITY 4
#define KEYS_PER_RECORD 400
#define SLICE_COUNTERS 768
#define PLACE_BITS 2

/* About here the stored counters become shorter than the stored keys. */
#define COUNTERS_PER_KEY 7

Delta
delta_empty(GmsShape shape)
{
	return (Delta){.context = CurrentMemoryContext, .shape = shape};
}

void
delta_clear(Delta *delta)
{
	if (delta->keys)
		pfree(delta->keys);
	if (delta->dense)
		pfree(delta->dense);
	gms_free(delta->events.items);
	*delta = (Delta){.context = delta->context, .shape = delta->shape};
}

int64 *
delta_densify(Delta *delta)
{
	if (!delta->dense)
		delta->dense = MemoryContextAllocZero(delta->context,
											  gms_shape_counters(delta->shape) * sizeof(int64));
	gms_sketch_update(delta->dense, delta->shape, delta->keys, delta->key_count);
	delta->key_count = 0;
	return delta->dense;
}

GmsUpdate *
delta_make_room(Delta *delta)
{
	int capacity = Max(2 * delta->key_capacity, FIRST_KEY_CAPACITY);

	if (!delta->keys)
		delta->keys = MemoryContextAlloc(delta->context, capacity * sizeof(GmsUpdate));
	else if ((size_t) delta->key_capacity < gms_shape_counters(delta->shape) / COUNTERS_PER_KEY)
		delta->keys = repalloc(delta->keys, capacity * sizeof(GmsUpdate));
	else
	{
		delta_densify(delta);
		return delta->keys;
	}
	delta->key_capacity = capacity;
	return delta->keys;
}

static bool
all_zero(const int64 *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (values[i] != 0)
			return false;
	return true;
}

bool
delta_is_zero(Delta *delta)
{
	if (delta_events(delta)->count > 0 || !all_zero((int64 *) delta->totals, TOTALS))
		return false;
	if (!delta->dense)
		return delta->key_count == 0;
	return all_zero(delta_densify(delta), gms_shape_counters(delta->shape));
}

void
delta_add(Delta *delta, const Delta *other)
{
	totals_add(delta->totals, other->totals, 1);
	for (size_t i = 0; i < other->events.count; i++)
		delta_add_event(delta, &other->events.items[i]);
	for (int i = 0; i < other->key_count; i++)
		delta_add_key(delta, other->keys[i].hash, other->keys[i].weight);
	if (other->dense)
		gms_vector_add(delta_densify(delta), other->dense, gms_shape_counters(delta->shape));
}

void
delta_subtract(Delta *delta, const Delta *other)
{
	totals_add(delta->totals, other->totals, -1);
	for (int i = 0; i < other->key_count; i++)
		delta_add_key(delta, other->keys[i].hash, (int64) (0 - (uint64) other->keys[i].weight));
	if (other->dense)
		gms_vector_subtract(delta_densify(delta), other->dense, gms_shape_counters(delta->shape));
}

static void
report_damage(void)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("gmsketch's stored counts are damaged"),
			errhint("Rebuild the stream."));
}

static void
add_slice(Delta *delta, GmsReader *body, uint64 slice, int sign)
{
	size_t counters = gms_shape_counters(delta->shape);
	size_t first = slice * SLICE_COUNTERS;
	size_t count;
	int64 *target;

	if (slice > counters || first >= counters)
		report_damage();
	count = Min(counters - first, SLICE_COUNTERS);
	target = delta_densify(delta) + first;
	if (sign > 0)
		gms_counters_decode_add(body, target, count);
	else
	{
		int64 decoded[SLICE_COUNTERS] = {0};

		gms_counters_decode_add(body, decoded, count);
		gms_vector_subtract(target, decoded, count);
	}
}

void
delta_add_record(Delta *delta, const Record *record, int sign)
{
	GmsReader body = record->body;
	uint64 form;

	totals_add(delta->totals, record->totals, sign);
	if (gms_remaining(&body) == 0)
		return;

	form = gms_get_varint(&body);
	if (form == EVENTS_FORM)
		delta_read_events(delta, &body, sign);
	else if (form > 0)
		add_slice(delta, &body, form - 1, sign);
	while (form == 0 && gms_remaining(&body) > 0)
	{
		uint64 hash = gms_get_fixed(&body, sizeof hash);

		delta_add_key(delta, hash, (int64) ((uint64) gms_get_signed(&body) * (uint64) sign));
	}
	if (!gms_finished(&body))
		report_damage();
}

/* Empties the body and the totals, so that only a delta's first record carries those. */
static void
put_record(GmsBuffer *out, TallyKey key, Place place, uint64 *totals, GmsBuffer *body)
{
	gms_put_fixed(out, key.summary, sizeof key.summary);
	gms_put_fixed(out, key.leaf, sizeof key.leaf);
	for (int i = 0; i < TOTALS; i++)
	{
		gms_put_signed(out, (int64) totals[i]);
		totals[i] = 0;
	}
	gms_put_varint(out, body->length << PLACE_BITS | place.kind);
	if (place.kind != PLACE_NONE)
		gms_put_signed(out, place.pane);
	gms_put_bytes(out, body->data, body->length);
	body->length = 0;
}

void
delta_encode(GmsBuffer *out, TallyKey key, Delta *delta)
{
	delta_encode_at(out, key, (Place){PLACE_NONE, 0}, delta);
}

void
delta_encode_at(GmsBuffer *out, TallyKey key, Place place, Delta *delta)
{
	size_t counters = delta->dense ? gms_shape_counters(delta->shape) : 0;
	const int64 *dense = delta->dense ? delta_densify(delta) : NULL;
	const GmsEvents *events = delta_events(delta);
	uint64 totals[TOTALS];
	GmsBuffer body = {0};

	memcpy(totals, delta->totals, sizeof totals);
	for (int first = 0; first < delta->key_count; first += KEYS_PER_RECORD)
	{
		gms_put_varint(&body, 0);
		for (int i = first; i < Min(first + KEYS_PER_RECORD, delta->key_count); i++)
		{
			gms_put_fixed(&body, delta->keys[i].hash, sizeof(uint64));
			gms_put_signed(&body, delta->keys[i].weight);
		}
		put_record(out, key, place, totals, &body);
	}
	for (size_t first = 0; first < counters; first += SLICE_COUNTERS)
	{
		size_t count = Min(counters - first, SLICE_COUNTERS);

		if (all_zero(dense + first, count))
			continue;
		gms_put_varint(&body, 1 + first / SLICE_COUNTERS);
		gms_counters_encode(&body, dense + first, count);
		put_record(out, key, place, totals, &body);
	}
	for (size_t next = 0; next < events->count;)
	{
		next = events_put_body(&body, events, next);
		put_record(out, key, place, totals, &body);
	}
	if (!all_zero((int64 *) totals, TOTALS))
		put_record(out, key, place, totals, &body);
	gms_buffer_free(&body);
}

bool
record_next(GmsReader *in, Record *record)
{
	size_t length;
	const uint8 *body;

	if (gms_remaining(in) == 0)
		return false;
	record->key.summary = gms_get_fixed(in, sizeof record->key.summary);
	record->key.leaf = (Oid) gms_get_fixed(in, sizeof record->key.leaf);
	for (int i = 0; i < TOTALS; i++)
		record->totals[i] = (uint64) gms_get_signed(in);
	length = gms_get_varint(in);
	record->place.kind = (PlaceKind) (length % (1 << PLACE_BITS));
	record->place.pane = record->place.kind == PLACE_NONE ? 0 : gms_get_signed(in);
	length >>= PLACE_BITS;
	body = gms_get_bytes(in, length);
	if (in->failed)
		report_damage();
	record->body = gms_reader(body, length);
	return true;
}
