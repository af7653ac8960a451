#include "core/protocol/auto_mirrors.h"

#include <math.h>
#include <stdckdint.h>
#include <string.h>

#include "core/counter_codec.h"
#include "core/memory.h"

/* A site's counter and its residue together stay within this. */
#define MOST_UNITS (2 * GMS_MAX_SITE_COUNTER * GMS_UNITS)

void
gms_mirrors_create(GmsMirrors *mirrors, GmsShape shape, int inputs, int sites)
{
	*mirrors = (GmsMirrors){.shape = shape, .inputs = inputs, .sites = sites};
	for (int input = 0; input < inputs; input++)
	{
		GmsSum *sum = &mirrors->sums[input];

		sum->low = gms_alloc(gms_shape_counters(shape) * sizeof(int64_t));
		sum->mirrors = gms_alloc((size_t) sites * sizeof(GmsMirror));
	}
}

void
gms_mirrors_destroy(GmsMirrors *mirrors)
{
	for (int input = 0; input < mirrors->inputs; input++)
	{
		GmsSum *sum = &mirrors->sums[input];

		for (int site = 0; site < mirrors->sites; site++)
			gms_buffer_free(&sum->mirrors[site].packed);
		for (int slot = 0; slot < GMS_REFERENCE_SLOTS; slot++)
			gms_reference_free(&sum->references[slot]);
		gms_free(sum->mirrors);
		gms_free(sum->low);
		gms_free(sum->high);
	}
}

static inline void
add_cell_multiple(GmsWide *total, const GmsSum *sum, size_t place, int64_t multiple)
{
	gms_wide_add(total, gms_wide_product(sum->low[place], multiple));
	if (sum->high && sum->high[place])
		gms_wide_add(total, gms_wide_shift(gms_wide_product(sum->high[place], multiple), 64));
}

static void
add_to_sum(GmsMirrors *mirrors, int input, int row, size_t place, int64_t change)
{
	GmsSum *sum = &mirrors->sums[input];

	/* The square grows by the change times the old cell, and times the new. */
	add_cell_multiple(&sum->energies[row], sum, place, change);
	if (ckd_add(&sum->low[place], sum->low[place], change))
	{
		if (!sum->high)
			sum->high = gms_alloc(gms_shape_counters(mirrors->shape) * sizeof(int16_t));
		sum->high[place] = (int16_t) (sum->high[place] + (change > 0 ? 1 : -1));
	}
	add_cell_multiple(&sum->energies[row], sum, place, change);
	if (mirrors->inputs == 2)
		add_cell_multiple(&mirrors->products[row], &mirrors->sums[1 - input], place, change);
	for (int slot = 1; slot < GMS_REFERENCE_SLOTS; slot++)
		if (sum->references[slot].cells)
			gms_wide_add(&sum->along[slot][row],
						 gms_wide_product(sum->references[slot].cells[place], change));
}

void
gms_mirror_load(const GmsMirrors *mirrors, int site, int input, int64_t *cells)
{
	const GmsMirror *mirror = &mirrors->sums[input].mirrors[site];
	size_t count = gms_shape_counters(mirrors->shape);
	GmsReader in = gms_reader(mirror->packed.data, mirror->packed.length);

	memset(cells, 0, count * sizeof(int64_t));
	if (mirror->counters_size > 0)
		gms_counters_decode_add(&in, cells, count);
	while (gms_remaining(&in) > 0)
	{
		GmsUpdate update = {.hash = gms_get_fixed(&in, sizeof update.hash)};

		update.weight = gms_get_signed(&in);
		gms_sketch_update(cells, mirrors->shape, &update, 1);
	}
}

static void
pack(GmsMirror *mirror, const int64_t *cells, size_t count)
{
	GmsBuffer roomy = {0};

	gms_counters_encode(&roomy, cells, count);
	gms_buffer_free(&mirror->packed);
	mirror->packed = (GmsBuffer){gms_alloc(roomy.length), roomy.length, roomy.length};
	memcpy(mirror->packed.data, roomy.data, roomy.length);
	mirror->counters_size = roomy.length;
	gms_buffer_free(&roomy);
}

/* Only a faulty site goes past MOST_UNITS, and the clamp keeps the sum equal to its mirrors. */
static void
replace(GmsMirrors *mirrors, int site, int input, const int64_t *old, int64_t *cells)
{
	GmsMirror *mirror = &mirrors->sums[input].mirrors[site];
	uint64_t bound = 0;
	size_t place = 0;

	for (int row = 0; row < mirrors->shape.depth; row++)
		for (int column = 0; column < mirrors->shape.width; column++, place++)
		{
			cells[place] = gms_clamp(cells[place], MOST_UNITS);
			bound |= gms_magnitude(cells[place]);
			if (cells[place] != old[place])
				add_to_sum(mirrors, input, row, place, cells[place] - old[place]);
		}
	mirror->bound = (double) bound;
	pack(mirror, cells, place);
}

void
gms_mirror_set(GmsMirrors *mirrors, int site, int input, const int64_t *counters)
{
	size_t count = gms_shape_counters(mirrors->shape);
	int64_t *old;

	if (!counters && mirrors->sums[input].mirrors[site].bound == 0)
		return;
	old = gms_alloc(2 * count * sizeof(int64_t));
	gms_mirror_load(mirrors, site, input, old);
	for (size_t i = 0; counters && i < count; i++)
		old[count + i] = counters[i] * GMS_UNITS;
	replace(mirrors, site, input, old, old + count);
	gms_free(old);
}

/* Keys pile up behind the packed counters until packing anew costs little for each. */
static bool
can_append(const GmsMirror *mirror, const GmsPatch *patch, size_t count)
{
	size_t keys_size = mirror->packed.length - mirror->counters_size +
					   (size_t) patch->keys.count * GMS_MAX_VARINT_BYTES;
	double bound = mirror->bound;

	if (gms_patch_predicts(patch) || patch->cells || keys_size > 256 + count / 8)
		return false;
	for (int place = 0; place < patch->keys.count; place++)
		bound += fabs((double) gms_patch_key(patch, place).weight);
	return bound < (double) MOST_UNITS / 2;
}

static void
append_key(GmsMirrors *mirrors, int site, int input, GmsUpdate update)
{
	GmsMirror *mirror = &mirrors->sums[input].mirrors[site];
	GmsBuffer *packed = &mirror->packed;
	size_t width = (size_t) mirrors->shape.width;

	/* A buffer would double, counters and all. */
	if (packed->capacity - packed->length < 2 * (size_t) GMS_MAX_VARINT_BYTES)
	{
		packed->capacity = 2 * packed->length - mirror->counters_size + 64;
		packed->data = gms_realloc(packed->data, packed->capacity);
	}
	gms_put_fixed(packed, update.hash, sizeof update.hash);
	gms_put_signed(packed, update.weight);
	mirror->bound += fabs((double) update.weight);
	for (int row = 0; row < mirrors->shape.depth; row++)
	{
		GmsCell cell = gms_shape_cell(update.hash, row, mirrors->shape);

		add_to_sum(mirrors, input, row, row * width + cell.column, cell.sign * update.weight);
	}
}

void
gms_mirror_patch(GmsMirrors *mirrors, int site, int input, const GmsPatch *patch, int slot)
{
	GmsSum *sum = &mirrors->sums[input];
	size_t count = gms_shape_counters(mirrors->shape);
	int64_t *old;

	if (can_append(&sum->mirrors[site], patch, count))
	{
		for (int place = 0; place < patch->keys.count; place++)
			append_key(mirrors, site, input, gms_patch_key(patch, place));
		return;
	}
	old = gms_alloc(2 * count * sizeof(int64_t));
	gms_mirror_load(mirrors, site, input, old);
	memcpy(old + count, old, count * sizeof(int64_t));
	gms_patch_apply(patch, old + count, sum->references[slot].cells, mirrors->shape);
	replace(mirrors, site, input, old, old + count);
	gms_free(old);
}

double
gms_sum_load(const GmsMirrors *mirrors, int input, int64_t *cells)
{
	const GmsSum *sum = &mirrors->sums[input];
	size_t count = gms_shape_counters(mirrors->shape);
	double scale = 1;

	for (int row = 0; row < mirrors->shape.depth; row++)
		while (scale * sqrt(gms_wide_to_double(sum->energies[row])) > (double) MOST_UNITS)
			scale /= 2;
	for (size_t i = 0; i < count; i++)
		cells[i] = gms_nearest(scale * gms_sum_cell(sum, i), MOST_UNITS);
	return scale;
}

void
gms_sum_set_reference(GmsMirrors *mirrors, int input, int slot, const GmsPatch *patch)
{
	GmsSum *sum = &mirrors->sums[input];
	size_t width = (size_t) mirrors->shape.width;

	gms_reference_build(&sum->references[slot], patch, mirrors->shape);
	for (int row = 0; row < mirrors->shape.depth; row++)
	{
		const int64_t *cells = sum->references[slot].cells + row * width;

		sum->reference_energies[slot][row] = gms_wide_to_double(gms_wide_dot(cells, cells, width));
		sum->along[slot][row] = gms_wide(0);
		for (size_t column = 0; column < width; column++)
			add_cell_multiple(&sum->along[slot][row], sum, row * width + column, cells[column]);
	}
}
