/* The core's memory for programs that run without a server. */
#include "core/memory.h"

#include <stdlib.h>

static void *
checked(void *pointer)
{
	if (!pointer)
		abort();
	return pointer;
}

void *
gms_alloc(size_t size)
{
	return checked(calloc(1, size ? size : 1));
}

void *
gms_realloc(void *pointer, size_t size)
{
	return checked(realloc(pointer, size ? size : 1));
}

void
gms_free(void *pointer)
{
	free(pointer);
}
