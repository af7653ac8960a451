#include "core/protocol/auto_draft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/protocol/auto_thresholds.h"

#define CALIBRATIONS 2
#define MOST_CALIBRATION 1.3

/* Every site is credited with this part of the mean pressure, since its own is a small sample. */
#define COMMON_SCALAR_PRESSURE 0.5
#define COMMON_RESIDUE_PRESSURE 1.5

/* The outline is wider than the median, so the fill is corrected by the bounds that it gives. */
static double
calibrate(const GmsView *view, const GmsRowView *outline, const GmsDemand *demand, double fill)
{
	double asked = fill;

	for (int i = 0; i < CALIBRATIONS; i++)
	{
		GmsBudgets totals = gms_share_tolerance(view->problem, outline, demand, asked);
		double filled = gms_part_filled(view, &totals);

		if (filled > 0)
			asked *= fmin(fill / filled, MOST_CALIBRATION);
	}
	return asked;
}

typedef struct Claim
{
	int site;
	double weight;
} Claim;

static int
compare_heaviest_first(const void *left_pointer, const void *right_pointer)
{
	const Claim *left = left_pointer;
	const Claim *right = right_pointer;

	if (left->weight != right->weight)
		return left->weight > right->weight ? -1 : 1;
	return left->site - right->site;
}

/* Without a residue or a lens there is no scalar. */
static bool
has_use_for(const GmsLedger *ledger, const GmsTerms *terms, int budget)
{
	int input = budget / GMS_BUDGET_KINDS;

	if (gms_is_residue(budget) ||
		gms_budgets_in_use(ledger->coordinator->problem.function) == 1U << GMS_SCALAR)
		return true;
	return terms->levels[gms_budget(input, GMS_RESIDUE)] &&
		   terms->references[gms_other_input(ledger->coordinator->inputs, input)];
}

/* Budgets in proportion to the roots of the pressures cost least. Returns how many claim one. */
static int
gather_claims(const GmsLedger *ledger, const GmsTerms *terms, int budget, Claim *claims)
{
	const GmsCoordinator *coordinator = ledger->coordinator;
	double common = 0;
	int count = 0;

	for (int site = 0; site < coordinator->sites; site++)
		common += ledger->accounts[site].pressures.of[budget];
	common *= gms_is_residue(budget) ? COMMON_RESIDUE_PRESSURE : COMMON_SCALAR_PRESSURE;
	for (int site = 0; site < coordinator->sites; site++)
		if (ledger->accounts[site].is_open && has_use_for(ledger, &terms[site], budget))
			claims[count++] = (Claim){site, sqrt(ledger->accounts[site].pressures.of[budget] +
												 common / coordinator->tracking) +
												0x1p-40};
	qsort(claims, (size_t) count, sizeof(Claim), compare_heaviest_first);
	return count;
}

/*
 * A share below one count is as good as none, so the lightest claims give way until none is.
 * What one site's level rounds off goes to the next.
 */
static void
share_total(const GmsLedger *ledger, int budget, double total, GmsTerms *terms)
{
	Claim *claims = gms_alloc((size_t) ledger->coordinator->sites * sizeof(Claim));
	int count = gather_claims(ledger, terms, budget, claims);
	int served = 0;
	double sum = 0;
	double spare = 0;

	while (served < count && total * claims[served].weight >=
								 gms_effective_budget(budget, 0) * (sum + claims[served].weight))
		sum += claims[served++].weight;
	for (int i = 0; i < served; i++)
	{
		double share = total * (claims[i].weight / sum);
		int level = gms_level_below(share + fmin(spare, share / GMS_LEVELS_AN_OCTAVE),
									gms_most_level(budget));

		spare += share - gms_level_value(level);
		terms[claims[i].site].levels[budget] = (uint16_t) level;
	}
	gms_free(claims);
}

/* The gains lead to the totals that would be best if nothing stood in the way of lowering one. */
GmsDraft
gms_draft_plan(const GmsLedger *ledger, const GmsView *view, double fill)
{
	const GmsProblem *problem = view->problem;
	int sites = ledger->coordinator->sites;
	GmsRowView outline = gms_view_outline(view);
	GmsDemand demand = gms_ledger_demand(ledger);
	GmsDemand unhindered = {.pressures = demand.pressures};
	double elasticity = gms_room_around(problem, outline.centre).elasticity;
	double asked = calibrate(view, &outline, &demand, fill);
	GmsBudgets totals = gms_share_tolerance(problem, &outline, &demand, asked);
	GmsBudgets aims = gms_share_tolerance(problem, &outline, &unhindered, asked);
	GmsDraft draft = {gms_alloc((size_t) sites * sizeof(GmsTerms)), {0}};

	for (int site = 0; site < sites; site++)
		memcpy(draft.terms[site].references, ledger->references, sizeof ledger->references);
	/* Residues come before their scalars. */
	for (int budget = gms_bit_length(gms_budgets_in_use(problem->function)) - 1; budget >= 0;
		 budget--)
	{
		double scalar = gms_summed_scalar(problem, &outline, budget / GMS_BUDGET_KINDS);

		draft.gains[budget] =
			(int16_t) (scalar != 0 ? gms_gain_near(elasticity * aims.of[budget] / scalar) : 0);
		share_total(ledger, budget, totals.of[budget], draft.terms);
	}
	return draft;
}
