#include "catalog/shards.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

typedef struct Shard
{
	int64 node;
	char *name;
} Shard;

static struct
{
	bool listening;
	bool moved;
	List *tables;
} watch;

static void
notice_table_change(Datum arg, Oid relid)
{
	watch.moved |= OidIsValid(relid) ? list_member_oid(watch.tables, relid) : watch.tables != NIL;
}

void
shards_watch_afresh(void)
{
	if (!watch.listening)
		CacheRegisterRelcacheCallback(notice_table_change, 0);
	list_free(watch.tables);
	watch.tables = NIL;
	watch.listening = true;
	watch.moved = false;
}

bool
shards_may_have_moved(void)
{
	return watch.moved;
}

static void
watch_tables(const List *tables)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	if (watch.listening)
		watch.tables = list_concat(watch.tables, tables);
	MemoryContextSwitchTo(caller);
}

/* It takes no lock, so that the worker never waits behind a migration. */
static List *
tables_within(Oid table)
{
	List *tables = list_make1_oid(table);

	watch_tables(tables);
	if (get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE)
		tables = find_all_inheritors(table, NoLock, NULL);
	watch_tables(tables);
	return tables;
}

bool
server_is_postgres_fdw(const ForeignServer *server)
{
	Oid validator = GetForeignDataWrapper(server->fdwid)->fdwvalidator;

	return OidIsValid(validator) && strcmp(get_func_name(validator), "postgres_fdw_validator") == 0;
}

static char *
option_or(const List *options, const char *name, char *otherwise)
{
	ListCell *cell;

	foreach(cell, options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
			return defGetString(lfirst(cell));
	return otherwise;
}

/* Returns the first column that has another name on the foreign table's server, or NULL. */
static const char *
renamed_column(Oid relid)
{
	char *name;

	for (AttrNumber number = 1; (name = get_attname(relid, number, true)) != NULL; number++)
		if (strcmp(name, option_or(GetForeignColumnOptions(relid, number), "column_name", name)) !=
			0)
			return name;
	return NULL;
}

static ForeignServer *
server_of(Oid foreign_table)
{
	return GetForeignServer(GetForeignTable(foreign_table)->serverid);
}

static void
check_shard(Oid relid)
{
	const char *column = renamed_column(relid);

	if (!server_is_postgres_fdw(server_of(relid)))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("foreign table \"%s\" is not one of postgres_fdw's", get_rel_name(relid)));
	if (column)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("column \"%s\" of foreign table \"%s\" has another name on its server",
					   column, get_rel_name(relid)));
}

List *
servers_of_shards(Oid table)
{
	List *seen = NIL;
	List *servers = NIL;
	ListCell *cell;

	foreach(cell, tables_within(table))
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_FOREIGN_TABLE)
		{
			check_shard(lfirst_oid(cell));
			seen = list_append_unique_oid(seen, server_of(lfirst_oid(cell))->serverid);
		}
	if (seen == NIL)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("the relation is not a foreign table, and has none among its partitions"));
	foreach(cell, seen)
		servers = lappend(servers, GetForeignServer(lfirst_oid(cell)));
	return servers;
}

const NodeDefinition *
node_borrowing(const List *nodes, const ForeignServer *server)
{
	ListCell *cell;

	foreach(cell, nodes)
	{
		const NodeDefinition *node = lfirst(cell);

		if (OidIsValid(node->borrower) && strcmp(node->server, server->servername) == 0)
			return node;
	}
	return NULL;
}

static Shard *
place_shard(Oid relid, Form_pg_class table, const List *nodes)
{
	Shard *shard = palloc0(sizeof *shard);
	const NodeDefinition *node = NULL;
	List *options = NIL;

	if (table->relkind == RELKIND_FOREIGN_TABLE && !renamed_column(relid))
		node = node_borrowing(nodes, server_of(relid));
	if (node)
	{
		shard->node = node->id;
		options = GetForeignTable(relid)->options;
	}
	shard->name = quote_qualified_identifier(
		option_or(options, "schema_name", get_namespace_name(table->relnamespace)),
		option_or(options, "table_name", NameStr(table->relname)));
	return shard;
}

static List *
place_shards(Oid table)
{
	List *nodes = nodes_load();
	List *shards = NIL;
	ListCell *cell;

	foreach(cell, tables_within(table))
	{
		HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(lfirst_oid(cell)));
		Form_pg_class found = tuple ? (Form_pg_class) GETSTRUCT(tuple) : NULL;

		if (found && found->relkind != RELKIND_PARTITIONED_TABLE)
			shards = lappend(shards, place_shard(lfirst_oid(cell), found, nodes));
	}
	return shards;
}

void
stream_find_shards(StreamDefinition *stream)
{
	int level = spec_apply_settings(&stream->spec);
	List *name = textToQualifiedNameList(cstring_to_text(stream->spec.relation));
	Oid table = RangeVarGetRelid(makeRangeVarFromNameList(name), NoLock, true);
	ListCell *cell;

	AtEOXact_GUC(false, level);
	stream->sharded_table = InvalidOid;
	stream->placement = place_shards(table);
	foreach(cell, stream->placement)
		if (((Shard *) lfirst(cell))->node != 0)
			stream->sharded_table = table;
}

List *
shards_on(const StreamDefinition *stream, const NodeDefinition *node)
{
	List *names = NIL;
	ListCell *cell;

	if (stream->placement == NIL)
		unconstify(StreamDefinition *, stream)->placement = place_shards(stream->sharded_table);
	foreach(cell, stream->placement)
		if (((Shard *) lfirst(cell))->node == node->id)
			names = lappend(names, ((Shard *) lfirst(cell))->name);

	/* The local node then says that the table is gone, or finds it empty. */
	if (stream->placement == NIL && !node->server)
		return list_make1(stream->spec.relation);
	return names;
}

const Spec *
spec_on_node(const StreamDefinition *stream, const Spec *spec, const NodeDefinition *node)
{
	Spec *placed;

	if (!OidIsValid(stream->sharded_table))
		return spec;
	placed = memcpy(palloc(sizeof *placed), spec, sizeof *placed);
	placed->shards = shards_on(stream, node);
	return placed;
}
