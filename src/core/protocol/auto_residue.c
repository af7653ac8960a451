#include "core/protocol/auto_residue.h"

#include <math.h>

#include "core/memory.h"

#define MOST_SUSPECTS 16384
#define GUESSING_PASSES 3
/* Keys are told apart jointly only while there are this many counters for each. */
#define COUNTERS_A_SUSPECT 3.0

void
gms_residue_create(GmsResidue *residue, GmsShape shape)
{
	*residue = (GmsResidue){.shape = shape, .is_explained = true};
	residue->cells = gms_alloc(gms_shape_counters(shape) * sizeof(int64_t));
}

void
gms_residue_destroy(GmsResidue *residue)
{
	gms_free(residue->cells);
	gms_free(residue->guesses);
	gms_key_set_clear(&residue->suspects);
}

void
gms_residue_add(GmsResidue *residue, const GmsCell *cells, int64_t units, GmsWide *along)
{
	size_t start = 0;

	for (int row = 0; row < residue->shape.depth; row++, start += (size_t) residue->shape.width)
	{
		size_t place = start + cells[row].column;
		int64_t old = residue->cells[place];
		int64_t now = gms_wrapping_add(old, gms_wrapping_multiply(cells[row].sign, units));
		GmsWide change;

		residue->cells[place] = now;
		gms_wide_add(&residue->energies[row], gms_wide_product_change(now, now, old, old));
		if (!residue->lens)
			continue;
		change = gms_wide_product_change(now, residue->lens[place], old, residue->lens[place]);
		gms_wide_add(&residue->along[row], change);
		if (along)
			gms_wide_add(&along[row], change);
	}
}

void
gms_residue_recount(GmsResidue *residue)
{
	size_t width = (size_t) residue->shape.width;

	for (int row = 0; row < residue->shape.depth; row++)
	{
		const int64_t *cells = residue->cells + row * width;

		residue->energies[row] = gms_wide_dot(cells, cells, width);
		if (residue->lens)
			residue->along[row] = gms_wide_dot(cells, residue->lens + row * width, width);
	}
}

double
gms_residue_energy(const GmsResidue *residue)
{
	double most = 0;

	for (int row = 0; row < residue->shape.depth; row++)
	{
		double energy = gms_wide_to_double(residue->energies[row]);

		most = energy > most ? energy : most;
	}
	return most;
}

/* The median of what a key's cells hold of it, which other keys disturb little. */
static int64_t
units_of_key(const GmsResidue *residue, uint64_t hash)
{
	const int64_t *cells = residue->cells;
	int64_t sorted[GMS_MAX_DEPTH] = {0};

	for (int row = 0; row < residue->shape.depth; row++, cells += residue->shape.width)
	{
		GmsCell cell = gms_shape_cell(hash, row, residue->shape);
		int64_t units = gms_wrapping_multiply(cell.sign, cells[cell.column]);

		for (int place = 0; place < row; place++)
		{
			int64_t lesser = sorted[place] < units ? sorted[place] : units;

			units = sorted[place] < units ? units : sorted[place];
			sorted[place] = lesser;
		}
		sorted[row] = units;
	}
	return sorted[residue->shape.depth / 2];
}

static void
keep_suspects_from(GmsResidue *residue, uint64_t least)
{
	GmsKeySet *suspects = &residue->suspects;
	int kept = 0;

	for (int slot = 0; slot < suspects->count; slot++)
		if (gms_magnitude(residue->guesses[slot]) >= least)
		{
			suspects->hashes[kept] = suspects->hashes[slot];
			residue->guesses[kept++] = residue->guesses[slot];
		}
		else if (residue->guesses[slot] != 0)
			residue->is_explained = false;
	gms_key_set_truncate(suspects, kept);
}

void
gms_residue_drop_cleared(GmsResidue *residue)
{
	if (gms_residue_energy(residue) > 0)
	{
		keep_suspects_from(residue, GMS_UNITS / 2);
		return;
	}
	gms_key_set_truncate(&residue->suspects, 0);
	residue->is_explained = true;
}

static void
drop_weakest_suspects(GmsResidue *residue, double most)
{
	for (int bits = 0; residue->suspects.count > most; bits++)
		keep_suspects_from(residue, bits < 64 ? UINT64_C(1) << bits : UINT64_MAX);
}

void
gms_residue_suspect(GmsResidue *residue, uint64_t hash, int64_t units)
{
	int new_slot = residue->suspects.count;
	int slot = gms_key_set_include(&residue->suspects, hash);

	if (slot == residue->guesses_capacity)
	{
		residue->guesses_capacity = residue->suspects.capacity;
		residue->guesses =
			gms_realloc(residue->guesses, (size_t) residue->guesses_capacity * sizeof(int64_t));
	}
	residue->guesses[slot] = gms_wrapping_add(slot == new_slot ? 0 : residue->guesses[slot], units);
	if (residue->suspects.count == MOST_SUSPECTS)
		drop_weakest_suspects(residue, MOST_SUSPECTS / 2.0);
}

void
gms_residue_suspect_all(GmsResidue *residue, const GmsKeySet *keys)
{
	for (int slot = 0; slot < keys->count; slot++)
	{
		int64_t units = units_of_key(residue, keys->hashes[slot]);

		if (gms_magnitude(units) >= GMS_UNITS / 2 &&
			gms_key_set_find(&residue->suspects, keys->hashes[slot]) < 0)
			gms_residue_suspect(residue, keys->hashes[slot], units);
	}
}

static void
move_cells(GmsResidue *residue, int slot, int64_t units)
{
	GmsUpdate update = {residue->suspects.hashes[slot], units};

	if (units != 0)
		gms_sketch_update(residue->cells, residue->shape, &update, 1);
}

/* Takes the guesses out of the cells, corrects each by what is left, and puts them all back. */
static void
guess_jointly(GmsResidue *residue)
{
	int count = residue->suspects.count;
	bool has_changed = true;

	for (int slot = 0; slot < count; slot++)
		move_cells(residue, slot, gms_wrapping_negate(residue->guesses[slot]));
	for (int pass = 0; pass < GUESSING_PASSES && has_changed; pass++)
	{
		has_changed = false;
		for (int slot = 0; slot < count; slot++)
		{
			int64_t left = units_of_key(residue, residue->suspects.hashes[slot]);

			move_cells(residue, slot, gms_wrapping_negate(left));
			residue->guesses[slot] = gms_wrapping_add(residue->guesses[slot], left);
			has_changed |= gms_magnitude(left) >= GMS_UNITS / 2;
		}
	}
	for (int slot = 0; slot < count; slot++)
		move_cells(residue, slot, residue->guesses[slot]);
}

void
gms_residue_guess(GmsResidue *residue)
{
	double most = fmax((double) gms_shape_counters(residue->shape) / COUNTERS_A_SUSPECT, 1);

	if (residue->is_explained)
		return;
	if (residue->suspects.count > most)
	{
		for (int slot = 0; slot < residue->suspects.count; slot++)
			residue->guesses[slot] = units_of_key(residue, residue->suspects.hashes[slot]);
		drop_weakest_suspects(residue, most);
	}
	guess_jointly(residue);
}
