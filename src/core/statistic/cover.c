#include "core/statistic/cover.h"

#include <math.h>

#include "core/memory.h"

/* More than the relative error of finding a point's coordinates and going back. */
#define ROUNDING 0x1p-44

/* A moved reference must be this part as far from the edge as its move should have taken it. */
#define CLEARANCE 0.75
#define FURTHEST_MOVE 4
#define OFFSET_BITS 6

static const double origin[GMS_MAX_SUMS];

void
gms_cover_create(GmsCover *cover, const GmsFormula *formula)
{
	cover->formula = formula;
	cover->work = gms_alloc((size_t) (formula->sum_count + formula->step_count) * sizeof(GmsBound));
	gms_frame_reset(&cover->frame, formula);
}

void
gms_cover_destroy(GmsCover *cover)
{
	gms_free(cover->work);
}

void
gms_cover_recentre(GmsCover *cover, const GmsProblem *problem, const int64_t *total)
{
	cover->value = gms_formula_value(cover->formula, total);
	cover->band = gms_band(problem, cover->value.number);
	gms_frame_sums(&cover->frame, cover->formula, total, cover->total);
}

/* Balls leave a sample with no rows alone, or none would avoid dividing by its count. */
void
gms_cover_begin(GmsCover *cover, const GmsProblem *problem, const int64_t *total)
{
	gms_cover_recentre(cover, problem, total);
	cover->offset = (GmsOffset){0};
	cover->empty = 0;
	for (int i = 0; i < cover->formula->sample_count; i++)
		cover->empty |= (uint32_t) (cover->total[cover->formula->samples[i].sums[GMS_ROWS]] == 0)
						<< i;
}

static bool
is_empty(const GmsCover *cover, int sum)
{
	return cover->empty >> cover->formula->sums[sum].sample & 1;
}

static const GmsBound *
bound_ball(GmsCover *cover, const double *centre, double radius)
{
	int size = cover->frame.size;

	for (int row = 0; row < size; row++)
	{
		GmsBound *sum = &cover->work[row];

		*sum = (GmsBound){.centre = cover->total[row], .error = ROUNDING * fabs(cover->total[row])};
		for (int column = 0; column <= row && !is_empty(cover, row); column++)
		{
			double axis = cover->frame.axes[row][column];

			sum->centre += axis * centre[column];
			sum->slopes[column] = axis * radius;
			sum->error += ROUNDING * fabs(axis) * (fabs(centre[column]) + radius);
		}
	}
	return gms_formula_bound(cover->formula, cover->frame.pivots, cover->work, cover->work + size);
}

const GmsBound *
gms_cover_bound(GmsCover *cover, double radius)
{
	return bound_ball(cover, origin, radius);
}

bool
gms_cover_admits(const GmsCover *cover, const GmsBound *bound, double low, double high)
{
	if (cover->value.is_null)
		return bound->outcome == GMS_ALWAYS_NULL;
	return bound->outcome == GMS_ALWAYS_A_NUMBER && isfinite(cover->value.number) &&
		   fmax(bound->low, low) >= cover->band.low && fmin(bound->high, high) <= cover->band.high;
}

static bool
ball_is_safe(GmsCover *cover, const double *centre, double radius)
{
	return gms_cover_admits(cover, bound_ball(cover, centre, radius), -INFINITY, INFINITY);
}

/* Overwrites the point. */
static bool
point_is_covered(GmsCover *cover, double *point)
{
	double diameter = 0;

	for (int i = 0; i < cover->frame.size; i++)
	{
		double reference = ldexp(cover->offset.steps[i], cover->offset.exponent);

		diameter = hypot(diameter, point[i] - reference);
		point[i] = (point[i] + reference) / 2;
	}
	return ball_is_safe(cover, point, diameter / 2);
}

double
gms_cover_locate(const GmsCover *cover, const int64_t *drift, double share, double *point)
{
	gms_frame_sums(&cover->frame, cover->formula, drift, point);
	for (int i = 0; i < cover->frame.size; i++)
	{
		if (point[i] == 0)
			continue;
		if (share <= 0 || is_empty(cover, i))
			return INFINITY;
		point[i] /= share;
	}
	return gms_frame_locate(&cover->frame, point);
}

bool
gms_cover_holds(GmsCover *cover, const int64_t *drift, double share)
{
	double point[GMS_MAX_SUMS] = {0};
	double distance = gms_cover_locate(cover, drift, share, point);

	return distance == 0 || (isfinite(distance) && point_is_covered(cover, point));
}

double
gms_length_of_level(int level)
{
	return exp2(level / 4.0);
}

int
gms_cover_find_level(GmsCover *cover, bool (*suits)(GmsCover *cover, double radius))
{
	int good = -GMS_MAX_LENGTH_LEVEL;
	int bad = GMS_MAX_LENGTH_LEVEL;

	while (bad - good > 1)
	{
		int middle = (good + bad) / 2;

		*(suits(cover, gms_length_of_level(middle)) ? &good : &bad) = middle;
	}
	return good;
}

static bool
is_within_edge(GmsCover *cover, double radius)
{
	return ball_is_safe(cover, origin, radius);
}

/* `way` has length 1. A party that has not drifted tests nothing, so its cover is tested here. */
static bool
try_reference(GmsCover *cover, const double *way, double move, double distance)
{
	GmsOffset before = cover->offset;
	double reference[GMS_MAX_SUMS] = {0};
	double total[GMS_MAX_SUMS] = {0};

	cover->offset.exponent = (int8_t) (ilogb(move) + 1 - OFFSET_BITS);
	for (int i = 0; i < cover->frame.size; i++)
	{
		reference[i] = way[i] * move;
		cover->offset.steps[i] = (int8_t) lround(ldexp(reference[i], -cover->offset.exponent));
	}
	if (ball_is_safe(cover, reference, move + CLEARANCE * distance) &&
		point_is_covered(cover, total))
		return true;
	cover->offset = before;
	return false;
}

/* It goes on until another part of the edge is as near: the medial axis of the safe region. */
bool
gms_cover_move_reference(GmsCover *cover)
{
	double distance = gms_length_of_level(gms_cover_find_level(cover, is_within_edge));
	double value = cover->value.number;
	double inward = value - cover->band.low < cover->band.high - value ? 1 : -1;
	double way[GMS_MAX_SUMS] = {0};
	const GmsBound *bound = gms_cover_bound(cover, distance);
	int move = 1;

	if (bound->outcome != GMS_ALWAYS_A_NUMBER || bound->reach == 0)
		return false;
	for (int i = 0; i < cover->frame.size; i++)
		way[i] = inward * bound->slopes[i] / bound->reach;
	while (move <= FURTHEST_MOVE && try_reference(cover, way, move * distance, distance))
		move *= 2;
	return move > 1;
}
