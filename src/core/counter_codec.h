/* The exact, compact encoding of counters that stored sketches and the change log share. */
#ifndef GMS_COUNTER_CODEC_H
#define GMS_COUNTER_CODEC_H

#include "core/bytes.h"

/* Takes at most 10 bytes a counter and 16 more, and next to nothing for runs of zeros. */
extern void gms_counters_encode(GmsBuffer *out, const int64_t *counters, size_t count);

/*
 * Reads the encoding of exactly `count` counters and adds them to `target`, modulo 2^64. Bad input
 * fails the reader. Returns false if any counter overflowed.
 */
extern bool gms_counters_decode_add(GmsReader *in, int64_t *target, size_t count);

#endif
