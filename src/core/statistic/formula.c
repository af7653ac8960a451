#include "core/statistic/formula.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/statistic/addend.h"

#define LENGTH(array) ((int) (sizeof(array) / sizeof((array)[0])))
#define MAX_OPERANDS 4

/* A word that stands for a program, in which $0 and so on are its operands. */
typedef struct Macro
{
	const char *name;
	int operands;
	const char *program;
} Macro;

typedef struct Compiler
{
	GmsFormula *formula;
	int sample; /* the one that the current aggregate takes */
	int depth;
	int stack[GMS_MAX_STEPS];
	bool failed;
} Compiler;

/* Dividing by the rows first keeps the bounds tight while a table merely grows. */
static const Macro aggregates[] = {
	{"count", 0, "n "},
	{"sum", 0, "pivot_x n * x + n unless_zero "},
	{"avg", 0, "pivot_x x n / + "},
	{"var_pop", 0, "xx n / x n / square - not_negative "},
	{"var_samp", 0, "var_pop unbiased "},
	{"variance", 0, "var_samp "},
	{"stddev_pop", 0, "var_pop sqrt "},
	{"stddev_samp", 0, "var_samp sqrt "},
	{"stddev", 0, "stddev_samp "},
	{"covar_pop", 0, "xy n / x n / y n / * - "},
	{"covar_samp", 0, "covar_pop unbiased "},
	{"corr", 0, "covar_pop var_pop var_y * sqrt / "},
	{"regr_count", 0, "n "},
	{"regr_avgx", 0, "avg "},
	{"regr_avgy", 0, "pivot_y y n / + "},
	{"regr_sxx", 0, "var_pop n * "},
	{"regr_syy", 0, "var_y n * "},
	{"regr_sxy", 0, "covar_pop n * "},
	{"regr_slope", 0, "covar_pop var_pop / "},
	{"regr_intercept", 0, "regr_avgy regr_slope avg * - "},
	{"regr_r2", 0, "regr_slope covar_pop var_y / * 1 var_pop unless_zero coalesce "},
};

static const Macro functions[] = {
	{"var_y", 0, "yy n / y n / square - not_negative "},
	{"unbiased", 1, "$0 1 1 n 1 - / + * "},
	{"square", 1, "$0 $0 * "},
	{"negate", 1, "0 $0 - "},
	{"log", 1, "$0 ln 10 ln / "},
	{"quotient", 2, "$0 $1 / truncate "},
	{"nullif", 2, "$0 $0 $1 - 1 coalesce unless_zero "},

	/* The operands of the last two are the counts of a table of two rows and two columns. */
	{"share", 2, "$0 $0 $1 + / "},
	{"cell", 4, "$0 $1 share $2 / divergence $2 * $3 * 0 coalesce "},
	{"row", 4, "$0 $1 $2 $3 cell $1 $0 1 $2 - $3 cell + "},
	{"mutual_information", 4,
	 "$0 $1 $0 $2 + $1 $3 + share $0 $1 + $2 $3 + share row "
	 "$2 $3 $0 $2 + $1 $3 + share 1 $0 $1 + $2 $3 + share - row + $0 $1 + $2 $3 + + unless_zero "},
	{"chi_square", 4, "$0 $1 share $2 $3 share - $0 $2 share $1 $3 share - * $0 $1 + $2 $3 + + * "},
};

static const char *const operation_names[] = {
	[GMS_SQRT] = "sqrt",
	[GMS_LN] = "ln",
	[GMS_EXP] = "exp",
	[GMS_ABS] = "abs",
	[GMS_TRUNCATE] = "truncate",
	[GMS_DIVERGENCE] = "divergence",
	[GMS_NOT_NEGATIVE] = "not_negative",
	[GMS_ADD] = "+",
	[GMS_SUBTRACT] = "-",
	[GMS_MULTIPLY] = "*",
	[GMS_DIVIDE] = "/",
	[GMS_POWER] = "power",
	[GMS_UNLESS_ZERO] = "unless_zero",
	[GMS_GREATEST] = "greatest",
	[GMS_LEAST] = "least",
	[GMS_COALESCE] = "coalesce",
};

static const char *const moment_names[GMS_MOMENTS] = {"n", "x", "y", "xx", "yy", "xy"};

static void compile_words(Compiler *compiler, const char *program, const int *operands, int count);

/* Returns an index that is safe to go on with. */
static int
fail(Compiler *compiler)
{
	compiler->failed = true;
	return 0;
}

static bool
is_word(const char *word, const char *name)
{
	size_t length = strcspn(word, " :");

	return strlen(name) == length && memcmp(word, name, length) == 0;
}

static const Macro *
find_macro(const Macro *macros, int count, const char *word)
{
	for (int i = 0; i < count; i++)
		if (is_word(word, macros[i].name))
			return &macros[i];
	return NULL;
}

bool
gms_formula_has_aggregate(const char *name)
{
	return find_macro(aggregates, LENGTH(aggregates), name) != NULL;
}

static void
push(Compiler *compiler, int step)
{
	if (compiler->depth == GMS_MAX_STEPS)
		fail(compiler);
	else
		compiler->stack[compiler->depth++] = step;
}

static int
pop(Compiler *compiler)
{
	return compiler->depth > 0 ? compiler->stack[--compiler->depth] : fail(compiler);
}

/* Equal steps are shared, so a square is known to be one. */
static void
push_step(Compiler *compiler, GmsStep step)
{
	GmsFormula *formula = compiler->formula;
	int found = 0;

	while (found < formula->step_count && memcmp(&formula->steps[found], &step, sizeof step) != 0)
		found++;
	if (found == GMS_MAX_STEPS)
		found = fail(compiler);
	if (found == formula->step_count)
		formula->steps[formula->step_count++] = step;
	push(compiler, found);
}

static int
use_sum(Compiler *compiler, GmsMoment moment)
{
	GmsFormula *formula = compiler->formula;
	int *sum;

	if (formula->sample_count == 0)
		return fail(compiler);
	sum = &formula->samples[compiler->sample].sums[moment];
	if (*sum >= 0)
		return *sum;
	if (moment == GMS_XX || moment == GMS_XY)
		use_sum(compiler, GMS_X);
	if (moment == GMS_YY || moment == GMS_XY)
		use_sum(compiler, GMS_Y);
	if (formula->sum_count == GMS_MAX_SUMS)
		return fail(compiler);
	formula->sums[formula->sum_count] = (GmsSum){compiler->sample, moment, formula->lane_count};
	formula->lane_count += moment != GMS_ROWS;
	return *sum = formula->sum_count++;
}

/* Reads "0f " and the like. Samples are numbered in the order of their first use. */
static void
choose_sample(Compiler *compiler, const char *label)
{
	GmsFormula *formula = compiler->formula;
	char *end;
	long number = strtol(label, &end, 10);
	uint32_t radix = *end == 'f' ? GMS_BINARY_RADIX : GMS_DECIMAL_RADIX;

	if (number < 0 || number > formula->sample_count || number >= GMS_MAX_SUMS)
	{
		fail(compiler);
		return;
	}
	compiler->sample = (int) number;
	if (number == formula->sample_count)
		formula->samples[formula->sample_count++] = (GmsSample){radix, {-1, -1, -1, -1, -1, -1}};
	use_sum(compiler, GMS_ROWS);
}

static void
push_constant(Compiler *compiler, const char *word)
{
	GmsFormula *formula = compiler->formula;
	GmsAddend addend;
	GmsRatio value;
	int found = 0;

	if (*gms_addend_of_decimal(&addend, word) != ' ' || addend.kind != GMS_FINITE)
	{
		fail(compiler);
		return;
	}
	value = gms_ratio_of_limbs(addend.limbs, addend.count, 1, addend.radix, addend.lowest);
	while (found < formula->constant_count &&
		   gms_ratio_compare(&formula->constants[found], &value) != 0)
		found++;
	if (found == formula->constant_count)
	{
		formula->constants = gms_realloc(formula->constants, (size_t) (found + 1) * sizeof value);
		formula->constants[formula->constant_count++] = value;
	}
	push_step(compiler, (GmsStep){GMS_CONSTANT, found, 0});
}

static bool
push_leaf(Compiler *compiler, const char *word)
{
	GmsMoment moment = GMS_ROWS;

	while (moment < GMS_MOMENTS && !is_word(word, moment_names[moment]))
		moment++;
	if (moment < GMS_MOMENTS)
		push_step(compiler, (GmsStep){GMS_SUM, use_sum(compiler, moment), 0});
	else if (is_word(word, "pivot_x"))
		push_step(compiler, (GmsStep){GMS_PIVOT, use_sum(compiler, GMS_X), 0});
	else if (is_word(word, "pivot_y"))
		push_step(compiler, (GmsStep){GMS_PIVOT, use_sum(compiler, GMS_Y), 0});
	else if (is_word(word, "null"))
		push_step(compiler, (GmsStep){GMS_NULL, 0, 0});
	else
		return false;
	return true;
}

static bool
push_operation(Compiler *compiler, const char *word)
{
	for (GmsOperation operation = GMS_SQRT; operation <= GMS_COALESCE; operation++)
		if (is_word(word, operation_names[operation]))
		{
			int right = pop(compiler);

			push_step(compiler,
					  (GmsStep){operation, operation >= GMS_ADD ? pop(compiler) : right, right});
			return true;
		}
	return false;
}

static bool
expand_macro(Compiler *compiler, const char *word)
{
	const Macro *macro = find_macro(aggregates, LENGTH(aggregates), word);
	int operands[MAX_OPERANDS];

	if (!macro)
		macro = find_macro(functions, LENGTH(functions), word);
	if (!macro)
		return false;
	for (int i = macro->operands - 1; i >= 0; i--)
		operands[i] = pop(compiler);
	compile_words(compiler, macro->program, operands, macro->operands);
	return true;
}

static void
compile_words(Compiler *compiler, const char *program, const int *operands, int count)
{
	for (const char *word = program; *word && !compiler->failed; word += strcspn(word, " ") + 1)
	{
		const char *name_end = word + strcspn(word, " :");

		if (*name_end == ':')
			choose_sample(compiler, name_end + 1);
		if (word[0] == '$' && word[1] >= '0' && word[1] < '0' + count)
			push(compiler, operands[word[1] - '0']);
		else if (!push_leaf(compiler, word) && !push_operation(compiler, word) &&
				 !expand_macro(compiler, word))
			push_constant(compiler, word);
	}
}

GmsFormula *
gms_formula_compile(const char *program)
{
	GmsFormula *formula = gms_alloc(sizeof *formula);
	Compiler compiler = {.formula = formula};

	formula->steps = gms_alloc(GMS_MAX_STEPS * sizeof(GmsStep));
	if (program[0] != '\0' && program[strlen(program) - 1] == ' ')
		compile_words(&compiler, program, NULL, 0);
	formula->result = pop(&compiler);
	if (!compiler.failed && compiler.depth == 0)
		return formula;
	gms_formula_free(formula);
	return NULL;
}

void
gms_formula_free(GmsFormula *formula)
{
	gms_free(formula->steps);
	gms_free(formula->constants);
	gms_free(formula);
}
