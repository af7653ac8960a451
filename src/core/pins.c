#include "core/pins.h"

#include <string.h>

#include "core/hash.h"
#include "core/memory.h"

/* So that few pins share a bucket. */
#define BUCKETS_A_PIN 8

static int
lesser(int left, int right)
{
	return left < right ? left : right;
}

int
gms_most_pins(GmsShape plain)
{
	int widest = lesser(GMS_MAX_WIDTH, GMS_MAX_COUNTERS / plain.depth);

	return lesser(lesser(plain.width / 2, GMS_MAX_PINS), widest - plain.width);
}

bool
gms_pins_equal(GmsPins left, GmsPins right)
{
	return left.count == right.count &&
		   (left.count == 0 ||
			memcmp(left.hashes, right.hashes, (size_t) left.count * sizeof(uint64_t)) == 0);
}

uint64_t
gms_pins_digest(GmsPins pins)
{
	uint64_t digest = 0;

	for (int i = 0; i < pins.count; i++)
		digest = gms_hash_pair(digest, pins.hashes[i], 0);
	return digest;
}

void
gms_pins_put(GmsBuffer *out, GmsPins pins)
{
	gms_put_varint(out, (uint64_t) pins.count);
	for (int i = 0; i < pins.count; i++)
		gms_put_fixed(out, pins.hashes[i], sizeof(uint64_t));
}

GmsPins
gms_pins_get(GmsReader *in, GmsShape plain)
{
	int count = (int) gms_get_bounded(in, (uint64_t) gms_most_pins(plain));
	uint64_t *hashes;

	if (count == 0)
		return (GmsPins){0};
	hashes = gms_alloc((size_t) count * sizeof *hashes);
	for (int i = 0; i < count; i++)
	{
		hashes[i] = gms_get_fixed(in, sizeof *hashes);
		in->failed |= i > 0 && hashes[i] <= hashes[i - 1];
	}
	if (!in->failed)
		return (GmsPins){hashes, count};
	gms_free(hashes);
	return (GmsPins){0};
}

GmsPinIndex *
gms_pin_index_create(GmsPins pins)
{
	size_t hashes_size = (size_t) (pins.count + 1) * sizeof(uint64_t);
	size_t buckets = 1;
	int shift = 64;
	GmsPinIndex *index;
	uint16_t *firsts;

	if (pins.count == 0)
		return NULL;
	for (; buckets < (size_t) pins.count * BUCKETS_A_PIN; buckets *= 2)
		shift--;
	index = gms_alloc(sizeof *index + hashes_size + (buckets + 1) * sizeof *firsts);
	firsts = (uint16_t *) (index->hashes + pins.count + 1);
	index->shift = shift;
	index->firsts = firsts;
	for (int i = 0; i <= pins.count; i++)
		index->hashes[i] = pins.hashes[i % pins.count];
	for (int i = 0; i < pins.count; i++)
		firsts[(pins.hashes[i] >> shift) + 1]++;
	for (size_t bucket = 0; bucket < buckets; bucket++)
		firsts[bucket + 1] += firsts[bucket];
	return index;
}

/* Copies the columns that both shapes have into a new vector. */
static int64_t *
reshape(const int64_t *source, GmsShape from, GmsShape to)
{
	int64_t *target = gms_alloc(gms_shape_counters(to) * sizeof *target);

	for (size_t row = 0; row < (size_t) to.depth; row++)
		memcpy(target + row * to.width, source + row * from.width,
			   (size_t) lesser(from.width, to.width) * sizeof *target);
	return target;
}

int64_t *
gms_vector_pin(const int64_t *sketch, GmsShape plain, GmsPins pins, const int64_t *counts)
{
	GmsShape shape = gms_pinned_shape(plain, pins);
	int64_t *vector = reshape(sketch, plain, shape);

	for (int i = 0; i < pins.count; i++)
	{
		GmsUpdate move[] = {{pins.hashes[i], (int64_t) (0 - (uint64_t) counts[i])},
							{(uint64_t) i, counts[i]}};

		gms_sketch_update(vector, shape, move, 2);
	}
	return vector;
}

int64_t *
gms_vector_unpin(const int64_t *vector, GmsShape plain, GmsPins pins)
{
	int64_t *sketch = reshape(vector, gms_pinned_shape(plain, pins), plain);
	const int64_t *counts = gms_pinned_counts(vector, plain);

	for (int i = 0; i < pins.count; i++)
		gms_sketch_update(sketch, plain, &(GmsUpdate){pins.hashes[i], counts[i]}, 1);
	return sketch;
}
