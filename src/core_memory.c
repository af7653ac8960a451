/* The core's memory, taken from the current memory context. */
#include "postgres.h"

#include "core/memory.h"

void *
gms_alloc(size_t size)
{
	return palloc0(size);
}

void *
gms_realloc(void *pointer, size_t size)
{
	return pointer ? repalloc(pointer, size) : palloc(size);
}

void
gms_free(void *pointer)
{
	if (pointer)
		pfree(pointer);
}
