#include "core/protocol/auto_thresholds.h"

#include <math.h>

#include "core/protocol/auto_terms.h"
#include "core/protocol/band.h"

/* Beyond any value that counters can make, and far from overflow when squared. */
#define MOST_ROOM 0x1p160

static double
threshold_in_units(const GmsProblem *problem, int index)
{
	return problem->thresholds[index] *
		   (gms_problem_is_linear(problem) ? 1 : GMS_UNITS * GMS_UNITS);
}

GmsRoom
gms_room_around(const GmsProblem *problem, double centre)
{
	double value = problem->function == GMS_SELF_JOIN ? centre : fabs(centre);
	GmsRoom room = {problem->tolerance * value, problem->tolerance, 1, true};

	if (problem->only_thresholds)
		room = (GmsRoom){MOST_ROOM, -1, 0, false};
	for (int i = 0; i < problem->threshold_count; i++)
	{
		double offset = centre - threshold_in_units(problem, i);

		/* The reach upward is the longer one, so a skew of -1 bounds both. */
		if (fabs(offset) < room.size)
			room = (GmsRoom){fabs(offset), -1, offset != 0 ? centre / offset : 0, false};
	}
	return room;
}

bool
gms_clears_thresholds(const GmsProblem *problem, const GmsAnswer *answer)
{
	for (int i = 0; i < problem->threshold_count && answer->low < answer->high; i++)
		if (answer->low <= threshold_in_units(problem, i) &&
			threshold_in_units(problem, i) <= answer->high)
			return false;
	return true;
}
