#include "core/protocol/auto_terms.h"

#include <math.h>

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
	return budget % GMS_BUDGET_KINDS == GMS_RESIDUE ? GMS_MAX_RESIDUE_LEVEL : GMS_MAX_LEVEL;
}

void
gms_code_levels(GmsCoder *coder, GmsTermsModel *model, GmsFunction function, const GmsTerms *before,
				GmsTerms *terms)
{
	for (int budget = 0; gms_budgets_in_use(function) >> budget; budget++)
	{
		int64_t level = before->levels[budget];

		level += gms_code_signed(coder, &model->level_changes, terms->levels[budget] - level,
								 GMS_MAX_LEVEL);
		gms_coder_require(coder, level >= 0 && level <= gms_most_level(budget));
		terms->levels[budget] = gms_coder_failed(coder) ? 0 : (uint16_t) level;
	}
}

void
gms_promise_read_plan(GmsPromise *promise, GmsCoder *coder, const GmsSite *site)
{
	gms_coder_require(coder, site->has_sent && promise->plans_had < GMS_MAX_OPEN_PLANS);
	promise->plans_had++;
	promise->report_is_due |= gms_code_bit(coder, &promise->model.wants_report, false);
	gms_code_levels(coder, &promise->model, site->problem.function, &promise->terms,
					&promise->terms);
}

void
gms_promise_write(GmsPromise *promise, GmsCoder *coder, const GmsSite *site)
{
	if (site->has_sent)
		gms_code_number(coder, &promise->model.plans_had, (uint64_t) promise->plans_had,
						GMS_MAX_OPEN_PLANS);
	else
		gms_code_levels(coder, &(GmsTermsModel){0}, site->problem.function, &(GmsTerms){0},
						&promise->terms);
	promise->plans_had = 0;
	promise->report_is_due = false;
}
