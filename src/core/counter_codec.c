#include "core/counter_codec.h"

#include "core/vector.h"

#define PACKED_MARK 0

static void
put_entry(GmsBuffer *out, size_t *next_index, size_t index, int64_t value)
{
	gms_put_varint(out, index - *next_index);
	gms_put_signed(out, value);
	*next_index = index + 1;
}

void
gms_entries_encode(GmsBuffer *out, const GmsEntry *entries, size_t nonzero)
{
	size_t next_index = 0;

	gms_put_varint(out, nonzero + 1);
	for (size_t i = 0; i < nonzero; i++)
		put_entry(out, &next_index, entries[i].index, entries[i].value);
}

void
gms_counters_encode(GmsBuffer *out, const int64_t *counters, size_t count)
{
	size_t nonzero = gms_vector_count_nonzero(counters, count);
	size_t next_index = 0;

	if (!gms_counters_are_sparse(nonzero, count))
	{
		gms_put_varint(out, PACKED_MARK);
		gms_vector_pack(out, counters, count);
		return;
	}
	gms_put_varint(out, nonzero + 1);
	for (size_t i = 0; nonzero > 0; i++, nonzero--)
	{
		while (counters[i] == 0)
			i++;
		put_entry(out, &next_index, i, counters[i]);
	}
}

bool
gms_entries_begin(GmsEntryReader *reader, GmsReader *in, size_t count)
{
	uint64_t mark = gms_get_bounded(in, count + 1);

	*reader = (GmsEntryReader){in, count, mark == PACKED_MARK ? 0 : mark - 1, 0};
	return in->failed || mark != PACKED_MARK;
}

bool
gms_entries_next(GmsEntryReader *reader, GmsEntry *entry)
{
	uint64_t zeros;

	if (reader->remaining == 0)
		return false;
	zeros = gms_get_varint(reader->in);
	entry->value = gms_get_signed(reader->in);
	if (entry->value == 0 || zeros >= reader->count - reader->next_index)
	{
		gms_reader_fail(reader->in);
		return false;
	}
	entry->index = reader->next_index + zeros;
	reader->next_index = entry->index + 1;
	reader->remaining--;
	return true;
}

bool
gms_counters_decode_signed(GmsReader *in, int64_t *target, size_t count, int sign)
{
	GmsEntryReader reader;
	GmsEntry entry;
	bool exact = true;

	if (!gms_entries_begin(&reader, in, count))
		return gms_vector_add_packed(target, in, count, sign);
	while (gms_entries_next(&reader, &entry))
		exact &= gms_counter_add(&target[entry.index], entry.value, sign);
	return exact;
}

bool
gms_counters_decode_add(GmsReader *in, int64_t *target, size_t count)
{
	return gms_counters_decode_signed(in, target, count, 1);
}
