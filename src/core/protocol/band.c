#include "core/protocol/band.h"

#include <math.h>

#define USABLE_PART (1 - 1e-4)

/* Keeps the band's far end finite. */
#define MAX_TOLERANCE 0.99

GmsRows
gms_problem_rows(const GmsProblem *problem)
{
	GmsShape shape = problem->shape;

	if (gms_protocol_takes_mean(problem->protocol))
		return (GmsRows){1, gms_shape_counters(shape), 1.0 / shape.depth};
	return (GmsRows){shape.depth, (size_t) shape.width, 1};
}

static GmsBand
tolerance_band(const GmsProblem *problem, double estimate)
{
	double tolerance = USABLE_PART * fmin(problem->tolerance, MAX_TOLERANCE);
	double near = estimate / (1 + tolerance);
	double far = estimate / (1 - tolerance);

	if (problem->only_thresholds)
		return (GmsBand){-INFINITY, INFINITY};
	return estimate < 0 ? (GmsBand){far, near} : (GmsBand){near, far};
}

GmsBand
gms_band(const GmsProblem *problem, double estimate)
{
	GmsBand band = tolerance_band(problem, estimate);

	for (int i = 0; i < problem->threshold_count; i++)
	{
		double edge = estimate + USABLE_PART * (problem->thresholds[i] - estimate);

		if (problem->thresholds[i] <= estimate)
			band.low = fmax(band.low, edge);
		if (problem->thresholds[i] >= estimate)
			band.high = fmin(band.high, edge);
	}
	return band;
}
