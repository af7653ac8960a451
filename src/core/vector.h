/* Arithmetic on dense counters, with vector instructions chosen at run time. */
#ifndef GMS_VECTOR_H
#define GMS_VECTOR_H

#include "core/bytes.h"

/* Modulo 2^64. Both return false if any counter overflowed. */
extern bool gms_vector_add(int64_t *target, const int64_t *source, size_t count);
extern bool gms_vector_subtract(int64_t *target, const int64_t *source, size_t count);

/* The same bits on every processor. */
extern double gms_vector_dot(const int64_t *left, const int64_t *right, size_t count);

#endif
