/*
 * Memory for the core, supplied by the program that links it: the current memory context in the
 * server, the C library in tests and benchmarks. These never return NULL.
 */
#ifndef GMS_MEMORY_H
#define GMS_MEMORY_H

#include <stddef.h>

/* Returns zeroed memory. */
extern void *gms_alloc(size_t size);

/* Accepts NULL. The added part is not zeroed. */
extern void *gms_realloc(void *pointer, size_t size);

/* Accepts NULL. */
extern void gms_free(void *pointer);

#endif
