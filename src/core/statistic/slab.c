#include "core/statistic/slab.h"

#include <math.h>

/* Of the room on each side, the parts that go to the slab's width and to the formula's curvature.
 */
#define WIDTH_PART 0.55
#define CURVATURE_PART 0.15

#define NO_ROOM (-GMS_MAX_LENGTH_LEVEL)

/* How far ahead of the total the point is. */
static double
advance(const GmsSlab *slab, const double *point, int size)
{
	double squares = 0;
	double product = 0;

	for (int i = 0; i < size; i++)
	{
		squares += slab->direction[i] * slab->direction[i];
		product += slab->direction[i] * point[i];
	}
	return squares == 0 ? 0 : product / sqrt(squares);
}

/* The most by which the value differs from the bound's centre, beyond what the advance explains. */
static double
slack(const GmsSlab *slab, const GmsBound *bound, int size)
{
	double along = bound->reach == 0 ? 0 : advance(slab, bound->slopes, size) / bound->reach;

	/* The last term outweighs the rounding of the difference, and of the sites' tests. */
	return bound->error + bound->reach * sqrt(1 - along * along + 0x1p-40);
}

static GmsSlab
aimed_along(const GmsBound *bound, int size)
{
	GmsSlab slab = {0};
	double steepest = 0;

	for (int i = 0; i < size && bound->outcome == GMS_ALWAYS_A_NUMBER; i++)
		steepest = fmax(steepest, fabs(bound->slopes[i]));
	for (int i = 0; i < size && steepest > 0; i++)
		slab.direction[i] = (int8_t) lround(INT8_MAX * (bound->slopes[i] / steepest));
	return slab;
}

static bool
leaves_room(GmsCover *cover, double radius)
{
	const GmsBound *bound = gms_cover_bound(cover, radius);
	GmsSlab slab = aimed_along(bound, cover->frame.size);
	double error = slack(&slab, bound, cover->frame.size);
	double value = cover->value.number;

	return gms_cover_admits(cover, bound, value + (bound->centre - error - value) / CURVATURE_PART,
							value + (bound->centre + error - value) / CURVATURE_PART);
}

static int
width_level(const GmsBound *bound, int radius, double room)
{
	double cut = floor(4 * log2(WIDTH_PART * room / bound->reach));

	return cut < 0 ? (int) fmax(radius + cut, NO_ROOM) : radius;
}

GmsSlab
gms_slab_choose(GmsCover *cover)
{
	int radius = gms_cover_find_level(cover, leaves_room);
	const GmsBound *bound = gms_cover_bound(cover, gms_length_of_level(radius));
	GmsSlab slab = aimed_along(bound, cover->frame.size);
	double value = cover->value.number;

	slab.radius = radius;
	slab.behind = width_level(bound, radius, value - cover->band.low);
	slab.ahead = width_level(bound, radius, cover->band.high - value);
	return gms_slab_fits(&slab, cover) ? slab : (GmsSlab){NO_ROOM, NO_ROOM, NO_ROOM, {0}};
}

bool
gms_slab_fits(const GmsSlab *slab, GmsCover *cover)
{
	const GmsBound *bound;
	double error;
	double rise;
	double behind;
	double ahead;

	if (slab->radius == NO_ROOM)
		return true;
	bound = gms_cover_bound(cover, gms_length_of_level(slab->radius));
	error = slack(slab, bound, cover->frame.size);
	rise = advance(slab, bound->slopes, cover->frame.size);
	behind = -rise * gms_length_of_level(slab->behind - slab->radius);
	ahead = rise * gms_length_of_level(slab->ahead - slab->radius);
	return gms_cover_admits(cover, bound, bound->centre + fmin(behind, ahead) - error,
							bound->centre + fmax(behind, ahead) + error);
}

double
gms_slab_gain(const GmsSlab *wider, const GmsSlab *slab)
{
	return gms_length_of_level(
		(int) (fmin(wider->behind, wider->ahead) - fmin(slab->behind, slab->ahead)));
}

bool
gms_slab_holds(const GmsSlab *slab, const GmsCover *cover, const int64_t *drift, double share)
{
	double point[GMS_MAX_SUMS] = {0};
	double distance = gms_cover_locate(cover, drift, share, point);
	double ahead = advance(slab, point, cover->frame.size);

	return distance == 0 ||
		   (slab->radius > NO_ROOM && distance <= gms_length_of_level(slab->radius) &&
			-ahead <= gms_length_of_level(slab->behind) &&
			ahead <= gms_length_of_level(slab->ahead));
}

void
gms_slab_put(GmsBuffer *out, const GmsSlab *slab, const GmsCover *cover)
{
	gms_put_varint(out, cover->empty);
	gms_put_signed(out, slab->radius);
	gms_put_varint(out, (uint64_t) (slab->radius - slab->behind));
	gms_put_varint(out, (uint64_t) (slab->radius - slab->ahead));
	gms_put_bytes(out, slab->direction, (size_t) cover->frame.size);
}

GmsSlab
gms_slab_get(GmsReader *in, GmsCover *cover)
{
	GmsSlab slab = {0};

	cover->empty = (uint32_t) gms_get_bounded(in, UINT32_MAX);
	slab.radius = (int) gms_unzigzag(gms_get_bounded(in, gms_zigzag(GMS_MAX_LENGTH_LEVEL)));
	slab.behind = slab.radius - (int) gms_get_bounded(in, (uint64_t) (slab.radius - NO_ROOM));
	slab.ahead = slab.radius - (int) gms_get_bounded(in, (uint64_t) (slab.radius - NO_ROOM));
	for (int i = 0; i < cover->frame.size; i++)
		slab.direction[i] = (int8_t) gms_get_byte(in);
	return slab;
}
