#include "catalog/definitions.h"

#include "access/xlog.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_type.h"
#include "foreign/foreign.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "catalog/access.h"
#include "catalog/shards.h"
#include "catalog/alert_definition.h"
#include "catalog/pattern.h"
#include "catalog/statistic.h"
#include "catalog/pin_set.h"
#include "catalog/poll.h"
#include "catalog/wire.h"
#include "compat.h"
#include "support/locks.h"
#include "support/workers.h"

static const char *const kind_names[] = {"self_join",	   "join",		"range",
										 "sketched_range", "statistic", "pattern"};

static const NodeDefinition local_node = {.name = LOCAL_NODE_NAME};

static void *
read_node(StoreRow *row)
{
	NodeDefinition *node = palloc0(sizeof *node);

	node->name = row_get_text(row);
	node->id = DatumGetInt64(row_get(row));
	node->server = row_get_text(row);
	node->identity = row_get_text(row);
	node->borrower = DatumGetObjectId(row_get(row));
	node->was_relay = DatumGetBool(row_get(row));
	return node;
}

static void *
read_stream(StoreRow *row)
{
	StreamDefinition *stream = palloc0(sizeof *stream);
	Spec *spec = &stream->spec;

	stream->name = row_get_text(row);
	stream->id = DatumGetInt64(row_get(row));
	stream->owner = DatumGetObjectId(row_get(row));
	spec->stream = stream->id;
	spec->relation = row_get_text(row);
	spec->key = row_get_text(row);
	spec->filter = row_get_text(row);
	spec->weight = row_get_text(row);
	spec->settings = row_get_list(row);
	spec->shape.depth = DatumGetInt32(row_get(row));
	spec->shape.width = DatumGetInt32(row_get(row));
	spec->seed = DatumGetInt64(row_get(row));
	spec->generation = DatumGetInt64(row_get(row));
	stream->family = row_get_text(row);
	stream->all_nodes = DatumGetBool(row_get(row));
	stream->nodes = row_get_list(row);
	stream->paused = DatumGetBool(row_get(row));
	stream->sharded_table = DatumGetObjectId(row_get(row));
	stream->ranges = DatumGetBool(row_get(row));
	spec->time_column = row_get_text(row);
	spec->window = DatumGetInt64(row_get(row));
	spec->pattern = row_get_list(row);
	if (spec->pattern)
		spec->kind = SUMMARY_EVENTS;
	statistic_complete_spec(stream);
	pin_set_load(stream);
	return stream;
}

static MonitorKind
kind_named(const char *name)
{
	for (size_t kind = 0; kind < lengthof(kind_names); kind++)
		if (strcmp(kind_names[kind], name) == 0)
			return (MonitorKind) kind;
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("unknown kind of monitor \"%s\"", name));
}

static void *
read_monitor(StoreRow *row)
{
	MonitorDefinition *monitor = palloc(sizeof *monitor);

	monitor->name = row_get_text(row);
	monitor->id = DatumGetInt64(row_get(row));
	monitor->owner = DatumGetObjectId(row_get(row));
	monitor->kind = kind_named(row_get_text(row));
	monitor->streams = row_get_list(row);
	monitor->only_alerts = row_next_is_null(row);
	monitor->tolerance = DatumGetFloat8(row_get(row));
	monitor->protocol = row_get_text(row);
	monitor->low.value = row_get_text(row);
	monitor->low.type = row_get_text(row);
	monitor->high.value = row_get_text(row);
	monitor->high.type = row_get_text(row);
	return monitor;
}

static const struct
{
	const char *noun;
	int most;
	void *(*read)(StoreRow *row);
} tables[] = {[TABLE_NODE] = {"node", MAX_NODES, read_node},
			  [TABLE_STREAM] = {"stream", MAX_STREAMS, read_stream},
			  [TABLE_MONITOR] = {"monitor", MAX_MONITORS, read_monitor},
			  [TABLE_POLL] = {"vote or rule set", MAX_POLLS, poll_read},
			  [TABLE_ALERT] = {"alert", MAX_ALERTS, alert_read}};

/* Every definition begins with its name. */
static int
compare_names(const ListCell *left, const ListCell *right)
{
	return strcmp(*(char **) lfirst(left), *(char **) lfirst(right));
}

static List *
load_all(StoreTable table)
{
	List *definitions = NIL;
	StoreScan scan;

	store_check_version();
	store_begin(&scan, table, NULL);
	while (store_next(&scan))
		definitions = lappend(definitions, tables[table].read(&scan.row));
	store_end(&scan);
	list_sort(definitions, compare_names);
	return definitions;
}

List *
nodes_load(void)
{
	return lcons((void *) &local_node, load_all(TABLE_NODE));
}

List *
streams_load(void)
{
	return load_all(TABLE_STREAM);
}

List *
monitors_load(void)
{
	return load_all(TABLE_MONITOR);
}

List *
alerts_load(void)
{
	return load_all(TABLE_ALERT);
}

List *
polls_load(void)
{
	return load_all(TABLE_POLL);
}

static void *
find_named(StoreTable table, const char *name)
{
	void *definition = NULL;
	StoreScan scan;

	if (table == TABLE_NODE && strcmp(name, LOCAL_NODE_NAME) == 0)
		return (void *) &local_node;
	store_check_version();
	store_begin_at(&scan, table, CStringGetTextDatum(name));
	if (store_next(&scan))
		definition = tables[table].read(&scan.row);
	store_end(&scan);
	return definition;
}

static void *
load_named(StoreTable table, const char *name)
{
	void *definition = find_named(table, name);

	if (!definition)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("%s \"%s\" does not exist", tables[table].noun, name));
	return definition;
}

NodeDefinition *
node_named(const char *name)
{
	return load_named(TABLE_NODE, name);
}

StreamDefinition *
stream_named(const char *name)
{
	return load_named(TABLE_STREAM, name);
}

MonitorDefinition *
monitor_named(const char *name)
{
	return load_named(TABLE_MONITOR, name);
}

AlertDefinition *
alert_named(const char *name)
{
	return load_named(TABLE_ALERT, name);
}

static int
count_rows(StoreTable table, int most)
{
	int count = 0;
	StoreScan scan;

	store_begin(&scan, table, NULL);
	while (count < most && store_next(&scan))
		count++;
	store_end(&scan);
	return count;
}

bool
wake_coordinator(void)
{
	WorkerNotice unused;

	if (worker_read_notice(WORKER_COORDINATOR, &unused) || RecoveryInProgress() ||
		count_rows(TABLE_NODE, 1) + count_rows(TABLE_STREAM, 1) + count_rows(TABLE_CLAIM, 1) +
				count_rows(TABLE_POLL, 1) ==
			0)
		return true;
	return worker_wake(WORKER_COORDINATOR);
}

/* The worker stays for as long as the lock is held, and so it sees the commit. */
void
definitions_lock(const char *command)
{
	begin_change(command);
	lock_take(LOCK_DEFINITIONS, 0);
	(void) worker_wake(WORKER_COORDINATOR);
}

void
check_new_name(StoreTable table, const char *name)
{
	const char *noun = tables[table].noun;

	if (name[0] == '\0' || strlen(name) > MAX_NAME_BYTES)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("%s %s's name must be from 1 to %d bytes long",
					   table == TABLE_ALERT ? "an" : "a", noun, MAX_NAME_BYTES));
	if (find_named(table, name))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("%s \"%s\" already exists", noun, name));
	if (count_rows(table, tables[table].most) == tables[table].most)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a coordinator can have at most %d %ss", tables[table].most, noun));
	if (!worker_wake(WORKER_COORDINATOR))
		ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("no background worker slot is free for gmsketch's coordinator"),
				errhint(WORKER_SLOTS_HINT));
}

void
definition_delete(StoreTable table, const char *name)
{
	store_delete_at(table, CStringGetTextDatum(name));
	store_announce_change(table);
}

static void
replace_row(StoreTable table, const char *name, StoreRow *row)
{
	definition_delete(table, name);
	store_insert(table, row);
}

void
node_store(const NodeDefinition *node)
{
	StoreRow row = {0};

	row_put_text(&row, node->name);
	row_put(&row, Int64GetDatum(node->id));
	row_put_text(&row, node->server);
	row_put_text(&row, node->identity);
	row_put_oid(&row, node->borrower);
	row_put(&row, BoolGetDatum(node->was_relay));
	replace_row(TABLE_NODE, node->name, &row);
}

void
stream_store(const StreamDefinition *stream)
{
	const Spec *spec = &stream->spec;
	StoreRow row = {0};

	row_put_text(&row, stream->name);
	row_put(&row, Int64GetDatum(stream->id));
	row_put(&row, ObjectIdGetDatum(stream->owner));
	row_put_text(&row, spec->relation);
	row_put_text(&row, spec->key);
	row_put_text(&row, spec->filter);
	row_put_text(&row, spec->weight);
	row_put_list(&row, spec->settings, TEXTOID);
	row_put(&row, Int32GetDatum(spec->shape.depth));
	row_put(&row, Int32GetDatum(spec->shape.width));
	row_put(&row, Int64GetDatum(spec->seed));
	row_put(&row, Int64GetDatum(spec->generation));
	row_put_text(&row, stream->family);
	row_put(&row, BoolGetDatum(stream->all_nodes));
	row_put_list(&row, stream->nodes, TEXTOID);
	row_put(&row, BoolGetDatum(stream->paused));
	row_put_oid(&row, stream->sharded_table);
	row_put(&row, BoolGetDatum(stream->ranges));
	row_put_text(&row, spec->time_column);
	row_put(&row, Int64GetDatum(spec->window));
	row_put_list(&row, spec->pattern, TEXTOID);
	replace_row(TABLE_STREAM, stream->name, &row);
}

void
monitor_store(const MonitorDefinition *monitor)
{
	StoreRow row = {0};

	row_put_text(&row, monitor->name);
	row_put(&row, Int64GetDatum(monitor->id));
	row_put(&row, ObjectIdGetDatum(monitor->owner));
	row_put_text(&row, kind_names[monitor->kind]);
	row_put_list(&row, monitor->streams, TEXTOID);
	row_put_nullable(&row, Float8GetDatum(monitor->tolerance), monitor->only_alerts);
	row_put_text(&row, monitor->protocol);
	row_put_text(&row, monitor->low.value);
	row_put_text(&row, monitor->low.type);
	row_put_text(&row, monitor->high.value);
	row_put_text(&row, monitor->high.type);
	replace_row(TABLE_MONITOR, monitor->name, &row);
}

uint64
definitions_generation(void)
{
	return store_generation(TABLE_NODE) + store_generation(TABLE_STREAM) +
		   store_generation(TABLE_MONITOR) + store_generation(TABLE_ALERT) +
		   store_generation(TABLE_PIN_SET) + store_generation(TABLE_POLL);
}

bool
names_include(const List *names, const char *name)
{
	ListCell *cell;

	foreach(cell, names)
		if (strcmp(lfirst(cell), name) == 0)
			return true;
	return false;
}

bool
stream_covers(const StreamDefinition *stream, const NodeDefinition *node)
{
	if (node->relay)
		node = node->relay;
	if (OidIsValid(stream->sharded_table))
		return (stream->all_nodes || names_include(stream->nodes, node->name)) &&
			   shards_on(stream, node) != NIL;
	return (stream->all_nodes && node->server) || names_include(stream->nodes, node->name);
}

void
stream_check_not_paused(const StreamDefinition *stream)
{
	if (stream->paused)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("stream \"%s\" is paused", stream->name), errhint("Call gmsketch.resume."));
}

/* A server that has been dropped is reported when the node is contacted. */
bool
stream_may_use(const StreamDefinition *stream, const NodeDefinition *node)
{
	Oid server = node->server ? get_foreign_server_oid(node->server, true) : InvalidOid;

	return !OidIsValid(server) || (object_aclcheck(ForeignServerRelationId, server, stream->owner,
												   ACL_USAGE) == ACLCHECK_OK &&
								   (!OidIsValid(node->borrower) ||
									may_use_mapping(stream->owner, node->borrower, server)));
}

Oid
stream_author_on(const StreamDefinition *stream, const NodeDefinition *node)
{
	return node->server ? InvalidOid : stream->owner;
}

Spec *
stream_histogram(const StreamDefinition *stream)
{
	Spec *spec = palloc(sizeof *spec);

	if (!stream->ranges)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("stream \"%s\" does not keep ranges", stream->name),
				errhint("Create it with ranges => true."));
	*spec = stream->spec;
	spec->kind = SUMMARY_HISTOGRAM;
	return spec;
}

const Spec *
stream_strictest_spec(const StreamDefinition *stream)
{
	return stream->ranges ? stream_histogram(stream) : &stream->spec;
}

bool
streams_have_weights(const List *streams)
{
	ListCell *cell;

	foreach(cell, streams)
		if (((StreamDefinition *) lfirst(cell))->spec.weight)
			return true;
	return false;
}

List *
monitor_streams(const MonitorDefinition *monitor)
{
	List *streams = NIL;
	ListCell *cell;

	foreach(cell, monitor->streams)
		streams = lappend(streams, stream_named(lfirst(cell)));
	return streams;
}

const char *
monitor_kind_name(MonitorKind kind)
{
	return kind_names[kind];
}

Spec *
monitor_input(const MonitorDefinition *monitor, const StreamDefinition *stream)
{
	Spec *spec = palloc(sizeof *spec);

	*spec = stream->spec;
	if (monitor->kind == MONITOR_RANGE)
	{
		spec->kind = SUMMARY_RANGE;
		spec->low = monitor->low;
		spec->high = monitor->high;
	}
	return spec;
}

Question
monitor_question(const MonitorDefinition *monitor, const StreamDefinition *stream)
{
	static const GmsFunction functions[] = {
		[MONITOR_SELF_JOIN] = GMS_SELF_JOIN, [MONITOR_JOIN] = GMS_JOIN,
		[MONITOR_RANGE] = GMS_COUNT,		 [MONITOR_SKETCHED_RANGE] = GMS_LINEAR,
		[MONITOR_STATISTIC] = GMS_STATISTIC, [MONITOR_PATTERN] = GMS_PATTERN};
	Question question = {.protocol = monitor->protocol,
						 .function = functions[monitor->kind],
						 .program = stream->spec.program,
						 .tolerance = monitor->only_alerts ? COARSE_TOLERANCE : monitor->tolerance,
						 .only_alerts = monitor->only_alerts,
						 .shape = spec_vector_shape(monitor_input(monitor, stream)),
						 .seed = stream->spec.seed};

	if (monitor->kind == MONITOR_PATTERN)
		question.pattern = pattern_compile(&stream->spec).pattern;
	if (monitor->kind == MONITOR_SKETCHED_RANGE)
	{
		question.low = pg_strtoint64(monitor->low.value);
		question.high = pg_strtoint64(monitor->high.value);
	}
	return question;
}
