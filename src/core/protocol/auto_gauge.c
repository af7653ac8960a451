#include "core/protocol/auto_gauge.h"

#include <math.h>

/* A report counts in ticks, each an eighth of the budget or, if that is less, 1. */
#define TICK_BITS 3
#define MOST_TICKS (INT64_C(1) << 40)
#define LONGEST_STREAK 8
/* The part of its budget that a row may lose by a report left out, or by one shared with all rows.
 */
#define BEARABLE_LOSS 0.5

typedef struct Tick
{
	int64_t mantissa;
	int shift;
} Tick;

typedef struct Report
{
	bool is_exact; /* if so, `changes` is sent as it is */
	bool rows_differ;
	int64_t common;
	int64_t ticks[GMS_MAX_DEPTH];
	GmsWide *changes;
} Report;

static Tick
tick_at(int level)
{
	int shift = gms_level_exponent(level) - TICK_BITS;

	if (gms_level_value(level) < 1 << TICK_BITS)
		return (Tick){1, 0};
	if (shift < 0)
		return (Tick){gms_level_mantissa(level) >> -shift, 0};
	return (Tick){gms_level_mantissa(level), shift};
}

static GmsWide
code_wide(GmsCoder *coder, GmsWide value)
{
	bool is_negative = gms_code_raw(coder, value.limbs[GMS_WIDE_LIMBS - 1] >> 63, 1);
	GmsWide magnitude = is_negative ? gms_wide_difference(gms_wide(0), value) : value;
	int length = 0;

	for (int limb = 0; limb < GMS_WIDE_LIMBS; limb++)
		if (magnitude.limbs[limb])
			length = 64 * limb + gms_bit_length(magnitude.limbs[limb]);
	length = (int) gms_code_number(coder, &(GmsNumberModel){0}, (uint64_t) length,
								   64 * GMS_WIDE_LIMBS - 1);
	for (int limb = 0; limb < GMS_WIDE_LIMBS; limb++, length -= 64)
		magnitude.limbs[limb] =
			gms_code_raw(coder, magnitude.limbs[limb], length < 64 ? length : 64);
	return is_negative ? gms_wide_difference(gms_wide(0), magnitude) : magnitude;
}

static void
code_report(GmsCoder *coder, GmsGaugeModel *model, int depth, Tick tick, Report *report)
{
	if (gms_code_bit(coder, &model->is_exact, report->is_exact))
	{
		for (int row = 0; row < depth; row++)
			report->changes[row] = code_wide(coder, report->changes[row]);
		return;
	}
	report->common = gms_code_signed(coder, &model->common, report->common, 2 * MOST_TICKS);
	if (depth > 1)
		report->rows_differ = gms_code_bit(coder, &model->rows_differ, report->rows_differ);
	for (int row = 0; row < depth; row++)
	{
		int64_t ticks = report->common;

		if (report->rows_differ)
			ticks +=
				gms_code_signed(coder, &model->own, report->ticks[row] - ticks, 4 * MOST_TICKS);
		report->changes[row] = gms_wide_shift(gms_wide(ticks * tick.mantissa), tick.shift);
	}
}

/* Returns the first error that is further than `distance` from `centre`, less that; or 0. */
static double
find_stray(const GmsGauge *gauge, int depth, double centre, double distance)
{
	for (int row = 0; row < depth; row++)
	{
		double stray = gms_wide_to_double(gauge->errors[row]) - centre;

		if (fabs(stray) > distance)
			return stray;
	}
	return 0;
}

static double
mean_error(const GmsGauge *gauge, int depth)
{
	double sum = 0;

	for (int row = 0; row < depth; row++)
		sum += gms_wide_to_double(gauge->errors[row]);
	return sum / depth;
}

void
gms_gauge_restart(GmsGauge *gauge, int depth, const GmsWide *errors)
{
	for (int row = 0; row < depth; row++)
		gauge->errors[row] = errors[row];
	gauge->mark = mean_error(gauge, depth);
}

bool
gms_gauge_holds(const GmsGauge *gauge, int depth, int level)
{
	return find_stray(gauge, depth, 0, gms_level_value(level)) == 0;
}

/* A scalar that keeps moving one way is reported ahead of itself, and so has longer to run. */
static double
lead_of(const GmsGauge *gauge, int level)
{
	static const double leads[LONGEST_STREAK + 1] = {0, 0, 0.25, 0.5, 0.7, 0.8, 0.9, 0.9, 0.97};
	double lead = floor(leads[gms_magnitude(gauge->streak)] * gms_level_value(level));

	return gauge->streak < 0 ? -lead : lead;
}

bool
gms_gauge_is_stale(const GmsGauge *gauge, int depth, int level)
{
	return !gms_gauge_holds(gauge, depth, level) ||
		   find_stray(gauge, depth, -lead_of(gauge, level),
					  gms_level_value(level) * BEARABLE_LOSS) != 0;
}

double
gms_gauge_observe(GmsGauge *gauge, int depth, int level)
{
	double breach = find_stray(gauge, depth, 0, gms_level_value(level));
	double before = gauge->mark;
	int direction = (breach > 0) - (breach < 0);

	if (gauge->streak * direction < 0)
		gauge->streak = 0;
	if (gauge->streak * direction < LONGEST_STREAK)
		gauge->streak += direction;
	gauge->mark = mean_error(gauge, depth);
	return gauge->mark - before;
}

/* Ticks round against the lead, and rows share a count where that loses little. */
static void
choose_ticks(const GmsGauge *gauge, int depth, int level, Report *report)
{
	Tick tick = tick_at(level);
	double size = ldexp((double) tick.mantissa, tick.shift);
	double lead = lead_of(gauge, level);
	int64_t least = INT64_MAX;
	int64_t most = INT64_MIN;

	for (int row = 0; row < depth; row++)
	{
		double ticks = (gms_wide_to_double(gauge->errors[row]) + lead) / size;

		if (lead != 0)
			ticks = lead > 0 ? floor(ticks) : ceil(ticks);
		report->is_exact |= fabs(ticks) > (double) MOST_TICKS;
		report->ticks[row] = gms_nearest(ticks, MOST_TICKS);
		least = report->ticks[row] < least ? report->ticks[row] : least;
		most = report->ticks[row] > most ? report->ticks[row] : most;
	}
	report->rows_differ = (double) (most - least) * size > gms_level_value(level) * BEARABLE_LOSS;
	if (lead == 0 || report->rows_differ)
		report->common = (least + most) / 2;
	else
		report->common = lead > 0 ? least : most;
}

void
gms_gauge_write(GmsGauge *gauge, GmsCoder *coder, int depth, int level)
{
	GmsWide changes[GMS_MAX_DEPTH];
	Report report = {.changes = changes};

	choose_ticks(gauge, depth, level, &report);
	for (int row = 0; row < depth; row++)
		changes[row] = gauge->errors[row];
	code_report(coder, &gauge->model, depth, tick_at(level), &report);
	for (int row = 0; row < depth; row++)
		gauge->errors[row] = gms_wide_difference(gauge->errors[row], changes[row]);
	gauge->mark = mean_error(gauge, depth);
}

void
gms_gauge_read(GmsGaugeModel *model, GmsCoder *coder, int depth, int level, GmsWide *changes)
{
	Report report = {.changes = changes};

	for (int row = 0; row < depth; row++)
		changes[row] = gms_wide(0);
	code_report(coder, model, depth, tick_at(level), &report);
}
