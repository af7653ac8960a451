#include "core/sketch.h"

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

void
gms_sketch_update(int64_t *counters, GmsShape shape, const GmsUpdate *updates, size_t count)
{
	for (int row = 0; row < shape.depth; row++)
	{
		uint64_t *cells = (uint64_t *) counters + (size_t) row * (size_t) shape.width;

		for (size_t i = 0; i < count; i++)
		{
			GmsCell cell = gms_cell(updates[i].hash, row, shape.width);

			cells[cell.column] += (uint64_t) updates[i].weight * (uint64_t) cell.sign;
		}
	}
}
