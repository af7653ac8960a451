/*
 * The exact, compact encoding of counters that stored sketches and the change log share. Equal
 * counters always get equal bytes.
 *
 * It begins with a varint. Zero means that packed blocks follow (see vector.h). Otherwise it is one
 * more than the number of nonzero counters, and each follows as two varints: the number of zeros
 * before it, and its zigzagged value.
 */
#ifndef GMS_COUNTER_CODEC_H
#define GMS_COUNTER_CODEC_H

#include <stdckdint.h>

#include "core/bytes.h"

/* One counter among many zeros. */
typedef struct GmsEntry
{
	uint64_t index;
	int64_t value;
} GmsEntry;

/* Takes at most 10 bytes a counter and 16 more, and next to nothing for runs of zeros. */
extern void gms_counters_encode(GmsBuffer *out, const int64_t *counters, size_t count);

/*
 * Reads the encoding of exactly `count` counters and adds them to `target`, modulo 2^64. Bad input
 * fails the reader. Returns false if any counter overflowed.
 */
extern bool gms_counters_decode_add(GmsReader *in, int64_t *target, size_t count);

/* The same, adding `sign` (1 or -1) times the counters. */
extern bool gms_counters_decode_signed(GmsReader *in, int64_t *target, size_t count, int sign);

/* Are `count` counters with this many nonzero ones encoded as a list of entries? */
static inline bool
gms_counters_are_sparse(size_t nonzero, size_t count)
{
	return nonzero <= count / 4;
}

/* For sparse counters only, whose entries are nonzero and in order. */
extern void gms_entries_encode(GmsBuffer *out, const GmsEntry *entries, size_t nonzero);

/* Reads a list of entries one at a time. */
typedef struct GmsEntryReader
{
	GmsReader *in;
	size_t count;
	size_t remaining;
	size_t next_index;
} GmsEntryReader;

/* Returns false if packed blocks follow, and not entries. */
extern bool gms_entries_begin(GmsEntryReader *reader, GmsReader *in, size_t count);

/* Returns false after the last entry, and on bad input, which fails the byte reader. */
extern bool gms_entries_next(GmsEntryReader *reader, GmsEntry *entry);

/* Adds `sign` times `value` modulo 2^64. Returns false on overflow. */
static inline bool
gms_counter_add(int64_t *counter, int64_t value, int sign)
{
	return !(sign < 0 ? ckd_sub(counter, *counter, value) : ckd_add(counter, *counter, value));
}

#endif
