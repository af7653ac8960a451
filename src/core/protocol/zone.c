#include "core/protocol/zone.h"

#include <math.h>
#include <string.h>

#include "core/estimate.h"
#include "core/memory.h"
#include "core/protocol/hyperbola.h"

/* The band's margin for rounding covers that of the sums only if it is this part of their size. */
#define LEAST_ROOM 1e-8
#define LEAST_CLEARANCE 1e-9
#define MOST_LINEAR_SIZE 0x1p62

/* A row that meets a condition, and the shortest change that would end that. */
typedef struct RowExit
{
	int row;
	double square;
	double changes[GMS_MAX_PARTS];
} RowExit;

static double
row_product(const GmsZone *zone, int row, const double *left, const double *right)
{
	size_t start = (size_t) row * zone->rows.width;
	double product = 0;

	for (size_t at = start; at < start + zone->rows.width; at++)
		product += left[at] * right[at];
	return product;
}

void
gms_zone_init(GmsZone *zone, const GmsProblem *problem)
{
	size_t counters = gms_shape_counters(problem->shape);

	*zone = (GmsZone){.problem = problem,
					  .rows = gms_problem_rows(problem),
					  .parts = gms_function_inputs(problem->function)};
	for (int part = 0; part < zone->parts; part++)
		zone->axes[part] = gms_alloc(counters * sizeof(double));
	if (!gms_problem_is_linear(problem))
		return;
	for (size_t at = 0; at < counters; at++)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every function has a first part */
		zone->axes[0][at] = (double) problem->constant[at];
	for (int row = 0; row < zone->rows.count; row++)
		zone->axis_lengths[row][0] = sqrt(row_product(zone, row, zone->axes[0], zone->axes[0]));
}

void
gms_zone_free(GmsZone *zone)
{
	for (int part = 0; part < zone->parts; part++)
		gms_free(zone->axes[part]);
}

static void
add_condition(GmsZone *zone, int side, double threshold, int quorum)
{
	bool is_vacuous = zone->problem->function == GMS_SELF_JOIN && side > 0 && threshold <= 0;

	if (isfinite(threshold) && !is_vacuous)
		zone->conditions[zone->condition_count++] = (GmsCondition){side, threshold, quorum};
}

/* The middle row, or each of the middle two, may move as far as the value may. */
static void
set_conditions(GmsZone *zone, double size)
{
	int count = zone->rows.count;
	double scale = zone->rows.scale / (zone->parts == 2 ? 4 : 1);
	double sorted[GMS_MAX_DEPTH];

	memcpy(sorted, zone->values, sizeof(sorted));
	zone->estimate = scale * gms_median(sorted, count);
	zone->band = gms_band(zone->problem, zone->estimate);
	gms_sort_rows(sorted, count);

	double fall = (zone->estimate - zone->band.low) / scale;
	double rise = (zone->band.high - zone->estimate) / scale;

	zone->condition_count = 0;
	for (int rank = (count - 1) / 2; rank <= count / 2; rank++)
	{
		add_condition(zone, 1, sorted[rank] - fall, count - rank);
		add_condition(zone, -1, sorted[rank] + rise, rank + 1);
	}
	zone->clearance = gms_zone_clearance(zone, &zone->reference, NULL);
	if (fmin(fall, rise) < LEAST_ROOM * size || zone->clearance < LEAST_CLEARANCE)
		zone->clearance = 0;
}

static double
over_length(double product, double length)
{
	return length > 0 ? product / length : 0;
}

static void
centre_linear(GmsZone *zone, double size)
{
	for (int row = 0; row < zone->rows.count; row++)
		zone->reference.rows[row][0].along =
			over_length(zone->values[row], zone->axis_lengths[row][0]);
	set_conditions(zone, size);
	if (size > MOST_LINEAR_SIZE)
		zone->clearance = 0;
}

void
gms_zone_centre_on_values(GmsZone *zone, const double *values)
{
	memcpy(zone->values, values, (size_t) zone->rows.count * sizeof(double));
	centre_linear(zone, 0);
}

/* Returns the size of the largest sum's terms. */
static double
measure_linear(GmsZone *zone, const int64_t *reference)
{
	const double *constant = zone->axes[0];
	double most = 0;

	for (int row = 0; row < zone->rows.count; row++)
	{
		double value = 0;
		double size = 0;

		for (size_t i = 0; i < zone->rows.width; i++)
		{
			double term = (double) *reference++ * *constant++;

			value += term;
			size += fabs(term);
		}
		zone->values[row] = value;
		most = fmax(most, size);
	}
	return most;
}

static double
measure_quadratic(GmsZone *zone, int64_t *const *reference)
{
	size_t counters = gms_shape_counters(zone->problem->shape);
	double most = 0;

	for (size_t at = 0; at < counters; at++)
	{
		int64_t right = zone->parts == 2 ? reference[1][at] : 0;

		zone->axes[zone->parts - 1][at] = (double) (reference[0][at] - right);
		zone->axes[0][at] = (double) (reference[0][at] + right);
	}
	for (int row = 0; row < zone->rows.count; row++)
	{
		zone->values[row] = 0;
		for (int part = 0; part < zone->parts; part++)
		{
			double square = row_product(zone, row, zone->axes[part], zone->axes[part]);

			zone->reference.rows[row][part].along = zone->axis_lengths[row][part] = sqrt(square);
			zone->values[row] += part == 0 ? square : -square;
			most = fmax(most, square);
		}
	}
	return most;
}

void
gms_zone_centre(GmsZone *zone, int64_t *const *reference)
{
	if (gms_problem_is_linear(zone->problem))
		centre_linear(zone, measure_linear(zone, reference[0]));
	else
		set_conditions(zone, measure_quadratic(zone, reference));
}

static inline double
input_drift(const GmsDrift *drift, int input, size_t at)
{
	double own = (double) (drift->now[input][at] - drift->then[input][at]);

	if (drift->share == 0)
		return own;
	return own +
		   drift->share * (double) (drift->slack_now[input][at] - drift->slack_then[input][at]);
}

static inline double
part_drift(const GmsZone *zone, const GmsDrift *drift, int part, size_t at)
{
	double left = input_drift(drift, 0, at);

	if (zone->parts == 1)
		return left;
	return part == 0 ? left + input_drift(drift, 1, at) : left - input_drift(drift, 1, at);
}

void
gms_zone_sum(const GmsZone *zone, const GmsDrift *drift, GmsDriftSums *sums)
{
	for (int row = 0; row < zone->rows.count; row++)
		for (int part = 0; part < zone->parts; part++)
		{
			size_t start = (size_t) row * zone->rows.width;
			double product = 0;
			double square = 0;

			for (size_t at = start; at < start + zone->rows.width; at++)
			{
				double value = part_drift(zone, drift, part, at);

				product += value * zone->axes[part][at];
				square += value * value;
			}
			sums->products[row][part] = product;
			sums->squares[row][part] = square;
		}
}

void
gms_zone_sum_key(const GmsZone *zone, const GmsDrift *drift, int input, int64_t weight,
				 const GmsCell *cells, GmsDriftSums *sums)
{
	GmsShape shape = zone->problem->shape;

	for (int line = 0; line < shape.depth; line++)
		for (int part = 0; part < zone->parts; part++)
		{
			int row = zone->rows.count > 1 ? line : 0;
			size_t at = (size_t) line * (size_t) shape.width + cells[line].column;
			double change = (double) weight * (input + part == 2 ? -1 : 1) * cells[line].sign;

			sums->products[row][part] += change * zone->axes[part][at];
			sums->squares[row][part] += change * (2 * part_drift(zone, drift, part, at) - change);
		}
}

double
gms_zone_drift_length(const GmsZone *zone, const GmsDriftSums *sums)
{
	double square = 0;

	for (int row = 0; row < zone->rows.count; row++)
		for (int part = 0; part < zone->parts; part++)
			square += sums->squares[row][part];
	return square > 0 ? sqrt(square) : 0;
}

void
gms_zone_locate(const GmsZone *zone, const GmsDriftSums *sums, double times, GmsPoint *point)
{
	for (int row = 0; row < zone->rows.count; row++)
		for (int part = 0; part < zone->parts; part++)
		{
			double along = over_length(sums->products[row][part], zone->axis_lengths[row][part]);
			double across = sums->squares[row][part] - along * along;

			point->rows[row][part] =
				(GmsPlace){zone->reference.rows[row][part].along + times * along,
						   across > 0 ? times * sqrt(across) : 0};
		}
}

double
gms_place_length(GmsPlace place)
{
	return sqrt(place.along * place.along + place.across * place.across);
}

/* Returns false if the row does not meet the condition. */
static bool
find_exit(const GmsZone *zone, const GmsCondition *condition, const GmsPlace *places, RowExit *exit)
{
	double threshold = condition->threshold;
	double value;

	if (gms_problem_is_linear(zone->problem))
	{
		double length = zone->axis_lengths[exit->row][0];

		value = places[0].along * length;
		exit->changes[0] = length > 0 ? (threshold - value) / length : GMS_FAR;
	}
	else if (zone->parts == 1)
	{
		double length = gms_place_length(places[0]);

		value = length * length;
		exit->changes[0] = sqrt(threshold) - length;
	}
	else
	{
		GmsPair from = {gms_place_length(places[0]), gms_place_length(places[1])};
		GmsPair to = gms_hyperbola_nearest(from, threshold);

		value = (from.x - from.y) * (from.x + from.y);
		exit->changes[0] = to.x - from.x;
		exit->changes[1] = to.y - from.y;
	}
	exit->square = exit->changes[0] * exit->changes[0] + exit->changes[1] * exit->changes[1];
	return condition->side * (value - threshold) >= 0;
}

/* The rows that must leave to break the quorum, cheapest first. Returns how many they are. */
static int
cheapest_exits(const GmsZone *zone, const GmsCondition *condition, const GmsPoint *point,
			   RowExit *exits)
{
	int count = 0;

	for (int row = 0; row < zone->rows.count; row++)
	{
		RowExit exit = {.row = row};
		int place = count;

		if (!find_exit(zone, condition, point->rows[row], &exit))
			continue;
		for (; place > 0 && exits[place - 1].square > exit.square; place--)
			exits[place] = exits[place - 1];
		exits[place] = exit;
		count++;
	}
	return count - condition->quorum + 1;
}

static void
trace_way(const RowExit *exits, int count, GmsPoint *way)
{
	*way = (GmsPoint){0};
	for (int i = 0; i < count; i++)
		for (int part = 0; part < GMS_MAX_PARTS; part++)
			way->rows[exits[i].row][part].along = exits[i].changes[part];
}

double
gms_zone_clearance(const GmsZone *zone, const GmsPoint *point, GmsPoint *way)
{
	double least = GMS_FAR * GMS_FAR;
	RowExit exits[GMS_MAX_DEPTH] = {0};

	if (way)
		*way = (GmsPoint){0};
	for (int i = 0; i < zone->condition_count; i++)
	{
		int count = cheapest_exits(zone, &zone->conditions[i], point, exits);
		double square = 0;

		for (int exit = 0; exit < count; exit++)
			square += exits[exit].square;
		if (square < least && way)
			trace_way(exits, count, way);
		least = fmin(least, square);
	}
	return sqrt(least);
}
