/* `estimate`, and the rows behind the views. None of these touches a node unless asked to. */
#include "postgres.h"

#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "coordinator/fresh.h"
#include "coordinator/pattern_answers.h"
#include "coordinator/records.h"
#include "coordinator/server.h"
#include "support/workers.h"

/* Starts the worker if need be, and returns why it is not at work, or NULL if it is. */
static const char *
worker_absence(void)
{
	if (board_is_posted() || RecoveryInProgress())
		return NULL;
	return wake_coordinator() ? "the coordinator's worker is starting"
							  : "no background worker slot is free. " WORKER_SLOTS_HINT;
}

static int
count_nodes(const MonitorDefinition *monitor)
{
	List *streams = monitor_streams(monitor);
	int count = 0;
	ListCell *cell;

	foreach(cell, nodes_load())
		count += stream_covers(linitial(streams), lfirst(cell)) ||
				 stream_covers(llast(streams), lfirst(cell));
	return count;
}

/* A standby shows what its primary last wrote. Elsewhere, no worker means no node is known current.
 */
static Answer
current_answer(const MonitorDefinition *monitor)
{
	Answer answer = {0};

	if (board_get_answer(monitor->id, &answer) ||
		(answer_load(monitor->id, &answer) && RecoveryInProgress()))
		return answer;
	wake_coordinator();
	answer.nodes_current = 0;
	answer.nodes_total = count_nodes(monitor);
	answer.state = STATE_BUILDING;
	return answer;
}

PG_FUNCTION_INFO_V1(gmsketch_estimate);
Datum
gmsketch_estimate(PG_FUNCTION_ARGS)
{
	const MonitorDefinition *monitor =
		monitor_named(required_text(fcinfo, 0, "the monitor's name"));
	bool fresh = DatumGetBool(required_argument(fcinfo, 1, "fresh"));
	StoreRow row = {0};
	Answer answer;

	if (!may_monitor(monitor->owner))
		check_ownership(monitor->owner, "monitor", monitor->name);
	if (fresh)
		wake_coordinator();
	if (fresh && monitor->kind == MONITOR_PATTERN)
		answer = pattern_fresh_answer(monitor);
	else
		answer = fresh ? fresh_answer(monitor) : current_answer(monitor);
	answer_put(&row, &answer);
	return row_return(&row, fcinfo);
}

PG_FUNCTION_INFO_V1(gmsketch_list_monitors);
Datum
gmsketch_list_monitors(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, monitors_load())
	{
		const MonitorDefinition *monitor = lfirst(cell);
		StoreRow row = {0};
		Answer answer;

		if (!may_monitor(monitor->owner))
			continue;
		answer = current_answer(monitor);
		row_put_text(&row, monitor->name);
		row_put_text(&row, monitor_kind_name(monitor->kind));
		row_put_nullable(&row, Float8GetDatum(monitor->tolerance), monitor->only_alerts);
		answer_put(&row, &answer);
		row_put_text(&row, state_name(answer.state));
		row_put_list(&row, monitor->streams, TEXTOID);
		row_put_text(&row, monitor->protocol);
		row_return_next(&row, fcinfo);
	}
	return 0;
}

static void
put_window(StoreRow *row, const Spec *spec)
{
	Interval *length = palloc0(sizeof *length);

	length->time = spec->window;
	row_put_text(row, spec->time_column);
	row_put_nullable(row, IntervalPGetDatum(length), !spec->window);
}

static void
list_stream_part(FunctionCallInfo fcinfo, const StreamDefinition *stream,
				 const NodeDefinition *node, const char *absence)
{
	SummaryStatus status = {.state = STATE_BUILDING, .problem = absence};
	StoreRow row = {0};

	if (stream->paused)
		status = (SummaryStatus){.state = STATE_PAUSED};
	else if (!absence)
		stream_state_load(part_id(stream->id, node->id), stream->spec.generation, &status);
	row_put_text(&row, stream->name);
	row_put_text(&row, node->name);
	row_put_text(&row, stream->spec.relation);
	row_put_text(&row, stream->spec.key);
	row_put_text(&row, state_name(status.state));
	row_put(&row, Float8GetDatum(status.percent / 100.0));
	row_put_text(&row, status.problem);
	row_put(&row, Int32GetDatum(stream->spec.shape.depth));
	row_put(&row, Int32GetDatum(stream->spec.shape.width));
	row_put(&row, Int64GetDatum(stream->spec.seed));
	put_window(&row, &stream->spec);
	row_return_next(&row, fcinfo);
}

PG_FUNCTION_INFO_V1(gmsketch_list_streams);
Datum
gmsketch_list_streams(PG_FUNCTION_ARGS)
{
	const char *absence = worker_absence();
	List *nodes = nodes_load();
	ListCell *stream;
	ListCell *node;

	InitMaterializedSRF(fcinfo, 0);
	foreach(stream, streams_load())
		foreach(node, nodes)
			if (may_monitor(((StreamDefinition *) lfirst(stream))->owner) &&
				stream_covers(lfirst(stream), lfirst(node)))
				list_stream_part(fcinfo, lfirst(stream), lfirst(node), absence);
	return 0;
}

static bool
is_covered(const NodeDefinition *node, const List *streams)
{
	ListCell *cell;

	foreach(cell, streams)
		if (stream_covers(lfirst(cell), node))
			return true;
	return false;
}

PG_FUNCTION_INFO_V1(gmsketch_list_nodes);
Datum
gmsketch_list_nodes(PG_FUNCTION_ARGS)
{
	static const char *const state_names[] = {"connecting", "connected", "unreachable"};
	const char *absence = worker_absence();
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, nodes_load())
	{
		const NodeDefinition *node = lfirst(cell);
		NodeHealth health = {0};
		StoreRow row = {0};

		if (!server_is_visible(node) || (!node->server && !is_covered(node, streams_load())))
			continue;
		board_get_health(node->id, &health);
		row_put_text(&row, node->name);
		row_put_text(&row, RecoveryInProgress() ? NULL : state_names[health.state]);
		row_put_nullable(&row, TimestampTzGetDatum(health.last_contact), health.last_contact == 0);
		row_put_text(&row, health.last_error[0] ? health.last_error : absence);
		row_put(&row, Int64GetDatum(health.bytes_sent));
		row_put(&row, Int64GetDatum(health.bytes_received));
		row_put(&row, Int64GetDatum(health.messages));
		row_put_text(&row, node->server);
		row_return_next(&row, fcinfo);
	}
	return 0;
}
