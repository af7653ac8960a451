/* Arrays that grow as they are filled. */
#ifndef GMS_ARRAYS_H
#define GMS_ARRAYS_H

#include "core/memory.h"

/* The fields of such an array. A zeroed one is empty. */
#define GMS_ARRAY(type)                                                                            \
	struct                                                                                         \
	{                                                                                              \
		type *items;                                                                               \
		size_t count;                                                                              \
		size_t capacity;                                                                           \
	}

/* Adds an item, and gives its place. */
#define GMS_APPEND(array)                                                                          \
	((array).items = gms_make_room((array).items, (array).count, &(array).capacity,                \
								   sizeof(typeof(*(array).items))),                                \
	 &(array).items[(array).count++])

/* It grows by a quarter once it is large, since the server's allocations end at a gigabyte. */
static inline void *
gms_make_room(void *items, size_t count, size_t *capacity, size_t size)
{
	if (items && count < *capacity)
		return items;
	*capacity = count < 65536 ? 2 * count + (count == 0) : count + count / 4;
	return gms_realloc(items, *capacity * size);
}

#endif
