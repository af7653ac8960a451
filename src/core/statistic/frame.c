#include "core/statistic/frame.h"

#include <math.h>
#include <string.h>

#include "core/statistic/bound.h"
#include "core/statistic/sums.h"

/* Each row of the axes is sent as whole multiples of a power of two. */
#define AXIS_BITS 13
#define MAX_AXIS_EXPONENT 900

/* A mean may be this many spreads from its pivot. */
#define PIVOT_SLACK 4

/* A fit takes this many rounds, and drifts for each sum. It keeps a little of the old shape. */
#define ROUNDS_PER_FIT 8
#define DRIFTS_PER_SUM 3
#define OLD_SHAPE_WEIGHT 0.1

/* A drift counts as at most this many times the typical, so that no outlier sets the shape. */
#define LONGEST_DRIFT 2

/* A new frame is sent if it brings the drifts' mean square down to this, at equal volume. */
#define WORTHWHILE_MISFIT 0.6

/* A sum that never moves keeps this part of the room that its spread suggests. */
#define LEAST_RELATIVE_AXIS 0x1p-10

void
gms_frame_reset(GmsFrame *frame, const GmsFormula *formula)
{
	*frame = (GmsFrame){.size = formula->sum_count};
	for (int i = 0; i < frame->size; i++)
		frame->axes[i][i] = 1;
}

static bool
has_pivot(const GmsFormula *formula, int sum)
{
	return formula->sums[sum].moment == GMS_X || formula->sums[sum].moment == GMS_Y;
}

static double
row_size(const GmsFrame *frame, int row)
{
	double size = 0;

	for (int column = 0; column <= row; column++)
		size = fmax(size, fabs(frame->axes[row][column]));
	return size;
}

static int
row_exponent(const GmsFrame *frame, int row)
{
	return (int) fmax(-MAX_AXIS_EXPONENT,
					  fmin(logb(row_size(frame, row)) + 1 - AXIS_BITS, MAX_AXIS_EXPONENT));
}

/* Leaves what gms_frame_put can send exactly, whatever the axes held. */
static void
round_axes(GmsFrame *frame)
{
	const double most = (1 << AXIS_BITS) - 1;

	for (int row = 0; row < frame->size; row++)
	{
		int exponent = row_exponent(frame, row);

		for (int column = 0; column <= row; column++)
		{
			double *entry = &frame->axes[row][column];
			double units = fmin(round(ldexp(*entry, -exponent)), most);

			*entry = ldexp(fmax(units, column == row ? 1 : -most), exponent);
		}
	}
}

void
gms_frame_put(GmsBuffer *out, const GmsFrame *frame, const GmsFormula *formula)
{
	for (int row = 0; row < frame->size; row++)
	{
		int exponent = row_exponent(frame, row);

		if (has_pivot(formula, row))
			gms_put_double(out, frame->pivots[row]);
		gms_put_signed(out, exponent);
		for (int column = 0; column <= row; column++)
			gms_put_signed(out, (int64_t) ldexp(frame->axes[row][column], -exponent));
	}
}

static int
get_within(GmsReader *in, int most)
{
	return (int) gms_unzigzag(gms_get_bounded(in, gms_zigzag(most)));
}

void
gms_frame_get(GmsReader *in, GmsFrame *frame, const GmsFormula *formula)
{
	for (int row = 0; row < frame->size; row++)
	{
		int exponent;

		if (has_pivot(formula, row))
			frame->pivots[row] = gms_get_double(in);
		exponent = get_within(in, MAX_AXIS_EXPONENT);
		for (int column = 0; column <= row; column++)
			frame->axes[row][column] = ldexp(get_within(in, 1 << AXIS_BITS), exponent);
		in->failed |= !isfinite(frame->pivots[row]) || frame->axes[row][row] <= 0;
	}
}

void
gms_frame_sums(const GmsFrame *frame, const GmsFormula *formula, const int64_t *counters,
			   double *sums)
{
	GmsRatio exact[GMS_MAX_SUMS];

	gms_sums_read(formula, counters, frame->pivots, exact);
	for (int i = 0; i < frame->size; i++)
		sums[i] = (double) gms_ratio_approximate(&exact[i]);
}

double
gms_frame_locate(const GmsFrame *frame, double *vector)
{
	double length = 0;

	for (int row = 0; row < frame->size; row++)
	{
		vector[row] =
			(vector[row] - gms_dot(frame->axes[row], vector, row)) / frame->axes[row][row];
		length = hypot(length, vector[row]);
	}
	return length;
}

double
gms_fitter_observe(GmsFitter *fitter, const GmsFrame *frame, const GmsFormula *formula,
				   const int64_t *drift)
{
	double place[GMS_MAX_SUMS] = {0};
	double length;
	double scale;

	gms_frame_sums(frame, formula, drift, place);
	length = gms_frame_locate(frame, place);
	if (length == 0 || !isfinite(length))
		return 0;
	fitter->drifts++;
	fitter->typical_length += (length - fitter->typical_length) / fitter->drifts;
	scale = fmax(length, LONGEST_DRIFT * fitter->typical_length);
	fitter->weight += pow(length / scale, 2);
	for (int row = 0; row < frame->size; row++)
		for (int column = 0; column <= row; column++)
			fitter->covariance[row][column] += place[row] / scale * (place[column] / scale);
	return length;
}

/* The mean of a sum's values, and their standard deviation or else a guess at their size. */
static void
describe_values(const GmsFormula *formula, const GmsRatio *sums, int sum, double *mean,
				double *spread)
{
	const int *kin = formula->samples[formula->sums[sum].sample].sums;
	int squares = kin[formula->sums[sum].moment == GMS_X ? GMS_XX : GMS_YY];
	GmsRatio average = gms_ratio_divide(&sums[sum], &sums[kin[GMS_ROWS]]);

	*mean = (double) gms_ratio_approximate(&average);
	*mean = isfinite(*mean) ? *mean : 0;
	*spread = fabs(*mean);
	if (squares >= 0)
	{
		GmsRatio square = gms_ratio_multiply(&average, &average);
		GmsRatio variance = gms_ratio_divide(&sums[squares], &sums[kin[GMS_ROWS]]);

		variance = gms_ratio_subtract(&variance, &square);
		*spread = (double) sqrtl(gms_ratio_approximate(&variance));
	}
	*spread = isnormal(*spread) ? *spread : 1;
}

/* A frame whose pivots are the means, and whose axes are what one row typically adds. */
static void
guess_frame(GmsFrame *frame, const GmsFormula *formula, const int64_t *total)
{
	GmsRatio sums[GMS_MAX_SUMS];

	gms_frame_reset(frame, formula);
	gms_sums_read(formula, total, NULL, sums);
	for (int i = 0; i < frame->size; i++)
	{
		GmsMoment moment = formula->sums[i].moment;
		const int *kin = formula->samples[formula->sums[i].sample].sums;
		int first = kin[moment == GMS_YY ? GMS_Y : GMS_X];
		int second = kin[moment == GMS_XX ? GMS_X : GMS_Y];

		if (has_pivot(formula, i))
			describe_values(formula, sums, i, &frame->pivots[i], &frame->axes[i][i]);
		else if (moment != GMS_ROWS)
			frame->axes[i][i] = frame->axes[first][first] * frame->axes[second][second];
	}
	round_axes(frame);
}

static bool
pivots_have_strayed(const GmsFrame *frame, const GmsFrame *guess)
{
	for (int i = 0; i < frame->size; i++)
		if (fabs(frame->pivots[i] - guess->pivots[i]) > PIVOT_SLACK * guess->axes[i][i])
			return true;
	return false;
}

/* The axes in which the observed drifts would have no favoured direction, by Cholesky's method.
 * They are added to zeros. */
static void
ideal_axes(const GmsFitter *fitter, const GmsFrame *frame, GmsMatrix ideal)
{
	GmsMatrix root = {{0}};

	for (int row = 0; row < frame->size; row++)
		for (int column = 0; column <= row; column++)
		{
			double rest = fitter->covariance[row][column] * frame->size / fitter->weight -
						  gms_dot(root[row], root[column], column);

			root[row][column] =
				column == row ? sqrt(rest + OLD_SHAPE_WEIGHT) : rest / root[column][column];
		}
	for (int row = 0; row < frame->size; row++)
		for (int column = 0; column < frame->size; column++)
			for (int i = column; i <= row; i++)
				ideal[row][column] += frame->axes[row][i] * root[i][column];
}

/* The mean square of drifts that have the ideal's covariance, at the ideal's volume; 1 at best. */
static double
misfit(const GmsFrame *frame, GmsMatrix ideal)
{
	double squares = 0;
	double log_volume = 0;

	for (int column = 0; column < frame->size; column++)
	{
		double axis[GMS_MAX_SUMS] = {0};

		for (int row = 0; row < frame->size; row++)
			axis[row] = ideal[row][column];
		squares += pow(gms_frame_locate(frame, axis), 2);
		log_volume += log(frame->axes[column][column] / ideal[column][column]);
	}
	return squares / frame->size * exp(2 * log_volume / frame->size);
}

static void
widen_thin_axes(GmsFrame *frame, const GmsFrame *guess)
{
	double scale = 0;

	for (int i = 0; i < frame->size; i++)
		scale = fmax(scale, row_size(frame, i) / guess->axes[i][i]);
	for (int i = 0; i < frame->size; i++)
		frame->axes[i][i] =
			fmax(frame->axes[i][i], LEAST_RELATIVE_AXIS * scale * guess->axes[i][i]);
}

bool
gms_fitter_refit(GmsFitter *fitter, GmsFrame *frame, const GmsFormula *formula,
				 const int64_t *total)
{
	GmsFrame guess;
	GmsFrame fitted = *frame;
	GmsMatrix ideal = {{0}};

	guess_frame(&guess, formula, total);
	if (!fitter->has_frame || pivots_have_strayed(frame, &guess))
	{
		*fitter = (GmsFitter){.has_frame = true};
		*frame = guess;
		return true;
	}
	if (++fitter->rounds < ROUNDS_PER_FIT || fitter->drifts < DRIFTS_PER_SUM * frame->size)
		return false;

	ideal_axes(fitter, frame, ideal);
	*fitter = (GmsFitter){.has_frame = true};
	memcpy(fitted.axes, ideal, sizeof ideal);
	widen_thin_axes(&fitted, &guess);
	round_axes(&fitted);
	if (!(misfit(&fitted, ideal) < WORTHWHILE_MISFIT * misfit(frame, ideal)))
		return false;
	*frame = fitted;
	return true;
}
