#include "core/protocol/key_set.h"

#include "core/memory.h"
#include "core/protocol/coder.h"

#define MOST_PROBES 64

static int32_t *
probe(const GmsKeySet *set, uint64_t hash, int attempt)
{
	uint64_t home = (hash * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - set->index_bits);

	return &set->index[(home + (uint64_t) attempt) & ((UINT64_C(1) << set->index_bits) - 1)];
}

static void
index_slot(GmsKeySet *set, int slot)
{
	for (int attempt = 0; attempt < MOST_PROBES; attempt++)
	{
		int32_t *entry = probe(set, set->hashes[slot], attempt);

		if (*entry == 0)
		{
			*entry = slot + 1;
			set->index_used++;
			return;
		}
	}
}

static void
rebuild_index(GmsKeySet *set)
{
	gms_free(set->index);
	set->index_bits = gms_bit_length(3 * (uint64_t) set->count + 16);
	set->index = gms_alloc(sizeof(int32_t) << set->index_bits);
	set->index_used = 0;
	for (int slot = 0; slot < set->count; slot++)
		index_slot(set, slot);
}

int
gms_key_set_find(GmsKeySet *set, uint64_t hash)
{
	if (set->count == 0)
		return -1;
	if (!set->index)
		rebuild_index(set);
	for (int attempt = 0; attempt < MOST_PROBES; attempt++)
	{
		int slot = *probe(set, hash, attempt) - 1;

		if (slot < 0 || set->hashes[slot] == hash)
			return slot;
	}
	return -1;
}

void
gms_key_set_put(GmsKeySet *set, int slot, uint64_t hash)
{
	if (slot == set->capacity)
	{
		set->capacity = set->capacity ? 2 * set->capacity : 16;
		set->hashes = gms_realloc(set->hashes, (size_t) set->capacity * sizeof(uint64_t));
	}
	set->count += slot == set->count;
	set->hashes[slot] = hash;
	if (!set->index)
		return;
	if (2 * set->index_used >= 1 << set->index_bits)
		rebuild_index(set);
	else
		index_slot(set, slot);
}

int
gms_key_set_include(GmsKeySet *set, uint64_t hash)
{
	int slot = gms_key_set_find(set, hash);

	if (slot >= 0)
		return slot;
	gms_key_set_put(set, set->count, hash);
	return set->count - 1;
}

void
gms_key_set_truncate(GmsKeySet *set, int count)
{
	gms_free(set->index);
	set->index = NULL;
	set->count = count;
}

void
gms_key_set_clear(GmsKeySet *set)
{
	gms_free(set->hashes);
	gms_free(set->index);
	*set = (GmsKeySet){0};
}
