/* Creating, dropping, pausing and rebuilding streams. */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/alert_definition.h"
#include "catalog/shards.h"
#include "coordinator/checks.h"
#include "coordinator/commands.h"
#include "node/survey.h"
#include "support/random_id.h"
#include "type/sketch_value.h"

void
choose_nodes(StreamDefinition *stream, FunctionCallInfo fcinfo, int argument)
{
	StoreRow row = {0};
	ListCell *cell;

	stream->all_nodes = PG_ARGISNULL(argument);
	row_put_nullable(&row, PG_GETARG_DATUM(argument), stream->all_nodes);
	row.column = 0;
	stream->nodes = stream->all_nodes ? list_make1(LOCAL_NODE_NAME) : row_get_list(&row);
	if (stream->nodes == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("nodes must not be empty"),
				errhint("Leave it out to cover every node."));
	foreach(cell, stream->nodes)
		(void) node_named(lfirst(cell));
}

/* Takes the arguments time_column and time_window. A NULL leaves the spec as it is. */
void
choose_window(Spec *spec, FunctionCallInfo fcinfo, int argument)
{
	if (!PG_ARGISNULL(argument))
		spec->time_column = required_text(fcinfo, argument, "time_column");
	if (!PG_ARGISNULL(argument + 1))
		spec->window = window_from_interval(PG_GETARG_INTERVAL_P(argument + 1));
	if ((spec->time_column != NULL) != (spec->window != 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time_column and time_window must be given together"));
}

void
check_new_stream(StreamDefinition *stream)
{
	List *calls;
	ListCell *cell;

	stream_find_shards(stream);
	calls = calls_about(stream, stream_strictest_spec(stream), REQUEST_CHECK);
	calls_attempt(calls);
	if (stream->all_nodes && !OidIsValid(stream->sharded_table) && list_length(calls) > 1 &&
		error_is_lack_of_table(((Call *) linitial(calls))->error))
	{
		calls = list_delete_first(calls);
		stream->nodes = NIL;
	}
	foreach(cell, calls)
		if (((Call *) lfirst(cell))->error)
			call_raise_error(lfirst(cell));
	stream->family = agreed_family(calls, stream->name);
}

PG_FUNCTION_INFO_V1(gmsketch_create_stream);
Datum
gmsketch_create_stream(PG_FUNCTION_ARGS)
{
	StreamDefinition stream = {
		.name = required_text(fcinfo, 0, "name"), .id = random_id(), .owner = GetUserId()};
	Spec *spec = &stream.spec;

	spec->stream = stream.id;
	spec->generation = random_id();
	spec->relation = required_text(fcinfo, 1, "relation");
	spec->key = required_text(fcinfo, 2, "key");
	spec->filter = optional_text(fcinfo, 3, "filter");
	spec->weight = optional_text(fcinfo, 4, "weight");
	spec->settings = spec_current_settings();
	spec->shape = sketch_checked_shape(PG_ARGISNULL(6) ? GMS_DEFAULT_DEPTH : PG_GETARG_INT32(6),
									   PG_ARGISNULL(7) ? GMS_DEFAULT_WIDTH : PG_GETARG_INT32(7));
	spec->seed = PG_ARGISNULL(8) ? GMS_DEFAULT_SEED : PG_GETARG_INT64(8);
	stream.ranges = DatumGetBool(required_argument(fcinfo, 9, "ranges"));
	choose_window(spec, fcinfo, 10);

	definitions_lock("create_stream()");
	check_new_name(TABLE_STREAM, stream.name);
	choose_nodes(&stream, fcinfo, 5);
	check_new_stream(&stream);
	stream_store(&stream);
	PG_RETURN_VOID();
}

static StreamDefinition *
stream_to_change(FunctionCallInfo fcinfo, const char *command)
{
	const char *name = required_text(fcinfo, 0, "the stream's name");
	StreamDefinition *stream;

	definitions_lock(command);
	stream = stream_named(name);
	check_ownership(stream->owner, "stream", name);
	return stream;
}

PG_FUNCTION_INFO_V1(gmsketch_drop_stream);
Datum
gmsketch_drop_stream(PG_FUNCTION_ARGS)
{
	bool cascade = DatumGetBool(required_argument(fcinfo, 1, "cascade"));
	const StreamDefinition *stream = stream_to_change(fcinfo, "drop_stream()");
	ListCell *cell;

	foreach(cell, monitors_load())
	{
		const MonitorDefinition *monitor = lfirst(cell);

		if (!names_include(monitor->streams, stream->name))
			continue;
		if (!cascade)
			ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
					errmsg("cannot drop stream \"%s\" because monitor \"%s\" depends on it",
						   stream->name, monitor->name),
					errhint("Use cascade => true to drop its monitors too."));
		monitor_delete(monitor->name);
	}
	definition_delete(TABLE_STREAM, stream->name);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(gmsketch_pause);
Datum
gmsketch_pause(PG_FUNCTION_ARGS)
{
	StreamDefinition *stream = stream_to_change(fcinfo, "pause()");

	stream->paused = true;
	stream_store(stream);
	PG_RETURN_VOID();
}

/*
 * A new generation is looked up afresh by its names, so they must fit every node that answers. One
 * that does not answer is no reason to keep the others waiting.
 */
static void
count_afresh(StreamDefinition *stream)
{
	List *calls;
	ListCell *cell;

	stream->spec.generation = random_id();
	stream->spec.program = NULL;
	stream->paused = false;
	calls = calls_about(stream, stream_strictest_spec(stream), REQUEST_CHECK);
	calls_attempt(calls);
	foreach(cell, calls)
	{
		const Call *call = lfirst(cell);

		if (call->error &&
			ERRCODE_TO_CATEGORY(call->error->sqlerrcode) != ERRCODE_CONNECTION_EXCEPTION)
			call_raise_error(call);
		if (call->error)
			calls = foreach_delete_current(calls, cell);
	}
	if (calls != NIL)
		stream->family = agreed_family(calls, stream->name);
	stream_store(stream);
}

PG_FUNCTION_INFO_V1(gmsketch_resume);
Datum
gmsketch_resume(PG_FUNCTION_ARGS)
{
	StreamDefinition *stream = stream_to_change(fcinfo, "resume()");

	if (stream->paused)
		count_afresh(stream);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(gmsketch_rebuild);
Datum
gmsketch_rebuild(PG_FUNCTION_ARGS)
{
	StreamDefinition *stream = stream_to_change(fcinfo, "rebuild()");

	if (!PG_ARGISNULL(1))
		stream->spec.relation = required_text(fcinfo, 1, "relation");
	if (!PG_ARGISNULL(1) || !get_rel_relkind(stream->sharded_table))
		stream_find_shards(stream);
	if (!PG_ARGISNULL(2))
		stream->spec.key = required_text(fcinfo, 2, "key");
	if (!PG_ARGISNULL(3))
		stream->spec.filter = required_text(fcinfo, 3, "filter");
	if (!PG_ARGISNULL(4))
		stream->spec.weight = required_text(fcinfo, 4, "weight");
	choose_window(&stream->spec, fcinfo, 5);
	count_afresh(stream);
	PG_RETURN_VOID();
}
