/*
 * Fast-AGMS sketches: `depth` rows of `width` counters, stored row after row. A key adds its
 * weight, with a sign, to one counter of each row.
 */
#ifndef GMS_SKETCH_H
#define GMS_SKETCH_H

#include <stddef.h>
#include <stdint.h>

#define GMS_DEFAULT_DEPTH 7
#define GMS_DEFAULT_WIDTH 4096
#define GMS_DEFAULT_SEED 0
#define GMS_MAX_DEPTH 31
#define GMS_MAX_WIDTH (1 << 20)
#define GMS_MAX_COUNTERS (1 << 22)

typedef struct GmsShape
{
	int depth;
	int width;
	int pinned; /* this many of the last columns each count one key; see core/pins.h */
} GmsShape;

/* A change to one key's count. The hash is seeded already, and decides all of the key's cells. */
typedef struct GmsUpdate
{
	uint64_t hash;
	int64_t weight;
} GmsUpdate;

typedef struct GmsCell
{
	uint32_t column;
	int64_t sign; /* 1 or -1 */
} GmsCell;

extern const uint64_t gms_row_multipliers[GMS_MAX_DEPTH];

static inline size_t
gms_shape_counters(GmsShape shape)
{
	return (size_t) shape.depth * (size_t) shape.width;
}

static inline bool
gms_shape_is_valid(GmsShape shape)
{
	return shape.depth >= 1 && shape.depth <= GMS_MAX_DEPTH && shape.width >= 1 &&
		   shape.width <= GMS_MAX_WIDTH && gms_shape_counters(shape) <= GMS_MAX_COUNTERS;
}

/* Multiply-shift: the hash is uniform already, so a row only has to pick its own bits of it. */
static inline GmsCell
gms_cell(uint64_t hash, int row, int width)
{
	uint64_t mixed = hash * gms_row_multipliers[row];

	return (GmsCell) {(uint32_t) (((mixed >> 32) * (uint64_t) width) >> 32),
					  ((int64_t) (int32_t) mixed >> 63) | 1};
}

/* The same in a vector that may have pinned columns. */
static inline GmsCell
gms_shape_cell(uint64_t hash, int row, GmsShape shape)
{
	int sketched = shape.width - shape.pinned;

	if (hash < (uint64_t) shape.pinned)
		return (GmsCell) {(uint32_t) sketched + (uint32_t) hash, 1};
	return gms_cell(hash, row, sketched);
}

/* Adds modulo 2^64. The caller rules out overflow, by bounding the sum of absolute weights. */
extern void gms_sketch_update(int64_t *counters, GmsShape shape, const GmsUpdate *updates,
							  size_t count);

/* The same for keys of weight 1, with no pins. */
extern void gms_sketch_count_keys(int64_t *counters, GmsShape shape, const uint64_t *hashes,
								  size_t count);

#endif
