/*
 * When to send the sites a new reference, and how fine a one. It is bought, like skis, once the
 * patches that it would have spared come to its price; so where none would pay, none is sent.
 */
#include "core/protocol/auto_coordinator.h"

#include <math.h>

#include "core/memory.h"
#include "core/protocol/auto_fit.h"

/* A review passes over the counters, so reviews grow rarer as they come to nothing. */
#define FIRST_REVIEW_MESSAGES 4.0
#define REVIEW_GROWTH 1.3

/* Each fineness that is tried leaves this part of the stray that the last one left. */
#define FINENESS_STEP 0.6
#define FINENESSES 14

/* What a reference is expected to spare, as a multiple of what it would have spared so far. */
#define FORESIGHT 1.0
/* Bytes fall with the budget only once it holds this many changes for each key that a site has. */
#define REPEAT_CHANGES 0.1
#define BYTES_ELASTICITY 0.7

typedef struct Review
{
	GmsCoordinator *coordinator;
	int input;
	GmsRowView outline;
	GmsBudgets pressures;
	double keys_a_site;
} Review;

/* A site's mean residue budget, in counts, for the input whose lens is under review. */
static double
budget_with(const Review *review, const GmsRowView *outline)
{
	const GmsCoordinator *coordinator = review->coordinator;
	GmsBudgets totals = gms_share_tolerance(&coordinator->problem, outline, &review->pressures, 1);
	int viewer = gms_other_input(coordinator->inputs, review->input);

	return totals.of[gms_budget(viewer, GMS_RESIDUE)] / coordinator->tracking / GMS_UNITS;
}

static double
spared_with(const Review *review, const GmsSpending *spending, double stray)
{
	GmsRowView finer = review->outline;
	double repeats = 1 + REPEAT_CHANGES * review->keys_a_site;
	double before = budget_with(review, &review->outline);
	double after;

	finer.stray[review->input] = stray;
	if (finer.slope[review->input] == 0)
		finer.slope[review->input] = 1;
	after = budget_with(review, &finer);
	return spending->bytes * (1 - pow((repeats + before * before) / (repeats + after * after),
									  BYTES_ELASTICITY)) +
		   spending->messages * GMS_MESSAGE_COST * (1 - fmax(before, 1) / fmax(after, 1));
}

/* Suspects every key that a site has named. Returns those that most sites can be told by slot. */
static GmsKeySet
gather_keys(Review *review, GmsResidue *residue)
{
	const GmsCoordinator *coordinator = review->coordinator;
	const GmsAutoCoordinator *state = coordinator->state;
	const GmsKeySet *typical = &(GmsKeySet){0};
	GmsKeySet known = {0};

	for (int site = 0; site < coordinator->sites; site++)
		if (state->links[site])
		{
			typical = &state->links[site]->dictionary.set;
			gms_residue_suspect_all(residue, typical);
			review->keys_a_site += (double) typical->count / coordinator->tracking;
		}
	for (int slot = 0; slot < typical->count && slot < GMS_LASTING_SLOTS; slot++)
		gms_key_set_include(&known, typical->hashes[slot]);
	return known;
}

static void
install(const Review *review, GmsFit *fit, double length, double scale)
{
	GmsAutoCoordinator *state = review->coordinator->state;
	int input = review->input;
	int slot = state->ledger.references[input] == 1 ? 2 : 1;

	gms_patch_free(&state->reference_patches[input]);
	gms_fit_patch(fit, (GmsGoal){length * scale, 0}, &state->reference_patches[input]);
	gms_sum_set_reference(&state->mirrors, input, slot, &state->reference_patches[input]);
	gms_ledger_change_reference(&state->ledger, input, slot, review->outline.slope[input] * scale);
	state->is_changing_reference[input] = true;
}

/* Returns the stray that a reference of the greatest profit leaves, or -1 if none has any. */
static double
choose_fineness(const Review *review, const GmsSpending *spending, const GmsFit *fit, double scale)
{
	double most_spared = FORESIGHT * spared_with(review, spending, 0);
	double stray = review->outline.stray[review->input];
	double best_profit = 0;
	double best = -1;

	for (int fineness = 0; fineness < FINENESSES; fineness++)
	{
		double price;
		double profit;

		stray *= FINENESS_STEP;
		price = review->coordinator->tracking *
				(gms_fit_cost(fit, (GmsGoal){stray * scale, 0}) + 2 * GMS_MESSAGE_COST);
		if (most_spared - price <= best_profit)
			break;
		profit = FORESIGHT * spared_with(review, spending, stray) - price;
		if (profit > best_profit)
		{
			best_profit = profit;
			best = stray;
		}
	}
	return best;
}

static bool
buy_if_it_pays(Review *review, const GmsSpending *spending)
{
	GmsAutoCoordinator *state = review->coordinator->state;
	GmsResidue residue;
	GmsKeySet known;
	GmsBooks books = {{&known}};
	GmsFit fit;
	double scale;
	double stray;

	gms_residue_create(&residue, review->coordinator->problem.shape);
	scale = gms_sum_load(&state->mirrors, review->input, residue.cells);
	gms_residue_recount(&residue);
	residue.is_explained = false;
	for (int input = 0; input < review->coordinator->inputs; input++)
	{
		books.sets[1 + input] =
			&state->mirrors.sums[input].references[state->ledger.references[input]].keys;
		gms_residue_suspect_all(&residue, books.sets[1 + input]);
	}
	known = gather_keys(review, &residue);
	fit = gms_fit_begin(&residue, &books);
	stray = choose_fineness(review, spending, &fit, scale);
	if (stray >= 0)
		install(review, &fit, stray, scale);
	gms_fit_end(&fit);
	gms_key_set_clear(&known);
	gms_residue_destroy(&residue);
	return stray >= 0;
}

/* Is the reference before the current one gone, so that its slot can take a new one? */
static bool
retire_old_reference(GmsAutoCoordinator *state, int input)
{
	if (state->is_changing_reference[input] &&
		gms_ledger_reference_is_shared(&state->ledger, input))
	{
		gms_reference_free(
			&state->mirrors.sums[input].references[3 - state->ledger.references[input]]);
		state->is_changing_reference[input] = false;
	}
	return !state->is_changing_reference[input];
}

bool
gms_auto_review_reference(GmsCoordinator *coordinator, const GmsView *view, int input)
{
	GmsAutoCoordinator *state = coordinator->state;
	GmsSpending *spending = &state->spending[gms_other_input(coordinator->inputs, input)];
	double cost = spending->bytes + GMS_MESSAGE_COST * spending->messages;
	double least_price = FIRST_REVIEW_MESSAGES * GMS_MESSAGE_COST * coordinator->tracking;
	Review review;

	if (!retire_old_reference(state, input) || cost <= fmax(spending->next_review, least_price) ||
		coordinator->tracking == 0 || !gms_ledger_reference_is_shared(&state->ledger, input))
		return false;
	spending->next_review = cost * REVIEW_GROWTH;
	review = (Review){coordinator, input, gms_view_outline(view),
					  gms_ledger_pressures(&state->ledger), 0};
	if (FORESIGHT * spared_with(&review, spending, 0) < least_price / 2 ||
		!buy_if_it_pays(&review, spending))
		return false;
	*spending = (GmsSpending){0};
	return true;
}
