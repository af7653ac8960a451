/*
 * Replays one cell under each protocol named, checks the answer after every step, and prints a
 * line for each: protocol, changes, bytes up, bytes down, messages, the largest error as a part of
 * the tolerance, the sketch's own error at the end, CPU seconds, and whether it reached the end.
 */
#include "network.h"
#include "truth.h"

#include "core/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* What the check forgives, as a part of the value: the rounding of its own doubles. */
#define ROUNDING 1e-12

typedef struct Replay
{
	const Stream *stream;
	Network network;
	Truth truth;
	int64_t *counts; /* each site's, for GMS_COUNT */
	bool *changed;	 /* the sites that this step has reached */
	double worst_error;
} Replay;

static void
apply_change(Replay *replay, Change change)
{
	GmsSite *site = replay->network.sites[change.site];
	GmsUpdate update = {stream_hash(replay->stream, change.key), change.weight};

	truth_update(&replay->truth, change.input, update);
	replay->counts[change.site] += change.weight;
	replay->changed[change.site] = true;
	if (replay->truth.problem.function == GMS_COUNT)
		gms_site_set(site, 0, &replay->counts[change.site]);
	else
		gms_site_update(site, change.input, &update, 1);
}

/* A threshold allows any error that leaves the estimate on the side of the value. */
static double
allowed_error(const GmsProblem *problem, double value, double estimate)
{
	if (!problem->only_thresholds)
		return problem->tolerance * fabs(value);
	return (value > problem->thresholds[0]) == (estimate > problem->thresholds[0]) ? INFINITY : 0;
}

static void
check_answer(Replay *replay, size_t position)
{
	const GmsAnswer *answer = &replay->network.answer;
	double value = truth_value(&replay->truth);
	double error = fabs(answer->estimate - value);
	double allowed = allowed_error(&replay->truth.problem, value, answer->estimate);
	double slack = ROUNDING * fabs(value);
	char detail[200];

	if (answer->complete && answer->settled && error <= allowed + slack &&
		answer->low <= value + slack && answer->high >= value - slack)
	{
		if (allowed > 0 && error > replay->worst_error * allowed)
			replay->worst_error = error / allowed;
		return;
	}
	(void) snprintf(detail, sizeof(detail),
					"after change %zu the value is %.17g, the answer %.17g in [%.17g, %.17g]%s",
					position, value, answer->estimate, answer->low, answer->high,
					answer->complete && answer->settled ? "" : ", and unsettled");
	fail("wrong answer", detail);
}

/* A step: the changes reach their sites, and the network runs until it is quiet. */
static void
take_step(Replay *replay, size_t first, size_t end)
{
	const Change *changes = replay->stream->changes;

	for (size_t i = first; i < end; i++)
		apply_change(replay, changes[i]);
	for (size_t i = first; i < end; i++)
		if (replay->changed[changes[i].site])
		{
			replay->changed[changes[i].site] = false;
			network_poll_site(&replay->network, changes[i].site);
		}
	network_settle(&replay->network);
	check_answer(replay, end);
}

/* A stopped run understates its cost, which would flatter the default and spoil the yardstick. */
static bool
is_hopeless(const Cell *cell, const char *name, const Traffic *traffic, uint64_t changes)
{
	return cell->give_up > 0 && strcmp(name, "keys") != 0 && strcmp(name, "auto") != 0 &&
		   (double) (traffic->bytes_up + traffic->bytes_down) > cell->give_up * (double) changes;
}

static void
replay_protocol(const Cell *cell, const Stream *stream, const GmsProblem *problem, const char *name,
				double unsketched)
{
	clock_t start = clock();
	size_t batch = (size_t) cell->batch;
	size_t warmup = (size_t) (cell->warmup * (double) stream->count);
	Replay replay = {.stream = stream,
					 .network = network_create(problem, (int) cell->nodes),
					 .truth = truth_create(problem),
					 .counts = gms_alloc((size_t) cell->nodes * sizeof(int64_t)),
					 .changed = gms_alloc((size_t) cell->nodes * sizeof(bool))};
	Traffic *traffic = &replay.network.traffic;
	uint64_t counted = stream->count - warmup;
	size_t first = warmup;

	if (warmup > 0)
	{
		take_step(&replay, 0, warmup);
		*traffic = (Traffic){0};
	}
	for (; first < stream->count && !is_hopeless(cell, name, traffic, counted); first += batch)
		take_step(&replay, first, first + batch < stream->count ? first + batch : stream->count);

	printf("%s\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\t%.3f\t%.5f\t%.2f\t%d\n", name,
		   counted, traffic->bytes_up, traffic->bytes_down, traffic->messages, replay.worst_error,
		   unsketched != 0 ? fabs(truth_value(&replay.truth) / unsketched - 1) : 0,
		   (double) (clock() - start) / CLOCKS_PER_SEC, first >= stream->count);
	(void) fflush(stdout);
	network_destroy(&replay.network);
	truth_destroy(&replay.truth);
	gms_free(replay.counts);
	gms_free(replay.changed);
}

/* The sketch of the relation that holds each key of the range once. */
static int64_t *
sketch_range(const Cell *cell, const Stream *stream, GmsShape shape)
{
	int64_t *counters = gms_alloc(gms_shape_counters(shape) * sizeof(int64_t));

	for (int64_t key = (int64_t) cell->low; key <= (int64_t) cell->high; key++)
		gms_sketch_update(counters, shape, &(GmsUpdate){stream_hash(stream, key), 1}, 1);
	return counters;
}

int
main(int argc, char **argv)
{
	Cell cell = cell_parse(argc - 1, argv + 1);
	GmsProblem problem = cell_problem(&cell);
	Stream stream = stream_build(&cell);
	double unsketched = unsketched_value(&cell, &stream);
	int64_t *constant =
		problem.function == GMS_LINEAR ? sketch_range(&cell, &stream, problem.shape) : NULL;
	char names[256];

	problem.constant = constant;
	(void) snprintf(names, sizeof(names), "%s", cell.protocols);
	for (char *rest = names; rest;)
	{
		const char *name = strsep(&rest, ",");

		problem.protocol = gms_protocol_find(name);
		if (!problem.protocol)
			fail("unknown protocol", name);
		replay_protocol(&cell, &stream, &problem, name, unsketched);
	}
	gms_free(constant);
	gms_free(stream.changes);
	return 0;
}
