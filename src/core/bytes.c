#include "core/bytes.h"

#include <string.h>

#include "core/memory.h"

void
gms_buffer_grow(GmsBuffer *buffer, size_t size)
{
	size_t capacity = 2 * buffer->length + size + 64;

	buffer->data = gms_realloc(buffer->data, capacity);
	buffer->capacity = capacity;
}

void
gms_buffer_free(GmsBuffer *buffer)
{
	gms_free(buffer->data);
	*buffer = (GmsBuffer){0};
}

void
gms_put_byte(GmsBuffer *buffer, uint8_t value)
{
	*gms_buffer_reserve(buffer, 1) = value;
	buffer->length++;
}

void
gms_put_bytes(GmsBuffer *buffer, const void *bytes, size_t size)
{
	if (size == 0)
		return;
	memcpy(gms_buffer_reserve(buffer, size), bytes, size);
	buffer->length += size;
}

void
gms_put_double(GmsBuffer *buffer, double value)
{
	uint64_t bits;

	memcpy(&bits, &value, sizeof bits);
	gms_put_fixed(buffer, bits, sizeof bits);
}

uint64_t
gms_reader_fail(GmsReader *reader)
{
	reader->failed = true;
	reader->next = reader->end;
	return 0;
}

uint8_t
gms_get_byte(GmsReader *reader)
{
	return reader->next < reader->end ? *reader->next++ : (uint8_t) gms_reader_fail(reader);
}

uint64_t
gms_get_long_varint(GmsReader *reader)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64 && reader->next < reader->end; shift += 7)
	{
		uint8_t byte = *reader->next++;

		if (shift == 63 && byte > 1)
			break;
		value |= (uint64_t) (byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	return gms_reader_fail(reader);
}

uint64_t
gms_get_bounded(GmsReader *reader, uint64_t most)
{
	uint64_t value = gms_get_varint(reader);

	return value <= most ? value : gms_reader_fail(reader);
}

double
gms_get_double(GmsReader *reader)
{
	uint64_t bits = gms_get_fixed(reader, sizeof bits);
	double value;

	memcpy(&value, &bits, sizeof value);
	return value;
}
