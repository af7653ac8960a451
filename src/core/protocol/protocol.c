/* The life of sites, coordinators and their links, which all protocols share. */
#include "core/protocol/method.h"

#include <string.h>

#include "core/memory.h"

static const int64_t count_constant = 1;

static GmsProblem
with_defaults(const GmsProblem *given)
{
	GmsProblem problem = *given;

	if (!problem.protocol)
		problem.protocol = gms_protocol_find(gms_protocol_name(0));
	if (problem.function == GMS_COUNT)
	{
		problem.shape = (GmsShape){1, 1, 0};
		problem.constant = &count_constant;
	}
	return problem;
}

static const GmsMethods *
methods_for(const GmsProblem *problem)
{
	bool is_linear = problem->function == GMS_LINEAR || problem->function == GMS_COUNT;

	return is_linear ? &problem->protocol->linear : &problem->protocol->quadratic;
}

GmsSite *
gms_site_create(const GmsProblem *problem)
{
	GmsSite *site = gms_alloc(sizeof(GmsSite));

	site->problem = with_defaults(problem);
	site->methods = methods_for(&site->problem)->site;
	site->inputs = gms_function_inputs(problem->function);
	for (int input = 0; input < site->inputs; input++)
		site->counters[input] =
			gms_alloc(gms_shape_counters(site->problem.shape) * sizeof(int64_t));
	site->methods->create(site);
	return site;
}

void
gms_site_destroy(GmsSite *site)
{
	site->methods->destroy(site);
	for (int input = 0; input < site->inputs; input++)
		gms_free(site->counters[input]);
	gms_free(site);
}

void
gms_site_set(GmsSite *site, int input, const int64_t *counters)
{
	if (site->methods->vector_changing)
		site->methods->vector_changing(site, input);
	memcpy(site->counters[input], counters,
		   gms_shape_counters(site->problem.shape) * sizeof(int64_t));
	site->methods->vector_changed(site, input);
}

void
gms_site_update(GmsSite *site, int input, const GmsUpdate *updates, size_t count)
{
	GmsShape shape = site->problem.shape;
	GmsCell cells[GMS_MAX_DEPTH];

	for (size_t i = 0; i < count; i++)
	{
		int64_t *counters = site->counters[input];

		if (updates[i].weight == 0)
			continue;
		for (int row = 0; row < shape.depth; row++, counters += shape.width)
		{
			cells[row] = gms_shape_cell(updates[i].hash, row, shape);
			counters[cells[row].column] += cells[row].sign * updates[i].weight;
		}
		site->methods->key_changed(site, input, updates[i], cells);
	}
}

bool
gms_site_receive(GmsSite *site, const uint8_t *message, size_t length)
{
	GmsReader in = gms_reader(message, length);

	if (length == 0)
		return false;
	site->methods->receive(site, &in);
	return gms_finished(&in);
}

void
gms_site_send(GmsSite *site, GmsBuffer *out)
{
	size_t before = out->length;

	site->methods->send(site, out);
	site->has_sent |= out->length > before;
}

GmsCoordinator *
gms_coordinator_create(const GmsProblem *problem, int sites)
{
	GmsCoordinator *coordinator = gms_alloc(sizeof(GmsCoordinator));

	coordinator->problem = with_defaults(problem);
	coordinator->methods = methods_for(&coordinator->problem)->coordinator;
	coordinator->inputs = gms_function_inputs(problem->function);
	coordinator->sites = sites;
	coordinator->links = gms_alloc((size_t) sites * sizeof(GmsLink));
	coordinator->has_news = true;
	coordinator->methods->create(coordinator);
	return coordinator;
}

void
gms_coordinator_destroy(GmsCoordinator *coordinator)
{
	coordinator->methods->destroy(coordinator);
	gms_free(coordinator->links);
	gms_free(coordinator);
}

static void
set_link_state(GmsCoordinator *coordinator, int site, GmsLinkState state)
{
	GmsLinkState old = coordinator->links[site].state;

	coordinator->joining += (state == GMS_LINK_JOINING) - (old == GMS_LINK_JOINING);
	coordinator->tracking += (state == GMS_LINK_TRACKING) - (old == GMS_LINK_TRACKING);
	coordinator->links[site].state = state;
	coordinator->has_news = true;
}

static bool
has_contributed(const GmsCoordinator *coordinator, int site)
{
	return coordinator->links[site].known_inputs == (1 << coordinator->inputs) - 1;
}

static void
note_known_input(GmsCoordinator *coordinator, int site, int input)
{
	if (has_contributed(coordinator, site))
		return;
	coordinator->links[site].known_inputs |= (uint8_t) (1 << input);
	coordinator->contributed += has_contributed(coordinator, site);
}

void
gms_coordinator_attach(GmsCoordinator *coordinator, int site)
{
	gms_coordinator_detach(coordinator, site);
	coordinator->methods->attach(coordinator, site);
	set_link_state(coordinator, site, GMS_LINK_JOINING);
}

void
gms_coordinator_detach(GmsCoordinator *coordinator, int site)
{
	if (coordinator->links[site].state == GMS_LINK_DETACHED)
		return;
	coordinator->methods->detach(coordinator, site);
	set_link_state(coordinator, site, GMS_LINK_DETACHED);
}

bool
gms_coordinator_is_tracking(const GmsCoordinator *coordinator, int site)
{
	return coordinator->links[site].state == GMS_LINK_TRACKING &&
		   !coordinator->links[site].is_behind;
}

bool
gms_coordinator_receive(GmsCoordinator *coordinator, int site, const uint8_t *message,
						size_t length)
{
	GmsReader in = gms_reader(message, length);

	in.failed = length == 0 || coordinator->links[site].state == GMS_LINK_DETACHED;
	if (!in.failed)
		coordinator->methods->receive(coordinator, site, &in);
	if (!gms_finished(&in))
	{
		gms_coordinator_detach(coordinator, site);
		return false;
	}
	set_link_state(coordinator, site, GMS_LINK_TRACKING);
	for (int input = 0; input < coordinator->inputs; input++)
		note_known_input(coordinator, site, input);
	return true;
}

void
gms_coordinator_move_thresholds(GmsCoordinator *coordinator, const double *thresholds,
								int threshold_count, bool only_thresholds)
{
	if (!gms_protocol_can_move_thresholds(coordinator->problem.protocol))
		return;
	coordinator->problem.thresholds = thresholds;
	coordinator->problem.threshold_count = threshold_count;
	coordinator->problem.only_thresholds = only_thresholds;
	coordinator->has_news = true;
}

GmsAnswer
gms_coordinator_step(GmsCoordinator *coordinator)
{
	if (coordinator->has_news)
	{
		coordinator->has_news = false;
		coordinator->answer = coordinator->methods->step(coordinator);
		coordinator->answer.complete =
			coordinator->contributed == coordinator->sites && !coordinator->answer.is_premature;
	}
	return coordinator->answer;
}

void
gms_coordinator_send(GmsCoordinator *coordinator, int site, GmsBuffer *out)
{
	if (coordinator->links[site].state != GMS_LINK_DETACHED)
		coordinator->methods->send(coordinator, site, out);
}

bool
gms_coordinator_recall(const GmsCoordinator *coordinator, int site, int input, int64_t *counters)
{
	if (!has_contributed(coordinator, site) || !coordinator->methods->recall)
		return false;
	coordinator->methods->recall(coordinator, site, input, counters);
	return true;
}

void
gms_coordinator_assume(GmsCoordinator *coordinator, int site, int input, const int64_t *counters)
{
	size_t count = gms_shape_counters(coordinator->problem.shape);

	if (coordinator->links[site].state != GMS_LINK_DETACHED)
		return;
	for (size_t i = 0; i < count; i++)
		if (!gms_is_site_counter(counters[i]))
			return;
	coordinator->methods->assume(coordinator, site, input, counters);
	note_known_input(coordinator, site, input);
	coordinator->has_news = true;
}
