#include "core/protocol/auto_fit.h"

#include <math.h>
#include <stdlib.h>

#include "core/estimate.h"
#include "core/memory.h"

#define KNOWN_KEY_BITS 9.0
#define SPELT_KEY_BITS 64.0
#define MESSAGE_BITS 160.0
/* The keys' step, as a part of the least weight that is worth a known key's bits. */
#define KEY_STEP 0.8

#define SPARE_KEYS 8
#define NOISE_SAMPLE 127

/* Cells cost passes over the counters at both ends, so they leave at most this part of a budget. */
#define CELL_GOAL 0.8
#define CELLS_HEADER_BITS 100.0
/* The part of a step by which cells lean towards zero, which is much the cheapest value. */
#define CELL_LEAN 0.16
/* Covers the rounding of doubles in a sum over a row. */
#define SUM_ROUNDING 0x1p-30
/* Beside cells, a key is sent if it has this many of their steps, and of their noise: known, or
 * spelt out. */
#define KNOWN_KEY_STEPS 2.0
#define SPELT_KEY_STEPS 4.0
/* Keys that are spelt out now cost less next time, so cells must win by this much. */
#define CELL_HANDICAP 1.2

struct GmsCandidate
{
	GmsNamedKey key; /* its weight is the guess, in units */
	int suspect;
	double worth; /* energy removed for each bit */
};

/* The first `count` candidates, and their step. */
typedef struct KeyChoice
{
	int count;
	int level;
	double bits;
	double bits_to_goal;
	bool reaches_goal;
} KeyChoice;

typedef struct CellChoice
{
	int level;
	double bits;
} CellChoice;

static double
bits_of(const GmsNamedKey *key)
{
	return key->book == GMS_SPELT_OUT ? SPELT_KEY_BITS : KNOWN_KEY_BITS;
}

static int
compare_worthiest_first(const void *left_pointer, const void *right_pointer)
{
	const GmsCandidate *left = left_pointer;
	const GmsCandidate *right = right_pointer;

	if (left->worth != right->worth)
		return left->worth > right->worth ? -1 : 1;
	return left->suspect - right->suspect;
}

GmsFit
gms_fit_begin(GmsResidue *residue, const GmsBooks *books)
{
	GmsFit fit = {residue, gms_alloc((size_t) residue->suspects.count * sizeof(GmsCandidate)), 0};

	gms_residue_guess(residue);
	for (int slot = 0; slot < residue->suspects.count; slot++)
	{
		GmsUpdate guess = {residue->suspects.hashes[slot], residue->guesses[slot]};
		GmsCandidate *candidate = &fit.candidates[fit.count];

		if (gms_magnitude(guess.weight) <= GMS_UNITS / 2)
			continue;
		candidate->key = gms_name_key(books, guess);
		candidate->suspect = slot;
		candidate->worth = (double) guess.weight * (double) guess.weight / bits_of(&candidate->key);
		fit.count++;
	}
	qsort(fit.candidates, (size_t) fit.count, sizeof(GmsCandidate), compare_worthiest_first);
	return fit;
}

void
gms_fit_end(GmsFit *fit)
{
	gms_free(fit->candidates);
}

/* Steps are whole counts, and those of keys are powers of two, which costs fewer bits to change. */
static int
key_level_for(double step_units)
{
	int level = gms_level_below(step_units / GMS_UNITS, GMS_MAX_STEP_LEVEL);

	return level > 1 ? level - (level - 1) % GMS_LEVELS_AN_OCTAVE : 1;
}

static double
rounding_energy(int level, int keys)
{
	double step = (double) gms_step_units(level);

	return level > 1 ? keys * step * step / 12 : 0;
}

/* Keys are taken to be orthogonal, as they nearly are in a wide row. */
static KeyChoice
choose_keys(const GmsFit *fit, GmsGoal goal)
{
	double left = gms_residue_energy(fit->residue);
	double most = goal.length * goal.length;
	KeyChoice choice = {.level = 1, .reaches_goal = left <= most};

	for (; choice.count < fit->count; choice.count++)
	{
		const GmsCandidate *next = &fit->candidates[choice.count];
		double room = goal.budget * goal.budget - left;

		if (choice.reaches_goal &&
			(!goal.is_forced || next->worth * (MESSAGE_BITS + choice.bits) <= room))
			break;
		choice.level = key_level_for(KEY_STEP * sqrt(next->worth * KNOWN_KEY_BITS));
		choice.bits += bits_of(&next->key);
		choice.bits_to_goal = choice.reaches_goal ? choice.bits_to_goal : choice.bits;
		left -= next->worth * bits_of(&next->key);
		choice.reaches_goal = left + rounding_energy(choice.level, choice.count + 1) <= most;
	}
	if (choice.count == fit->count && (!choice.reaches_goal || fit->residue->is_explained))
	{
		/* All the keys together are all of an explained residue, but for rounding. */
		left = fit->residue->is_explained ? 0 : fmax(left, 0);
		while (choice.level > 1 && left + rounding_energy(choice.level, choice.count) > most / 2)
			choice.level -= GMS_LEVELS_AN_OCTAVE;
		choice.reaches_goal = left <= most;
	}
	return choice;
}

static int64_t
steps_in(int64_t units, int64_t step, int64_t lean)
{
	uint64_t magnitude = gms_magnitude(units) + (uint64_t) (step / 2 - lean);
	int64_t steps = magnitude < (uint64_t) step ? 0 : (int64_t) (magnitude / (uint64_t) step);

	return units < 0 ? -steps : steps;
}

static int64_t
left_after(int64_t units, int64_t steps, int64_t step)
{
	return gms_wrapping_add(units, gms_wrapping_multiply(-steps, step));
}

static int64_t
cell_steps(int64_t units, int64_t step)
{
	return steps_in(units, step, (int64_t) (CELL_LEAN * (double) step));
}

static double
square_of(int64_t units)
{
	return (double) units * (double) units;
}

static size_t
wrap(size_t column, size_t width)
{
	return column < width ? column : column - width;
}

/* About how many bits cells take, if `sent` of `count` are not zero and their lengths add up so. */
static double
cell_bits(double count, double sent, double lengths)
{
	return sent > 0 ? sent * (log2(count / sent) + 1.44 * (1 - sent / count) - 0.3) + 1.7 * lengths
					: 0;
}

/*
 * Quantises each row from its cursor until it is within `length`, and takes the cells out of the
 * residue if `taken` is not NULL. Returns about how many bits they take, or -1 if a row stays long.
 */
static double
quantise(GmsResidue *residue, int level, double length, int64_t *taken)
{
	int64_t step = gms_step_units(level);
	size_t width = (size_t) residue->shape.width;
	double bits = CELLS_HEADER_BITS;

	for (int row = 0; row < residue->shape.depth; row++)
	{
		double energy = gms_wide_to_double(residue->energies[row]);
		double most = length * length - SUM_ROUNDING * energy;
		double sent = 0;
		double lengths = 0;
		double kept = 0;
		size_t start = residue->cursors[row];
		size_t column = 0;

		for (; column < width && (energy > most || level == GMS_EXACT_LEVEL); column++)
		{
			size_t place = row * width + wrap(start + column, width);
			int64_t units = residue->cells[place];
			/* The mirror is whole counts less the residue, so it rounds as minus the residue does.
			 */
			int64_t whole =
				level == GMS_EXACT_LEVEL
					? gms_wrapping_negate(gms_round_to_count(gms_wrapping_negate(units)))
					: units;
			int64_t steps = cell_steps(whole, step);
			int64_t left = left_after(whole, steps, step);

			energy -= square_of(units) - square_of(left);
			kept += square_of(left);
			sent += steps != 0;
			lengths += gms_bit_length(gms_magnitude(steps));
			if (taken)
			{
				taken[place] = steps;
				residue->cells[place] = left;
			}
		}
		if (column == width && kept > length * length)
			return -1;
		if (taken)
			residue->cursors[row] = (uint32_t) wrap(start + column, width);
		bits += cell_bits((double) column, sent, lengths);
	}
	return bits;
}

/* The cheapest step that turns up in a search for the largest to reach the goal. */
static CellChoice
choose_cells(GmsResidue *residue, double length)
{
	double safe_step = length / sqrt(residue->shape.width) / GMS_UNITS;
	int least = gms_level_below(safe_step, GMS_MAX_STEP_LEVEL);
	int most = gms_level_below(4 * length / GMS_UNITS, GMS_MAX_STEP_LEVEL);
	CellChoice choice = {least > GMS_EXACT_LEVEL ? least : GMS_EXACT_LEVEL, -1};

	/* A finer choice would not repay its passes. */
	for (least = choice.level; most - least > (choice.bits < 0 ? 0 : GMS_LEVELS_AN_OCTAVE / 8);)
	{
		int level = (least + most + 1) / 2;
		double bits = quantise(residue, level, length, NULL);

		if (bits < 0)
			most = level - 1;
		else
			least = level;
		if (bits >= 0 && (choice.bits < 0 || bits < choice.bits))
			choice = (CellChoice){level, bits};
	}
	if (choice.bits < 0)
		choice.bits = quantise(residue, choice.level, length, NULL);
	return choice;
}

/* Without a pass over the cells: the better of what suits scattered counts, and Gaussian noise. */
static double
guess_cell_bits(const GmsResidue *residue, double length)
{
	double energy = gms_residue_energy(residue);
	double width = residue->shape.width;
	double counts = energy / (GMS_UNITS * GMS_UNITS);
	double scattered = (1 - length * length / energy) * counts * (log2(1 + width / counts) + 2.4);

	return CELLS_HEADER_BITS +
		   residue->shape.depth * fmin(scattered, 0.65 * width * log2(energy / (length * length)));
}

double
gms_fit_cost(const GmsFit *fit, GmsGoal goal)
{
	KeyChoice keys = choose_keys(fit, goal);
	double bits = keys.reaches_goal ? keys.bits : HUGE_VAL;

	if (bits > CELL_HANDICAP * guess_cell_bits(fit->residue, goal.length))
		bits = fmin(bits, choose_cells(fit->residue, goal.length).bits);
	return bits / 8;
}

static void
take_key(GmsFit *fit, const GmsCandidate *candidate, GmsPatch *patch)
{
	GmsResidue *residue = fit->residue;
	int64_t step = gms_step_units(patch->key_level);
	GmsNamedKey key = candidate->key;
	GmsCell cells[GMS_MAX_DEPTH];

	key.update.weight = gms_clamp(steps_in(key.update.weight, step, 0), GMS_MAX_KEY_STEPS);
	if (key.update.weight == 0)
		return;
	gms_key_list_append(&patch->keys, key);
	gms_key_cells(key.update.hash, residue->shape, cells);
	gms_residue_add(residue, cells, left_after(0, key.update.weight, step), NULL);
	residue->guesses[candidate->suspect] =
		left_after(candidate->key.update.weight, key.update.weight, step);
}

/* About the standard deviation of the cells that no heavy key falls in. */
static double
noise_of(const GmsResidue *residue)
{
	double sample[NOISE_SAMPLE];
	size_t counters = gms_shape_counters(residue->shape);
	int count = counters < NOISE_SAMPLE ? (int) counters : NOISE_SAMPLE;

	for (int i = 0; i < count; i++)
		sample[i] = fabs((double) residue->cells[i]);
	return 1.5 * gms_median(sample, count);
}

static void
take_strong_keys(GmsFit *fit, int cell_level, GmsPatch *patch)
{
	double step = (double) gms_step_units(cell_level);

	patch->key_level = key_level_for(step);
	step = fmax(step, noise_of(fit->residue));
	for (int i = 0; i < fit->count; i++)
	{
		const GmsNamedKey *key = &fit->candidates[i].key;
		double least = key->book == GMS_SPELT_OUT ? SPELT_KEY_STEPS : KNOWN_KEY_STEPS;

		if (fabs((double) key->update.weight) >= least * step && fit->residue->shape.depth > 2)
			take_key(fit, &fit->candidates[i], patch);
	}
}

static void
take_cells(GmsResidue *residue, double length, GmsPatch *patch)
{
	patch->cell_level = choose_cells(residue, length).level;
	patch->cells = gms_alloc(gms_shape_counters(residue->shape) * sizeof(int64_t));
	quantise(residue, patch->cell_level, length, patch->cells);
	gms_residue_recount(residue);
	gms_key_set_truncate(&residue->suspects, 0);
	residue->is_explained = false;
}

static bool
reaches(const GmsResidue *residue, double length)
{
	return gms_residue_energy(residue) <= length * length;
}

/* Guesses can be wrong, so it goes on past the choice, but not for long. */
static void
take_chosen_keys(GmsFit *fit, KeyChoice keys, double length, GmsPatch *patch)
{
	patch->key_level = keys.level;
	for (int i = 0; i < fit->count && i <= 2 * keys.count + SPARE_KEYS; i++)
		if (i < keys.count || !reaches(fit->residue, length))
			take_key(fit, &fit->candidates[i], patch);
}

void
gms_fit_patch(GmsFit *fit, GmsGoal goal, GmsPatch *patch)
{
	GmsResidue *residue = fit->residue;
	KeyChoice keys = choose_keys(fit, goal);
	double key_bits = keys.reaches_goal ? keys.bits_to_goal : HUGE_VAL;
	double cell_length = goal.budget > 0 ? fmin(goal.length, CELL_GOAL * goal.budget) : goal.length;
	double enough = fmax(goal.length, (goal.length + goal.budget) / 2);
	CellChoice cells = {0, HUGE_VAL};

	if (key_bits > CELL_HANDICAP * guess_cell_bits(residue, goal.length))
		cells = choose_cells(residue, goal.length);
	if (key_bits <= CELL_HANDICAP * cells.bits)
		take_chosen_keys(fit, keys, goal.length, patch);
	else
		take_strong_keys(fit, cells.level, patch);
	if (!reaches(residue, enough))
		take_cells(residue, cell_length, patch);
	gms_residue_drop_cleared(residue);
}
