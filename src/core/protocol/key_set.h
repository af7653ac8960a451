/* Hashed keys in numbered slots. A zeroed set is empty, and has no index until it is searched. */
#ifndef GMS_KEY_SET_H
#define GMS_KEY_SET_H

#include <stdint.h>

typedef struct GmsKeySet
{
	uint64_t *hashes;
	int count;
	int capacity;
	int32_t *index; /* open addressing: a slot + 1, whose key may since have been replaced */
	int index_bits;
	int index_used;
} GmsKeySet;

/* Returns the slot or -1. A search is short, so it may miss a key among crafted collisions. */
extern int gms_key_set_find(GmsKeySet *set, uint64_t hash);
/* Replaces the key in a slot, or appends one if `slot` is set->count. */
extern void gms_key_set_put(GmsKeySet *set, int slot, uint64_t hash);
/* Returns the key's slot, which is a new one if the key was not found. */
extern int gms_key_set_include(GmsKeySet *set, uint64_t hash);
/* Keeps the first `count` slots, whose hashes the caller may have changed. */
extern void gms_key_set_truncate(GmsKeySet *set, int count);
/* Frees the memory, and leaves an empty set. */
extern void gms_key_set_clear(GmsKeySet *set);

#endif
