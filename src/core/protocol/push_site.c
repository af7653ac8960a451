#include "core/protocol/push.h"

#include "core/memory.h"
#include "core/protocol/band.h"
#include "core/protocol/exact_sender.h"

/* Fewer keys than this cost little more to report than to tick past. */
#define MIN_KEYS_TO_TICK 8

/* How far through the growths that fit a site goes, while its ticks keep one direction. */
#define OVERSHOOT 0.9

/* With M the row last sent and X the drift since: |M|^2, <X, M> and |X|^2. */
typedef struct RowSums
{
	double sent;
	double along;
	double drift;
} RowSums;

typedef struct PushInput
{
	RowSums rows[GMS_MAX_DEPTH];
	bool is_stale; /* the sums are out of date, or too large to be kept exactly */
	bool has_news;
	size_t keys; /* changed since the last report */
	double growth;
	int64_t last_ticks;
} PushInput;

typedef struct PushSite
{
	GmsExactSender sender;
	GmsRows rows;
	bool predicts_growth;
	double slack;
	bool owes_acknowledgement;
	PushInput inputs[GMS_MAX_INPUTS];
} PushSite;

static void
create_static(GmsSite *site)
{
	PushSite *push = site->state = gms_alloc(sizeof(PushSite));

	push->sender = gms_exact_sender_create(site);
	push->rows = gms_problem_rows(&site->problem);
	for (int input = 0; input < site->inputs; input++)
		push->inputs[input].growth = 1;
}

static void
create_growing(GmsSite *site)
{
	create_static(site);
	((PushSite *) site->state)->predicts_growth = true;
}

static void
destroy(GmsSite *site)
{
	PushSite *push = site->state;

	gms_exact_sender_destroy(&push->sender);
	gms_free(push);
}

static void
key_changed(GmsSite *site, int input, GmsUpdate update, const GmsCell *cells)
{
	PushSite *push = site->state;
	PushInput *state = &push->inputs[input];
	const int64_t *sent = gms_drift_sent(push->sender.inputs[input]);
	GmsShape shape = site->problem.shape;

	gms_exact_note_key(&push->sender, input, update);
	state->has_news = true;
	state->keys++;
	for (int row = 0; row < shape.depth; row++)
	{
		RowSums *sums = &state->rows[push->rows.count > 1 ? row : 0];
		size_t at = (size_t) row * (size_t) shape.width + cells[row].column;
		double change = (double) update.weight * cells[row].sign;

		sums->along += change * (double) sent[at];
		sums->drift += change * (2 * (double) (site->counters[input][at] - sent[at]) - change);
		state->is_stale |= sums->sent + sums->drift > GMS_EXACT_LIMIT / 4;
	}
}

static void
vector_changed(GmsSite *site, int input)
{
	PushSite *push = site->state;
	PushInput *state = &push->inputs[input];

	gms_exact_note_vector(&push->sender, input);
	state->has_news = state->is_stale = true;
	state->keys = MIN_KEYS_TO_TICK;
}

static void
receive(GmsSite *site, GmsReader *in)
{
	PushSite *push = site->state;

	push->slack = gms_push_slack(&site->problem, (int) gms_get_bounded(in, GMS_PUSH_EXACT_LEVEL));
	in->failed |= push->owes_acknowledgement || !site->has_sent;
	push->owes_acknowledgement = true;
	for (int input = 0; input < site->inputs; input++)
		push->inputs[input].has_news = true;
}

static void
sum_rows(const GmsSite *site, PushSite *push, int input)
{
	const int64_t *sent = gms_drift_sent(push->sender.inputs[input]);
	const int64_t *counters = site->counters[input];
	PushInput *state = &push->inputs[input];

	state->is_stale = false;
	for (int row = 0; row < push->rows.count; row++)
	{
		RowSums sums = {0};

		for (size_t i = 0; i < push->rows.width; i++, sent++, counters++)
		{
			double drift = (double) (*counters - *sent);

			sums.sent += (double) *sent * (double) *sent;
			sums.along += drift * (double) *sent;
			sums.drift += drift * drift;
		}
		state->rows[row] = sums;
		state->is_stale |= sums.sent + sums.drift > GMS_EXACT_LIMIT / 4;
	}
}

/* Is |X - (growth - 1) M| <= slack * growth * |M| in every row, whatever rounding has done? */
static bool
fits(const PushSite *push, const PushInput *state, double growth)
{
	double added = growth - 1;
	double allowed = push->slack * growth;

	for (int row = 0; row < push->rows.count; row++)
	{
		const RowSums *sums = &state->rows[row];
		double squares = (sums->drift + added * added * sums->sent) * (1 + GMS_LEAST_ROOM);

		if (squares - 2 * added * sums->along > allowed * allowed * sums->sent)
			return false;
	}
	return true;
}

/* The growths that fit, to first order in the slack. Empty if low > high. */
static GmsBand
fitting_growths(const PushSite *push, const PushInput *state)
{
	GmsBand band = {GMS_PUSH_MIN_GROWTH, GMS_PUSH_MAX_GROWTH};

	for (int row = 0; row < push->rows.count; row++)
	{
		const RowSums *sums = &state->rows[row];

		if (sums->sent == 0)
			continue;

		double added = sums->along / sums->sent;
		double allowed = push->slack * (1 + added);
		double spare = allowed * allowed - (sums->drift / sums->sent - added * added);

		if (spare <= 0)
			return (GmsBand){1, 0};
		band.low = fmax(band.low, 1 + added - sqrt(spare));
		band.high = fmin(band.high, 1 + added + sqrt(spare));
	}
	return band;
}

/* Lets time pass until the prediction fits again, if any time does. */
static bool
tick(const PushSite *push, PushInput *state)
{
	if (!push->predicts_growth || push->slack == 0 || state->keys < MIN_KEYS_TO_TICK)
		return false;

	GmsBand band = fitting_growths(push, state);
	double step = GMS_PUSH_TICK * push->slack;

	if (band.high - band.low < 2 * step)
		return false;

	double place = state->last_ticks > 0 && band.low > state->growth ? OVERSHOOT : 0.5;
	double ticks = floor((band.low + place * (band.high - band.low) - state->growth) / step);
	double growth = state->growth + ticks * step;

	if (!fits(push, state, growth))
		return false;
	state->growth = growth;
	state->last_ticks = (int64_t) ticks;
	return true;
}

static void
start_afresh(const PushSite *push, PushInput *state)
{
	for (int row = 0; row < push->rows.count; row++)
	{
		RowSums *sums = &state->rows[row];

		*sums = (RowSums){.sent = sums->sent + 2 * sums->along + sums->drift};
	}
	state->growth = 1;
	state->keys = 0;
}

/* Tests one input, and returns its bits of the header. */
static unsigned
test_input(const GmsSite *site, PushSite *push, int input)
{
	PushInput *state = &push->inputs[input];

	if (!state->has_news)
		return 0;
	state->has_news = false;
	if (state->is_stale)
		sum_rows(site, push, input);
	if (fits(push, state, state->growth))
		return 0;
	if (tick(push, state))
		return 1U << (GMS_PUSH_TICK_SHIFT + input);
	start_afresh(push, state);
	return 1U << input;
}

static void
send(GmsSite *site, GmsBuffer *out)
{
	PushSite *push = site->state;
	unsigned header = push->owes_acknowledgement ? GMS_PUSH_ACKNOWLEDGES : 0;

	for (int input = 0; input < site->inputs; input++)
		header |= test_input(site, push, input);
	if (header == 0 && site->has_sent)
		return;
	push->owes_acknowledgement = false;
	gms_put_byte(out, (uint8_t) header);
	for (int input = 0; input < site->inputs; input++)
		if (header >> (GMS_PUSH_TICK_SHIFT + input) & 1)
			gms_put_signed(out, push->inputs[input].last_ticks);
	gms_put_exact(out, &push->sender, site, header & GMS_PUSH_INPUT_BITS);
}

const GmsSiteMethods gms_push_site = {create_growing, destroy, NULL, key_changed,
									  vector_changed, receive, send};
const GmsSiteMethods gms_push_static_site = {create_static,	 destroy, NULL, key_changed,
											 vector_changed, receive, send};
