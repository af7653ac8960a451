/* Writing and reading the integers of every stored and sent format, alike on all platforms. */
#ifndef GMS_BYTES_H
#define GMS_BYTES_H

#include <stddef.h>
#include <stdint.h>

#define GMS_MAX_VARINT_BYTES 10

/* A zeroed buffer is empty and ready for use. */
typedef struct GmsBuffer
{
	uint8_t *data;
	size_t length;
	size_t capacity;
} GmsBuffer;

/* A bad read yields zero and sets `failed` for good, so a decoder may check once, at its end. */
typedef struct GmsReader
{
	const uint8_t *next;
	const uint8_t *end;
	bool failed;
} GmsReader;

extern void gms_buffer_grow(GmsBuffer *buffer, size_t size);
extern void gms_buffer_free(GmsBuffer *buffer);

extern void gms_put_byte(GmsBuffer *buffer, uint8_t value);
extern void gms_put_bytes(GmsBuffer *buffer, const void *bytes, size_t size);
extern void gms_put_double(GmsBuffer *buffer, double value);

/* For a decoder that finds a well-formed field wrong. Returns zero. */
extern uint64_t gms_reader_fail(GmsReader *reader);

extern uint8_t gms_get_byte(GmsReader *reader);
extern uint64_t gms_get_long_varint(GmsReader *reader);
/* A varint that fails the reader if it is above `most`. */
extern uint64_t gms_get_bounded(GmsReader *reader, uint64_t most);
extern double gms_get_double(GmsReader *reader);

static inline GmsReader
gms_reader(const void *bytes, size_t size)
{
	const uint8_t *start = bytes;

	return (GmsReader) {start, size ? start + size : start, false};
}

static inline size_t
gms_remaining(const GmsReader *reader)
{
	return (size_t) (reader->end - reader->next);
}

/* Was everything read, and read well? */
static inline bool
gms_finished(const GmsReader *reader)
{
	return !reader->failed && reader->next == reader->end;
}

static inline uint64_t
gms_zigzag(int64_t value)
{
	return ((uint64_t) value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline int64_t
gms_unzigzag(uint64_t value)
{
	return (int64_t) ((value >> 1) ^ (0 - (value & 1)));
}

/* The rest are inline because every row of the change log goes through them. */

/* Makes room for `size` more bytes and returns their place; the caller advances `length`. */
static inline uint8_t *
gms_buffer_reserve(GmsBuffer *buffer, size_t size)
{
	if (!buffer->data || buffer->capacity - buffer->length < size)
		gms_buffer_grow(buffer, size);
	return buffer->data + buffer->length;
}

static inline void
gms_put_fixed(GmsBuffer *buffer, uint64_t value, int size)
{
	uint8_t *out = gms_buffer_reserve(buffer, (size_t) size);

#pragma GCC unroll 8
	for (int i = 0; i < size; i++)
		out[i] = (uint8_t) (value >> (8 * i));
	buffer->length += (size_t) size;
}

static inline void
gms_put_varint(GmsBuffer *buffer, uint64_t value)
{
	uint8_t *out = gms_buffer_reserve(buffer, GMS_MAX_VARINT_BYTES);

	for (; value >= 0x80; value >>= 7)
		*out++ = (uint8_t) (value | 0x80);
	*out++ = (uint8_t) value;
	buffer->length = (size_t) (out - buffer->data);
}

static inline void
gms_put_signed(GmsBuffer *buffer, int64_t value)
{
	gms_put_varint(buffer, gms_zigzag(value));
}

/* Returns NULL if fewer than `size` bytes remain. */
static inline const uint8_t *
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

static inline uint64_t
gms_get_fixed(GmsReader *reader, int size)
{
	const uint8_t *bytes = gms_get_bytes(reader, (size_t) size);
	uint64_t value = 0;

	if (!bytes)
		return 0;
#pragma GCC unroll 8
	for (int i = 0; i < size; i++)
		value |= (uint64_t) bytes[i] << (8 * i);
	return value;
}

static inline uint64_t
gms_get_varint(GmsReader *reader)
{
	if (reader->next < reader->end && *reader->next < 0x80)
		return *reader->next++;
	return gms_get_long_varint(reader);
}

static inline int64_t
gms_get_signed(GmsReader *reader)
{
	return gms_unzigzag(gms_get_varint(reader));
}

#endif
