#include "core/protocol/geometric_ball.h"

#include <math.h>

/* The thesis doubles the anchor's distance, for which a band has no room. This is four to one. */
#define ANCHOR_STEP 1.189207115
#define MOST_ANCHOR_STEPS 24
#define ANCHOR_ROUNDING 1e-6

/* Raises the lowest of the values from `rank` up to one level, taking in each that it reaches. */
double
gms_max_median(double *values, int count, int rank, double radius)
{
	double sum = 0;
	double squares = 0;
	double rise = 0;

	gms_sort_rows(values, count);
	for (int next = rank; next < count && values[next] - values[rank] <= rise; next++)
	{
		double height = values[next] - values[rank];
		int raised = next - rank + 1;

		sum += height;
		squares += height * height;
		rise = (sum + sqrt(fmax(sum * sum - raised * (squares - radius * radius), 0))) / raised;
	}
	return values[rank] + rise;
}

static double
self_join_margin(const GmsZone *zone, const GmsPoint *centre, double radius)
{
	double margin = GMS_FAR;

	for (int i = 0; i < zone->condition_count; i++)
	{
		const GmsCondition *condition = &zone->conditions[i];
		double lengths[GMS_MAX_DEPTH] = {0};

		/* Negated, a least length is a greatest one. */
		for (int row = 0; row < zone->rows.count; row++)
			lengths[row] = -condition->side * gms_place_length(centre->rows[row][0]);
		margin = fmin(margin,
					  -condition->side * sqrt(condition->threshold) -
						  gms_max_median(lengths, zone->rows.count, condition->quorum - 1, radius));
	}
	return margin;
}

double
gms_ball_margin(const GmsZone *zone, const GmsPoint *anchor, const GmsPoint *point)
{
	GmsPoint centre = {0};
	double square = 0;

	for (int row = 0; row < zone->rows.count; row++)
		for (int part = 0; part < zone->parts; part++)
		{
			GmsPlace end = point->rows[row][part];
			GmsPlace half = {(end.along - anchor->rows[row][part].along) / 2, end.across / 2};

			centre.rows[row][part] = (GmsPlace){end.along - half.along, half.across};
			square += half.along * half.along + half.across * half.across;
		}
	if (zone->problem->function == GMS_SELF_JOIN)
		return self_join_margin(zone, &centre, sqrt(square));
	return gms_zone_clearance(zone, &centre, NULL) - sqrt(square);
}

void
gms_ball_anchor(const GmsZone *zone, GmsPoint *anchor)
{
	GmsPoint way;
	GmsPoint next = zone->reference;
	double clearance = gms_zone_clearance(zone, &zone->reference, &way);
	double times = 1;

	*anchor = zone->reference;
	for (int step = 0; step < MOST_ANCHOR_STEPS; step++)
	{
		times *= ANCHOR_STEP;
		for (int row = 0; row < zone->rows.count; row++)
			for (int part = 0; part < zone->parts; part++)
				next.rows[row][part].along =
					zone->reference.rows[row][part].along - (times - 1) * way.rows[row][part].along;
		if (gms_zone_clearance(zone, &next, NULL) < (times - ANCHOR_ROUNDING) * clearance)
			return;
		*anchor = next;
	}
}
