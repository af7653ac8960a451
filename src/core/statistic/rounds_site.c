/* A site of the protocol for statistics. */
#include "core/statistic/rounds.h"

#include <math.h>
#include <string.h>

#include "core/counter_codec.h"
#include "core/memory.h"
#include "core/statistic/slab.h"
#include "core/vector.h"

typedef enum Duty
{
	DUTY_HALT,
	DUTY_WAIT,
	DUTY_WATCH,
	DUTY_REPORT_ALL
} Duty;

typedef struct Site
{
	Duty duty;
	bool is_untested; /* the counters or the cover have changed */
	int changes;	  /* occasions on which it had something new to test, since it last reported */
	double share;
	double thresholds[2];
	GmsCover cover;
	GmsSlab slab;
	size_t width;
	int64_t *reported;
	int64_t *drift;
	int64_t *total; /* of all sites when the round began, for covers */
} Site;

static void
create(GmsSite *site)
{
	Site *state = site->state = gms_alloc(sizeof(Site));

	state->width = gms_shape_counters(site->problem.shape);
	state->reported = gms_alloc(3 * state->width * sizeof(int64_t));
	state->drift = state->reported + state->width;
	state->total = state->drift + state->width;
	gms_cover_create(&state->cover, site->problem.formula);
	site->problem.threshold_count = 0;
}

static void
destroy(GmsSite *site)
{
	Site *state = site->state;

	gms_cover_destroy(&state->cover);
	gms_free(state->reported);
	gms_free(state);
}

static void
vector_changed(GmsSite *site, int input)
{
	((Site *) site->state)->is_untested = true;
}

static void
key_changed(GmsSite *site, int input, GmsUpdate update, const GmsCell *cells)
{
	vector_changed(site, input);
}

static void
read_thresholds(GmsSite *site, GmsReader *in)
{
	Site *state = site->state;

	site->problem.only_thresholds = gms_get_bounded(in, 1);
	site->problem.thresholds = state->thresholds;
	site->problem.threshold_count = 2;
	state->thresholds[0] = gms_get_double(in);
	state->thresholds[1] = gms_get_double(in);
	in->failed |= !(state->thresholds[0] <= state->thresholds[1]);
}

static void
read_cover(GmsSite *site, unsigned order, GmsReader *in)
{
	Site *state = site->state;
	GmsOffset offset = {0};

	if (order & GMS_WITH_THRESHOLDS)
		read_thresholds(site, in);
	if (order & GMS_WITH_OFFSET)
		offset.exponent = (int8_t) gms_get_byte(in);
	for (int i = 0; (order & GMS_WITH_OFFSET) && i < state->cover.frame.size; i++)
		offset.steps[i] = (int8_t) gms_get_byte(in);
	(void) gms_counters_decode_add(in, state->total, state->width);
	if (in->failed)
		return;
	gms_cover_begin(&state->cover, &site->problem, state->total);
	state->cover.offset = offset;
}

static void
begin_round(GmsSite *site, unsigned order, GmsReader *in)
{
	Site *state = site->state;
	double divisor = (double) gms_get_varint(in);

	in->failed |= divisor < GMS_SHARE_UNIT;
	state->share = GMS_SHARE_UNIT / fmax(divisor, GMS_SHARE_UNIT);
	if (order & GMS_WITH_FRAME)
		gms_frame_get(in, &state->cover.frame, state->cover.formula);
	if (gms_is_refined(&site->problem, GMS_SLABS))
		state->slab = gms_slab_get(in, &state->cover);
	else
		read_cover(site, order, in);
}

/* An order to halt may cross the report with which the site has halted already. */
static void
receive(GmsSite *site, GmsReader *in)
{
	const unsigned parts = GMS_WITH_FRAME | GMS_WITH_THRESHOLDS | GMS_WITH_OFFSET;
	Site *state = site->state;
	unsigned order = gms_get_byte(in);

	if (order == GMS_ORDER_HALT)
		state->duty = state->duty == DUTY_WAIT ? DUTY_WAIT : DUTY_HALT;
	else if (state->duty == DUTY_WAIT && order == GMS_ORDER_REPORT_ALL)
		state->duty = DUTY_REPORT_ALL;
	else if (state->duty == DUTY_WAIT && (order & ~parts) == GMS_ORDER_ROUND)
	{
		begin_round(site, order, in);
		state->duty = DUTY_WATCH;
	}
	else
		in->failed = true;
}

static bool
must_report(GmsSite *site)
{
	Site *state = site->state;

	if (state->duty != DUTY_WATCH)
		return state->duty == DUTY_HALT || gms_vector_count_nonzero(state->drift, state->width) > 0;
	if (gms_is_refined(&site->problem, GMS_SLABS))
		return !gms_slab_holds(&state->slab, &state->cover, state->drift, state->share);
	return !gms_cover_holds(&state->cover, state->drift, state->share);
}

static void
send(GmsSite *site, GmsBuffer *out)
{
	Site *state = site->state;
	const int64_t *counters = site->counters[0];

	if (state->duty == DUTY_WAIT || (state->duty != DUTY_HALT && !state->is_untested))
		return;
	state->changes += state->is_untested && state->changes < GMS_MAX_REPORTED_CHANGES;
	state->is_untested = false;
	memcpy(state->drift, counters, state->width * sizeof *counters);
	(void) gms_vector_subtract(state->drift, state->reported, state->width);
	if (!must_report(site))
		return;

	if (state->duty == DUTY_HALT ||
		(state->duty == DUTY_WATCH && !gms_is_refined(&site->problem, GMS_BALANCING)))
		state->duty = DUTY_WAIT;
	gms_put_varint(out, 2 * (uint64_t) state->changes + (state->duty == DUTY_WAIT));
	gms_counters_encode(out, state->drift, state->width);
	memcpy(state->reported, counters, state->width * sizeof *counters);
	state->changes = 0;
}

const GmsSiteMethods gms_statistic_site = {.create = create,
										   .destroy = destroy,
										   .key_changed = key_changed,
										   .vector_changed = vector_changed,
										   .receive = receive,
										   .send = send};
