/* Arithmetic on dense counters, with vector instructions chosen at run time. */
#ifndef GMS_VECTOR_H
#define GMS_VECTOR_H

#include "core/bytes.h"

/* Packed counters come in blocks of this many; the last block may be shorter. */
#define GMS_PACKED_BLOCK 64

typedef enum GmsVectorPath
{
	GMS_VECTOR_PORTABLE,
	GMS_VECTOR_AVX2,
	GMS_VECTOR_AVX512,
	GMS_VECTOR_PATHS
} GmsVectorPath;

/* Overrides the automatic choice, for tests. Returns false if this processor lacks the path. */
extern bool gms_vector_use(GmsVectorPath path);

/* Modulo 2^64. Both return false if any counter overflowed. */
extern bool gms_vector_add(int64_t *target, const int64_t *source, size_t count);
extern bool gms_vector_subtract(int64_t *target, const int64_t *source, size_t count);

/* The same bits on every processor. */
extern double gms_vector_dot(const int64_t *left, const int64_t *right, size_t count);

extern size_t gms_vector_count_nonzero(const int64_t *counters, size_t count);

/*
 * A packed block is one byte, the least of 0, 1, 2, 4 and 8 bytes that holds each of its counters,
 * then the counters at that size, little-endian.
 */
extern void gms_vector_pack(GmsBuffer *out, const int64_t *counters, size_t count);

/* Adds `sign` (1 or -1) times the packed counters, as above. Bad input fails the reader. */
extern bool gms_vector_add_packed(int64_t *target, GmsReader *in, size_t count, int sign);

/* Overwrites the target. Bad input fails the reader, and may leave some of the target as it was. */
extern void gms_vector_unpack(int64_t *target, GmsReader *in, size_t count);

#endif
