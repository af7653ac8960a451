#include "core/protocol/auto_patch.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/protocol/wire.h"

/* A factor is a signed level of 2^-FACTOR_BITS. */
#define FACTOR_BITS 32
#define MOST_FACTOR (2 * FACTOR_BITS * GMS_LEVELS_AN_OCTAVE)

int64_t
gms_step_units(int level)
{
	return (int64_t) gms_level_value(level) * GMS_UNITS;
}

int
gms_factor_near(double ratio)
{
	int level = gms_level_below(ldexp(fabs(ratio), FACTOR_BITS) * 1.02, MOST_FACTOR);

	return ratio < 0 ? -level : level;
}

/* Rounds halves away from zero, so that a key's cells stay alike whatever their signs. */
static uint64_t
scale_magnitude(uint64_t magnitude, uint64_t mantissa, int shift)
{
	uint64_t low_bits;

	if (shift <= 0)
		return magnitude * mantissa << -shift;
	low_bits = magnitude & ((UINT64_C(1) << shift) - 1);
	return (magnitude >> shift) * mantissa +
		   ((low_bits * mantissa + (UINT64_C(1) << (shift - 1))) >> shift);
}

void
gms_add_multiple(int64_t *target, const int64_t *source, size_t count, int factor)
{
	uint64_t mantissa = (uint64_t) gms_level_mantissa(abs(factor));
	int shift = FACTOR_BITS - gms_level_exponent(abs(factor));

	for (size_t i = 0; factor != 0 && i < count; i++)
	{
		int64_t added = (int64_t) scale_magnitude(gms_magnitude(source[i]), mantissa, shift);

		target[i] = gms_wrapping_add(
			target[i], (source[i] < 0) != (factor < 0) ? gms_wrapping_negate(added) : added);
	}
}

void
gms_patch_free(GmsPatch *patch)
{
	gms_key_list_free(&patch->keys);
	gms_free(patch->cells);
	*patch = (GmsPatch){0};
}

/* Codes a level from 1 to `most`, as a change to the last. */
static int
code_level(GmsCoder *coder, GmsNumberModel *model, int16_t *last, int level, int most)
{
	int64_t coded = *last + gms_code_signed(coder, model, level - *last, (uint64_t) most);

	gms_coder_require(coder, coded >= 1 && coded <= most);
	*last = (int16_t) (gms_coder_failed(coder) ? 1 : coded);
	return *last;
}

static void
code_factors(GmsCoder *coder, GmsPatchModel *model, GmsPatch *patch)
{
	for (int by = 0; by < GMS_PREDICTORS; by++)
	{
		int factor = patch->factors[by];
		int level;

		if (!gms_code_bit(coder, &model->has_factor[by], factor != 0))
			continue;
		level = code_level(coder, &model->factors[by], &model->last_factors[by], abs(factor),
						   MOST_FACTOR);
		patch->factors[by] = gms_code_bit(coder, &model->shrinks[by], factor < 0) ? -level : level;
	}
}

static void
code_cells(GmsCoder *coder, size_t count, GmsPatch *patch)
{
	patch->cell_level = code_level(coder, &(GmsNumberModel){0}, &(int16_t){0}, patch->cell_level,
								   GMS_MAX_STEP_LEVEL);
	if (coder->out)
	{
		gms_write_vector(coder, patch->cells, count);
		return;
	}
	patch->cells = gms_alloc(count * sizeof(int64_t));
	gms_read_vector(coder, patch->cells, count, GMS_MAX_WIRE_VALUE);
}

void
gms_code_patch(GmsCoder *coder, GmsPatchModel *model, const GmsBooks *books, GmsShape shape,
			   GmsPatch *patch)
{
	code_factors(coder, model, patch);
	if (gms_code_bit(coder, &model->has_keys, patch->keys.count > 0))
	{
		patch->key_level = code_level(coder, &model->key_level_change, &model->last_key_level,
									  patch->key_level, GMS_MAX_STEP_LEVEL);
		gms_code_keys(coder, &model->keys, books, &patch->keys, GMS_MAX_KEY_STEPS);
	}
	if (gms_code_bit(coder, &model->has_cells, patch->cells != NULL))
		code_cells(coder, gms_shape_counters(shape), patch);
}

GmsUpdate
gms_patch_key(const GmsPatch *patch, int place)
{
	GmsUpdate update = patch->keys.keys[place].update;

	update.weight = gms_wrapping_multiply(update.weight, gms_step_units(patch->key_level));
	return update;
}

void
gms_patch_predict(const GmsPatch *patch, int64_t *vector, const int64_t *reference, size_t count)
{
	gms_add_multiple(vector, vector, count, patch->factors[GMS_BY_MIRROR]);
	if (reference)
		gms_add_multiple(vector, reference, count, patch->factors[GMS_BY_REFERENCE]);
}

void
gms_patch_apply(const GmsPatch *patch, int64_t *vector, const int64_t *reference, GmsShape shape)
{
	size_t count = gms_shape_counters(shape);
	int64_t step = gms_step_units(patch->cell_level);

	gms_patch_predict(patch, vector, reference, count);
	for (int place = 0; place < patch->keys.count; place++)
	{
		GmsUpdate update = gms_patch_key(patch, place);

		gms_sketch_update(vector, shape, &update, 1);
	}
	for (size_t i = 0; patch->cells && i < count; i++)
		vector[i] = gms_wrapping_add(
			patch->cell_level == GMS_EXACT_LEVEL ? gms_round_to_count(vector[i]) : vector[i],
			gms_wrapping_multiply(patch->cells[i], step));
}

static int
compare_heaviest_first(const void *left_pointer, const void *right_pointer)
{
	const GmsUpdate *left = left_pointer;
	const GmsUpdate *right = right_pointer;

	if (left->weight != right->weight)
		return gms_magnitude(left->weight) * 2 + (left->weight < 0) >
					   gms_magnitude(right->weight) * 2 + (right->weight < 0)
				   ? -1
				   : 1;
	return (left->hash > right->hash) - (left->hash < right->hash);
}

void
gms_reference_build(GmsReference *reference, const GmsPatch *patch, GmsShape shape)
{
	size_t count = (size_t) patch->keys.count;
	GmsUpdate *keys = gms_alloc(count * sizeof(GmsUpdate));

	gms_reference_free(reference);
	reference->cells = gms_alloc(gms_shape_counters(shape) * sizeof(int64_t));
	gms_patch_apply(patch, reference->cells, NULL, shape);
	for (size_t i = 0; i < count; i++)
		keys[i] = patch->keys.keys[i].update;
	qsort(keys, count, sizeof(GmsUpdate), compare_heaviest_first);
	for (size_t i = 0; i < count; i++)
		gms_key_set_put(&reference->keys, (int) i, keys[i].hash);
	gms_free(keys);
}

void
gms_reference_free(GmsReference *reference)
{
	gms_free(reference->cells);
	reference->cells = NULL;
	gms_key_set_clear(&reference->keys);
}

void
gms_code_reference(GmsCoder *coder, const GmsBooks *books, GmsShape shape, GmsPatch *patch)
{
	const GmsKeySet *dictionary = books->sets[0];
	int known = dictionary->count < GMS_LASTING_SLOTS ? dictionary->count : GMS_LASTING_SLOTS;
	GmsKeySet lasting = {.hashes = dictionary->hashes};
	GmsBooks usable = *books;

	lasting.count =
		(int) gms_code_number(coder, &(GmsNumberModel){0}, (uint64_t) known, GMS_LASTING_SLOTS);
	gms_coder_require(coder, lasting.count <= known);
	if (gms_coder_failed(coder))
		return;
	usable.sets[0] = &lasting;
	for (int i = 0; i < patch->keys.count; i++)
		patch->keys.keys[i] = gms_name_key(&usable, patch->keys.keys[i].update);
	gms_code_patch(coder, &(GmsPatchModel){0}, &usable, shape, patch);
	gms_coder_require(coder, !gms_patch_predicts(patch));
	gms_free(lasting.index);
}
