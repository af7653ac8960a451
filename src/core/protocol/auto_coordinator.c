#include "core/protocol/auto_coordinator.h"

#include <math.h>

#include "core/estimate.h"
#include "core/memory.h"
#include "core/protocol/auto.h"

#define UNITS_SQUARED (GMS_UNITS * GMS_UNITS)

/* One input's part of a report. */
typedef struct Section
{
	bool has_patch;
	bool patch_was_forced; /* and not just taken along */
	bool has_scalars;
	GmsPatch patch;
	GmsWide changes[GMS_MAX_DEPTH];
	size_t patch_size;
} Section;

static void
coordinator_create(GmsCoordinator *coordinator)
{
	GmsAutoCoordinator *state = gms_alloc(sizeof(GmsAutoCoordinator));

	gms_ledger_create(&state->ledger, coordinator);
	gms_mirrors_create(&state->mirrors, coordinator->problem.shape, coordinator->inputs,
					   coordinator->sites);
	state->links = gms_alloc((size_t) coordinator->sites * sizeof(GmsAutoLink *));
	coordinator->state = state;
}

static void
free_link(GmsAutoCoordinator *state, int site)
{
	if (state->links[site])
		gms_key_set_clear(&state->links[site]->dictionary.set);
	gms_free(state->links[site]);
	state->links[site] = NULL;
}

static void
coordinator_destroy(GmsCoordinator *coordinator)
{
	GmsAutoCoordinator *state = coordinator->state;

	for (int site = 0; site < coordinator->sites; site++)
		free_link(state, site);
	for (int input = 0; input < coordinator->inputs; input++)
		gms_reference_state_free(&state->references[input]);
	gms_mirrors_destroy(&state->mirrors);
	gms_ledger_destroy(&state->ledger);
	gms_free(state->links);
	gms_free(state);
}

static void
coordinator_attach(GmsCoordinator *coordinator, int site)
{
	GmsAutoCoordinator *state = coordinator->state;
	size_t scalars = (size_t) coordinator->inputs * (size_t) coordinator->problem.shape.depth;

	state->links[site] = gms_alloc(sizeof(GmsAutoLink) + scalars * sizeof(GmsWide));
}

static GmsWide *
scalars_of(const GmsCoordinator *coordinator, int site, int input)
{
	const GmsAutoCoordinator *state = coordinator->state;

	return &state->links[site]->scalars[(size_t) input * (size_t) coordinator->problem.shape.depth];
}

static int
lens_slot(const GmsCoordinator *coordinator, int site, int input)
{
	const GmsAutoCoordinator *state = coordinator->state;

	return state->ledger.accounts[site]
		.in_force.references[gms_other_input(coordinator->inputs, input)];
}

static void
move_scalar(GmsCoordinator *coordinator, int site, int input, int row, GmsWide change)
{
	GmsAutoCoordinator *state = coordinator->state;

	gms_wide_add(&scalars_of(coordinator, site, input)[row], change);
	gms_wide_add(&state->scalars[input][lens_slot(coordinator, site, input)][row], change);
}

static void
clear_scalars(GmsCoordinator *coordinator, int site, int input)
{
	for (int row = 0; row < coordinator->problem.shape.depth; row++)
		move_scalar(coordinator, site, input, row,
					gms_wide_difference(gms_wide(0), scalars_of(coordinator, site, input)[row]));
}

/* The mirror, moved along the lens as far as the scalars say that the site has. */
static void
coordinator_recall(const GmsCoordinator *coordinator, int site, int input, int64_t *counters)
{
	const GmsAutoCoordinator *state = coordinator->state;
	const GmsSum *other = &state->mirrors.sums[gms_other_input(coordinator->inputs, input)];
	const int64_t *lens = other->references[lens_slot(coordinator, site, input)].cells;
	size_t width = (size_t) coordinator->problem.shape.width;

	gms_mirror_load(&state->mirrors, site, input, counters);
	for (int row = 0; row < coordinator->problem.shape.depth; row++, counters += width)
	{
		GmsWide missing = {0};

		if (lens)
		{
			missing = gms_wide_dot(counters, lens + row * width, width);
			gms_wide_add(&missing, scalars_of(coordinator, site, input)[row]);
		}
		for (size_t i = 0; i < width; i++)
			counters[i] =
				gms_clamp(gms_round_to_count(counters[i]) / GMS_UNITS, GMS_MAX_SITE_COUNTER);
		if (lens)
			gms_add_along(
				counters, lens + row * width, width,
				gms_wide_to_double(missing) / GMS_UNITS -
					gms_wide_to_double(gms_wide_dot(counters, lens + row * width, width)));
	}
}

static void
coordinator_assume(GmsCoordinator *coordinator, int site, int input, const int64_t *counters)
{
	GmsAutoCoordinator *state = coordinator->state;

	gms_mirror_set(&state->mirrors, site, input, counters);
}

static void
coordinator_detach(GmsCoordinator *coordinator, int site)
{
	GmsAutoCoordinator *state = coordinator->state;

	if (gms_coordinator_is_tracking(coordinator, site))
	{
		int64_t *counters =
			gms_alloc(gms_shape_counters(coordinator->problem.shape) * sizeof(int64_t));

		for (int input = 0; input < coordinator->inputs; input++)
		{
			coordinator_recall(coordinator, site, input, counters);
			coordinator_assume(coordinator, site, input, counters);
			clear_scalars(coordinator, site, input);
		}
		gms_free(counters);
	}
	gms_ledger_close(&state->ledger, site);
	free_link(state, site);
}

GmsBooks
gms_auto_books(const GmsCoordinator *coordinator, int site, const GmsTerms *terms)
{
	GmsAutoCoordinator *state = coordinator->state;
	GmsBooks books = {{&state->links[site]->dictionary.set}};

	for (int input = 0; input < coordinator->inputs; input++)
		if (terms->references[input])
			books.sets[1 + input] =
				&state->mirrors.sums[input].references[terms->references[input]].keys;
	return books;
}

static void
read_section(GmsCoordinator *coordinator, GmsCoder *coder, int site, int input,
			 const GmsTerms *terms, Section *section)
{
	GmsAutoLink *link = ((GmsAutoCoordinator *) coordinator->state)->links[site];
	GmsAutoChannel *channel = &link->channels[input];
	size_t start = coder->shifted;

	section->has_patch = gms_code_bit(coder, &channel->has_patch, false);
	section->patch_was_forced =
		section->has_patch && gms_code_bit(coder, &channel->patch_was_forced, false);
	if (section->has_patch)
	{
		GmsBooks books = gms_auto_books(coordinator, site, terms);

		gms_code_patch(coder, &link->patch_model, &books, coordinator->problem.shape,
					   &section->patch);
		gms_coder_require(coder,
						  terms->references[input] || !section->patch.factors[GMS_BY_REFERENCE]);
		gms_dictionary_learn(&link->dictionary, &section->patch.keys);
	}
	section->patch_size = coder->shifted - start;
	section->has_scalars = terms->references[gms_other_input(coordinator->inputs, input)] &&
						   gms_code_bit(coder, &channel->has_scalars, false);
	if (section->has_scalars)
		gms_gauge_read(&channel->gauge_model, coder, coordinator->problem.shape.depth,
					   terms->levels[gms_budget(input, GMS_SCALAR)], section->changes);
}

static void
charge_budget(GmsCoordinator *coordinator, int site, int budget, double bytes, double messages)
{
	GmsAutoCoordinator *state = coordinator->state;

	gms_ledger_charge(&state->ledger, site, budget, bytes + GMS_MESSAGE_COST * messages);
	for (int input = 0; input < coordinator->inputs; input++)
	{
		GmsSpending *spending = &state->references[input].spending;

		spending->messages.of[budget] += messages;
		spending->bytes[budget / GMS_BUDGET_KINDS] += bytes;
	}
}

/* `messages` is put down to the patches that forced the report, or else to its scalars. */
static void
charge(GmsCoordinator *coordinator, int site, const Section *sections, double messages)
{
	int patches = 0;
	int gauges = 0;

	for (int input = 0; input < coordinator->inputs; input++)
	{
		patches += sections[input].patch_was_forced;
		gauges += sections[input].has_scalars;
	}
	for (int input = 0; input < coordinator->inputs; input++)
	{
		if (sections[input].has_patch)
			charge_budget(coordinator, site, gms_budget(input, GMS_RESIDUE),
						  1 + (double) sections[input].patch_size,
						  sections[input].patch_was_forced ? messages / patches : 0);
		if (sections[input].has_scalars && patches == 0)
			charge_budget(coordinator, site, gms_budget(input, GMS_SCALAR), 0, messages / gauges);
	}
}

static void
accept_report(GmsCoordinator *coordinator, int site, const GmsHeading *heading,
			  const Section *sections)
{
	GmsAutoCoordinator *state = coordinator->state;

	for (int input = 0; input < coordinator->inputs; input++)
	{
		int lens = heading->terms.references[gms_other_input(coordinator->inputs, input)];

		if (heading->is_first)
			gms_mirror_set(&state->mirrors, site, input, NULL);
		if (sections[input].has_patch || lens != lens_slot(coordinator, site, input))
			clear_scalars(coordinator, site, input);
	}
	gms_ledger_accept(&state->ledger, site, heading);
	/* The more keys a site has, the more of its residue is noise, which is dear to remove. */
	state->ledger.accounts[site].inertia =
		fmin(state->links[site]->dictionary.set.count,
			 (double) gms_shape_counters(coordinator->problem.shape) / 8);
	if (!heading->is_first)
		charge(coordinator, site, sections, heading->is_prompted ? 0 : 1);
	for (int input = 0; input < coordinator->inputs; input++)
	{
		const Section *section = &sections[input];

		if (section->has_patch)
			gms_mirror_patch(&state->mirrors, site, input, &section->patch,
							 heading->terms.references[input]);
		for (int row = 0; section->has_scalars && row < coordinator->problem.shape.depth; row++)
			move_scalar(coordinator, site, input, row, section->changes[row]);
	}
}

static void
coordinator_receive(GmsCoordinator *coordinator, int site, GmsReader *in)
{
	GmsAutoCoordinator *state = coordinator->state;
	GmsCoder coder = gms_coder_reading(in);
	GmsHeading heading = gms_ledger_read(&state->ledger, &coder, site);
	Section sections[GMS_MAX_INPUTS] = {0};
	int inputs = coordinator->inputs;

	for (int input = 0; input < inputs; input++)
		read_section(coordinator, &coder, site, input, &heading.terms, &sections[input]);
	if (gms_coder_finish(&coder) && gms_finished(in))
		accept_report(coordinator, site, &heading, sections);
	for (int input = 0; input < inputs; input++)
		gms_patch_free(&sections[input].patch);
}

static double
slope_on(const GmsSum *sum, int slot, int row)
{
	double energy = sum->references[slot].cells ? sum->reference_energies[slot][row] : 0;

	return energy > 0 ? gms_wide_to_double(sum->along[slot][row]) / energy : 0;
}

static void
view_input(const GmsCoordinator *coordinator, int input, int row, GmsRowView *seen)
{
	const GmsAutoCoordinator *state = coordinator->state;
	const GmsSum *sum = &state->mirrors.sums[input];
	int current = state->ledger.references[input];
	int viewer = gms_other_input(coordinator->inputs, input);
	double energy = gms_wide_to_double(sum->energies[row]);
	double stray_energy = energy;

	for (int slot = 1; slot < GMS_REFERENCE_SLOTS; slot++)
	{
		double slope = slope_on(sum, slot, row);
		double shift = slope * gms_wide_to_double(state->scalars[viewer][slot][row]);

		/* A self-join's residue meets the mirrors on both sides. */
		shift *= coordinator->inputs == 1 ? 2 : 1;
		seen->centre += shift;
		seen->scale += fabs(shift);
		if (slot != current)
			continue;
		seen->slope[input] = slope;
		/* The last term outweighs the rounding of the others. */
		stray_energy =
			energy - slope * gms_wide_to_double(sum->along[slot][row]) + 0x1p-48 * energy;
	}
	seen->length[input] = sqrt(energy);
	seen->stray[input] = sqrt(stray_energy);
}

static void
take_view(const GmsCoordinator *coordinator, GmsView *view)
{
	const GmsMirrors *mirrors = &((const GmsAutoCoordinator *) coordinator->state)->mirrors;
	const GmsWide *products =
		coordinator->inputs == 1 ? mirrors->sums[0].energies : mirrors->products;

	view->problem = &coordinator->problem;
	for (int row = 0; row < coordinator->problem.shape.depth; row++)
	{
		double product = gms_wide_to_double(products[row]);

		view->rows[row] = (GmsRowView){.centre = product, .scale = fabs(product)};
		for (int input = 0; input < coordinator->inputs; input++)
			view_input(coordinator, input, row, &view->rows[row]);
	}
}

/* With no tolerance the residues may dwarf the mirrors, so this is then the most it can be. */
static double
self_join_of(const GmsCoordinator *coordinator, int input)
{
	const GmsAutoCoordinator *state = coordinator->state;
	const GmsSum *sum = &state->mirrors.sums[input];
	double energies[GMS_MAX_DEPTH];
	double energy;

	for (int row = 0; row < coordinator->problem.shape.depth; row++)
		energies[row] = gms_wide_to_double(sum->energies[row]);
	energy = gms_median(energies, coordinator->problem.shape.depth);
	if (coordinator->problem.only_thresholds)
		energy = pow(sqrt(energy) + state->ledger.held.of[gms_budget(input, GMS_RESIDUE)], 2);
	return energy / UNITS_SQUARED;
}

static void
measure_unpinned(const GmsCoordinator *coordinator, int input, GmsAnswer *answer)
{
	const GmsAutoCoordinator *state = coordinator->state;
	const GmsSum *sum = &state->mirrors.sums[input];
	GmsShape shape = coordinator->problem.shape;
	double energies[GMS_MAX_DEPTH];

	for (int row = 0; row < shape.depth; row++)
	{
		size_t end = (size_t) (row + 1) * (size_t) shape.width;
		double pinned = 0;

		for (size_t place = end - (size_t) shape.pinned; place < end; place++)
			pinned += gms_sum_cell(sum, place) * gms_sum_cell(sum, place);
		energies[row] = fmax(gms_wide_to_double(sum->energies[row]) - pinned, 0);
	}
	answer->unpinned[input] = gms_median(energies, shape.depth) / UNITS_SQUARED;
	answer->unseen[input] = state->ledger.held.of[gms_budget(input, GMS_RESIDUE)] / GMS_UNITS;
}

static GmsAnswer
coordinator_step(GmsCoordinator *coordinator)
{
	GmsAutoCoordinator *state = coordinator->state;
	GmsView view;
	GmsAnswer answer;

	take_view(coordinator, &view);
	for (int input = 0; input < coordinator->inputs; input++)
		if (gms_auto_review_reference(coordinator, &view, input))
			take_view(coordinator, &view);
	answer = gms_ledger_step(&state->ledger, &view);
	answer.estimate /= UNITS_SQUARED;
	answer.low /= UNITS_SQUARED;
	answer.high /= UNITS_SQUARED;
	answer.mean_low /= UNITS_SQUARED;
	answer.mean_high /= UNITS_SQUARED;
	for (int input = 0; input < coordinator->inputs; input++)
		measure_unpinned(coordinator, input, &answer);
	for (int input = 0; input < coordinator->inputs; input++)
		answer.self_join[input] =
			coordinator->inputs == 1 ? answer.estimate : self_join_of(coordinator, input);
	return answer;
}

static void
coordinator_send(GmsCoordinator *coordinator, int site, GmsBuffer *out)
{
	GmsAutoCoordinator *state = coordinator->state;
	const GmsAccount *account = &state->ledger.accounts[site];
	GmsTerms held;
	GmsCoder coder;

	if (!gms_ledger_has_plan(&state->ledger, site))
		return;
	held = account->in_force;
	coder = gms_coder_writing(out);
	gms_ledger_write_plan(&state->ledger, &coder, site);
	for (int input = 0; input < coordinator->inputs; input++)
	{
		bool is_new = held.references[input] != account->wanted.references[input];

		if (gms_code_bit(&coder, &state->links[site]->has_reference, is_new))
			gms_auto_write_reference(coordinator, &coder, site, &held, input);
		held.references[input] = account->wanted.references[input];
	}
	gms_coder_finish(&coder);
}

const GmsCoordinatorMethods gms_auto_coordinator = {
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
