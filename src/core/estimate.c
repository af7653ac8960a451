/*
 * One row's inner product is unbiased, with variance at most (F_left * F_right + J^2) / width,
 * where F is a side's self-join size and J is the join size.
 */
#include "core/estimate.h"

#include <math.h>

#include "core/counter_codec.h"
#include "core/memory.h"
#include "core/vector.h"

#define BISECTIONS 48
#define MOST_COLLISIONS 256.0

/* Found by simulation, which test_intervals.c repeats. Fewer rows have too rough a mean. */
#define NARROWED_SHARE 0.69
#define LEAST_DEPTH_TO_NARROW 7

double
gms_median(double *values, int count)
{
	for (int i = 1; i < count; i++)
	{
		double value = values[i];
		int place = i;

		for (; place > 0 && values[place - 1] > value; place--)
			values[place] = values[place - 1];
		values[place] = value;
	}
	return count % 2 ? values[count / 2] : (values[count / 2 - 1] + values[count / 2]) / 2;
}

static double
median_product(const int64_t *left, const int64_t *right, GmsShape shape, int columns)
{
	double products[GMS_MAX_DEPTH] = {0};
	size_t width = (size_t) shape.width;

	for (int row = 0; row < shape.depth; row++)
		products[row] = gms_vector_dot(left + row * width, right + row * width, (size_t) columns);
	return gms_median(products, shape.depth);
}

double
gms_join_size(const int64_t *left, const int64_t *right, GmsShape shape)
{
	return median_product(left, right, shape, shape.width);
}

double
gms_unpinned_self_join(const int64_t *vector, GmsShape shape)
{
	return median_product(vector, vector, shape, shape.width - shape.pinned);
}

double
gms_mean_join_size(const int64_t *left, const int64_t *right, GmsShape shape)
{
	return gms_vector_dot(left, right, gms_shape_counters(shape)) / shape.depth;
}

static bool
begin_packed_rows(GmsReader *in, GmsShape shape)
{
	GmsEntryReader entries;

	return shape.width % GMS_PACKED_BLOCK == 0 &&
		   !gms_entries_begin(&entries, in, gms_shape_counters(shape));
}

bool
gms_packed_join_size(GmsReader left, GmsReader right, GmsShape shape, double *estimate)
{
	double products[GMS_MAX_DEPTH] = {0};
	size_t width = (size_t) shape.width;
	int64_t *rows;

	if (!begin_packed_rows(&left, shape) || !begin_packed_rows(&right, shape))
		return false;
	rows = gms_alloc(2 * width * sizeof(int64_t));
	for (int row = 0; row < shape.depth; row++)
	{
		gms_vector_unpack(rows, &left, width);
		gms_vector_unpack(rows + width, &right, width);
		products[row] = gms_vector_dot(rows, rows + width, width);
	}
	gms_free(rows);
	*estimate = gms_median(products, shape.depth);
	return gms_finished(&left) && gms_finished(&right);
}

/* The chance that most of an odd number of rows err, if each does with chance `row_chance`. */
static double
majority_chance(int rows, double row_chance)
{
	double ways = 1;
	double sum = 0;

	for (int erring = rows; 2 * erring > rows; erring--)
	{
		sum += ways * pow(row_chance, erring) * pow(1 - row_chance, rows - erring);
		ways = ways * erring / (rows - erring + 1);
	}
	return sum;
}

/* The chance of each row's erring at which most rows err with chance `chance`. */
static double
row_chance_for_majority(int rows, double chance)
{
	double low = log(chance) - log(2) * rows;
	double high = 0;

	for (int i = 0; i < BISECTIONS; i++)
	{
		double middle = (low + high) / 2;

		*(majority_chance(rows, exp(middle)) > chance ? &high : &low) = middle;
	}
	return exp(low);
}

/* The chance that a Poisson number of random signs, `mean` on average, has a positive sum. */
static double
positive_sum_chance(double mean)
{
	double term = 1;
	double ties = 0;

	for (int pairs = 1; term > ties * 0x1p-53; pairs++)
	{
		term *= mean * mean / (4.0 * pairs * pairs);
		ties += term;
	}
	return (-expm1(-mean) - exp(-mean) * ties) / 2;
}

/*
 * How many of one row's standard deviations the median stays within.
 *
 * A normal error would be too kind. The hard case is a few equally heavy keys: a row's error is
 * then a Poisson number of collisions, each of one size and a random sign. At a mean of m
 * collisions one of them is 1 / sqrt(m) deviations, so find the least m at which the median is
 * moved too often. The mean of the middle two of an even depth is no worse than one row fewer.
 */
static double
compute_deviations(int depth, double confidence)
{
	double row_chance = row_chance_for_majority(depth - 1 + depth % 2, (1 - confidence) / 2);
	double low = log(row_chance);
	double high = log(MOST_COLLISIONS);

	for (int i = 0; i < BISECTIONS; i++)
	{
		double middle = (low + high) / 2;

		*(positive_sum_chance(exp(middle)) > row_chance ? &high : &low) = middle;
	}
	return exp(-low / 2);
}

static double
median_deviations(int depth, double confidence)
{
	static struct
	{
		double confidence;
		double deviations;
	} latest[GMS_MAX_DEPTH + 1];

	if (latest[depth].confidence != confidence)
	{
		latest[depth].deviations = compute_deviations(depth, confidence);
		latest[depth].confidence = confidence;
	}
	return latest[depth].deviations;
}

/* A self-join's error, as a share of the true answer. */
static double
relative_error(GmsShape shape, double confidence)
{
	return median_deviations(shape.depth, confidence) * sqrt(2.0 / shape.width);
}

GmsInterval
gms_self_join_interval(double estimate, GmsShape shape, double confidence)
{
	double error = relative_error(shape, confidence);

	return (GmsInterval){estimate, estimate / (1 + error),
						 error < 1 ? estimate / (1 - error) : INFINITY};
}

GmsInterval
gms_join_interval(double estimate, double left_self_join, double right_self_join, GmsShape shape,
				  double confidence)
{
	double error = relative_error(shape, confidence);
	double margin = INFINITY;

	/* The variance is itself estimated, so take the high end of what it may be. */
	if (error < 1)
		margin = error / (1 - error) *
				 sqrt((left_self_join * right_self_join + estimate * estimate) / 2);
	return (GmsInterval){estimate, estimate - margin, estimate + margin};
}

/*
 * The median errs by much only if most rows err the same way, and then the mean lies on the side
 * of the truth. So keep the part of the interval that is nearest to the mean.
 */
GmsInterval
gms_interval_given_mean(GmsInterval interval, double mean, GmsShape shape)
{
	double width = NARROWED_SHARE * (interval.high - interval.low);
	double low = fmax(fmin(mean - width / 2, interval.high - width), interval.low);

	if (shape.depth < LEAST_DEPTH_TO_NARROW || !isfinite(width))
		return interval;
	return (GmsInterval){interval.estimate, fmin(low, interval.estimate),
						 fmax(low + width, interval.estimate)};
}

/* A row's variance is at most F / width, and F is itself estimated. */
double
gms_frequency_margin(double self_join, GmsShape shape, double confidence)
{
	return median_deviations(shape.depth, confidence) *
		   sqrt(gms_self_join_interval(self_join, shape, confidence).high / shape.width);
}

GmsInterval
gms_interval_of_count(GmsInterval interval)
{
	return (GmsInterval){fmax(interval.estimate, 0), fmax(interval.low, 0), fmax(interval.high, 0)};
}

/* By Chebyshev's inequality a row errs with chance at most 2 / (width * epsilon^2). */
bool
gms_shape_for_error(double epsilon, double delta, GmsShape *shape)
{
	double fewest = GMS_MAX_COUNTERS + 1;

	for (int depth = 1; depth <= GMS_MAX_DEPTH; depth += 2)
	{
		double width = ceil(2 / (epsilon * epsilon * row_chance_for_majority(depth, delta)));

		if (width <= GMS_MAX_WIDTH && width * depth < fewest)
		{
			fewest = width * depth;
			*shape = (GmsShape){depth, (int) width, 0};
		}
	}
	return fewest <= GMS_MAX_COUNTERS;
}
