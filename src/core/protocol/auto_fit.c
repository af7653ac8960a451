#include "core/protocol/auto_fit.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"

#define KNOWN_KEY_BITS 9.0
#define SPELT_KEY_BITS 64.0
#define MESSAGE_BITS 160.0
/* The keys' step, as a part of the least weight that is worth a known key's bits. */
#define KEY_STEP 0.8

/* Cells are tried, at the price of passes over them, once keys take this many bits a counter. */
#define CELLS_WORTH_TRYING 0.1
/* Beside cells, a key is sent if it has this many of their steps: known, or spelt out. */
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

		if (choice.reaches_goal && next->worth * (MESSAGE_BITS + choice.bits) <= room)
			break;
		if (choice.reaches_goal && goal.budget == 0)
			break;
		choice.level = key_level_for(KEY_STEP * sqrt(next->worth * KNOWN_KEY_BITS));
		choice.bits += bits_of(&next->key);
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

/* Leans towards zero, which is much the cheapest value to send. */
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

/* Returns about how many bits the cells would take, or -1 if they would leave too much. */
static double
try_cells(const GmsResidue *residue, int level, double length)
{
	const int64_t *cell = residue->cells;
	int64_t step = gms_step_units(level);
	double count = (double) gms_shape_counters(residue->shape);
	double sent = 0;
	double lengths = 0;

	for (int row = 0; row < residue->shape.depth; row++)
	{
		double energy = 0;

		for (int column = 0; column < residue->shape.width; column++, cell++)
		{
			int64_t steps = steps_in(*cell, step, step / 8);
			double left = (double) left_after(*cell, steps, step);

			energy += left * left;
			sent += steps != 0;
			lengths += gms_bit_length(gms_magnitude(steps));
		}
		if (step > GMS_UNITS && energy > length * length)
			return -1;
	}
	return 24 + (sent > 0 ? sent * (log2(count / sent) + 1.44 * (1 - sent / count)) : 0) +
		   1.7 * lengths - 0.3 * sent;
}

/* The largest step that reaches the goal. A step of one count leaves nothing. */
static CellChoice
choose_cells(const GmsResidue *residue, double length)
{
	double safe_step = length / sqrt(residue->shape.width) / GMS_UNITS;
	int least = gms_level_below(safe_step, GMS_MAX_STEP_LEVEL);
	int most = gms_level_below(4 * length / GMS_UNITS, GMS_MAX_STEP_LEVEL);
	CellChoice choice = {least > 1 ? least : 1, -1};

	while (most - choice.level > 1)
	{
		int level = (choice.level + most + 1) / 2;
		double bits = try_cells(residue, level, length);

		if (bits < 0)
			most = level - 1;
		else
			choice = (CellChoice){level, bits};
	}
	if (choice.bits < 0)
		choice.bits = try_cells(residue, choice.level, length);
	return choice;
}

static bool
cells_are_worth_trying(const GmsFit *fit, KeyChoice keys)
{
	return !keys.reaches_goal ||
		   keys.bits > CELLS_WORTH_TRYING * (double) gms_shape_counters(fit->residue->shape);
}

double
gms_fit_cost(const GmsFit *fit, GmsGoal goal)
{
	KeyChoice keys = choose_keys(fit, goal);
	double bits = keys.reaches_goal ? keys.bits : HUGE_VAL;

	if (cells_are_worth_trying(fit, keys))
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

static void
take_strong_keys(GmsFit *fit, int cell_level, GmsPatch *patch)
{
	double step = (double) gms_step_units(cell_level);

	patch->key_level = key_level_for(step);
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
	size_t count = gms_shape_counters(residue->shape);
	int64_t step;

	patch->cell_level = choose_cells(residue, length).level;
	patch->cells = gms_alloc(count * sizeof(int64_t));
	step = gms_step_units(patch->cell_level);
	for (size_t i = 0; i < count; i++)
	{
		int64_t units = residue->cells[i];

		/* The mirror is whole counts less the residue, so it rounds as minus the residue does. */
		if (step == GMS_UNITS)
			units = gms_wrapping_negate(gms_round_to_count(gms_wrapping_negate(units)));
		patch->cells[i] = steps_in(units, step, step / 8);
		residue->cells[i] = left_after(units, patch->cells[i], step);
	}
	gms_residue_recount(residue);
	gms_key_set_truncate(&residue->suspects, 0);
	residue->is_explained = false;
}

static bool
reaches(const GmsResidue *residue, double length)
{
	return gms_residue_energy(residue) <= length * length;
}

void
gms_fit_patch(GmsFit *fit, GmsGoal goal, GmsPatch *patch)
{
	GmsResidue *residue = fit->residue;
	KeyChoice keys = choose_keys(fit, goal);
	CellChoice cells = {0, HUGE_VAL};
	double enough = goal.length;

	if (cells_are_worth_trying(fit, keys))
		cells = choose_cells(residue, goal.length);
	if (keys.reaches_goal && keys.bits <= CELL_HANDICAP * cells.bits)
	{
		patch->key_level = keys.level;
		for (int i = 0; i < fit->count && (i < keys.count || !reaches(residue, goal.length)); i++)
			take_key(fit, &fit->candidates[i], patch);
		enough = fmax(goal.length, (goal.length + goal.budget) / 2);
	}
	else
		take_strong_keys(fit, cells.level, patch);
	if (!reaches(residue, enough))
		take_cells(residue, goal.length, patch);
	gms_residue_drop_cleared(residue);
}
