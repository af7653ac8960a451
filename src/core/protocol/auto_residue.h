/* What a patch has yet to make up: a fixed-point vector, with its rows' sums kept exactly. */
#ifndef GMS_AUTO_RESIDUE_H
#define GMS_AUTO_RESIDUE_H

#include "core/protocol/auto_patch.h"

typedef struct GmsResidue
{
	GmsShape shape;
	int64_t *cells;
	GmsWide energies[GMS_MAX_DEPTH]; /* squared lengths */
	const int64_t *lens;			 /* or NULL */
	GmsWide along[GMS_MAX_DEPTH];	 /* products with the lens */

	uint32_t cursors[GMS_MAX_DEPTH]; /* where each row's cells were last sent up to */

	/* The keys that may be worth sending, and a guess at how many units each has in the cells. */
	GmsKeySet suspects;
	int64_t *guesses;
	int guesses_capacity;
	bool is_explained; /* the guesses add up to the cells exactly */
} GmsResidue;

extern void gms_residue_create(GmsResidue *residue, GmsShape shape);
extern void gms_residue_destroy(GmsResidue *residue);

/* Adds `units` of a key. Unless `along` is NULL, its rows change as those of residue->along do. */
extern void gms_residue_add(GmsResidue *residue, const GmsCell *cells, int64_t units,
							GmsWide *along);
/* Due after any change to the cells or the lens but gms_residue_add. */
extern void gms_residue_recount(GmsResidue *residue);
/* The largest of the rows' squared lengths. */
extern double gms_residue_energy(const GmsResidue *residue);

/* Makes a key a suspect, and adds to its guess. The weakest suspects go when there are too many. */
extern void gms_residue_suspect(GmsResidue *residue, uint64_t hash, int64_t units);
extern void gms_residue_suspect_all(GmsResidue *residue, const GmsKeySet *keys);
/* Brings the guesses up to date with the cells. */
extern void gms_residue_guess(GmsResidue *residue);
/* Drops the suspects that have next to nothing. */
extern void gms_residue_drop_cleared(GmsResidue *residue);

static inline void
gms_key_cells(uint64_t hash, GmsShape shape, GmsCell *cells)
{
	for (int row = 0; row < shape.depth; row++)
		cells[row] = gms_shape_cell(hash, row, shape);
}

#endif
