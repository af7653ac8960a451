#include "core/protocol/auto_terms.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A gain is a signed logarithm, and half the greatest stands for 1. */
#define GAIN_STEPS_AN_OCTAVE 48
#define MOST_GAIN (160 * GAIN_STEPS_AN_OCTAVE)

int
gms_level_mantissa(int level)
{
	return GMS_LEVELS_AN_OCTAVE + (level - 1) % GMS_LEVELS_AN_OCTAVE;
}

int
gms_level_exponent(int level)
{
	return (level - 1) / GMS_LEVELS_AN_OCTAVE - 4;
}

double
gms_level_value(int level)
{
	return level ? ldexp(gms_level_mantissa(level), gms_level_exponent(level)) : 0;
}

int
gms_level_below(double value, int most)
{
	int exponent;
	double fraction;

	if (!(value >= 1))
		return 0;
	if (value >= gms_level_value(most))
		return most;
	fraction = frexp(value, &exponent);
	return 1 + (exponent - 2) * GMS_LEVELS_AN_OCTAVE + (int) (fraction * 2 * GMS_LEVELS_AN_OCTAVE);
}

unsigned
gms_budgets_in_use(GmsFunction function)
{
	if (function == GMS_JOIN)
		return (1U << GMS_MAX_BUDGETS) - 1;
	return function == GMS_SELF_JOIN ? (1U << GMS_BUDGET_KINDS) - 1 : 1U << GMS_SCALAR;
}

int
gms_most_level(int budget)
{
	return gms_is_residue(budget) ? GMS_MAX_RESIDUE_LEVEL : GMS_MAX_LEVEL;
}

int
gms_gain_near(double ratio)
{
	double steps = GAIN_STEPS_AN_OCTAVE * log2(fabs(ratio)) + MOST_GAIN / 2.0;
	int gain = (int) fmin(fmax(steps + 0.5, 0), MOST_GAIN);

	return ratio < 0 ? -gain : gain;
}

static double
gain_value(int gain)
{
	return gain ? copysign(exp2((abs(gain) - MOST_GAIN / 2.0) / GAIN_STEPS_AN_OCTAVE), gain) : 0;
}

/* Codes a number from `least` to `most`, as a change to `before`. */
static int
code_change(GmsCoder *coder, GmsNumberModel *model, int before, int value, int least, int most)
{
	int64_t coded =
		before + gms_code_signed(coder, model, value - before, (uint64_t) (most - least));

	gms_coder_require(coder, coded >= least && coded <= most);
	return gms_coder_failed(coder) ? 0 : (int) coded;
}

GmsPlan
gms_code_plan(GmsCoder *coder, GmsTermsModel *model, GmsFunction function, GmsPlan plan)
{
	GmsPlan *last = &model->last_plan;

	for (int budget = 0; gms_budgets_in_use(function) >> budget; budget++)
	{
		last->levels[budget] =
			(uint16_t) code_change(coder, &model->planned_changes, last->levels[budget],
								   plan.levels[budget], 0, gms_most_level(budget));
		last->gains[budget] =
			(int16_t) code_change(coder, &model->planned_changes, last->gains[budget],
								  plan.gains[budget], -MOST_GAIN, MOST_GAIN);
	}
	return *last;
}

void
gms_code_own_levels(GmsCoder *coder, GmsTermsModel *model, GmsFunction function, GmsTerms before,
					GmsTerms *terms)
{
	if (!gms_code_bit(coder, &model->has_own_changes,
					  memcmp(before.levels, terms->levels, sizeof before.levels) != 0))
		return;
	for (int budget = 0; gms_budgets_in_use(function) >> budget; budget++)
		terms->levels[budget] =
			(uint16_t) code_change(coder, &model->own_changes, before.levels[budget],
								   terms->levels[budget], 0, gms_most_level(budget));
}

void
gms_promise_read_plan(GmsPromise *promise, GmsCoder *coder, const GmsSite *site)
{
	GmsPlan plan;

	gms_coder_require(coder, site->has_sent && promise->plans_had < GMS_MAX_OPEN_PLANS);
	promise->plans_had++;
	promise->report_is_due |= gms_code_bit(coder, &promise->model.wants_report, false);
	plan = gms_code_plan(coder, &promise->model, site->problem.function, (GmsPlan){0});
	memcpy(promise->terms.levels, plan.levels, sizeof plan.levels);
	memset(promise->growth, 0, sizeof promise->growth);
}

/*
 * A level stands for all the values up to the next, and so grows from the middle of them. A report
 * that a plan asked for keeps its levels, or a busy site could keep the answer unsettled.
 */
static void
follow_growth(GmsPromise *promise)
{
	const GmsPlan *plan = &promise->model.last_plan;

	for (int budget = 0; budget < GMS_MAX_BUDGETS && !promise->report_is_due; budget++)
	{
		int level = plan->levels[budget];
		double start = level ? (gms_level_value(level) + gms_level_value(level + 1)) / 2 : 0;
		double growth =
			gain_value(plan->gains[budget]) * promise->growth[budget / GMS_BUDGET_KINDS];

		promise->terms.levels[budget] =
			(uint16_t) gms_level_below(start + growth, gms_most_level(budget));
	}
}

void
gms_promise_write(GmsPromise *promise, GmsCoder *coder, const GmsSite *site)
{
	GmsTerms before = {0};

	if (site->has_sent)
	{
		gms_code_number(coder, &promise->model.plans_had, (uint64_t) promise->plans_had,
						GMS_MAX_OPEN_PLANS);
		before = promise->terms;
	}
	else
		memcpy(promise->model.last_plan.levels, promise->terms.levels, sizeof before.levels);
	follow_growth(promise);
	gms_code_own_levels(coder, &promise->model, site->problem.function, before, &promise->terms);
	promise->plans_had = 0;
	promise->report_is_due = false;
}
