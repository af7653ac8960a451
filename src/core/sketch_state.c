#include "core/sketch_state.h"

#include "core/estimate.h"
#include "core/memory.h"

#define FEWEST_SLOTS 4
#define LONGEST_QUEUE 4096

GmsSketch
gms_sketch_empty(GmsSketchHeader header)
{
	return (GmsSketch){.header = header,
					   .counters = {.count = (uint32_t) gms_shape_counters(header.shape)}};
}

void
gms_sketch_free(GmsSketch *sketch)
{
	gms_counters_free(&sketch->counters);
	gms_free(sketch->keys);
	gms_free(sketch->queue);
	*sketch = gms_sketch_empty(sketch->header);
}

/* The counters must have room for `depth` changes. */
static inline void
add_to_cells(GmsCounters *counters, GmsShape shape, GmsUpdate update)
{
	GmsCounters local = *counters; /* stays in registers, as no counter can alias it */
	size_t row_start = 0;

	for (int row = 0; row < shape.depth; row++, row_start += (size_t) shape.width)
	{
		GmsCell cell = gms_cell(update.hash, row, shape.width);

		gms_counters_add(&local, row_start + cell.column, update.weight, cell.sign);
	}
	counters->used = local.used;
	counters->overflowed = local.overflowed;
}

static void
add_keys_to(GmsCounters *counters, const GmsSketch *sketch)
{
	gms_counters_reserve(counters, (size_t) sketch->key_count * sketch->header.shape.depth);
	for (size_t slot = 0; slot < sketch->key_slots; slot++)
		if (sketch->keys[slot].weight != 0)
			add_to_cells(counters, sketch->header.shape, sketch->keys[slot]);
}

static GmsUpdate *
find_slot(GmsUpdate *keys, size_t slots, uint64_t hash)
{
	size_t slot = hash & (slots - 1);

	while (keys[slot].hash != hash && keys[slot].hash != 0)
		slot = (slot + 1) & (slots - 1);
	return &keys[slot];
}

static void
replace_keys(GmsSketch *sketch, GmsUpdate *keys, size_t slots, size_t count)
{
	gms_free(sketch->keys);
	sketch->keys = keys;
	sketch->key_slots = (uint32_t) slots;
	sketch->key_count = (uint32_t) count;
}

/* Drops the keys whose weights have cancelled, then rehashes or gives way to dense counters. */
static void
make_room_for_keys(GmsSketch *sketch)
{
	size_t live = 0;
	size_t slots = FEWEST_SLOTS;
	GmsUpdate *keys;

	for (size_t slot = 0; slot < sketch->key_slots; slot++)
		live += sketch->keys[slot].weight != 0;
	while (slots < 4 * live)
		slots *= 2;
	if (!gms_counters_are_sparse(slots, sketch->counters.count))
	{
		gms_counters_make_dense(&sketch->counters);
		add_keys_to(&sketch->counters, sketch);
		replace_keys(sketch, NULL, 0, 0);
		return;
	}
	keys = gms_alloc(slots * sizeof(GmsUpdate));
	for (size_t slot = 0; slot < sketch->key_slots; slot++)
		if (sketch->keys[slot].weight != 0)
			*find_slot(keys, slots, sketch->keys[slot].hash) = sketch->keys[slot];
	replace_keys(sketch, keys, slots, live);
}

static __attribute__((noinline)) void
add_key_to_sparse(GmsSketch *sketch, GmsUpdate update)
{
	GmsUpdate *slot;

	if (2 * sketch->key_count >= sketch->key_slots)
		make_room_for_keys(sketch);
	if (!sketch->keys || update.hash == 0)
	{
		gms_counters_reserve(&sketch->counters, (size_t) sketch->header.shape.depth);
		add_to_cells(&sketch->counters, sketch->header.shape, update);
		return;
	}
	slot = find_slot(sketch->keys, sketch->key_slots, update.hash);
	sketch->key_count += slot->hash == 0;
	slot->hash = update.hash;
	sketch->counters.overflowed |= !gms_counter_add(&slot->weight, update.weight, 1);
}

static void
drain_queue(GmsSketch *sketch)
{
	GmsShape shape = sketch->header.shape;
	size_t count = (size_t) (sketch->queue_next - sketch->queue);

	if (count > 0 && !sketch->weighted)
		gms_sketch_count_keys(sketch->counters.dense, shape, sketch->queue, count);
	else
		for (size_t i = 0; i < count; i++)
			add_to_cells(&sketch->counters, shape, (GmsUpdate){sketch->queue[i], 1});
	sketch->queue_next = sketch->queue;
}

/* The queue adds at most an eighth to the counters' memory. */
static void
make_room_in_queue(GmsSketch *sketch)
{
	size_t length = sketch->counters.count / 8 + 1;

	drain_queue(sketch);
	if (sketch->queue)
		return;
	if (length > LONGEST_QUEUE)
		length = LONGEST_QUEUE;
	sketch->queue = sketch->queue_next = gms_alloc(length * sizeof(uint64_t));
	sketch->queue_end = sketch->queue + length;
}

void
gms_sketch_add_key(GmsSketch *sketch, uint64_t hash, int64_t weight)
{
	sketch->weighted |= weight < -1 || weight > 1;
	if (!sketch->counters.dense)
		add_key_to_sparse(sketch, (GmsUpdate){hash, weight});
	else if (weight != 1)
		add_to_cells(&sketch->counters, sketch->header.shape, (GmsUpdate){hash, weight});
	else
		while (!gms_sketch_try_queue(sketch, hash))
			make_room_in_queue(sketch);
}

bool
gms_sketch_write_counters(GmsBuffer *out, GmsSketch *sketch)
{
	GmsCounters sum = {.count = sketch->counters.count};
	bool exact;

	drain_queue(sketch);
	if (sketch->key_count == 0)
	{
		gms_counters_write(out, &sketch->counters);
		return !sketch->counters.overflowed;
	}
	gms_counters_add_all(&sum, &sketch->counters);
	add_keys_to(&sum, sketch);
	gms_counters_write(out, &sum);
	exact = !sum.overflowed;
	gms_counters_free(&sum);
	return exact;
}

double
gms_sketch_join_size(const GmsSketch *left, const GmsSketch *right)
{
	GmsShape shape = left->header.shape;
	size_t width = (size_t) shape.width;
	double products[GMS_MAX_DEPTH];

	for (int row = 0; row < shape.depth; row++)
		products[row] = gms_counters_dot(&left->counters, &right->counters, row * width, width);
	return gms_median(products, shape.depth);
}

double
gms_sketch_frequency(const GmsSketch *sketch, uint64_t hash)
{
	GmsShape shape = sketch->header.shape;
	double counts[GMS_MAX_DEPTH];

	for (int row = 0; row < shape.depth; row++)
	{
		GmsCell cell = gms_cell(hash, row, shape.width);
		size_t index = (size_t) row * (size_t) shape.width + cell.column;

		/* Adding zero turns -0 into 0. */
		counts[row] = cell.sign * (double) gms_counters_get(&sketch->counters, index) + 0.0;
	}
	return gms_median(counts, shape.depth);
}
