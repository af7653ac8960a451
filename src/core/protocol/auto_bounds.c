#include "core/protocol/auto_bounds.h"

#include <math.h>

#include "core/estimate.h"
#include "core/protocol/auto_thresholds.h"

/* Covers the rounding of doubles, in sums over as many as 2^12 terms. */
#define ROUNDING 0x1p-40

/* The part of the tolerance that goes to scalars, when both kinds of budget need some. */
#define LEAST_SCALAR_SHARE 0.05
#define MOST_SCALAR_SHARE 0.95
#define FIRST_SCALAR_SHARE 0.4
#define SHARE_CHOICES 19

/* An input is taken to press at least this hard, for its length, as the other does. */
#define LEAST_PRESSURE_RATIO 0.002

#define UNLIMITED 0x1p200

typedef struct Reach
{
	double down;
	double up;
} Reach;

GmsRowView
gms_view_outline(const GmsView *view)
{
	double centres[GMS_MAX_DEPTH];
	GmsRowView outline = {0};

	for (int row = 0; row < view->problem->shape.depth; row++)
	{
		const GmsRowView *seen = &view->rows[row];

		centres[row] = seen->centre;
		for (int input = 0; input < GMS_MAX_INPUTS; input++)
		{
			outline.length[input] = fmax(outline.length[input], seen->length[input]);
			outline.slope[input] = fmax(outline.slope[input], fabs(seen->slope[input]));
			outline.stray[input] = fmax(outline.stray[input], seen->stray[input]);
		}
	}
	outline.centre = gms_median(centres, view->problem->shape.depth);
	return outline;
}

double
gms_summed_scalar(const GmsProblem *problem, const GmsRowView *outline, int input)
{
	double slope = outline->slope[gms_other_input(gms_function_inputs(problem->function), input)];

	if (problem->function == GMS_LINEAR || problem->function == GMS_COUNT)
		return outline->centre;
	return slope > 0 ? outline->centre / slope : 0;
}

/*
 * With mirrors E = slope * R + D and residues X, |E + X|^2 is |E|^2 + 2 * slope * <R, X> plus
 * |D + X|^2 - |D|^2. The last is monotone in |D| at both of its extremes.
 */
static Reach
self_join_reach(const GmsRowView *row, const GmsBudgets *totals)
{
	double scalar = 2 * fabs(row->slope[0]) * totals->of[GMS_SCALAR];
	double residue = totals->of[GMS_RESIDUE];
	double inward = residue < row->stray[0] ? residue : row->stray[0];

	return (Reach){scalar + inward * (2 * row->stray[0] - inward),
				   scalar + residue * (2 * row->stray[0] + residue)};
}

/* Each input's residue meets the other's reference, the other's D, and the other's residue. */
static Reach
join_reach(const GmsRowView *row, const GmsBudgets *totals)
{
	double reach = totals->of[gms_budget(0, GMS_RESIDUE)] * totals->of[gms_budget(1, GMS_RESIDUE)];

	for (int input = 0; input < 2; input++)
		reach += fabs(row->slope[1 - input]) * totals->of[gms_budget(input, GMS_SCALAR)] +
				 row->stray[1 - input] * totals->of[gms_budget(input, GMS_RESIDUE)];
	return (Reach){reach, reach};
}

static Reach
reach_of(GmsFunction function, const GmsRowView *row, const GmsBudgets *totals)
{
	if (function == GMS_SELF_JOIN)
		return self_join_reach(row, totals);
	if (function == GMS_JOIN)
		return join_reach(row, totals);
	return (Reach){totals->of[GMS_SCALAR], totals->of[GMS_SCALAR]};
}

/* Of the numbers that are within tolerance of both bounds, takes the nearest to the estimate. */
static void
settle(GmsAnswer *answer, double tolerance)
{
	double usable = fmax(tolerance - ROUNDING, 0);
	double least = answer->high - usable * fabs(answer->high);
	double most = answer->low + usable * fabs(answer->low);

	answer->settled = least <= most;
	if (answer->settled)
		answer->estimate = fmin(fmax(answer->estimate, least), most);
}

GmsAnswer
gms_bound_value(const GmsView *view, const GmsBudgets *totals)
{
	const GmsProblem *problem = view->problem;
	int depth = problem->shape.depth;
	double centres[GMS_MAX_DEPTH];
	double lows[GMS_MAX_DEPTH];
	double highs[GMS_MAX_DEPTH];
	GmsAnswer answer = {.bounds_mean = true};

	for (int row = 0; row < depth; row++)
	{
		const GmsRowView *seen = &view->rows[row];
		Reach reach = reach_of(problem->function, seen, totals);
		double margin = reach.up > 0 ? ROUNDING * (seen->scale + reach.up) : 0;

		centres[row] = seen->centre;
		lows[row] = seen->centre - reach.down - margin;
		highs[row] = seen->centre + reach.up + margin;
		answer.mean_low += lows[row] / depth;
		answer.mean_high += highs[row] / depth;
	}
	answer.estimate = gms_median(centres, depth);
	answer.low = gms_median(lows, depth);
	answer.high = gms_median(highs, depth);
	if (problem->function == GMS_SELF_JOIN)
		answer.estimate = fmax(answer.estimate, 0);
	if (!problem->only_thresholds)
		settle(&answer, problem->tolerance);
	answer.settled =
		(answer.settled || problem->only_thresholds) && gms_clears_thresholds(problem, &answer);
	return answer;
}

double
gms_part_filled(const GmsView *view, const GmsBudgets *totals)
{
	GmsAnswer answer = gms_bound_value(view, totals);
	double room = view->problem->tolerance * (fabs(answer.high) + fabs(answer.low));
	double centre = gms_view_outline(view).centre;
	GmsRoom around = gms_room_around(view->problem, centre);

	if (!around.by_tolerance)
		return around.size > 0 ? fmax(answer.high - centre, centre - answer.low) / around.size : 0;
	return room > 0 ? (answer.high - answer.low) / room : 0;
}

/* Solves up * (1 - tolerance) + down * (1 + tolerance) = 2 * room in self_join_reach. */
static double
self_join_residue(double stray, double room, double tolerance)
{
	double square = stray * stray;

	if (room <= (2 - tolerance) * square)
		return room / (stray + sqrt(fmax(square - tolerance * room, 0)));
	return sqrt(square + (2 * room - square * (1 + tolerance)) / (1 - tolerance)) - stray;
}

/* The two pressures of a kind, neither of them negligible for its input's `size`. */
static void
even_out(const GmsBudgets *pressures, GmsBudgetKind kind, const double *size, double *evened)
{
	double sum = 0;

	for (int input = 0; input < 2; input++)
		sum += pressures->of[gms_budget(input, kind)] / size[input];
	for (int input = 0; input < 2; input++)
		evened[input] = pressures->of[gms_budget(input, kind)] +
						(sum > 0 ? sum : 1) * LEAST_PRESSURE_RATIO * size[input];
}

static void
share_join_residues(const GmsRowView *outline, const GmsBudgets *pressures, double room,
					GmsBudgets *totals)
{
	double lengths[] = {outline->length[0] + 1, outline->length[1] + 1};
	double both = room + outline->stray[0] * outline->stray[1];
	double pressure[2];

	even_out(pressures, GMS_RESIDUE, lengths, pressure);
	for (int input = 0; input < 2; input++)
		totals->of[gms_budget(input, GMS_RESIDUE)] =
			room / (sqrt(both * pressure[1 - input] / pressure[input]) + outline->stray[1 - input]);
}

static void
share_join_scalars(const GmsRowView *outline, const GmsBudgets *pressures, double room,
				   GmsBudgets *totals)
{
	double sizes[2];
	double weights[2];

	for (int input = 0; input < 2; input++)
		sizes[input] = outline->slope[1 - input] > 0 ? 1 / outline->slope[1 - input] : 1;
	even_out(pressures, GMS_SCALAR, sizes, weights);
	for (int input = 0; input < 2; input++)
		weights[input] = sqrt(weights[input] * outline->slope[1 - input]);
	for (int input = 0; input < 2; input++)
		totals->of[gms_budget(input, GMS_SCALAR)] =
			weights[input] > 0 ? room * sizes[input] * weights[input] / (weights[0] + weights[1])
							   : UNLIMITED;
}

static GmsBudgets
totals_at_share(const GmsProblem *problem, const GmsRowView *outline, const GmsBudgets *pressures,
				double room, double share)
{
	GmsBudgets totals = {0};

	if (problem->function == GMS_JOIN)
	{
		share_join_scalars(outline, pressures, share * room, &totals);
		share_join_residues(outline, pressures, (1 - share) * room, &totals);
		return totals;
	}
	totals.of[GMS_SCALAR] = share > 0 ? share * room / (2 * outline->slope[0]) : UNLIMITED;
	totals.of[GMS_RESIDUE] = self_join_residue(outline->stray[0], (1 - share) * room,
											   gms_room_around(problem, outline->centre).skew);
	return totals;
}

static double
cost_of(const GmsDemand *demand, const GmsBudgets *totals)
{
	double cost = 0;

	for (int budget = 0; budget < GMS_MAX_BUDGETS; budget++)
	{
		double total = totals->of[budget];

		if (total > 0)
			cost += demand->pressures.of[budget] / total;
		if (total > 0 && total < demand->present.of[budget] && gms_is_residue(budget))
			cost += demand->inertia * log(demand->present.of[budget] / total);
	}
	return cost;
}

GmsBudgets
gms_share_tolerance(const GmsProblem *problem, const GmsRowView *outline, const GmsDemand *demand,
					double fill)
{
	const GmsBudgets *pressures = &demand->pressures;
	double room = fill * gms_room_around(problem, outline->centre).size;
	GmsBudgets best = {0};

	if (!(room > 0))
		return best;
	if (problem->function == GMS_LINEAR || problem->function == GMS_COUNT)
		return (GmsBudgets){{[GMS_SCALAR] = room}};
	if (outline->slope[0] + outline->slope[1] == 0)
		return totals_at_share(problem, outline, pressures, room, 0);
	best = totals_at_share(problem, outline, pressures, room, FIRST_SCALAR_SHARE);
	if (pressures->of[gms_budget(0, GMS_SCALAR)] + pressures->of[gms_budget(1, GMS_SCALAR)] == 0)
		return best;
	for (int choice = 0; choice < SHARE_CHOICES; choice++)
	{
		double share = LEAST_SCALAR_SHARE +
					   (MOST_SCALAR_SHARE - LEAST_SCALAR_SHARE) * choice / (SHARE_CHOICES - 1);
		GmsBudgets totals = totals_at_share(problem, outline, pressures, room, share);

		if (cost_of(demand, &totals) < cost_of(demand, &best))
			best = totals;
	}
	return best;
}
