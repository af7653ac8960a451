/* A sketch in memory, which costs what its keys cost until the full array of counters is cheaper.
 */
#ifndef GMS_SKETCH_STATE_H
#define GMS_SKETCH_STATE_H

#include "core/counters.h"
#include "core/sketch.h"

/* What sketches must share to be added or joined. */
typedef struct GmsSketchHeader
{
	GmsShape shape;
	int64_t seed;
	const char *family; /* borrowed, and not terminated */
	size_t family_length;
} GmsSketchHeader;

/* The sketch is the sum of `counters`, `keys` while it is small, and `queue` once it is dense. */
typedef struct GmsSketch
{
	GmsSketchHeader header;
	GmsCounters counters;
	GmsUpdate *keys; /* open addressing; hash 0 marks a free slot */
	uint32_t key_slots;
	uint32_t key_count;
	uint64_t *queue; /* hashes of weight 1, which are cheaper to add many at a time */
	uint64_t *queue_next;
	uint64_t *queue_end;
	bool weighted; /* if not, no counter exceeds the number of keys added, so none can overflow */
} GmsSketch;

extern GmsSketch gms_sketch_empty(GmsSketchHeader header);
extern void gms_sketch_free(GmsSketch *sketch);

/* Overflow is noted in the counters, here or as late as when they are written. */
extern void gms_sketch_add_key(GmsSketch *sketch, uint64_t hash, int64_t weight);

/* Adds a key of weight 1 without allocating, or returns false and leaves it to the above. */
static inline bool
gms_sketch_try_queue(GmsSketch *sketch, uint64_t hash)
{
	if (sketch->queue_next == sketch->queue_end)
		return false;
	*sketch->queue_next++ = hash;
	return true;
}

/* Writes the counters' encoding. The sketch keeps its value. Returns false on overflow. */
extern bool gms_sketch_write_counters(GmsBuffer *out, GmsSketch *sketch);

/* These need sketches that were read whole, and of one shape. */
extern double gms_sketch_join_size(const GmsSketch *left, const GmsSketch *right);
extern double gms_sketch_frequency(const GmsSketch *sketch, uint64_t hash);

#endif
