#include "core/counters.h"

#include <string.h>

#include "core/memory.h"
#include "core/vector.h"

#define RADIX_BITS 8
#define RADIX (1 << RADIX_BITS)
#define FEW_ENTRIES 32

void
gms_counters_free(GmsCounters *counters)
{
	gms_free(counters->dense);
	gms_free(counters->entries);
	*counters = (GmsCounters){.count = counters->count};
}

void
gms_counters_make_dense(GmsCounters *counters)
{
	GmsCounters dense = {.count = counters->count, .overflowed = counters->overflowed};

	if (counters->dense)
		return;
	dense.dense = gms_alloc(counters->count * sizeof(int64_t));
	for (size_t i = 0; i < counters->used; i++)
		gms_counters_add(&dense, counters->entries[i].index, counters->entries[i].value, 1);
	gms_counters_free(counters);
	*counters = dense;
}

static void
insertion_sort(GmsEntry *entries, size_t used)
{
	for (size_t i = 1; i < used; i++)
	{
		GmsEntry entry = entries[i];
		size_t place = i;

		for (; place > 0 && entries[place - 1].index > entry.index; place--)
			entries[place] = entries[place - 1];
		entries[place] = entry;
	}
}

/* Several times faster than qsort here, and stable, so changes add up in the order they came. */
static void
radix_sort(GmsEntry *entries, size_t used, size_t count)
{
	GmsEntry *source = gms_realloc(NULL, used * sizeof(GmsEntry));

	for (int shift = 0; (count - 1) >> shift; shift += RADIX_BITS)
	{
		uint32_t starts[RADIX + 1] = {0};

		memcpy(source, entries, used * sizeof(GmsEntry));
		for (size_t i = 0; i < used; i++)
			starts[(source[i].index >> shift) % RADIX + 1]++;
		for (int digit = 1; digit < RADIX; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < used; i++)
			entries[starts[(source[i].index >> shift) % RADIX]++] = source[i];
	}
	gms_free(source);
}

void
gms_counters_tidy(GmsCounters *counters)
{
	GmsEntry *entries = counters->entries;
	uint32_t kept = 0;

	if (counters->tidy == counters->used)
		return;
	if (counters->used <= FEW_ENTRIES)
		insertion_sort(entries, counters->used);
	else
		radix_sort(entries, counters->used, counters->count);
	for (size_t i = 0; i < counters->used;)
	{
		GmsEntry sum = entries[i++];

		for (; i < counters->used && entries[i].index == sum.index; i++)
			counters->overflowed |= !gms_counter_add(&sum.value, entries[i].value, 1);
		if (sum.value != 0)
			entries[kept++] = sum;
	}
	counters->used = counters->tidy = kept;
}

void
gms_counters_reserve(GmsCounters *counters, size_t changes)
{
	size_t wanted;

	if (counters->dense || counters->used + changes <= counters->capacity)
		return;
	gms_counters_tidy(counters);

	/* Room for as many changes again as there are entries keeps tidying linear overall. */
	wanted = 2 * (size_t) counters->used + changes;
	if (!gms_counters_are_sparse(wanted, counters->count))
		gms_counters_make_dense(counters);
	else if (wanted > counters->capacity)
	{
		counters->entries = gms_realloc(counters->entries, wanted * sizeof(GmsEntry));
		counters->capacity = (uint32_t) wanted;
	}
}

void
gms_counters_add_all(GmsCounters *counters, const GmsCounters *source)
{
	counters->overflowed |= source->overflowed;
	if (source->dense)
	{
		gms_counters_make_dense(counters);
		counters->overflowed |= !gms_vector_add(counters->dense, source->dense, counters->count);
		return;
	}
	gms_counters_reserve(counters, source->used);
	for (size_t i = 0; i < source->used; i++)
		gms_counters_add(counters, source->entries[i].index, source->entries[i].value, 1);
}

/* A list cannot hold the negation of the least value, though the difference may be in range. */
static void
add_entry(GmsCounters *counters, GmsEntry entry, int sign)
{
	if (entry.value != INT64_MIN)
	{
		gms_counters_add(counters, entry.index, entry.value, sign);
		return;
	}
	gms_counters_make_dense(counters);
	counters->overflowed |= !gms_counter_add(&counters->dense[entry.index], entry.value, sign);
}

void
gms_counters_read(GmsCounters *counters, GmsReader *in, int sign)
{
	GmsReader ahead = *in;
	GmsEntryReader reader;
	GmsEntry entry;
	bool listed = gms_entries_begin(&reader, &ahead, counters->count);
	bool was_empty = counters->used == 0;

	/* Short input must not be able to claim much memory. */
	if (gms_remaining(in) < (listed ? reader.remaining : counters->count / GMS_PACKED_BLOCK))
	{
		gms_reader_fail(in);
		return;
	}
	if (listed)
		gms_counters_reserve(counters, reader.remaining);
	else
		gms_counters_make_dense(counters);
	if (counters->dense)
	{
		counters->overflowed |=
			!gms_counters_decode_signed(in, counters->dense, counters->count, sign);
		return;
	}
	while (gms_entries_next(&reader, &entry))
		add_entry(counters, entry, sign);
	if (was_empty)
		counters->tidy = counters->used;
	*in = ahead;
}

/* A list never grows past what the encoding calls sparse, so both forms give the same bytes. */
void
gms_counters_write(GmsBuffer *out, GmsCounters *counters)
{
	gms_counters_tidy(counters);
	if (counters->dense)
		gms_counters_encode(out, counters->dense, counters->count);
	else
		gms_entries_encode(out, counters->entries, counters->used);
}

/* The place of the first entry at or after `index`. */
static size_t
find_entry(const GmsCounters *counters, size_t index)
{
	size_t low = 0;
	size_t high = counters->used;

	while (low < high)
	{
		size_t middle = (low + high) / 2;

		if (counters->entries[middle].index < index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int64_t
value_at(const GmsCounters *counters, size_t place, size_t index)
{
	if (counters->dense)
		return counters->dense[index];
	if (place < counters->used && counters->entries[place].index == index)
		return counters->entries[place].value;
	return 0;
}

int64_t
gms_counters_get(const GmsCounters *counters, size_t index)
{
	return value_at(counters, find_entry(counters, index), index);
}

double
gms_counters_dot(const GmsCounters *left, const GmsCounters *right, size_t start, size_t length)
{
	const GmsCounters *list = left->dense ? right : left;
	const GmsCounters *other = left->dense ? left : right;
	size_t end = find_entry(list, start + length);
	size_t place = find_entry(other, start);
	double sum = 0;

	if (list->dense)
		return gms_vector_dot(left->dense + start, right->dense + start, length);
	for (size_t i = find_entry(list, start); i < end; i++)
	{
		GmsEntry entry = list->entries[i];

		while (place < other->used && other->entries[place].index < entry.index)
			place++;
		sum += (double) entry.value * (double) value_at(other, place, entry.index);
	}
	return sum;
}
