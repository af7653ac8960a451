#include "core/sketch.h"

#define SORTED_UPDATES 512

/* The first outputs of SplitMix64 from 0, made odd. They are part of the stored format. */
const uint64_t gms_row_multipliers[GMS_MAX_DEPTH] = {
	0xe220a8397b1dcdaf, 0x6e789e6aa1b965f5, 0x06c45d188009454f, 0xf88bb8a8724c81ed,
	0x1b39896a51a8749b, 0x53cb9f0c747ea2eb, 0x2c829abe1f4532e1, 0xc584133ac916ab3d,
	0x3ee5789041c98ac3, 0xf3b8488c368cb0a7, 0x657eecdd3cb13d09, 0xc2d326e0055bdef7,
	0x8621a03fe0bbdb7b, 0x8e1f7555983aa92f, 0xb54e0f1600cc4d19, 0x84bb3f97971d80ab,
	0x7d29825c75521255, 0xc3cf17102b7f7f87, 0x3466e9a083914f65, 0xd81a8d2b5a4485ad,
	0xdb01602b100b9ed7, 0xa9038a921825f10d, 0xedf5f1d90dca2f6b, 0x54496ad67bd2634d,
	0xdd7c01d4f5407269, 0x935e82f1db4c4f7b, 0x69b82ebc92233301, 0x40d29eb57de1d511,
	0xa2f09dabb45c6317, 0xee521d7a0f4d3873, 0xf16952ee72f3454f};

/* Exactly one of the arrays is given; `hashes` have weight 1. */
static inline __attribute__((always_inline)) void
add_to_row(uint64_t *restrict cells, int row, int width, const GmsUpdate *updates,
		   const uint64_t *hashes, size_t count)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
	{
		GmsUpdate update = updates ? updates[i] : (GmsUpdate){hashes[i], 1};
		GmsCell cell = gms_cell(update.hash, row, width);

		cells[cell.column] += (uint64_t) update.weight * (uint64_t) cell.sign;
	}
}

/* A row at a time, to keep it in the nearest cache. At the default width a column is one shift. */
static inline __attribute__((always_inline)) void
add_to_rows(int64_t *counters, GmsShape shape, const GmsUpdate *updates, const uint64_t *hashes,
			size_t count)
{
	for (int row = 0; row < shape.depth; row++, counters += shape.width)
	{
		if (shape.width == GMS_DEFAULT_WIDTH)
			add_to_row((uint64_t *) counters, row, GMS_DEFAULT_WIDTH, updates, hashes, count);
		else
			add_to_row((uint64_t *) counters, row, shape.width, updates, hashes, count);
	}
}

/* Sorts the updates with no branch, which the processor would guess wrong for half of them. */
static void
add_with_pins(uint64_t *cells, GmsShape shape, const GmsUpdate *updates, size_t count)
{
	int sketched = shape.width - shape.pinned;
	GmsUpdate sorted[SORTED_UPDATES];
	size_t pinned = 0;

	for (size_t i = 0; i < count; i++)
	{
		sorted[pinned] = sorted[count - 1 - (i - pinned)] = updates[i];
		pinned += updates[i].hash < (uint64_t) shape.pinned;
	}
	for (int row = 0; row < shape.depth; row++, cells += shape.width)
	{
		for (size_t i = 0; i < pinned; i++)
			cells[sketched + sorted[i].hash] += (uint64_t) sorted[i].weight;
		add_to_row(cells, row, sketched, sorted + pinned, NULL, count - pinned);
	}
}

void
gms_sketch_update(int64_t *counters, GmsShape shape, const GmsUpdate *updates, size_t count)
{
	for (size_t done = 0; shape.pinned && done < count; done += SORTED_UPDATES)
		add_with_pins((uint64_t *) counters, shape, updates + done,
					  count - done < SORTED_UPDATES ? count - done : SORTED_UPDATES);
	if (updates && !shape.pinned)
		add_to_rows(counters, shape, updates, NULL, count);
}

void
gms_sketch_count_keys(int64_t *counters, GmsShape shape, const uint64_t *hashes, size_t count)
{
	add_to_rows(counters, shape, NULL, hashes, count);
}
