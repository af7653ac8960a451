/*
 * Half of the edges part the keys evenly. The rest are spares, which go on from the keys' front at
 * the pace that the keys have there, so that a growing key fills one gap after another.
 */
#include "node/edge_choice.h"

#include <math.h>

#define FITTED_EDGES 2048

/* The share of the rows that a gap between spares is to get. */
#define SPARE_GAP_SHARE 0.0007

/* A pace is taken over 2, 8, 32 and this many marks. */
#define LONGEST_LOOK_BACK 128

/* This part of the spares goes the way that the keys do not seem to. */
#define REARGUARD 8

typedef enum Heading
{
	FALLING = -1,
	RISING = 1
} Heading;

typedef struct Advance
{
	const Marks *keys;
	Heading heading;
	double gap_rows;
	int spares;
} Advance;

static bool
has_mark(const Advance *advance, int mark)
{
	return mark >= 0 && mark < advance->keys->count;
}

static double
distance_between(const Advance *advance, int left, int right)
{
	const Marks *keys = advance->keys;

	return fabs(ordered_distance(keys->order, keys->marks[left].key, keys->marks[right].key));
}

static double
greatest_common_divisor(double left, double right)
{
	while (right > 0)
	{
		double rest = fmod(left, right);

		left = right;
		right = rest;
	}
	return left;
}

/*
 * How far apart spares should be beyond this mark, or 0 if nothing tells. Keys that lie on a grid,
 * such as whole hours, get spares on that grid, where they can be met exactly.
 */
static double
stride_at(const Advance *advance, int front)
{
	double stride = INFINITY;
	double grid = 0;
	double rows = 0;

	for (int back = 1, look = 2; back <= LONGEST_LOOK_BACK; back++)
	{
		int mark = front - back * advance->heading;
		double distance = has_mark(advance, mark) ? distance_between(advance, mark, front) : NAN;

		if (!isfinite(distance))
			break;
		rows += (double) advance->keys->marks[Max(mark, mark + advance->heading)].rows;
		grid = greatest_common_divisor(distance, grid);
		if (back == look || !has_mark(advance, mark - advance->heading))
			stride = fmin(stride, distance * advance->gap_rows / rows);
		if (back == look)
			look *= 4;
	}
	if (!isfinite(stride) || grid == 0)
		return 0;
	return fmax(stride - fmod(stride, grid), grid);
}

/*
 * The first mark from this one on that has room for all the spares beyond it. It need not be the
 * last, which may be a stand-in such as 9999-12-31.
 */
static int
find_front(const Advance *advance, int mark)
{
	for (; has_mark(advance, mark + advance->heading); mark += advance->heading)
	{
		double stride = stride_at(advance, mark);

		if (stride > 0 &&
			!(distance_between(advance, mark, mark + advance->heading) <= stride * advance->spares))
			break;
	}
	return mark;
}

static void
add_spares(Marks *edges, const Advance *advance, int start)
{
	int front = find_front(advance, start);
	double stride = stride_at(advance, front) * advance->heading;
	OrderedKey spare;

	for (int i = 1; stride != 0 && i <= advance->spares; i++)
		if (ordered_shift(edges->order, advance->keys->marks[front].key, i * stride, &spare))
			edges->marks[edges->count++] = (Mark){spare, 0};
}

static Heading
guess_heading(const Histogram *outgrown, int fullest)
{
	int64 below = rows_before(outgrown->buckets, fullest);
	int64 above = outgrown->rows - below - outgrown->buckets[fullest];

	return below * REARGUARD < above ? FALLING : RISING;
}

/* The first mark that the keys passed on their way into the fullest gap; else the middle one. */
static int
find_start(const Marks *keys, const Histogram *outgrown, int fullest, Heading heading)
{
	int behind = heading == RISING ? fullest / 2 - 1 : fullest / 2;
	int mark = 0;

	if (behind < 0 || behind >= outgrown->edges.count)
		return keys->count / 2;
	while (mark < keys->count - 1 &&
		   ordered_compare(keys->order, keys->marks[mark].key, outgrown->edges.values[behind]) <= 0)
		mark++;
	return heading == RISING ? mark : Max(mark - 1, 0);
}

Edges
edges_choose(Marks keys, const Histogram *outgrown)
{
	int fullest = fullest_gap(outgrown->buckets);
	Heading heading = guess_heading(outgrown, fullest);
	double gap_rows = SPARE_GAP_SHARE * (double) marks_rows(&keys);
	Marks edges = {.order = keys.order, .marks = palloc(MAX_EDGES * sizeof(Mark))};
	int spares;

	marks_thin(&keys, FITTED_EDGES);
	spares = MAX_EDGES - keys.count;
	if (keys.count > 0)
	{
		add_spares(&edges, &(Advance){&keys, heading, gap_rows, spares - spares / REARGUARD},
				   find_start(&keys, outgrown, fullest, heading));
		add_spares(&edges, &(Advance){&keys, -heading, gap_rows, spares / REARGUARD},
				   heading == RISING ? 0 : keys.count - 1);
	}
	for (int i = 0; i < keys.count; i++)
		edges.marks[edges.count++] = keys.marks[i];
	marks_sort(&edges);
	return histogram_of_marks(&edges).edges;
}
