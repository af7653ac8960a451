#include "catalog/store.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_extension.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "replication/logicalworker.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

static const char *const table_names[STORE_TABLES] = {"node_definition",
													  "stream_definition",
													  "monitor_definition",
													  "alert_definition",
													  "poll_definition",
													  "answer",
													  "history_point",
													  "alert_state",
													  "alert_change",
													  "pattern_report",
													  "stream_state",
													  "pin_set",
													  "contribution",
													  "summary",
													  "seat",
													  "claim",
													  "relayed_shares",
													  "checkpoint",
													  "crash_witness",
													  "change_log_0",
													  "change_log_1",
													  "change_log_2",
													  "change_log_3"};

/* What is known of the installation. Any invalidation of one of its tables makes it stale. */
static struct
{
	bool stale;
	Oid namespace;
	char version[NAMEDATALEN];
	Oid relids[STORE_TABLES];
	uint64 generations[STORE_TABLES];
} installed = {.stale = true};

static void
notice_invalidation(Datum arg, Oid relid)
{
	for (int table = 0; table < STORE_TABLES; table++)
		if (!OidIsValid(relid) || relid == installed.relids[table])
		{
			installed.stale = true;
			installed.generations[table]++;
		}
}

static void
read_extension_row(void)
{
	Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("gmsketch"));
	scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	installed.namespace = InvalidOid;
	if (tuple)
	{
		bool isnull;
		Datum version = heap_getattr(tuple, Anum_pg_extension_extversion,
									 RelationGetDescr(extensions), &isnull);

		installed.namespace = ((Form_pg_extension) GETSTRUCT(tuple))->extnamespace;
		text_to_cstring_buffer(DatumGetTextPP(version), installed.version, NAMEDATALEN);
	}
	systable_endscan(scan);
	table_close(extensions, AccessShareLock);
}

Oid
store_namespace(void)
{
	static bool listening = false;
	bool whole = true;

	if (likely(!installed.stale))
		return installed.namespace;
	if (!listening)
		CacheRegisterRelcacheCallback(notice_invalidation, 0);
	listening = true;

	read_extension_row();
	for (int table = 0; table < STORE_TABLES; table++)
	{
		installed.relids[table] = get_relname_relid(table_names[table], installed.namespace);
		whole = whole && OidIsValid(installed.relids[table]);
	}
	/* No invalidation would tell of a table that is yet to be created. */
	installed.stale = !whole;
	return installed.namespace;
}

void
store_check_version(void)
{
	if (OidIsValid(store_namespace()) && strcmp(installed.version, GMSKETCH_VERSION) != 0)
	{
		installed.stale = true;
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("gmsketch's library is version %s, but its SQL objects are version %s",
					   GMSKETCH_VERSION, installed.version),
				errhint("Run ALTER EXTENSION gmsketch UPDATE."));
	}
}

Oid
store_relid(StoreTable table)
{
	if (!OidIsValid(store_namespace()) || !OidIsValid(installed.relids[table]))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("extension \"gmsketch\" is not installed"));
	return installed.relids[table];
}

bool
store_owns(Oid relid)
{
	for (int table = 0; table < STORE_TABLES; table++)
		if (relid == installed.relids[table])
			return true;
	return false;
}

uint64
store_generation(StoreTable table)
{
	return installed.generations[table];
}

void
store_announce_change(StoreTable table)
{
	CacheInvalidateRelcacheByRelid(store_relid(table));
	CommandCounterIncrement();
}

static void
open_for_scan(StoreScan *scan, StoreTable table, Snapshot snapshot)
{
	scan->relation = table_open(store_relid(table), AccessShareLock);
	scan->snapshot = RegisterSnapshot(snapshot ? snapshot : GetLatestSnapshot());
}

void
store_begin(StoreScan *scan, StoreTable table, Snapshot snapshot)
{
	open_for_scan(scan, table, snapshot);
	scan->scan = systable_beginscan(scan->relation, InvalidOid, false, scan->snapshot, 0, NULL);
}

/* A table has one index at most: the primary key, on its first column. */
static Oid
primary_key(Relation relation)
{
	List *indexes = RelationGetIndexList(relation);
	Oid index = indexes ? linitial_oid(indexes) : InvalidOid;

	list_free(indexes);
	return index;
}

void
store_begin_at(StoreScan *scan, StoreTable table, Datum key)
{
	ScanKeyData equal;
	bool by_name;

	open_for_scan(scan, table, NULL);
	by_name = TupleDescAttr(RelationGetDescr(scan->relation), 0)->atttypid == TEXTOID;
	ScanKeyInit(&equal, 1, BTEqualStrategyNumber, by_name ? F_TEXTEQ : F_INT8EQ, key);
	scan->scan = systable_beginscan(scan->relation, primary_key(scan->relation), true,
									scan->snapshot, 1, &equal);
}

bool
store_next(StoreScan *scan)
{
	TupleDesc columns = RelationGetDescr(scan->relation);

	if (columns->natts > STORE_MAX_COLUMNS)
		elog(ERROR, "table \"%s\" was altered", RelationGetRelationName(scan->relation));
	scan->tuple = systable_getnext(scan->scan);
	scan->row.column = 0;
	if (scan->tuple)
		heap_deform_tuple(scan->tuple, columns, scan->row.values, scan->row.nulls);
	return scan->tuple != NULL;
}

void
store_delete_current(StoreScan *scan)
{
	LockRelation(scan->relation, RowExclusiveLock);
	PushActiveSnapshot(scan->snapshot);
	simple_heap_delete(scan->relation, &scan->tuple->t_self);
	PopActiveSnapshot();
	CommandCounterIncrement();
}

void
store_end(StoreScan *scan)
{
	systable_endscan(scan->scan);
	UnregisterSnapshot(scan->snapshot);
	table_close(scan->relation, AccessShareLock);
}

void
store_insert(StoreTable table, StoreRow *row)
{
	Relation relation = table_open(store_relid(table), RowExclusiveLock);
	Oid index_id = primary_key(relation);
	HeapTuple tuple;

	if (row->column != RelationGetNumberOfAttributes(relation))
		elog(ERROR, "table \"%s\" was altered", RelationGetRelationName(relation));
	tuple = heap_form_tuple(RelationGetDescr(relation), row->values, row->nulls);
	PushActiveSnapshot(GetLatestSnapshot());
	heap_insert(relation, tuple, GetCurrentCommandId(true), HEAP_INSERT_NO_LOGICAL, NULL);
	if (OidIsValid(index_id))
	{
		Relation index = index_open(index_id, RowExclusiveLock);

		index_insert(index, row->values, row->nulls, &tuple->t_self, relation, UNIQUE_CHECK_YES,
					 false, NULL);
		index_close(index, NoLock);
	}
	PopActiveSnapshot();
	heap_freetuple(tuple);
	table_close(relation, NoLock);
	CommandCounterIncrement();
}

void
store_delete_at(StoreTable table, Datum key)
{
	StoreScan scan;

	store_begin_at(&scan, table, key);
	while (store_next(&scan))
		store_delete_current(&scan);
	store_end(&scan);
}

/*
 * Fires for SQL that changes one of the tables. Rows that a subscription copied from another
 * database are dropped, and pg_write_all_data gives no right to forge counts or definitions.
 */
PG_FUNCTION_INFO_V1(gmsketch_protect_table);
Datum
gmsketch_protect_table(PG_FUNCTION_ARGS)
{
	TriggerData *trigger = (TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("gmsketch.protect_table() must be called as a trigger"));
	if (IsLogicalWorker())
		return PointerGetDatum(NULL);
	if (!has_privs_of_role(GetUserId(), trigger->tg_relation->rd_rel->relowner))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_TABLE,
					   RelationGetRelationName(trigger->tg_relation));
	CacheInvalidateRelcache(trigger->tg_relation);
	return PointerGetDatum(TRIGGER_FIRED_BY_UPDATE(trigger->tg_event) ? trigger->tg_newtuple
																	  : trigger->tg_trigtuple);
}
