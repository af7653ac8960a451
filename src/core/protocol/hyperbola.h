/* The edge of a join's zone, in the plane of the lengths of a row's two parts. */
#ifndef GMS_HYPERBOLA_H
#define GMS_HYPERBOLA_H

typedef struct GmsPair
{
	double x;
	double y;
} GmsPair;

/*
 * The nearest point with x^2 - y^2 = level and neither negative. Of `from`, only x may be negative,
 * and only if the level is positive.
 */
extern GmsPair gms_hyperbola_nearest(GmsPair from, double level);

#endif
