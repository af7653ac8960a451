/* The changes of a cell, in the order in which they happen. */
#ifndef REPLAY_STREAM_H
#define REPLAY_STREAM_H

#include "cell.h"

typedef struct Change
{
	int64_t key;
	int32_t site;
	int16_t input;
	int16_t weight;
} Change;

/* A zeroed stream is empty. */
typedef struct Stream
{
	Change *changes;
	size_t count;
	size_t capacity;
	uint64_t salt; /* seeds the hash of the keys */
} Stream;

extern Stream stream_build(const Cell *cell);
extern void stream_append(Stream *stream, Change change);

/* The two sources of rows, which only insert. */
extern void generate_rows(Stream *stream, const Cell *cell);
extern void read_rows(Stream *stream, const Cell *cell);

/* SplitMix64's output function. */
static inline uint64_t
scramble(uint64_t bits)
{
	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return bits ^ (bits >> 31);
}

static inline uint64_t
stream_hash(const Stream *stream, int64_t key)
{
	return scramble(scramble((uint64_t) key) + stream->salt);
}

#endif
