#include "core/bytes.h"

#include <string.h>

#include "core/memory.h"

uint8_t *
gms_buffer_reserve(GmsBuffer *buffer, size_t size)
{
	if (!buffer->data || buffer->capacity - buffer->length < size)
	{
		size_t capacity = 2 * buffer->length + size + 64;

		buffer->data = gms_realloc(buffer->data, capacity);
		buffer->capacity = capacity;
	}
	return buffer->data + buffer->length;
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
gms_put_fixed(GmsBuffer *buffer, uint64_t value, int size)
{
	uint8_t *out = gms_buffer_reserve(buffer, (size_t) size);

	for (int i = 0; i < size; i++)
		out[i] = (uint8_t) (value >> (8 * i));
	buffer->length += (size_t) size;
}

void
gms_put_varint(GmsBuffer *buffer, uint64_t value)
{
	uint8_t *out = gms_buffer_reserve(buffer, GMS_MAX_VARINT_BYTES);

	for (; value >= 0x80; value >>= 7)
		*out++ = (uint8_t) (value | 0x80);
	*out++ = (uint8_t) value;
	buffer->length = (size_t) (out - buffer->data);
}

void
gms_put_signed(GmsBuffer *buffer, int64_t value)
{
	gms_put_varint(buffer, gms_zigzag(value));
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

const uint8_t *
gms_get_bytes(GmsReader *reader, size_t size)
{
	const uint8_t *bytes = reader->next;

	if (gms_remaining(reader) < size)
	{
		gms_reader_fail(reader);
		return NULL;
	}
	if (size > 0)
		reader->next += size;
	return bytes;
}

uint64_t
gms_get_fixed(GmsReader *reader, int size)
{
	const uint8_t *bytes = gms_get_bytes(reader, (size_t) size);
	uint64_t value = 0;

	for (int i = 0; bytes && i < size; i++)
		value |= (uint64_t) bytes[i] << (8 * i);
	return value;
}

uint64_t
gms_get_varint(GmsReader *reader)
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

int64_t
gms_get_signed(GmsReader *reader)
{
	return gms_unzigzag(gms_get_varint(reader));
}

double
gms_get_double(GmsReader *reader)
{
	uint64_t bits = gms_get_fixed(reader, sizeof bits);
	double value;

	memcpy(&value, &bits, sizeof value);
	return value;
}
