/*
 * A patch changes a fixed-point vector, in integer arithmetic alone, so that both ends agree bit
 * for bit. Sites patch their mirrors; a reference is a patch to the zero vector.
 */
#ifndef GMS_AUTO_PATCH_H
#define GMS_AUTO_PATCH_H

#include "core/protocol/auto_terms.h"
#include "core/protocol/key_list.h"
#include "core/protocol/wide.h"

#define GMS_MAX_STEP_LEVEL (57 * GMS_LEVELS_AN_OCTAVE)
/* Cells at this level first round the vector to whole counts, so that they can leave no residue. */
#define GMS_EXACT_LEVEL 1
#define GMS_MAX_KEY_STEPS (INT64_C(1) << 58)

typedef enum GmsPredictor
{
	GMS_BY_MIRROR,
	GMS_BY_REFERENCE,
	GMS_PREDICTORS
} GmsPredictor;

/* Its parts apply in this order. A zeroed patch changes nothing. */
typedef struct GmsPatch
{
	int factors[GMS_PREDICTORS]; /* adds multiples of the vector itself and of the reference */
	int key_level;				 /* the keys' weights count in steps of this level */
	GmsKeyList keys;
	int cell_level; /* as do the cells; see GMS_EXACT_LEVEL */
	int64_t *cells; /* NULL for none */
} GmsPatch;

typedef struct GmsPatchModel
{
	GmsBitModel has_factor[GMS_PREDICTORS];
	GmsBitModel shrinks[GMS_PREDICTORS];
	GmsBitModel has_keys;
	GmsBitModel has_cells;
	GmsNumberModel factors[GMS_PREDICTORS];
	GmsNumberModel key_level_change;
	int16_t last_factors[GMS_PREDICTORS];
	int16_t last_key_level;
	GmsKeyModel keys;
} GmsPatchModel;

/* A step is a whole number of counts. Returns it in units. */
extern int64_t gms_step_units(int level);
/* The factor nearest to a ratio. */
extern int gms_factor_near(double ratio);
/* Adds `factor` times `source` to `target`, which may be the same. */
extern void gms_add_multiple(int64_t *target, const int64_t *source, size_t count, int factor);

static inline int64_t
gms_round_to_count(int64_t units)
{
	return gms_wrapping_add(units, GMS_UNITS / 2) & -(int64_t) GMS_UNITS;
}

static inline bool
gms_patch_predicts(const GmsPatch *patch)
{
	return patch->factors[GMS_BY_MIRROR] || patch->factors[GMS_BY_REFERENCE];
}

extern void gms_patch_free(GmsPatch *patch);
/* Reading fills a zeroed patch, which must be freed even if that fails. */
extern void gms_code_patch(GmsCoder *coder, GmsPatchModel *model, const GmsBooks *books,
						   GmsShape shape, GmsPatch *patch);
/* The change that a patch's key makes, in units. */
extern GmsUpdate gms_patch_key(const GmsPatch *patch, int place);
/* `reference` may be NULL if the patch has no factor for it. */
extern void gms_patch_predict(const GmsPatch *patch, int64_t *vector, const int64_t *reference,
							  size_t count);
extern void gms_patch_apply(const GmsPatch *patch, int64_t *vector, const int64_t *reference,
							GmsShape shape);

/* What all the sites hold of an input's sum. A zeroed one is no reference. */
typedef struct GmsReference
{
	int64_t *cells;
	GmsKeySet keys; /* those of its patch, heaviest first */
} GmsReference;

/* Replaces what `reference` held. */
extern void gms_reference_build(GmsReference *reference, const GmsPatch *patch, GmsShape shape);
extern void gms_reference_free(GmsReference *reference);
/*
 * Codes a reference's patch. books->sets[0] is the link's dictionary, of which only the lasting
 * slots serve, since reports in flight may be changing the rest. Writing names the keys anew.
 */
extern void gms_code_reference(GmsCoder *coder, const GmsBooks *books, GmsShape shape,
							   GmsPatch *patch);

#endif
