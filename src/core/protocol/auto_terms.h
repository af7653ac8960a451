/*
 * The terms under which a site of 'auto' stays silent, and how the two ends agree on them. The
 * coordinator sends plans; a site obeys each at once, and its next report says how many it has had.
 * A site changes its own terms only in a report, which declares them.
 */
#ifndef GMS_AUTO_TERMS_H
#define GMS_AUTO_TERMS_H

#include "core/protocol/coder.h"
#include "core/protocol/method.h"

/* Mirrors, references and residues are fixed-point: this many units make one count. */
#define GMS_UNITS 16

/* A level stands for a number of five significant bits: 0, then 1, 1.0625 and so on. */
#define GMS_LEVELS_AN_OCTAVE 16
#define GMS_MAX_LEVEL (150 * GMS_LEVELS_AN_OCTAVE)
#define GMS_MAX_RESIDUE_LEVEL (56 * GMS_LEVELS_AN_OCTAVE)

/* The last of this many plans without a report between them must ask for one. */
#define GMS_MAX_OPEN_PLANS 7

typedef enum GmsBudgetKind
{
	GMS_SCALAR,	 /* bounds each row's error in the reported scalar */
	GMS_RESIDUE, /* bounds each row's length of the residue */
	GMS_BUDGET_KINDS
} GmsBudgetKind;

/* Budget number `input * GMS_BUDGET_KINDS + kind`. */
#define GMS_MAX_BUDGETS (GMS_MAX_INPUTS * GMS_BUDGET_KINDS)

typedef struct GmsTerms
{
	uint16_t levels[GMS_MAX_BUDGETS];
	uint8_t references[GMS_MAX_INPUTS]; /* the coordinator's slot of each, or 0 for none */
} GmsTerms;

/*
 * What a plan sets. Each budget then grows by its gain times the growth of the site's own scalar,
 * so that the budgets keep pace with the value and need no further plan.
 */
typedef struct GmsPlan
{
	uint16_t levels[GMS_MAX_BUDGETS];
	int16_t gains[GMS_MAX_BUDGETS];
} GmsPlan;

typedef struct GmsTermsModel
{
	GmsNumberModel plans_had;
	GmsNumberModel planned_changes;
	GmsNumberModel own_changes;
	GmsBitModel wants_report;
	GmsBitModel has_own_changes;
	GmsPlan last_plan;
} GmsTermsModel;

/* A site's side of the agreement. Zeroed, it allows nothing. */
typedef struct GmsPromise
{
	GmsTerms terms;
	double growth[GMS_MAX_INPUTS]; /* of each input's scalar, since the last plan */
	int plans_had;				   /* since the last report */
	bool report_is_due;
	GmsTermsModel model;
} GmsPromise;

extern double gms_level_value(int level);
/* The highest level, up to `most`, whose value is not above `value`. */
extern int gms_level_below(double value, int most);
/* For a level above 0, its value is gms_level_mantissa * 2^gms_level_exponent. */
extern int gms_level_mantissa(int level);
extern int gms_level_exponent(int level);

/* Which of the budgets a problem has: bit i for budget i. */
extern unsigned gms_budgets_in_use(GmsFunction function);
extern int gms_most_level(int budget);

/* The gain nearest to a ratio of budget to scalar. */
extern int gms_gain_near(double ratio);

/* Codes a plan's levels and gains, and returns them. */
extern GmsPlan gms_code_plan(GmsCoder *coder, GmsTermsModel *model, GmsFunction function,
							 GmsPlan plan);
/* Codes the levels that a site declares in a report, in place of those of `before`. */
extern void gms_code_own_levels(GmsCoder *coder, GmsTermsModel *model, GmsFunction function,
								GmsTerms before, GmsTerms *terms);

extern void gms_promise_read_plan(GmsPromise *promise, GmsCoder *coder, const GmsSite *site);
/* Starts a report. The first declares promise->terms; the others, the last plan as it has grown. */
extern void gms_promise_write(GmsPromise *promise, GmsCoder *coder, const GmsSite *site);

static inline int
gms_budget(int input, GmsBudgetKind kind)
{
	return input * GMS_BUDGET_KINDS + (int) kind;
}

static inline bool
gms_is_residue(int budget)
{
	return budget % GMS_BUDGET_KINDS == GMS_RESIDUE;
}

/* No budget costs more than one that every change breaks. */
static inline double
gms_effective_budget(int budget, int level)
{
	return gms_level_value(level) + (gms_is_residue(budget) ? GMS_UNITS : 1);
}

/* The input that this one is multiplied by, and whose reference is therefore its lens. */
static inline int
gms_other_input(int inputs, int input)
{
	return inputs - 1 - input;
}

#endif
