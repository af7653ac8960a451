/*
 * Pinned keys, which are counted exactly instead of being sketched.
 *
 * A pinned vector is a sketch of the other keys, with one more column for each pin. That column
 * holds the key's count in every row, so a row's product is the exact sum over the pins plus the
 * usual estimate of the rest. It is linear, and the protocols treat it like any sketch. In its
 * updates a pinned key goes by an alias, which is its place among the pins.
 */
#ifndef GMS_PINS_H
#define GMS_PINS_H

#include "core/bytes.h"
#include "core/sketch.h"

#define GMS_MAX_PINS 2048

/* Zeroed, it pins nothing. */
typedef struct GmsPins
{
	const uint64_t *hashes; /* ascending */
	int count;
} GmsPins;

/* The pins with each value of the hash's top bits are hashes[firsts[b]] up to [firsts[b + 1]]. */
typedef struct GmsPinIndex
{
	int shift;
	const uint16_t *firsts;
	uint64_t hashes[]; /* and then the first again, which no key of a later bucket equals */
} GmsPinIndex;

static inline GmsShape
gms_pinned_shape(GmsShape plain, GmsPins pins)
{
	return (GmsShape) {plain.depth, plain.width + pins.count, pins.count};
}

static inline GmsShape
gms_plain_shape(GmsShape shape)
{
	return (GmsShape) {shape.depth, shape.width - shape.pinned, 0};
}

/* The most that a sketch of this shape can be given. */
extern int gms_most_pins(GmsShape plain);

extern bool gms_pins_equal(GmsPins left, GmsPins right);
/* Zero for no pins. */
extern uint64_t gms_pins_digest(GmsPins pins);

extern void gms_pins_put(GmsBuffer *out, GmsPins pins);
/* Bad input fails the reader, and gives no pins. */
extern GmsPins gms_pins_get(GmsReader *in, GmsShape plain);

/* One allocation, with no pointer into the pins. Returns NULL if there are none. */
extern GmsPinIndex *gms_pin_index_create(GmsPins pins);

/* What a key goes by in a pinned vector. Even crafted keys take only logarithmic time. */
static inline uint64_t
gms_pin_alias(const GmsPinIndex *index, uint64_t hash)
{
	const uint16_t *bucket;
	uint64_t place;

	if (!index)
		return hash;
	bucket = index->firsts + (hash >> index->shift);
	place = bucket[0];
	for (uint64_t left = bucket[1] - place; left > 1; left -= left / 2)
		place += index->hashes[place + left / 2] <= hash ? left / 2 : 0;

	/* No branch: heavy and light keys come in no order that the processor could learn. */
	return hash ^ ((hash ^ place) & (0 - (uint64_t) (index->hashes[place] == hash)));
}

static inline uint64_t
gms_pin_hash(GmsPins pins, uint64_t alias)
{
	return alias < (uint64_t) pins.count ? pins.hashes[alias] : alias;
}

/* The pins' counts, within a pinned vector. */
static inline const int64_t *
gms_pinned_counts(const int64_t *vector, GmsShape plain)
{
	return vector + plain.width;
}

/* Both allocate their result. The sketch holds every key, pinned or not. */
extern int64_t *gms_vector_pin(const int64_t *sketch, GmsShape plain, GmsPins pins,
							   const int64_t *counts);
extern int64_t *gms_vector_unpin(const int64_t *vector, GmsShape plain, GmsPins pins);

#endif
