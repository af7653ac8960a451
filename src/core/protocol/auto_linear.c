/* Both ends of 'auto' for a linear function, where a row's scalar is its whole contribution. */
#include "core/protocol/auto.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"
#include "core/protocol/auto_gauge.h"
#include "core/protocol/auto_ledger.h"

/* A site's length, for the sketch's error, is sent in levels and whenever it is half an octave out.
 */
#define LENGTH_SLACK (GMS_LEVELS_AN_OCTAVE / 2)

typedef struct LinearSite
{
	GmsPromise promise;
	GmsGauge gauge;
	GmsWide values[GMS_MAX_DEPTH];
	GmsWide energy; /* of the first row */
	int length_level;
	GmsBitModel has_length;
} LinearSite;

typedef struct LinearLink
{
	GmsGaugeModel model;
	GmsBitModel has_length;
	double length;
} LinearLink;

typedef struct LinearCoordinator
{
	GmsLedger ledger;
	LinearLink *links;
	GmsWide *values; /* for each site, each row's as reported */
	GmsWide sums[GMS_MAX_DEPTH];
	double length; /* the sum of the sites' */
} LinearCoordinator;

static GmsWide
row_value(const GmsProblem *problem, const int64_t *counters, int row)
{
	size_t width = (size_t) problem->shape.width;

	return gms_wide_dot(counters + row * width, problem->constant + row * width, width);
}

static GmsWide
first_row_energy(const GmsProblem *problem, const int64_t *counters)
{
	return gms_wide_dot(counters, counters, (size_t) problem->shape.width);
}

static void
site_create(GmsSite *site)
{
	site->state = gms_alloc(sizeof(LinearSite));
}

static void
site_destroy(GmsSite *site)
{
	gms_free(site->state);
}

static void
move_value(LinearSite *state, int row, GmsWide change)
{
	gms_wide_add(&state->values[row], change);
	gms_wide_add(&state->gauge.errors[row], change);
}

static void
site_key_changed(GmsSite *site, int input, GmsUpdate update, const GmsCell *cells)
{
	LinearSite *state = site->state;
	const int64_t *constant = site->problem.constant;
	int64_t change = cells[0].sign * update.weight;

	gms_wide_add(&state->energy,
				 gms_wide_product(change, 2 * site->counters[0][cells[0].column] - change));
	for (int row = 0; row < site->problem.shape.depth; row++, constant += site->problem.shape.width)
		move_value(state, row,
				   gms_wide_product(cells[row].sign * update.weight, constant[cells[row].column]));
}

static void
site_vector_changed(GmsSite *site, int input)
{
	LinearSite *state = site->state;

	state->energy = first_row_energy(&site->problem, site->counters[0]);
	for (int row = 0; row < site->problem.shape.depth; row++)
		move_value(state, row,
				   gms_wide_difference(row_value(&site->problem, site->counters[0], row),
									   state->values[row]));
}

static void
site_receive(GmsSite *site, GmsReader *in)
{
	LinearSite *state = site->state;
	GmsCoder coder = gms_coder_reading(in);

	gms_promise_read_plan(&state->promise, &coder, site);
	gms_coder_finish(&coder);
}

static void
write_length(LinearSite *state, GmsCoder *coder)
{
	int level = gms_level_below(sqrt(gms_wide_to_double(state->energy)), GMS_MAX_LEVEL);
	bool is_out = gms_magnitude(level - state->length_level) > LENGTH_SLACK ||
				  (level == 0) != (state->length_level == 0);

	if (gms_code_bit(coder, &state->has_length, is_out))
		state->length_level =
			(int) gms_code_number(coder, &(GmsNumberModel){0}, (uint64_t) level, GMS_MAX_LEVEL);
}

static void
site_send(GmsSite *site, GmsBuffer *out)
{
	LinearSite *state = site->state;
	int depth = site->problem.shape.depth;
	GmsCoder coder = gms_coder_writing(out);

	if (site->has_sent && !state->promise.report_is_due &&
		gms_gauge_holds(&state->gauge, depth, state->promise.terms.levels[GMS_SCALAR]))
		return;
	state->promise.growth[0] +=
		gms_gauge_observe(&state->gauge, depth, state->promise.terms.levels[GMS_SCALAR]);
	gms_promise_write(&state->promise, &coder, site);
	gms_gauge_write(&state->gauge, &coder, depth, state->promise.terms.levels[GMS_SCALAR]);
	if (site->problem.function == GMS_LINEAR)
		write_length(state, &coder);
	gms_coder_finish(&coder);
}

const GmsSiteMethods gms_auto_linear_site = {
	.create = site_create,
	.destroy = site_destroy,
	.key_changed = site_key_changed,
	.vector_changed = site_vector_changed,
	.receive = site_receive,
	.send = site_send,
};

static void
coordinator_create(GmsCoordinator *coordinator)
{
	LinearCoordinator *state = gms_alloc(sizeof(LinearCoordinator));
	size_t sites = (size_t) coordinator->sites;

	gms_ledger_create(&state->ledger, coordinator);
	state->links = gms_alloc(sites * sizeof(LinearLink));
	state->values = gms_alloc(sites * (size_t) coordinator->problem.shape.depth * sizeof(GmsWide));
	coordinator->state = state;
}

static void
coordinator_destroy(GmsCoordinator *coordinator)
{
	LinearCoordinator *state = coordinator->state;

	gms_ledger_destroy(&state->ledger);
	gms_free(state->links);
	gms_free(state->values);
	gms_free(state);
}

static GmsWide *
values_of(const GmsCoordinator *coordinator, int site)
{
	const LinearCoordinator *state = coordinator->state;

	return state->values + (size_t) site * (size_t) coordinator->problem.shape.depth;
}

static void
set_value(GmsCoordinator *coordinator, int site, int row, GmsWide value)
{
	LinearCoordinator *state = coordinator->state;
	GmsWide *kept = &values_of(coordinator, site)[row];

	gms_wide_add(&state->sums[row], gms_wide_difference(value, *kept));
	*kept = value;
}

static void
set_length(GmsCoordinator *coordinator, int site, double length)
{
	LinearCoordinator *state = coordinator->state;

	state->links[site].length = length;
	state->length = 0;
	for (int each = 0; each < coordinator->sites; each++)
		state->length += state->links[each].length;
}

/* Only the products with the constant are known, so this is the shortest vector that has them. */
static void
coordinator_recall(const GmsCoordinator *coordinator, int site, int input, int64_t *counters)
{
	const GmsProblem *problem = &coordinator->problem;
	size_t width = (size_t) problem->shape.width;

	memset(counters, 0, gms_shape_counters(problem->shape) * sizeof(int64_t));
	for (int row = 0; row < problem->shape.depth; row++)
		gms_add_along(counters + row * width, problem->constant + row * width, width,
					  gms_wide_to_double(values_of(coordinator, site)[row]));
}

static void
coordinator_assume(GmsCoordinator *coordinator, int site, int input, const int64_t *counters)
{
	const GmsProblem *problem = &coordinator->problem;

	for (int row = 0; row < problem->shape.depth; row++)
		set_value(coordinator, site, row, row_value(problem, counters, row));
	set_length(coordinator, site, sqrt(gms_wide_to_double(first_row_energy(problem, counters))));
}

static void
coordinator_attach(GmsCoordinator *coordinator, int site)
{
	LinearCoordinator *state = coordinator->state;

	state->links[site] = (LinearLink){.length = state->links[site].length};
}

static void
coordinator_detach(GmsCoordinator *coordinator, int site)
{
	LinearCoordinator *state = coordinator->state;

	gms_ledger_close(&state->ledger, site);
}

static void
coordinator_receive(GmsCoordinator *coordinator, int site, GmsReader *in)
{
	LinearCoordinator *state = coordinator->state;
	LinearLink *link = &state->links[site];
	int depth = coordinator->problem.shape.depth;
	double cost = GMS_MESSAGE_COST + (double) gms_remaining(in);
	GmsCoder coder = gms_coder_reading(in);
	GmsHeading heading = gms_ledger_read(&state->ledger, &coder, site);
	GmsWide values[GMS_MAX_DEPTH];
	double length = heading.is_first ? 0 : link->length;

	gms_gauge_read(&link->model, &coder, depth, heading.terms.levels[GMS_SCALAR], values);
	if (coordinator->problem.function == GMS_LINEAR &&
		gms_code_bit(&coder, &link->has_length, false))
		length =
			gms_level_value((int) gms_code_number(&coder, &(GmsNumberModel){0}, 0, GMS_MAX_LEVEL));
	if (!gms_coder_finish(&coder) || !gms_finished(in))
		return;
	gms_ledger_accept(&state->ledger, site, &heading);
	if (!heading.is_prompted)
		gms_ledger_charge(&state->ledger, site, GMS_SCALAR, cost);
	for (int row = 0; row < depth; row++)
	{
		if (!heading.is_first)
			gms_wide_add(&values[row], values_of(coordinator, site)[row]);
		set_value(coordinator, site, row, values[row]);
	}
	if (length != link->length)
		set_length(coordinator, site, length);
}

static GmsAnswer
coordinator_step(GmsCoordinator *coordinator)
{
	LinearCoordinator *state = coordinator->state;
	GmsView view;
	GmsAnswer answer;

	view.problem = &coordinator->problem;
	for (int row = 0; row < coordinator->problem.shape.depth; row++)
	{
		double sum = gms_wide_to_double(state->sums[row]);

		view.rows[row] = (GmsRowView){.centre = sum, .scale = fabs(sum)};
	}
	answer = gms_ledger_step(&state->ledger, &view);
	answer.self_join[0] = coordinator->problem.function == GMS_COUNT
							  ? answer.estimate * answer.estimate
							  : state->length * state->length;
	return answer;
}

static void
coordinator_send(GmsCoordinator *coordinator, int site, GmsBuffer *out)
{
	LinearCoordinator *state = coordinator->state;
	GmsCoder coder = gms_coder_writing(out);

	if (!gms_ledger_has_plan(&state->ledger, site))
		return;
	gms_ledger_write_plan(&state->ledger, &coder, site);
	gms_coder_finish(&coder);
}

const GmsCoordinatorMethods gms_auto_linear_coordinator = {
	.create = coordinator_create,
	.destroy = coordinator_destroy,
	.attach = coordinator_attach,
	.detach = coordinator_detach,
	.receive = coordinator_receive,
	.step = coordinator_step,
	.send = coordinator_send,
	.recall = coordinator_recall,
	.assume = coordinator_assume,
};
