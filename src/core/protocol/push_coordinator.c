#include "core/protocol/push.h"

#include "core/estimate.h"
#include "core/memory.h"
#include "core/protocol/exact_mirrors.h"

/* A new level is this far inside the widest that fits, and gives way to one this much wider. */
#define HEADROOM_LEVELS 3
#define LEVELS_WORTH_WIDENING 6

/* Widening costs two messages a site, so it waits for this many from each. */
#define MESSAGES_BEFORE_WIDENING 8

/* Covers what the rounding of the growth and the slack may differ by at the two ends. */
#define GROWTH_ROUNDING 1e-6

typedef struct PushLink
{
	int level; /* the last one acknowledged */
	int sent_level;
	bool awaits_acknowledgement;
	double lengths[GMS_MAX_INPUTS][GMS_MAX_DEPTH]; /* of the predicted rows; zero unless tracking */
} PushLink;

typedef struct PushCoordinator
{
	GmsExactMirrors *mirrors;
	PushLink *links;
	int widest_level;
	int level;
	double slack;
	int lagging;	  /* tracking sites that may still be at another level */
	int64_t messages; /* since the level was last considered for widening */
	double lengths[GMS_MAX_INPUTS][GMS_MAX_DEPTH]; /* the sums of the links' */
} PushCoordinator;

static void
create_wide(GmsCoordinator *coordinator)
{
	PushCoordinator *push = coordinator->state = gms_alloc(sizeof(PushCoordinator));

	push->mirrors = gms_exact_mirrors_create(coordinator);
	push->links = gms_alloc((size_t) coordinator->sites * sizeof(PushLink));
	push->level = GMS_PUSH_EXACT_LEVEL;
}

/* The paper's slack for a join is half of level 0's, over the square root of the sites. */
static void
create_published(GmsCoordinator *coordinator)
{
	create_wide(coordinator);
	if (!gms_problem_is_linear(&coordinator->problem) && coordinator->sites > 0)
		((PushCoordinator *) coordinator->state)->widest_level =
			(int) lround(GMS_PUSH_OCTAVE * (1 + log2(coordinator->sites) / 2));
}

static void
destroy(GmsCoordinator *coordinator)
{
	PushCoordinator *push = coordinator->state;

	gms_exact_mirrors_destroy(push->mirrors);
	gms_free(push->links);
	gms_free(push);
}

static bool
is_lagging(const PushCoordinator *push, const PushLink *link)
{
	return link->awaits_acknowledgement || link->level != push->level;
}

static void
sum_lengths(const GmsCoordinator *coordinator, PushCoordinator *push)
{
	for (int input = 0; input < coordinator->inputs; input++)
		for (int row = 0; row < push->mirrors->rows.count; row++)
		{
			push->lengths[input][row] = 0;
			for (int site = 0; site < coordinator->sites; site++)
				push->lengths[input][row] += push->links[site].lengths[input][row];
		}
}

static void
measure_site(const GmsCoordinator *coordinator, int site, bool is_tracking)
{
	PushCoordinator *push = coordinator->state;
	bool has_collapsed = false;

	for (int input = 0; input < coordinator->inputs; input++)
	{
		const GmsExactMirror *mirror = &push->mirrors->inputs[input].mirrors[site];

		for (int row = 0; row < push->mirrors->rows.count; row++)
		{
			double length = is_tracking ? mirror->growth * sqrt(mirror->squares[row]) : 0;
			double *old = &push->links[site].lengths[input][row];

			has_collapsed |= length < *old / 2;
			push->lengths[input][row] += length - *old;
			*old = length;
		}
	}
	/* A sum that falls far keeps the rounding errors of its former size. */
	if (has_collapsed)
		sum_lengths(coordinator, push);
}

static void
attach(GmsCoordinator *coordinator, int site)
{
	PushCoordinator *push = coordinator->state;

	gms_exact_mirrors_attach(push->mirrors, site);
	push->links[site] = (PushLink){.level = GMS_PUSH_EXACT_LEVEL};
}

static void
detach(GmsCoordinator *coordinator, int site)
{
	PushCoordinator *push = coordinator->state;

	gms_exact_mirrors_detach(push->mirrors, site);
	measure_site(coordinator, site, false);
	if (gms_coordinator_is_tracking(coordinator, site))
		push->lagging -= is_lagging(push, &push->links[site]);
}

static double
read_growth(const GmsCoordinator *coordinator, int site, int input, int level, GmsReader *in)
{
	const PushCoordinator *push = coordinator->state;
	double step = GMS_PUSH_TICK * gms_push_slack(&coordinator->problem, level);
	double growth =
		push->mirrors->inputs[input].mirrors[site].growth + (double) gms_get_signed(in) * step;

	in->failed |= step == 0 || growth < GMS_PUSH_MIN_GROWTH / 2 || growth > 2 * GMS_PUSH_MAX_GROWTH;
	return growth;
}

static void
receive(GmsCoordinator *coordinator, int site, GmsReader *in)
{
	PushCoordinator *push = coordinator->state;
	PushLink *link = &push->links[site];
	unsigned header = gms_get_byte(in);
	bool acknowledges = header & GMS_PUSH_ACKNOWLEDGES;
	unsigned reports = header & GMS_PUSH_INPUT_BITS;
	unsigned ticks = (header & ~GMS_PUSH_ACKNOWLEDGES) >> GMS_PUSH_TICK_SHIFT;
	int level = acknowledges ? link->sent_level : link->level;
	double growths[GMS_MAX_INPUTS] = {0};

	in->failed |= ticks >> coordinator->inputs || ticks & reports ||
				  (acknowledges && !link->awaits_acknowledgement);
	for (int input = 0; input < GMS_MAX_INPUTS && !in->failed; input++)
		if (ticks >> input & 1)
			growths[input] = read_growth(coordinator, site, input, level, in);
	if (!gms_exact_mirrors_receive(push->mirrors, site, reports, in))
		return;
	for (int input = 0; input < GMS_MAX_INPUTS; input++)
		if (ticks >> input & 1)
			gms_exact_mirrors_grow(push->mirrors, site, input, growths[input]);
	measure_site(coordinator, site, true);

	push->lagging -= gms_coordinator_is_tracking(coordinator, site) && is_lagging(push, link);
	link->level = level;
	link->awaits_acknowledgement &= !acknowledges;
	push->lagging += is_lagging(push, link);
	push->messages += !acknowledges;
}

/* The least and most that a row can be, if each side is within its radius of the total. */
static GmsBand
bound_row(GmsFunction function, const GmsRowProducts *products, const double *radii)
{
	double left = sqrt(fmax(products->squares[0], 0));

	if (function == GMS_SELF_JOIN)
	{
		double least = fmax(left - radii[0], 0);

		return (GmsBand){least * least, (left + radii[0]) * (left + radii[0])};
	}

	double right = sqrt(fmax(products->squares[1], 0));
	double change = radii[0] * right + radii[1] * (left + radii[0]);

	return (GmsBand){products->value - change, products->value + change};
}

/* The least and most that the value can be while every site keeps within the slack. */
static GmsBand
bound_value(const GmsCoordinator *coordinator, double slack)
{
	const PushCoordinator *push = coordinator->state;
	GmsRows rows = push->mirrors->rows;
	double lows[GMS_MAX_DEPTH];
	double highs[GMS_MAX_DEPTH];

	slack *= 1 + GROWTH_ROUNDING;
	for (int row = 0; row < rows.count; row++)
	{
		double radii[] = {slack * push->lengths[0][row], slack * push->lengths[1][row]};
		GmsBand band =
			bound_row(coordinator->problem.function, &push->mirrors->products[row], radii);

		lows[row] = band.low;
		highs[row] = band.high;
	}
	return (GmsBand){rows.scale * gms_median(lows, rows.count),
					 rows.scale * gms_median(highs, rows.count)};
}

static bool
contains(GmsBand outer, GmsBand inner)
{
	return outer.low <= inner.low && inner.high <= outer.high;
}

/* The widest level that keeps the value in the band with headroom to spare. */
static int
choose_level(const GmsCoordinator *coordinator, GmsBand band)
{
	const PushCoordinator *push = coordinator->state;
	int first = push->widest_level;
	int last = GMS_PUSH_EXACT_LEVEL;

	while (first < last && band.low < band.high)
	{
		int level = (first + last) / 2;
		double slack = gms_push_slack(&coordinator->problem, level - HEADROOM_LEVELS);

		if (contains(band, bound_value(coordinator, slack)))
			last = level;
		else
			first = level + 1;
	}
	return last;
}

static void
set_level(const GmsCoordinator *coordinator, int level)
{
	PushCoordinator *push = coordinator->state;

	push->level = level;
	push->slack = gms_push_slack(&coordinator->problem, level);
	push->messages = 0;
	push->lagging = 0;
	for (int site = 0; site < coordinator->sites; site++)
		push->lagging +=
			gms_coordinator_is_tracking(coordinator, site) && is_lagging(push, &push->links[site]);
}

/* A slack saves nothing unless it lets some site change a counter by one. */
static bool
is_useful(const GmsCoordinator *coordinator, int level)
{
	const PushCoordinator *push = coordinator->state;
	double slack = gms_push_slack(&coordinator->problem, level);

	for (int site = 0; site < coordinator->sites; site++)
		for (int input = 0; input < coordinator->inputs; input++)
			if (slack * push->links[site].lengths[input][0] >= 1)
				return true;
	return false;
}

static void
adjust_level(const GmsCoordinator *coordinator, GmsBand band, bool must_narrow)
{
	PushCoordinator *push = coordinator->state;
	int level = choose_level(coordinator, band);

	if (!is_useful(coordinator, level))
		level = GMS_PUSH_EXACT_LEVEL;
	if (must_narrow || level <= push->level - LEVELS_WORTH_WIDENING ||
		(level == push->widest_level && level < push->level))
		set_level(coordinator, level);
	push->messages = 0;
}

static GmsAnswer
step(GmsCoordinator *coordinator)
{
	PushCoordinator *push = coordinator->state;
	GmsAnswer answer = gms_exact_mirrors_answer(push->mirrors);
	GmsBand band = gms_band(&coordinator->problem, answer.estimate);
	bool must_narrow = push->slack > 0 && !contains(band, bound_value(coordinator, push->slack));

	if (must_narrow || push->messages >= (int64_t) MESSAGES_BEFORE_WIDENING * coordinator->tracking)
		adjust_level(coordinator, band, must_narrow);
	if (push->slack > 0)
	{
		answer.low = band.low;
		answer.high = band.high;
	}
	answer.settled = push->lagging == 0;
	return answer;
}

static void
send(GmsCoordinator *coordinator, int site, GmsBuffer *out)
{
	PushCoordinator *push = coordinator->state;
	PushLink *link = &push->links[site];

	if (push->lagging == 0 || !gms_coordinator_is_tracking(coordinator, site) ||
		link->awaits_acknowledgement || link->level == push->level)
		return;
	gms_put_varint(out, (uint64_t) push->level);
	link->sent_level = push->level;
	link->awaits_acknowledgement = true;
}

const GmsCoordinatorMethods gms_push_coordinator = {
	create_published,		 destroy, attach, detach, receive, step, send, gms_exact_mirrors_recall,
	gms_exact_mirrors_assume};
const GmsCoordinatorMethods gms_push_wide_coordinator = {create_wide,
														 destroy,
														 attach,
														 detach,
														 receive,
														 step,
														 send,
														 gms_exact_mirrors_recall,
														 gms_exact_mirrors_assume};
