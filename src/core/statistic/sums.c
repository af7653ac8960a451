#include "core/statistic/sums.h"

#include <math.h>

#include "core/column_hash.h"

#define VALUES 2

/* Which of x and y a moment multiplies; -1 for neither. */
static const int factors[GMS_MOMENTS][VALUES] = {{-1, -1}, {0, -1}, {1, -1},
												 {0, 0},   {1, 1},	{0, 1}};

static int
oddity_column(const GmsFormula *formula, int sample, int value, GmsAddendKind kind)
{
	return formula->sample_count + (sample * VALUES + value) * GMS_FINITE + (int) kind;
}

static int
limb_column(const GmsFormula *formula, int lane, int place)
{
	return formula->sample_count * (1 + VALUES * GMS_FINITE) +
		   (place + GMS_UNIT_PLACE) * formula->lane_count + lane;
}

GmsShape
gms_sums_shape(const GmsFormula *formula)
{
	return (GmsShape){1, limb_column(formula, 0, GMS_UNIT_PLACE), 0};
}

static GmsUpdate
update_of(const GmsFormula *formula, int column, int64_t weight)
{
	return (GmsUpdate){gms_hash_of_column(column, gms_sums_shape(formula).width), weight};
}

static int
put_limbs(const GmsFormula *formula, int sum, const GmsAddend *addend, GmsUpdate *updates)
{
	int count = 0;

	for (int i = 0; i < addend->count; i++)
		if (addend->limbs[i] != 0)
			updates[count++] = update_of(
				formula, limb_column(formula, formula->sums[sum].lane, addend->lowest + i),
				addend->limbs[i]);
	return count;
}

int
gms_sums_of_row(const GmsFormula *formula, int sample, const GmsAddend *values, GmsUpdate *updates)
{
	int count = 0;

	updates[count++] = update_of(formula, sample, 1);
	for (GmsMoment moment = GMS_X; moment < GMS_MOMENTS; moment++)
	{
		int sum = formula->samples[sample].sums[moment];
		int first = factors[moment][0];
		int second = factors[moment][1];
		GmsAddend product;

		if (sum < 0)
			continue;
		if (second < 0 && values[first].kind != GMS_FINITE)
			updates[count++] =
				update_of(formula, oddity_column(formula, sample, first, values[first].kind), 1);
		else if (second < 0)
			count += put_limbs(formula, sum, &values[first], updates + count);
		else if (values[first].kind == GMS_FINITE && values[second].kind == GMS_FINITE)
		{
			gms_addend_multiply(&product, &values[first], &values[second]);
			count += put_limbs(formula, sum, &product, updates + count);
		}
	}
	return count;
}

/* The sum of the values that are not finite, or zero. */
static double
sum_of_oddities(const GmsFormula *formula, const int64_t *counters, int sample, int value)
{
	static const double oddities[GMS_FINITE] = {NAN, INFINITY, -INFINITY};
	double sum = 0;

	for (GmsAddendKind kind = 0; value >= 0 && kind < GMS_FINITE; kind++)
		if (counters[oddity_column(formula, sample, value, kind)] != 0)
			sum += oddities[kind];
	return sum;
}

static GmsRatio
read_sum(const GmsFormula *formula, const int64_t *counters, GmsSum sum)
{
	double first = sum_of_oddities(formula, counters, sum.sample, factors[sum.moment][0]);
	double second = sum_of_oddities(formula, counters, sum.sample, factors[sum.moment][1]);

	if (sum.moment == GMS_ROWS)
		return gms_ratio_of_integer(counters[sum.sample]);
	if (first != 0 || second != 0)
		return gms_ratio(sum.moment < GMS_XX ? first : NAN);
	return gms_ratio_of_limbs(counters + limb_column(formula, sum.lane, -GMS_UNIT_PLACE),
							  GMS_PLACES, formula->lane_count, formula->samples[sum.sample].radix,
							  -GMS_UNIT_PLACE);
}

static void
subtract_multiple(GmsRatio *sum, double pivot, const GmsRatio *lower)
{
	GmsRatio product;

	if (pivot == 0)
		return;
	product = gms_ratio(pivot);
	product = gms_ratio_multiply(&product, lower);
	*sum = gms_ratio_subtract(sum, &product);
}

/* With pivots p and q, the sum of (x - p)(y - q) is that of xy, less p of y, less q of x - p. */
static void
centre_sample(const GmsSample *sample, const double *pivots, GmsRatio *sums)
{
	const int *values = &sample->sums[GMS_X];

	for (GmsMoment moment = GMS_XX; moment < GMS_MOMENTS; moment++)
		if (sample->sums[moment] >= 0)
			subtract_multiple(&sums[sample->sums[moment]], pivots[values[factors[moment][0]]],
							  &sums[values[factors[moment][1]]]);
	for (int value = 0; value < VALUES; value++)
		if (values[value] >= 0)
			subtract_multiple(&sums[values[value]], pivots[values[value]],
							  &sums[sample->sums[GMS_ROWS]]);
	for (GmsMoment moment = GMS_XX; moment < GMS_MOMENTS; moment++)
		if (sample->sums[moment] >= 0)
			subtract_multiple(&sums[sample->sums[moment]], pivots[values[factors[moment][1]]],
							  &sums[values[factors[moment][0]]]);
}

void
gms_sums_read(const GmsFormula *formula, const int64_t *counters, const double *pivots,
			  GmsRatio *sums)
{
	for (int i = 0; i < formula->sum_count; i++)
		sums[i] = read_sum(formula, counters, formula->sums[i]);
	for (int i = 0; pivots && i < formula->sample_count; i++)
		centre_sample(&formula->samples[i], pivots, sums);
}

void
gms_sums_carry(const GmsFormula *formula, int64_t *counters)
{
	for (const GmsSum *sum = formula->sums; sum < formula->sums + formula->sum_count; sum++)
		if (sum->moment != GMS_ROWS)
			gms_limbs_carry(counters + limb_column(formula, sum->lane, -GMS_UNIT_PLACE), GMS_PLACES,
							formula->lane_count, formula->samples[sum->sample].radix);
}
