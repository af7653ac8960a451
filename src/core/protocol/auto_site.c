/* A site of 'auto' for joins and self-joins. Its mirror is GMS_UNITS * counters - residue. */
#include "core/protocol/auto.h"

#include <math.h>

#include "core/memory.h"
#include "core/protocol/auto_fit.h"
#include "core/protocol/auto_gauge.h"

/* A patch aims to leave between these parts of the budget. */
#define LEAST_GOAL 0.7
#define MOST_GOAL 0.9
/* A message that goes anyway takes a patch along if the residue would not last this many more. */
#define PATCH_FORESIGHT 1.3
/* The weight of the latest message in the estimate of how fast the residue grows. */
#define STRIDE_RATE 0.3
/* Before any plan, a site's budget is this part of the tolerance times its own length. */
#define FIRST_BUDGET 0.4

/* A prediction passes over the cells, so it waits for a budget of this many counts. */
#define LEAST_BUDGET_TO_PREDICT 4.0
/* It must remove this part of the residue's energy, and its second factor this much more. */
#define LEAST_PREDICTION_GAIN 0.2
#define LEAST_SECOND_GAIN 0.05
#define LONGEST_PREDICTION_PAUSE 16

typedef struct Channel
{
	GmsResidue residue;
	GmsGauge gauge;
	GmsReference reference;
	double stride;			  /* how much the residue's length has grown between messages of late */
	double length_at_message; /* the residue's, after the last message */
	GmsBitModel has_patch;
	GmsBitModel patch_was_forced;
	GmsBitModel has_scalars;
	bool suspects_are_stale; /* the residue has changed at keys that they lack */
	int prediction_pause;	 /* patches between attempts, which grows while they fail */
	int patches_until_prediction;
} Channel;

typedef struct AutoSite
{
	GmsPromise promise;
	GmsDictionary dictionary;
	GmsPatchModel patch_model;
	GmsBitModel has_reference;
	Channel channels[];
} AutoSite;

static void
site_create(GmsSite *site)
{
	AutoSite *state = gms_alloc(sizeof(AutoSite) + (size_t) site->inputs * sizeof(Channel));

	for (int input = 0; input < site->inputs; input++)
		gms_residue_create(&state->channels[input].residue, site->problem.shape);
	site->state = state;
}

static void
site_destroy(GmsSite *site)
{
	AutoSite *state = site->state;

	for (int input = 0; input < site->inputs; input++)
	{
		gms_residue_destroy(&state->channels[input].residue);
		gms_reference_free(&state->channels[input].reference);
	}
	gms_key_set_clear(&state->dictionary.set);
	gms_free(state);
}

static Channel *
channel_of(const GmsSite *site, int input)
{
	return &((AutoSite *) site->state)->channels[input];
}

static int
level_of(const GmsSite *site, int input, GmsBudgetKind kind)
{
	return ((AutoSite *) site->state)->promise.terms.levels[gms_budget(input, kind)];
}

static GmsBooks
books_of(const GmsSite *site)
{
	AutoSite *state = site->state;
	GmsBooks books = {{&state->dictionary.set}};

	for (int input = 0; input < site->inputs; input++)
		if (state->channels[input].reference.cells)
			books.sets[1 + input] = &state->channels[input].reference.keys;
	return books;
}

static void
site_key_changed(GmsSite *site, int input, GmsUpdate update, const GmsCell *cells)
{
	Channel *channel = channel_of(site, input);
	int64_t units = gms_wrapping_multiply(update.weight, GMS_UNITS);

	gms_residue_add(&channel->residue, cells, units, channel->gauge.errors);
	gms_residue_suspect(&channel->residue, update.hash, units);
}

/* Turns the residue into the mirror, or the mirror into the residue. */
static void
reflect(GmsSite *site, int input)
{
	int64_t *cells = channel_of(site, input)->residue.cells;
	const int64_t *counters = site->counters[input];
	size_t count = gms_shape_counters(site->problem.shape);

	for (size_t i = 0; i < count; i++)
		cells[i] = gms_wrapping_add(counters[i] * GMS_UNITS, gms_wrapping_negate(cells[i]));
}

static void
site_vector_changed(GmsSite *site, int input)
{
	Channel *channel = channel_of(site, input);
	GmsResidue *residue = &channel->residue;
	int depth = site->problem.shape.depth;

	reflect(site, input);
	for (int row = 0; row < depth; row++)
		channel->gauge.errors[row] =
			gms_wide_difference(channel->gauge.errors[row], residue->along[row]);
	gms_residue_recount(residue);
	for (int row = 0; row < depth; row++)
		gms_wide_add(&channel->gauge.errors[row], residue->along[row]);
	residue->is_explained = false;
	channel->suspects_are_stale = true;
	channel->patches_until_prediction = 0;
}

/* After a patch or a new lens, both ends count the scalars from zero. */
static void
restart_gauge(Channel *channel)
{
	gms_gauge_restart(&channel->gauge, channel->residue.shape.depth, channel->residue.along);
}

static void
read_reference(GmsSite *site, GmsCoder *coder, int input)
{
	Channel *owner = channel_of(site, input);
	Channel *viewer = channel_of(site, gms_other_input(site->inputs, input));
	GmsBooks books = books_of(site);
	GmsPatch patch = {0};
	bool amends = owner->reference.cells && gms_code_raw(coder, 0, 1);

	gms_code_reference(coder, &books, site->problem.shape, &patch);
	if (!gms_coder_failed(coder))
	{
		if (amends)
			gms_patch_apply(&patch, owner->reference.cells, NULL, site->problem.shape);
		else
			gms_reference_build(&owner->reference, &patch, site->problem.shape);
		owner->patches_until_prediction = 0;
		viewer->residue.lens = owner->reference.cells;
		gms_residue_recount(&viewer->residue);
		restart_gauge(viewer);
	}
	gms_patch_free(&patch);
}

static void
site_receive(GmsSite *site, GmsReader *in)
{
	AutoSite *state = site->state;
	GmsCoder coder = gms_coder_reading(in);

	gms_promise_read_plan(&state->promise, &coder, site);
	for (int input = 0; input < site->inputs && !in->failed; input++)
		if (gms_code_bit(&coder, &state->has_reference, false))
			read_reference(site, &coder, input);
	gms_coder_finish(&coder);
}

/* Products, over all rows, of the residue X, the mirror M and the reference R. */
typedef struct Moments
{
	double xx, xm, xr, mm, mr, rr;
} Moments;

static Moments
measure_moments(const GmsSite *site, int input)
{
	const Channel *channel = channel_of(site, input);
	const int64_t *reference = channel->reference.cells;
	size_t count = gms_shape_counters(site->problem.shape);
	Moments sums = {0};

	for (size_t i = 0; i < count; i++)
	{
		double x = (double) channel->residue.cells[i];
		double m = (double) (site->counters[input][i] * GMS_UNITS) - x;
		double r = reference ? (double) reference[i] : 0;

		sums = (Moments){sums.xx + x * x, sums.xm + x * m, sums.xr + x * r,
						 sums.mm + m * m, sums.mr + m * r, sums.rr + r * r};
	}
	return sums;
}

/* Least squares, with as few factors as do nearly as well as both. */
static void
choose_factors(Moments sums, GmsPatch *patch)
{
	double by_mirror = sums.mm > 0 ? sums.xm / sums.mm : 0;
	double by_reference = sums.rr > 0 ? sums.xr / sums.rr : 0;
	double gain = fmax(by_mirror * sums.xm, by_reference * sums.xr);
	double determinant = sums.mm * sums.rr - sums.mr * sums.mr;

	if (by_mirror * sums.xm >= by_reference * sums.xr)
		by_reference = 0;
	else
		by_mirror = 0;
	if (determinant > 0.01 * sums.mm * sums.rr)
	{
		double first = (sums.xm * sums.rr - sums.xr * sums.mr) / determinant;
		double second = (sums.xr * sums.mm - sums.xm * sums.mr) / determinant;

		if (first * sums.xm + second * sums.xr > gain + LEAST_SECOND_GAIN * sums.xx)
		{
			by_mirror = first;
			by_reference = second;
			gain = first * sums.xm + second * sums.xr;
		}
	}
	if (gain <= LEAST_PREDICTION_GAIN * sums.xx)
		return;
	patch->factors[GMS_BY_MIRROR] = gms_factor_near(by_mirror);
	patch->factors[GMS_BY_REFERENCE] = gms_factor_near(by_reference);
}

static void
predict(GmsSite *site, int input, GmsPatch *patch)
{
	Channel *channel = channel_of(site, input);

	if (channel->patches_until_prediction-- > 0)
		return;
	choose_factors(measure_moments(site, input), patch);
	if (gms_patch_predicts(patch))
		channel->prediction_pause = 0;
	else if (channel->prediction_pause < LONGEST_PREDICTION_PAUSE)
		channel->prediction_pause++;
	channel->patches_until_prediction = channel->prediction_pause;
	if (!gms_patch_predicts(patch))
		return;
	reflect(site, input);
	gms_patch_predict(patch, channel->residue.cells, channel->reference.cells,
					  gms_shape_counters(site->problem.shape));
	reflect(site, input);
	gms_residue_recount(&channel->residue);
	channel->residue.is_explained = false;
	channel->suspects_are_stale = true;
}

static double
residue_budget(const GmsSite *site, int input)
{
	return gms_level_value(level_of(site, input, GMS_RESIDUE));
}

static bool
residue_is_within(const GmsSite *site, int input, double length)
{
	return gms_residue_energy(&channel_of(site, input)->residue) <= length * length;
}

static bool
residue_holds(const GmsSite *site, int input)
{
	return residue_is_within(site, input, residue_budget(site, input));
}

/* The longest residue that is likely to last until the next message that scalars cause. */
static double
lasting_length(const GmsSite *site, int input)
{
	double budget = residue_budget(site, input);

	return fmax(budget - PATCH_FORESIGHT * channel_of(site, input)->stride, LEAST_GOAL * budget);
}

static void
fit_residue(GmsSite *site, int input, GmsGoal goal, GmsPatch *patch)
{
	Channel *channel = channel_of(site, input);
	GmsBooks books = books_of(site);
	GmsFit fit;

	for (int book = 0; book < GMS_MAX_BOOKS && channel->suspects_are_stale; book++)
		if (books.sets[book])
			gms_residue_suspect_all(&channel->residue, books.sets[book]);
	channel->suspects_are_stale = false;
	fit = gms_fit_begin(&channel->residue, &books);
	gms_fit_patch(&fit, goal, patch);
	gms_fit_end(&fit);
}

static void
make_patch(GmsSite *site, int input, GmsPatch *patch)
{
	double budget = residue_budget(site, input);
	GmsGoal goal = {fmin(lasting_length(site, input), MOST_GOAL * budget), budget,
					!residue_holds(site, input)};

	if (budget >= LEAST_BUDGET_TO_PREDICT * GMS_UNITS)
		predict(site, input, patch);
	if (!residue_is_within(site, input, goal.length))
		fit_residue(site, input, goal, patch);
	restart_gauge(channel_of(site, input));
}

static bool
conditions_hold(const GmsSite *site)
{
	for (int input = 0; input < site->inputs; input++)
		if (!residue_holds(site, input) ||
			!gms_gauge_holds(&channel_of(site, input)->gauge, site->problem.shape.depth,
							 level_of(site, input, GMS_SCALAR)))
			return false;
	return true;
}

/* Enough for a self-join whose sites hold like keys, so that the first answer is often settled. */
static void
choose_first_terms(GmsSite *site)
{
	AutoSite *state = site->state;

	for (int input = 0; input < site->inputs; input++)
	{
		double budget = FIRST_BUDGET * site->problem.tolerance *
						sqrt(gms_residue_energy(&state->channels[input].residue));

		state->promise.terms.levels[gms_budget(input, GMS_RESIDUE)] =
			(uint16_t) (budget < GMS_UNITS ? 0 : gms_level_below(budget, GMS_MAX_RESIDUE_LEVEL));
	}
}

static void
write_channel(GmsSite *site, GmsCoder *coder, int input)
{
	AutoSite *state = site->state;
	Channel *channel = &state->channels[input];
	int depth = site->problem.shape.depth;
	int level = level_of(site, input, GMS_SCALAR);

	channel->stride +=
		STRIDE_RATE *
		(fmax(sqrt(gms_residue_energy(&channel->residue)) - channel->length_at_message, 0) -
		 channel->stride);
	if (gms_code_bit(coder, &channel->has_patch,
					 !residue_is_within(site, input, lasting_length(site, input))))
	{
		GmsBooks books = books_of(site);
		GmsPatch patch = {0};

		gms_code_bit(coder, &channel->patch_was_forced, !residue_holds(site, input));
		make_patch(site, input, &patch);
		gms_code_patch(coder, &state->patch_model, &books, site->problem.shape, &patch);
		gms_dictionary_learn(&state->dictionary, &patch.keys);
		gms_patch_free(&patch);
	}
	if (channel->residue.lens && gms_code_bit(coder, &channel->has_scalars,
											  gms_gauge_is_stale(&channel->gauge, depth, level)))
		gms_gauge_write(&channel->gauge, coder, depth, level);
	channel->length_at_message = sqrt(gms_residue_energy(&channel->residue));
}

static void
site_send(GmsSite *site, GmsBuffer *out)
{
	AutoSite *state = site->state;
	GmsCoder coder = gms_coder_writing(out);

	if (!site->has_sent)
		choose_first_terms(site);
	else if (!state->promise.report_is_due && conditions_hold(site))
		return;
	for (int input = 0; input < site->inputs; input++)
		state->promise.growth[input] +=
			gms_gauge_observe(&state->channels[input].gauge, site->problem.shape.depth,
							  level_of(site, input, GMS_SCALAR));
	gms_promise_write(&state->promise, &coder, site);
	for (int input = 0; input < site->inputs; input++)
		write_channel(site, &coder, input);
	gms_coder_finish(&coder);
}

const GmsSiteMethods gms_auto_site = {
	.create = site_create,
	.destroy = site_destroy,
	.key_changed = site_key_changed,
	.vector_changing = reflect,
	.vector_changed = site_vector_changed,
	.receive = site_receive,
	.send = site_send,
};
