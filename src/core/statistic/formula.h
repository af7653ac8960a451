/*
 * A statistic's formula: steps of arithmetic on a few sums over the rows.
 *
 * It is compiled from a program, which is text in postfix order with a space after each word:
 * "var_pop:0f 2 * " is twice the variance of sample 0, whose values are floats ("d" for decimals).
 * A sample is the rows that an aggregate takes, with the one or two values x and y of each.
 */
#ifndef GMS_FORMULA_H
#define GMS_FORMULA_H

#include "core/sketch.h"
#include "core/statistic/ratio.h"

#define GMS_MAX_SUMS 32
#define GMS_MAX_STEPS 500

typedef enum GmsMoment
{
	GMS_ROWS,
	GMS_X,
	GMS_Y,
	GMS_XX,
	GMS_YY,
	GMS_XY,
	GMS_MOMENTS
} GmsMoment;

typedef struct GmsSample
{
	uint32_t radix;
	int sums[GMS_MOMENTS]; /* -1 if not kept; a moment's lower ones are kept with it */
} GmsSample;

typedef struct GmsSum
{
	int sample;
	GmsMoment moment;
	int lane; /* its number among the sums that have limbs, which counts of rows do not */
} GmsSum;

typedef enum GmsOperation
{
	/* No operands. A sum is of values less their pivots; any pivots give the same result. */
	GMS_NULL,
	GMS_CONSTANT,
	GMS_SUM,
	GMS_PIVOT,

	GMS_SQRT,
	GMS_LN,
	GMS_EXP,
	GMS_ABS,
	GMS_TRUNCATE,
	GMS_DIVERGENCE,	  /* x ln x - x + 1 */
	GMS_NOT_NEGATIVE, /* x itself, which no rows can make negative */

	GMS_ADD,
	GMS_SUBTRACT,
	GMS_MULTIPLY,
	GMS_DIVIDE,
	GMS_POWER,
	GMS_UNLESS_ZERO, /* the left, but NULL if the right is zero */

	/* These pass over a NULL operand. */
	GMS_GREATEST,
	GMS_LEAST,
	GMS_COALESCE
} GmsOperation;

/* The operands are earlier steps, alike if there is one. With none, `left` is a sum or constant. */
typedef struct GmsStep
{
	GmsOperation operation;
	int left;
	int right;
} GmsStep;

typedef struct GmsFormula
{
	int sample_count;
	int sum_count;
	int lane_count;
	int step_count;
	int constant_count;
	int result; /* a step */
	GmsSample samples[GMS_MAX_SUMS];
	GmsSum sums[GMS_MAX_SUMS];
	GmsStep *steps;
	GmsRatio *constants;
} GmsFormula;

/* Returns NULL if the program is malformed or past the limits. */
extern GmsFormula *gms_formula_compile(const char *program);
extern void gms_formula_free(GmsFormula *formula);

/* Is this the name of an aggregate of PostgreSQL's that programs can use? */
extern bool gms_formula_has_aggregate(const char *name);

static inline bool
gms_operation_is_leaf(GmsOperation operation)
{
	return operation <= GMS_PIVOT;
}

static inline bool
gms_operation_skips_null(GmsOperation operation)
{
	return operation >= GMS_GREATEST;
}

#endif
