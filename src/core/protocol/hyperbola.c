#include "core/protocol/hyperbola.h"

#include <math.h>

#define MOST_STEPS 100
#define PRECISION 1e-14

/*
 * The thesis's quartic, in the nearest point's y: 2y - from.x * y / sqrt(level + y^2) = from.y.
 * The left side is convex for from.x > 0 and concave otherwise, so Newton's method closes in on
 * the right root from above in the one case, and from zero in the other.
 */
static GmsPair
nearest_on_branch(GmsPair from, double level)
{
	double y = from.x > 0 ? (from.x + from.y) / 2 : 0;
	double x = sqrt(level + y * y);

	for (int i = 0; i < MOST_STEPS && level > 0; i++)
	{
		double slope = 2 - from.x * level / (x * x * x);
		double step = (2 * y - from.x * y / x - from.y) / slope;

		if (!(slope > 0) || fabs(step) <= PRECISION * x)
			break;
		y = fmax(y - step, 0);
		x = sqrt(level + y * y);
	}
	return (GmsPair){x, y};
}

GmsPair
gms_hyperbola_nearest(GmsPair from, double level)
{
	if (level >= 0)
		return nearest_on_branch(from, level);

	GmsPair mirrored = nearest_on_branch((GmsPair){from.y, from.x}, -level);

	return (GmsPair){mirrored.y, mirrored.x};
}
