/*
 * The coordinator's copies of the sites' mirrors, and their sums. A copy is seldom read, so it is
 * kept packed; a sum and its rows' products are kept exactly.
 */
#ifndef GMS_AUTO_MIRRORS_H
#define GMS_AUTO_MIRRORS_H

#include "core/protocol/auto_patch.h"

/* Slot 0 stands for no reference. The others take turns, since sites change over at any time. */
#define GMS_REFERENCE_SLOTS 3

typedef struct GmsMirror
{
	GmsBuffer packed; /* counters, then keys and their units */
	size_t counters_size;
	double bound; /* no cell is further from zero */
} GmsMirror;

typedef struct GmsSum
{
	int64_t *low;  /* a cell is low + high * 2^64 */
	int16_t *high; /* NULL until a cell needs it */
	GmsWide energies[GMS_MAX_DEPTH];
	GmsReference references[GMS_REFERENCE_SLOTS];
	GmsWide along[GMS_REFERENCE_SLOTS][GMS_MAX_DEPTH]; /* products with each reference */
	double reference_energies[GMS_REFERENCE_SLOTS][GMS_MAX_DEPTH];
	GmsMirror *mirrors;
} GmsSum;

typedef struct GmsMirrors
{
	GmsShape shape;
	int inputs;
	int sites;
	GmsSum sums[GMS_MAX_INPUTS];
	GmsWide products[GMS_MAX_DEPTH]; /* of the two inputs' sums */
} GmsMirrors;

extern void gms_mirrors_create(GmsMirrors *mirrors, GmsShape shape, int inputs, int sites);
extern void gms_mirrors_destroy(GmsMirrors *mirrors);

/* Overwrites `cells` with a mirror. */
extern void gms_mirror_load(const GmsMirrors *mirrors, int site, int input, int64_t *cells);
/* Replaces a mirror with whole counts, or with zeros if `counters` is NULL. */
extern void gms_mirror_set(GmsMirrors *mirrors, int site, int input, const int64_t *counters);
/* Takes time in proportion to the keys, if the patch has nothing else. */
extern void gms_mirror_patch(GmsMirrors *mirrors, int site, int input, const GmsPatch *patch,
							 int slot);

static inline double
gms_sum_cell(const GmsSum *sum, size_t place)
{
	return (double) sum->low[place] + (sum->high ? sum->high[place] * 0x1p64 : 0);
}

/* Overwrites `cells` with a sum, scaled down if it is too large for them. Returns the scale. */
extern double gms_sum_load(const GmsMirrors *mirrors, int input, int64_t *cells);
extern void gms_sum_set_reference(GmsMirrors *mirrors, int input, int slot, const GmsPatch *patch);

#endif
