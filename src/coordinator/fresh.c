#include "coordinator/fresh.h"

#include "funcapi.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/statistic.h"
#include "catalog/pin_set.h"
#include "coordinator/checks.h"
#include "core/counter_codec.h"
#include "support/guard.h"
#include "type/sketch_value.h"

/* The key family that the first reply gave, and whose it was. */
typedef struct Family
{
	const char *name;
	const char *source;
} Family;

bool
add_pinned_counts(int64 *sum, const Spec *spec, GmsReader *reply)
{
	int count = spec_pins(spec).count;

	if (count == 0 || !gms_get_bounded(reply, 1))
		return false;
	sketch_check_overflow(
		!gms_counters_decode_add(reply, sum ? sum : palloc0(count * sizeof(int64)), count));
	return true;
}

static void
add_reply(Sum *sum, Call *call, Family *family)
{
	const char *source =
		psprintf("stream \"%s\" on node \"%s\"", sum->stream->name, call->node->name);
	const char *name = wire_get_required_text(&call->reply);

	if (family->name)
		check_same_family(family->name, family->source, name, source);
	*family = (Family){name, source};
	sketch_check_overflow(!gms_counters_decode_add(
		&call->reply, sum->counters, gms_shape_counters(spec_vector_shape(sum->spec))));
	if (!add_pinned_counts(sum->pinned, sum->spec, &call->reply))
		sum->pinned = NULL;
}

/* Returns the number of nodes that were asked. */
static int
gather(Sum *sums, int count, const List *nodes, Family *family, const Inquiry *inquiry)
{
	TimestampTz now = window_clock();
	List *calls = NIL;
	ListCell *cell;

	for (Sum *sum = sums; sum < sums + count; sum++)
	{
		stream_check_not_paused(sum->stream);
		sum->counters = palloc0(gms_shape_counters(spec_vector_shape(sum->spec)) * sizeof(int64));
		sum->pinned = palloc0(spec_pins(sum->spec).count * sizeof(int64));
	}
	foreach(cell, nodes)
	{
		Call *call = call_create(lfirst(cell), inquiry ? inquiry->kind : REQUEST_READ);

		if (inquiry && inquiry->kind == REQUEST_KEYS)
			gms_put_varint(&call->request, inquiry->k);
		if (inquiry && inquiry->kind == REQUEST_COMPARE)
			gms_put_signed(&call->request, now);
		for (Sum *sum = sums; sum < sums + count; sum++)
			if (stream_covers(sum->stream, call->node))
			{
				call_add_spec(call, sum->stream, sum->spec);
				calls = list_append_unique_ptr(calls, call);
			}
	}

	calls_make(calls);
	check_distinct(calls);
	foreach(cell, calls)
	{
		Call *call = lfirst(cell);

		for (Sum *sum = sums; sum < sums + count; sum++)
			if (stream_covers(sum->stream, call->node))
			{
				add_reply(sum, call, family);
				if (inquiry)
					inquiry->read_rest(inquiry->arg, sum, call);
			}
		wire_check_finished(&call->reply);
	}
	return list_length(calls);
}

void
fresh_sums(Sum *sums, int count, const Inquiry *inquiry)
{
	gather(sums, count, nodes_load(), &(Family){0}, inquiry);
}

Answer
fresh_answer(const MonitorDefinition *monitor)
{
	Answer answer = {.monitor = monitor->id, .as_of = GetCurrentTimestamp()};
	List *streams = monitor_streams(monitor);
	Question question = monitor_question(monitor, linitial(streams));
	GmsPins pins = monitor_pins(monitor, streams);
	GmsProblem problem = question_problem(&question);
	const int64 *inputs[GMS_MAX_INPUTS] = {0};
	Sum sums[GMS_MAX_INPUTS];

	for (int i = 0; i < list_length(streams); i++)
		sums[i] =
			(Sum){list_nth(streams, i), monitor_input(monitor, list_nth(streams, i)), NULL, NULL};
	answer.nodes_total = gather(sums, list_length(streams), nodes_load(), &(Family){0}, NULL);
	answer.nodes_current = answer.nodes_total;
	if (!sums[0].pinned || !sums[list_length(streams) - 1].pinned)
		pins = (GmsPins){0};
	for (int i = 0; i < list_length(streams); i++)
		inputs[i] = pins.count == 0
						? sums[i].counters
						: gms_vector_pin(sums[i].counters, question.shape, pins, sums[i].pinned);
	problem.shape = gms_pinned_shape(question.shape, pins);
	answer.interval = problem_fresh_interval(&problem, inputs, streams_have_weights(streams));
	return answer;
}

static StreamDefinition *
owned_stream(FunctionCallInfo fcinfo, int argument)
{
	StreamDefinition *stream = stream_named(required_text(fcinfo, argument, "the stream's name"));

	check_ownership(stream->owner, "stream", stream->name);
	wake_coordinator();
	return stream;
}

StreamDefinition *
stream_to_read(FunctionCallInfo fcinfo, int argument)
{
	return stream_with_sketch(owned_stream(fcinfo, argument));
}

PG_FUNCTION_INFO_V1(gmsketch_stream_sketch);
Datum
gmsketch_stream_sketch(PG_FUNCTION_ARGS)
{
	const StreamDefinition *stream = stream_to_read(fcinfo, 0);
	const char *node = optional_text(fcinfo, 1, "node");
	List *nodes = node ? list_make1(node_named(node)) : nodes_load();
	Sum sum = {stream, &stream->spec, NULL, NULL};
	Family family = {0};

	if (gather(&sum, 1, nodes, &family, NULL) == 0 && node)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("stream \"%s\" does not cover node \"%s\"", stream->name, node));
	return sketch_from_counters(stream->spec.shape, stream->spec.seed,
								family.name ? family.name : stream->family, sum.counters);
}

/* The stream's own summaries, and those of the ranges that are counted beside it. */
static List *
specs_of(const StreamDefinition *stream)
{
	List *specs = list_make1((void *) &stream->spec);
	ListCell *cell;

	if (stream->ranges)
		specs = lappend(specs, stream_histogram(stream));
	foreach(cell, monitors_load())
	{
		const MonitorDefinition *monitor = lfirst(cell);

		if (monitor->kind == MONITOR_RANGE && names_include(monitor->streams, stream->name))
			specs = lappend(specs, monitor_input(monitor, stream));
	}
	return specs;
}

typedef struct Verdict
{
	const char *node;
	const char *problem;
} Verdict;

/* Each spec has the same nodes in the same order, unless a relay has failed in between. */
static Verdict *
verdict_on(List **verdicts, const char *node, int likely_place, bool is_new)
{
	for (int i = 0; !is_new && i < list_length(*verdicts); i++)
	{
		Verdict *verdict = list_nth(*verdicts, (likely_place + i) % list_length(*verdicts));

		if (strcmp(verdict->node, node) == 0)
			return verdict;
	}
	*verdicts = lappend(*verdicts, palloc0(sizeof(Verdict)));
	((Verdict *) llast(*verdicts))->node = node;
	return llast(*verdicts);
}

PG_FUNCTION_INFO_V1(gmsketch_verify);
Datum
gmsketch_verify(PG_FUNCTION_ARGS)
{
	const StreamDefinition *stream = owned_stream(fcinfo, 0);
	List *verdicts = NIL;
	ListCell *spec;
	ListCell *cell;

	stream_check_not_paused(stream);
	InitMaterializedSRF(fcinfo, 0);
	foreach(spec, specs_of(stream))
	{
		List *calls = calls_about(stream, lfirst(spec), REQUEST_VERIFY);

		calls_attempt(calls);
		foreach(cell, calls)
		{
			Call *call = lfirst(cell);
			Verdict *verdict = verdict_on(&verdicts, call->node->name, foreach_current_index(cell),
										  foreach_current_index(spec) == 0);

			if (!verdict->problem)
				verdict->problem = call->error ? error_summary(call->error) : call_text(call);
		}
	}
	foreach(cell, verdicts)
	{
		const Verdict *verdict = lfirst(cell);
		StoreRow row = {0};

		row_put_text(&row, verdict->node);
		row_put(&row, BoolGetDatum(verdict->problem == NULL));
		row_put_text(&row, verdict->problem);
		row_return_next(&row, fcinfo);
	}
	return 0;
}
