#include "core/protocol/round_coordinator.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

/* A streamed round runs for at least this many bytes a site, which dwarf those of ending it. */
#define LEAST_STREAMED_BYTES 64

void *
gms_rounds_create(GmsCoordinator *coordinator, size_t size, const GmsRoundRules *rules,
				  unsigned kinds)
{
	GmsRounds *rounds = coordinator->state = gms_alloc(size);

	rounds->mirrors = gms_exact_mirrors_create(coordinator);
	rounds->rules = rules;
	rounds->views = gms_views_create(coordinator);
	rounds->peers = gms_alloc((size_t) coordinator->sites * sizeof(GmsPeer));
	rounds->counts[GMS_PEER_ABSENT] = coordinator->sites;
	rounds->policy = gms_policy_create(kinds, coordinator->sites);
	rounds->is_disturbed = true;
	gms_zone_init(&rounds->zone, &coordinator->problem);
	for (int input = 0; input < coordinator->inputs; input++)
	{
		rounds->reference[input] = gms_alloc(rounds->mirrors->counters * sizeof(int64_t));
		rounds->total[input] = gms_alloc(rounds->mirrors->counters * sizeof(int64_t));
	}
	return rounds;
}

void
gms_rounds_destroy(GmsCoordinator *coordinator)
{
	GmsRounds *rounds = coordinator->state;

	for (int input = 0; input < coordinator->inputs; input++)
	{
		gms_free(rounds->reference[input]);
		gms_free(rounds->total[input]);
	}
	for (int site = 0; site < coordinator->sites; site++)
		gms_buffer_free(&rounds->peers[site].orders);
	gms_zone_free(&rounds->zone);
	gms_free(rounds->peers);
	gms_views_destroy(rounds->views);
	gms_exact_mirrors_destroy(rounds->mirrors);
	gms_free(rounds);
}

static void
set_state(GmsRounds *rounds, int site, GmsPeerState state)
{
	rounds->counts[rounds->peers[site].state]--;
	rounds->counts[state]++;
	rounds->peers[site].state = state;
}

GmsBuffer *
gms_rounds_order(GmsRounds *rounds, int site, GmsOrder order, uint64_t number)
{
	gms_put_heading(&rounds->peers[site].orders, GMS_ORDER_BITS, order, number);
	return &rounds->peers[site].orders;
}

GmsBuffer *
gms_rounds_resume(GmsRounds *rounds, int site, GmsOrder order, uint64_t number)
{
	set_state(rounds, site, GMS_PEER_RUNNING);
	return gms_rounds_order(rounds, site, order, number);
}

void
gms_rounds_broadcast(GmsCoordinator *coordinator, GmsOrder order, uint64_t number)
{
	for (int site = 0; site < coordinator->sites; site++)
		if (gms_coordinator_is_tracking(coordinator, site))
			gms_rounds_resume(coordinator->state, site, order, number);
}

void
gms_rounds_ask_flush(GmsRounds *rounds, int site)
{
	if (rounds->peers[site].state != GMS_PEER_RUNNING)
		return;
	gms_rounds_order(rounds, site, GMS_ORDER_FLUSH, 0);
	set_state(rounds, site, GMS_PEER_ASKED);
}

void
gms_rounds_end(GmsCoordinator *coordinator)
{
	GmsRounds *rounds = coordinator->state;

	for (int site = 0; site < coordinator->sites; site++)
		gms_rounds_ask_flush(rounds, site);
	rounds->is_ending = true;
}

void
gms_rounds_sum(const GmsRounds *rounds, int64_t *const *view, GmsDriftSums *sums)
{
	GmsDrift drift = {.now = {view[0], view[1]},
					  .then = {rounds->reference[0], rounds->reference[1]}};

	gms_zone_sum(&rounds->zone, &drift, sums);
}

void
gms_rounds_attach(GmsCoordinator *coordinator, int site)
{
	GmsRounds *rounds = coordinator->state;

	gms_exact_mirrors_attach(rounds->mirrors, site);
	gms_views_attach(rounds->views, site);
}

void
gms_rounds_detach(GmsCoordinator *coordinator, int site)
{
	GmsRounds *rounds = coordinator->state;

	gms_exact_mirrors_detach(rounds->mirrors, site);
	gms_views_detach(rounds->views, site);
	rounds->is_disturbed |= rounds->peers[site].state != GMS_PEER_ABSENT;
	rounds->peers[site].orders.length = 0;
	set_state(rounds, site, GMS_PEER_ABSENT);
}

void
gms_rounds_assume(GmsCoordinator *coordinator, int site, int input, const int64_t *counters)
{
	GmsRounds *rounds = coordinator->state;

	gms_exact_mirrors_assume(coordinator, site, input, counters);
	gms_views_lose_track(rounds->views);
	rounds->is_disturbed = true;
}

static void
receive_drift(GmsRounds *rounds, int site, GmsHeading report, GmsReader *in)
{
	unsigned inputs = report.number & ((1U << GMS_INPUT_BITS) - 1);
	size_t length = gms_remaining(in);

	if (!gms_exact_mirrors_receive(rounds->mirrors, site, inputs, in))
		return;
	if (rounds->peers[site].state == GMS_PEER_ABSENT)
	{
		gms_views_lose_track(rounds->views);
		rounds->is_disturbed = true;
	}
	gms_views_record(rounds->views, rounds->mirrors, site, inputs);
	if (report.kind != GMS_REPORT_FLUSH)
		return;
	rounds->flush_bytes += (double) length;
	rounds->changes += (double) (report.number >> GMS_INPUT_BITS);
	set_state(rounds, site, GMS_PEER_WAITING);
}

static bool
is_expected(const GmsRounds *rounds, GmsPeerState state, GmsReport kind)
{
	bool is_streamed = rounds->kind == GMS_ROUND_STREAMED;

	if (state == GMS_PEER_WAITING)
		return false;

	/* Only a protocol that hears no other reports has its sites flush unasked. */
	if (kind == GMS_REPORT_FLUSH)
		return state != GMS_PEER_RUNNING || (!is_streamed && !rounds->rules->hear);
	if (state == GMS_PEER_ABSENT)
		return false;
	return kind == GMS_REPORT_STREAMED ? is_streamed : !is_streamed && rounds->rules->hear;
}

void
gms_rounds_receive(GmsCoordinator *coordinator, int site, GmsReader *in)
{
	GmsRounds *rounds = coordinator->state;

	rounds->bytes += (double) gms_remaining(in);

	GmsHeading report = gms_get_heading(in, GMS_REPORT_BITS);

	if (in->failed || !is_expected(rounds, rounds->peers[site].state, report.kind))
		in->failed = true;
	else if (report.kind <= GMS_REPORT_FLUSH)
		receive_drift(rounds, site, report, in);
	else
		in->failed = !rounds->rules->hear(coordinator, site, report);
}

/* Returns false if a counter of the total is too large to be sent. */
static bool
add_up_mirrors(const GmsCoordinator *coordinator)
{
	GmsRounds *rounds = coordinator->state;
	bool fits = true;

	for (int input = 0; input < coordinator->inputs; input++)
		fits &= gms_exact_mirrors_total(rounds->mirrors, input, rounds->total[input]);
	return fits;
}

/* Makes the total the reference, and returns whether it has a clearance. */
static bool
centre_zone(const GmsCoordinator *coordinator)
{
	GmsRounds *rounds = coordinator->state;

	for (int input = 0; input < coordinator->inputs; input++)
		memcpy(rounds->reference[input], rounds->total[input],
			   rounds->mirrors->counters * sizeof(int64_t));
	gms_zone_centre(&rounds->zone, rounds->reference);
	return rounds->zone.clearance > 0 && coordinator->tracking > 0;
}

static void
extend_stream(const GmsCoordinator *coordinator, double bytes)
{
	GmsRounds *rounds = coordinator->state;

	rounds->stream_limit = bytes + fmax(gms_policy_patience(&rounds->policy) - bytes,
										(double) LEAST_STREAMED_BYTES * coordinator->sites);
}

static void
watch_stream(GmsCoordinator *coordinator)
{
	GmsRounds *rounds = coordinator->state;

	if (rounds->bytes <= rounds->stream_limit)
		return;
	if (add_up_mirrors(coordinator) && centre_zone(coordinator))
		gms_rounds_end(coordinator);
	else
		extend_stream(coordinator, rounds->bytes);
}

static void
begin_round(GmsCoordinator *coordinator, bool total_fits)
{
	GmsRounds *rounds = coordinator->state;

	gms_views_end_round(rounds->views);
	rounds->kind =
		total_fits && centre_zone(coordinator) ? rounds->policy.next : GMS_ROUND_STREAMED;
	if (rounds->kind != GMS_ROUND_STREAMED)
		rounds->rules->begin(coordinator);
	else
	{
		extend_stream(coordinator, 0);
		gms_rounds_broadcast(coordinator, GMS_ORDER_STREAM, 0);
	}
}

static bool
prolong_round(GmsCoordinator *coordinator)
{
	const GmsRounds *rounds = coordinator->state;

	return rounds->rules->prolong && !rounds->is_disturbed && rounds->kind == GMS_ROUND_FULL &&
		   rounds->policy.next == GMS_ROUND_FULL && rounds->rules->prolong(coordinator);
}

static void
resume_sites(GmsCoordinator *coordinator)
{
	GmsRounds *rounds = coordinator->state;
	bool total_fits = add_up_mirrors(coordinator);

	if (!rounds->is_disturbed)
		gms_policy_learn(&rounds->policy, rounds->kind, rounds->bytes, rounds->changes);
	if (!total_fits || !prolong_round(coordinator))
		begin_round(coordinator, total_fits);
	rounds->is_ending = rounds->is_disturbed = false;
	rounds->bytes = rounds->flush_bytes = rounds->changes = 0;
}

GmsAnswer
gms_rounds_step(GmsCoordinator *coordinator)
{
	GmsRounds *rounds = coordinator->state;
	GmsAnswer answer = gms_exact_mirrors_answer(rounds->mirrors);

	/* The first round waits for everyone, or each arrival would cost a reference for all. */
	if (coordinator->contributed < coordinator->sites)
		return answer;
	if (rounds->is_disturbed && !rounds->is_ending)
		gms_rounds_end(coordinator);
	else if (!rounds->is_ending && rounds->kind == GMS_ROUND_STREAMED)
		watch_stream(coordinator);
	else if (!rounds->is_ending)
		answer.settled = rounds->rules->watch(coordinator);
	if (rounds->is_ending)
	{
		answer.settled = rounds->counts[GMS_PEER_ASKED] == 0;
		if (answer.settled)
			resume_sites(coordinator);
	}
	if (rounds->kind != GMS_ROUND_STREAMED && !rounds->is_disturbed)
	{
		answer.estimate = rounds->zone.estimate;
		answer.low = rounds->zone.band.low;
		answer.high = rounds->zone.band.high;
	}
	return answer;
}

void
gms_rounds_send(GmsCoordinator *coordinator, int site, GmsBuffer *out)
{
	GmsRounds *rounds = coordinator->state;
	GmsBuffer *orders = &rounds->peers[site].orders;

	if (orders->length == 0)
		return;
	gms_put_bytes(out, orders->data, orders->length);
	rounds->bytes += (double) orders->length;
	orders->length = 0;
}
