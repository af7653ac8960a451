#include "core/protocol/round_site.h"

#include <math.h>

#include "core/memory.h"
#include "core/vector.h"

/* After a path of so many rooms the drift is summed afresh, lest rounding build up. */
#define MOST_WEAR 1e4

void *
gms_round_site_create(GmsSite *site, size_t size, const GmsSiteRules *rules)
{
	GmsRoundSite *round = site->state = gms_alloc(size);

	round->rules = rules;
	round->sender = gms_exact_sender_create(site);
	gms_zone_init(&round->zone, &site->problem);
	for (int input = 0; input < site->inputs; input++)
	{
		round->receivers[input] = gms_drift_receiver_create(site->problem.shape);
		round->view[input] = gms_alloc(gms_shape_counters(site->problem.shape) * sizeof(int64_t));
		round->drift.now[input] = site->counters[input];
		round->drift.then[input] = gms_drift_sent(round->sender.inputs[input]);
	}
	return round;
}

void
gms_round_site_destroy(GmsSite *site)
{
	GmsRoundSite *round = site->state;

	for (int input = 0; input < site->inputs; input++)
	{
		gms_drift_receiver_destroy(round->receivers[input]);
		gms_free(round->view[input]);
	}
	gms_zone_free(&round->zone);
	gms_exact_sender_destroy(&round->sender);
	gms_free(round);
}

void
gms_round_site_key_changed(GmsSite *site, int input, GmsUpdate update, const GmsCell *cells)
{
	GmsRoundSite *round = site->state;
	double step = fabs((double) update.weight) * sqrt(site->problem.shape.depth * site->inputs);

	gms_exact_note_key(&round->sender, input, update);
	round->changes++;
	if (round->mode != GMS_SITE_WATCHING)
		return;
	gms_zone_sum_key(&round->zone, &round->drift, input, update.weight, cells, &round->sums);
	round->allowance -= step;
	round->wear += step;
}

void
gms_round_site_vector_changed(GmsSite *site, int input)
{
	GmsRoundSite *round = site->state;

	gms_exact_note_vector(&round->sender, input);
	round->changes++;
	round->allowance = -1;
	round->wear = INFINITY;
}

bool
gms_round_site_read_view(GmsSite *site, GmsReader *in)
{
	GmsRoundSite *round = site->state;
	size_t counters = gms_shape_counters(site->problem.shape);
	int64_t *change = gms_alloc(counters * sizeof(int64_t));

	in->failed |= round->mode != GMS_SITE_WAITING;
	for (int input = 0; input < site->inputs && !in->failed; input++)
	{
		gms_get_drift(in, round->receivers[input], change);
		gms_vector_add(round->view[input], change, counters);
		in->failed |= !gms_are_site_counters(round->view[input], counters);
	}
	gms_free(change);
	return !in->failed;
}

bool
gms_round_site_watch(GmsRoundSite *round, double room)
{
	if (round->mode != GMS_SITE_WAITING || !(room > 0))
		return false;
	round->mode = GMS_SITE_WATCHING;
	round->room = room;
	round->allowance = -1;
	round->wear = INFINITY;

	/* With no change since the flush and no slack, there is nothing to sum. */
	if (!round->sender.changed && round->drift.share == 0)
	{
		round->sums = (GmsDriftSums){0};
		round->wear = 0;
	}
	return true;
}

static bool
obey(GmsSite *site, GmsHeading order, GmsReader *in)
{
	GmsRoundSite *round = site->state;

	if (round->mode == GMS_SITE_OWES_FLUSH)
		return false;
	if (order.kind == GMS_ORDER_FLUSH)
	{
		if (round->mode != GMS_SITE_WAITING)
			round->mode = GMS_SITE_OWES_FLUSH;
		return order.number == 0;
	}
	if (order.kind != GMS_ORDER_STREAM)
		return round->rules->obey(site, order, in);
	if (round->mode != GMS_SITE_WAITING)
		return false;
	round->mode = GMS_SITE_STREAMING;
	return order.number == 0;
}

void
gms_round_site_receive(GmsSite *site, GmsReader *in)
{
	while (!in->failed && gms_remaining(in) > 0)
	{
		GmsHeading order = gms_get_heading(in, GMS_ORDER_BITS);

		if (!in->failed && !obey(site, order, in))
			in->failed = true;
	}
}

static void
report_drift(GmsSite *site, GmsReport kind, uint64_t count, GmsBuffer *out)
{
	GmsExactSender *sender = &((GmsRoundSite *) site->state)->sender;

	gms_put_heading(out, GMS_REPORT_BITS, kind, count << GMS_INPUT_BITS | sender->changed);
	gms_put_exact(out, sender, site, sender->changed);
}

void
gms_round_site_send(GmsSite *site, GmsBuffer *out)
{
	GmsRoundSite *round = site->state;

	if (round->mode == GMS_SITE_WATCHING && round->allowance < 0)
	{
		if (round->wear > MOST_WEAR * round->room)
		{
			gms_zone_sum(&round->zone, &round->drift, &round->sums);
			round->wear = 0;
		}
		round->rules->test(site, out);
	}
	if (round->mode == GMS_SITE_STREAMING && round->sender.changed)
		report_drift(site, GMS_REPORT_STREAMED, 0, out);
	if (round->mode == GMS_SITE_OWES_FLUSH)
	{
		report_drift(site, GMS_REPORT_FLUSH, round->changes, out);
		round->changes = 0;
		round->mode = GMS_SITE_WAITING;
	}
}
