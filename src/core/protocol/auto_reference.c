/*
 * When to send the sites a new reference, and how fine a one. It is bought, like skis, once the
 * reports that it would have spared come to its price; so where none would pay, none is sent.
 */
#include "core/protocol/auto_coordinator.h"

#include <math.h>

#include "core/memory.h"
#include "core/protocol/auto_fit.h"

/* A review passes over the counters, so reviews grow rarer as they come to nothing. */
#define FIRST_REVIEW_MESSAGES 4.0
#define REVIEW_GROWTH 0.3
#define MOST_REVIEW_BYTES_A_COUNTER 0.15
#define MOST_KEYS_A_REVIEW 32768

/* Each fineness that is tried leaves this part of the stray that the last one left. */
#define FINENESS_STEP 0.7
#define FINENESSES 20
#define LEAST_SLOPE_TO_AMEND 0.25

/* A reference is expected to serve for at most this multiple of the spending so far. */
#define FORESIGHT 1.5
#define HORIZONS 8
/* The part of the sum's present rate of turning that is expected to last, averaged over time. */
#define TURN_SHARE 0.4
/* Bytes fall with the budget only once it holds this many changes for each key or counter. */
#define REPEATS_A_KEY 0.1
#define REPEATS_A_COUNTER 0.03
#define BYTES_ELASTICITY 0.7

typedef struct Review
{
	GmsCoordinator *coordinator;
	GmsAutoCoordinator *state;
	int input;
	GmsReferenceState *reference;
	GmsRowView outline;
	GmsDemand demand;
	double cost;	   /* the spending so far */
	double turning;	   /* how much the squared stray grows for each byte of spending */
	double named_keys; /* in all the links' dictionaries */
	double repeats;	   /* the squared budget, in counts, at which bytes begin to fall */
} Review;

/* One way to make the next reference: a residue to fit, which is the sum times `scale`. */
typedef struct Offer
{
	GmsResidue residue;
	GmsFit fit;
	double scale;
	double stray;
	double spared;
	double profit;
} Offer;

static double
cost_of(const GmsSpending *spending)
{
	double cost = spending->bytes[0] + spending->bytes[1];

	for (int budget = 0; budget < GMS_MAX_BUDGETS; budget++)
		cost += GMS_MESSAGE_COST * spending->messages.of[budget];
	return cost;
}

static GmsBudgets
totals_with(const Review *review, double stray, bool has_reference)
{
	GmsRowView outline = review->outline;

	outline.stray[review->input] = fmin(stray, outline.length[review->input]);
	if (has_reference && outline.slope[review->input] == 0)
		outline.slope[review->input] = 1;
	return gms_share_tolerance(&review->coordinator->problem, &outline, &review->demand, 1);
}

/* What the spending so far would have been less by, under the totals `after`. */
static double
spared_between(const Review *review, const GmsBudgets *before, const GmsBudgets *after)
{
	const GmsSpending *spending = &review->reference->spending;
	double unit = (double) review->coordinator->tracking * GMS_UNITS;
	double spared = 0;

	for (int input = 0; input < review->coordinator->inputs; input++)
	{
		int scalar = gms_budget(input, GMS_SCALAR);
		int residue = gms_budget(input, GMS_RESIDUE);
		double narrow = before->of[residue] / unit;
		double wide = after->of[residue] / unit;

		spared += spending->bytes[input] *
				  (1 - pow((review->repeats + narrow * narrow) / (review->repeats + wide * wide),
						   BYTES_ELASTICITY));
		spared += GMS_MESSAGE_COST * spending->messages.of[residue] *
				  (1 - fmax(narrow, 1) / fmax(wide, 1));
		if (after->of[scalar] > 0)
			spared += GMS_MESSAGE_COST * spending->messages.of[scalar] *
					  (1 - before->of[scalar] / after->of[scalar]);
	}
	return spared;
}

/* The sum goes on turning away from either reference, so a new one may pay only for a while. */
static double
spared_with(const Review *review, double stray)
{
	double present = review->outline.stray[review->input];
	double best = 0;

	for (int halvings = 0; halvings < HORIZONS; halvings++)
	{
		double horizon = ldexp(FORESIGHT, -halvings);
		double turn = sqrt(TURN_SHARE * review->turning * horizon * review->cost);
		GmsBudgets before = totals_with(review, hypot(present, turn), false);
		GmsBudgets after = totals_with(review, hypot(stray, turn), true);

		best = fmax(best, horizon * spared_between(review, &before, &after));
	}
	return best;
}

static double
price_of(const Review *review, double bytes)
{
	return review->coordinator->tracking * (bytes + 2 * GMS_MESSAGE_COST);
}

/* Finds the stray of the greatest profit, down to `finest`. */
static void
appraise(const Review *review, Offer *offer, const GmsBooks *books, double finest)
{
	double most_spared = spared_with(review, 0);
	double stray = review->outline.stray[review->input] * FINENESS_STEP;

	gms_residue_recount(&offer->residue);
	offer->residue.is_explained = false;
	offer->fit = gms_fit_begin(&offer->residue, books);
	for (int fineness = 0; fineness < FINENESSES && stray > finest; fineness++)
	{
		double price =
			price_of(review, gms_fit_cost(&offer->fit, (GmsGoal){.length = stray * offer->scale}));
		double spared = spared_with(review, stray);

		if (most_spared - price <= offer->profit)
			break;
		if (spared - price > offer->profit)
		{
			offer->stray = stray;
			offer->spared = spared;
			offer->profit = spared - price;
		}
		stray *= FINENESS_STEP;
	}
}

/*
 * Suspects the keys that sites have named, and returns those that most sites can be told by slot.
 * Where the keys are too many for one review, the sites take turns.
 */
static GmsKeySet
gather_keys(const Review *review, GmsResidue *residue)
{
	const GmsCoordinator *coordinator = review->coordinator;
	int stride = 1 + (int) (review->named_keys / MOST_KEYS_A_REVIEW);
	int majority = coordinator->tracking / stride / 2 + 1;
	int *holders = gms_alloc((size_t) review->named_keys * sizeof(int));
	GmsKeySet lasting = {0};
	GmsKeySet common = {0};

	for (int site = (int) (review->reference->reviews % (unsigned) stride);
		 site < coordinator->sites; site += stride)
	{
		const GmsAutoLink *link = review->state->links[site];

		if (!link)
			continue;
		gms_residue_suspect_all(residue, &link->dictionary.set);
		for (int slot = 0; slot < link->dictionary.set.count && slot < GMS_LASTING_SLOTS; slot++)
		{
			uint64_t hash = link->dictionary.set.hashes[slot];

			if (++holders[gms_key_set_include(&lasting, hash)] == majority)
				gms_key_set_include(&common, hash);
		}
	}
	gms_key_set_clear(&lasting);
	gms_free(holders);
	return common;
}

static GmsReference *
current_reference(const Review *review, int input)
{
	return &review->state->mirrors.sums[input].references[review->state->ledger.references[input]];
}

static void
offer_whole(const Review *review, Offer *offer)
{
	GmsKeySet common;
	GmsBooks books = {{&common}};

	offer->scale = gms_sum_load(&review->state->mirrors, review->input, offer->residue.cells);
	for (int input = 0; input < review->coordinator->inputs; input++)
	{
		books.sets[1 + input] = &current_reference(review, input)->keys;
		gms_residue_suspect_all(&offer->residue, books.sets[1 + input]);
	}
	common = gather_keys(review, &offer->residue);
	appraise(review, offer, &books, 0);
	gms_key_set_clear(&common);
}

/* Only a reference's direction matters, so the sum is brought to its scale, in whole counts. */
static void
offer_amendment(const Review *review, Offer *offer)
{
	GmsShape shape = offer->residue.shape;
	const int64_t *old = current_reference(review, review->input)->cells;
	int64_t *cells = offer->residue.cells;
	double slope = review->outline.slope[review->input];

	if (!old || slope < LEAST_SLOPE_TO_AMEND ||
		gms_sum_load(&review->state->mirrors, review->input, cells) != 1)
		return;
	offer->scale = 1 / slope;
	for (size_t i = 0; i < gms_shape_counters(shape); i++)
		cells[i] =
			GMS_UNITS * gms_nearest(((double) cells[i] / slope - (double) old[i]) / GMS_UNITS,
									GMS_MAX_SITE_COUNTER);
	appraise(review, offer, &(GmsBooks){0}, slope * GMS_UNITS * sqrt(shape.width) / 2);
}

/* Estimates miss where keys cannot be told apart, so a patch is measured before it is bought. */
static double
measure_patch(const Review *review, GmsPatch *patch)
{
	GmsBuffer message = {0};
	GmsCoder coder = gms_coder_writing(&message);
	int site = 0;
	GmsBooks books;
	double bytes;

	while (!gms_coordinator_is_tracking(review->coordinator, site))
		site++;
	books =
		gms_auto_books(review->coordinator, site, &review->state->ledger.accounts[site].in_force);
	gms_code_reference(&coder, &books, review->coordinator->problem.shape, patch);
	bytes = (double) message.length;
	gms_buffer_free(&message);
	return bytes;
}

/* A site that joins later gets the amended reference whole: its keys, and all else as exact cells.
 */
static void
fold_amendment(GmsReferenceState *reference, GmsShape shape)
{
	size_t count = gms_shape_counters(shape);
	GmsPatch *whole = &reference->whole;
	int64_t step = gms_step_units(whole->cell_level) / GMS_UNITS;
	int64_t new_step = gms_step_units(reference->amendment.cell_level) / GMS_UNITS;

	if (!whole->cells)
		whole->cells = gms_alloc(count * sizeof(int64_t));
	for (size_t i = 0; i < count; i++)
		whole->cells[i] = whole->cells[i] * step + reference->amendment.cells[i] * new_step;
	whole->cell_level = GMS_EXACT_LEVEL;
}

static bool
buy(const Review *review, Offer *offer, bool amends)
{
	GmsAutoCoordinator *state = review->state;
	GmsReferenceState *reference = review->reference;
	int slot = state->ledger.references[review->input] == 1 ? 2 : 1;
	GmsPatch patch = {0};

	gms_fit_patch(&offer->fit, (GmsGoal){.length = offer->stray * offer->scale}, &patch);
	if ((amends && !patch.cells) || price_of(review, measure_patch(review, &patch)) > offer->spared)
	{
		gms_patch_free(&patch);
		return false;
	}
	if (amends)
	{
		reference->amendment = patch;
		fold_amendment(reference, offer->residue.shape);
	}
	else
	{
		gms_patch_free(&reference->whole);
		reference->whole = patch;
	}
	gms_sum_set_reference(&state->mirrors, review->input, slot, &reference->whole);
	gms_ledger_change_reference(&state->ledger, review->input, slot,
								review->outline.slope[review->input] * offer->scale);
	reference->is_changing = true;
	reference->spending = (GmsSpending){0};
	reference->reviewed_cost = 0;
	return true;
}

static bool
buy_if_it_pays(const Review *review)
{
	Offer offers[2] = {0};
	int best;
	bool is_bought;

	for (int i = 0; i < 2; i++)
		gms_residue_create(&offers[i].residue, review->coordinator->problem.shape);
	offer_whole(review, &offers[0]);
	offer_amendment(review, &offers[1]);
	best = offers[1].profit > offers[0].profit;
	is_bought = (offers[best].profit > 0 && buy(review, &offers[best], best)) ||
				(offers[!best].profit > 0 && buy(review, &offers[!best], !best));
	for (int i = 0; i < 2; i++)
	{
		gms_fit_end(&offers[i].fit);
		gms_residue_destroy(&offers[i].residue);
	}
	return is_bought;
}

/* Returns the squared sine of the angle that the sum has turned by since the last call. */
static double
measure_turn(const Review *review)
{
	const GmsSum *sum = &review->state->mirrors.sums[review->input];
	size_t width = (size_t) review->coordinator->problem.shape.width;
	double length = sqrt(gms_wide_to_double(sum->energies[0]));
	float *row = review->reference->reviewed_row;
	double cosine = 0;

	if (!row)
		row = review->reference->reviewed_row = gms_alloc(width * sizeof(float));
	for (size_t i = 0; i < width; i++)
	{
		double now = length > 0 ? gms_sum_cell(sum, i) / length : 0;

		cosine += now * row[i];
		row[i] = (float) now;
	}
	return fmax(1 - cosine * cosine, 0);
}

static double
count_named_keys(const Review *review)
{
	double keys = 0;

	for (int site = 0; site < review->coordinator->sites; site++)
		if (review->state->links[site])
			keys += review->state->links[site]->dictionary.set.count;
	return keys;
}

/* Is the reference before the current one gone, so that its slot can take a new one? */
static bool
retire_old_reference(GmsAutoCoordinator *state, int input)
{
	GmsReferenceState *reference = &state->references[input];

	if (reference->is_changing && gms_ledger_reference_is_shared(&state->ledger, input))
	{
		gms_reference_free(
			&state->mirrors.sums[input].references[3 - state->ledger.references[input]]);
		gms_patch_free(&reference->amendment);
		reference->is_changing = false;
	}
	return !reference->is_changing;
}

static bool
review_is_due(const GmsCoordinator *coordinator, const GmsReferenceState *reference)
{
	double longest =
		MOST_REVIEW_BYTES_A_COUNTER * (double) gms_shape_counters(coordinator->problem.shape);
	double interval =
		fmin(REVIEW_GROWTH * reference->reviewed_cost, longest * coordinator->tracking);

	return coordinator->tracking > 0 &&
		   cost_of(&reference->spending) - reference->reviewed_cost >
			   fmax(interval, FIRST_REVIEW_MESSAGES * GMS_MESSAGE_COST * coordinator->tracking);
}

bool
gms_auto_review_reference(GmsCoordinator *coordinator, const GmsView *view, int input)
{
	GmsAutoCoordinator *state = coordinator->state;
	Review review = {.coordinator = coordinator,
					 .state = state,
					 .input = input,
					 .reference = &state->references[input]};

	if (!retire_old_reference(state, input) || !review_is_due(coordinator, review.reference) ||
		!gms_ledger_reference_is_shared(&state->ledger, input))
		return false;
	review.outline = gms_view_outline(view);
	review.demand = gms_ledger_demand(&state->ledger);
	review.cost = cost_of(&review.reference->spending);
	review.turning = measure_turn(&review) * pow(review.outline.length[input], 2) /
					 (review.cost - review.reference->reviewed_cost);
	review.named_keys = count_named_keys(&review);
	review.repeats =
		1 + fmin(REPEATS_A_KEY * review.named_keys / coordinator->tracking,
				 REPEATS_A_COUNTER * (double) gms_shape_counters(coordinator->problem.shape));
	review.reference->reviews++;
	review.reference->reviewed_cost = review.cost;
	return spared_with(&review, 0) > price_of(&review, 0) && buy_if_it_pays(&review);
}

void
gms_auto_write_reference(const GmsCoordinator *coordinator, GmsCoder *coder, int site,
						 const GmsTerms *held, int input)
{
	GmsReferenceState *reference = &((GmsAutoCoordinator *) coordinator->state)->references[input];
	GmsBooks books = gms_auto_books(coordinator, site, held);
	bool amends =
		held->references[input] && gms_code_raw(coder, reference->amendment.cells != NULL, 1);

	gms_code_reference(coder, &books, coordinator->problem.shape,
					   amends ? &reference->amendment : &reference->whole);
}

void
gms_reference_state_free(GmsReferenceState *reference)
{
	gms_patch_free(&reference->whole);
	gms_patch_free(&reference->amendment);
	gms_free(reference->reviewed_row);
}
