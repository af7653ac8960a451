/* Creating and dropping monitors. */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/access.h"
#include "catalog/alert_definition.h"
#include "catalog/statistic.h"
#include "coordinator/checks.h"
#include "coordinator/commands.h"
#include "support/random_id.h"

/* `options` is the number of the argument `tolerance`, which `protocol` follows. */
MonitorDefinition
begin_monitor(FunctionCallInfo fcinfo, const char *command, MonitorKind kind, int options)
{
	MonitorDefinition monitor = {.name = required_text(fcinfo, 0, "name"),
								 .id = random_id(),
								 .owner = GetUserId(),
								 .kind = kind};

	monitor.only_alerts = PG_ARGISNULL(options);
	monitor.tolerance = monitor.only_alerts ? 0 : PG_GETARG_FLOAT8(options);
	monitor.protocol = required_text(fcinfo, options + 1, "protocol");
	definitions_lock(command);
	check_new_name(TABLE_MONITOR, monitor.name);
	return monitor;
}

static StreamDefinition *
add_input(MonitorDefinition *monitor, FunctionCallInfo fcinfo, int argument)
{
	StreamDefinition *stream = stream_named(required_text(fcinfo, argument, "the stream's name"));

	check_ownership(stream->owner, "stream", stream->name);
	monitor->streams = lappend(monitor->streams, stream->name);
	return stream_with_sketch(stream);
}

Datum
finish_monitor(const MonitorDefinition *monitor, const StreamDefinition *stream)
{
	Question question = monitor_question(monitor, stream);

	question_check(&question);
	monitor_store(monitor);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(gmsketch_monitor_self_join);
Datum
gmsketch_monitor_self_join(PG_FUNCTION_ARGS)
{
	MonitorDefinition monitor = begin_monitor(fcinfo, "monitor_self_join()", MONITOR_SELF_JOIN, 2);

	return finish_monitor(&monitor, add_input(&monitor, fcinfo, 1));
}

PG_FUNCTION_INFO_V1(gmsketch_monitor_join);
Datum
gmsketch_monitor_join(PG_FUNCTION_ARGS)
{
	MonitorDefinition monitor = begin_monitor(fcinfo, "monitor_join()", MONITOR_JOIN, 3);
	const StreamDefinition *left = add_input(&monitor, fcinfo, 1);
	const StreamDefinition *right = add_input(&monitor, fcinfo, 2);

	check_same_sketch(left, right, "join");
	if (strcmp(left->family, right->family) != 0)
		check_same_family(check_on_nodes(left, &left->spec), psprintf("stream \"%s\"", left->name),
						  check_on_nodes(right, &right->spec),
						  psprintf("stream \"%s\"", right->name));
	return finish_monitor(&monitor, left);
}

/* Text, and a type that a node might not have, are read there as the key's own type. */
static char *
portable_type_name(Oid type)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(getBaseType(type)));
	Form_pg_type form = (Form_pg_type) GETSTRUCT(tuple);
	bool portable = form->typnamespace == PG_CATALOG_NAMESPACE && form->typtype != TYPTYPE_PSEUDO &&
					form->typcategory != TYPCATEGORY_STRING;
	char *name = portable ? pstrdup(NameStr(form->typname)) : NULL;

	ReleaseSysCache(tuple);
	return name;
}

Bound
read_bound(FunctionCallInfo fcinfo, int argument)
{
	Oid type = get_fn_expr_argtype(fcinfo->flinfo, argument);
	Bound bound = {0};
	Oid output;
	bool is_varlena;
	int level;

	if (PG_ARGISNULL(argument))
		return bound;
	getTypeOutputInfo(type, &output, &is_varlena);
	level = spec_apply_portable_output();
	bound.value = OidOutputFunctionCall(output, PG_GETARG_DATUM(argument));
	AtEOXact_GUC(false, level);
	if (strlen(bound.value) > MAX_SQL_TEXT_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("an end of a range must be at most %d bytes long", MAX_SQL_TEXT_BYTES));
	bound.type = portable_type_name(type);
	return bound;
}

static MonitorKind
range_kind(const char *method)
{
	if (strcmp(method, "exact") != 0 && strcmp(method, "sketch") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unknown method \"%s\"", method),
				errhint("The methods are 'exact' and 'sketch'."));
	return strcmp(method, "exact") == 0 ? MONITOR_RANGE : MONITOR_SKETCHED_RANGE;
}

/* Only an integer can stand as a weight, so the nodes are asked whether the key could. */
static bool
has_integer_key(const StreamDefinition *stream)
{
	Spec probe = stream->spec;
	List *calls;
	ListCell *cell;

	probe.weight = probe.key;
	calls = calls_about(stream, &probe, REQUEST_CHECK);
	calls_attempt(calls);
	foreach(cell, calls)
	{
		const Call *call = lfirst(cell);

		if (call->error && call->error->sqlerrcode == ERRCODE_DATATYPE_MISMATCH)
			return false;
		if (call->error)
			call_raise_error(call);
	}
	return true;
}

static void
check_is_sketchable(const MonitorDefinition *monitor, const StreamDefinition *stream)
{
	if (!monitor->low.value || !monitor->high.value ||
		strcmp(stream->family, sketched_range_family()) != 0 || !has_integer_key(stream))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("method 'sketch' needs an integer key, and a range with both ends"),
				errhint("The default method takes any key that has an order."));
}

PG_FUNCTION_INFO_V1(gmsketch_monitor_range);
Datum
gmsketch_monitor_range(PG_FUNCTION_ARGS)
{
	MonitorKind kind = range_kind(required_text(fcinfo, 6, "method"));
	MonitorDefinition monitor = begin_monitor(fcinfo, "monitor_range()", kind, 4);
	const StreamDefinition *stream = add_input(&monitor, fcinfo, 1);

	monitor.low = read_bound(fcinfo, 2);
	monitor.high = read_bound(fcinfo, 3);
	if (kind == MONITOR_RANGE)
		(void) check_on_nodes(stream, monitor_input(&monitor, stream));
	else
		check_is_sketchable(&monitor, stream);
	return finish_monitor(&monitor, stream);
}

PG_FUNCTION_INFO_V1(gmsketch_drop_monitor);
Datum
gmsketch_drop_monitor(PG_FUNCTION_ARGS)
{
	const char *name = required_text(fcinfo, 0, "name");

	definitions_lock("drop_monitor()");
	check_ownership(monitor_named(name)->owner, "monitor", name);
	monitor_delete(name);
	PG_RETURN_VOID();
}
