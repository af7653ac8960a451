#include "capture/leaf.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "catalog/store.h"
#include "support/random_id.h"

const CapturedEvent captured_events[CAPTURED_EVENTS] = {
	{TRIGGER_TYPE_INSERT, "gmsketch_insert", "INSERT", "capture_insert", "NEW.ctid"},
	{TRIGGER_TYPE_DELETE, "gmsketch_delete", "DELETE", "capture_delete", "OLD.ctid"},
	{TRIGGER_TYPE_UPDATE, "gmsketch_update", "UPDATE", "capture_update", "OLD.ctid, NEW.ctid"}};

typedef struct CatalogScan
{
	Relation catalog;
	SysScanDesc scan;
} CatalogScan;

static CatalogScan
begin_catalog_scan(Oid catalog, Oid index, AttrNumber column, Oid value)
{
	CatalogScan scan = {table_open(catalog, AccessShareLock), NULL};
	ScanKeyData key;

	ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
	scan.scan = systable_beginscan(scan.catalog, index, true, NULL, 1, &key);
	return scan;
}

static void
end_catalog_scan(CatalogScan scan)
{
	systable_endscan(scan.scan);
	table_close(scan.catalog, AccessShareLock);
}

static uint64
mix_row_version(uint64 digest, HeapTuple tuple)
{
	return hash_combine64(digest, HeapTupleHeaderGetRawXmin(tuple->t_data));
}

/* A partition whose concurrent detach has begun is no longer part of its parent. */
static List *
follow_inheritance(List *found, bool upward, uint64 *digest)
{
	for (int i = 0; i < list_length(found); i++)
	{
		CatalogScan scan = begin_catalog_scan(
			InheritsRelationId, upward ? InheritsRelidSeqnoIndexId : InheritsParentIndexId,
			upward ? Anum_pg_inherits_inhrelid : Anum_pg_inherits_inhparent,
			list_nth_oid(found, i));
		HeapTuple tuple;

		while ((tuple = systable_getnext(scan.scan)) != NULL)
		{
			Form_pg_inherits link = (Form_pg_inherits) GETSTRUCT(tuple);

			if (link->inhdetachpending)
				continue;
			found = list_append_unique_oid(found, upward ? link->inhparent : link->inhrelid);
			*digest = mix_row_version(*digest, tuple);
		}
		end_catalog_scan(scan);
	}
	return found;
}

List *
leaf_lineage(Oid relid)
{
	uint64 unused = 0;

	return follow_inheritance(list_make1_oid(relid), true, &unused);
}

List *
table_trees(const List *relids)
{
	uint64 unused = 0;

	return follow_inheritance(list_concat_unique_oid(NIL, relids), false, &unused);
}

static Oid
find_function(const char *name, int tid_arguments)
{
	Oid types[] = {TIDOID, TIDOID};

	return GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum(name),
						   PointerGetDatum(buildoidvector(types, tid_arguments)),
						   ObjectIdGetDatum(store_namespace()));
}

Oid
capture_action_oid(void)
{
	return find_function("never_fired", 0);
}

/* Which capture functions does this stored condition call? One bit for each event. */
static int
events_called(const char *condition)
{
	int called = 0;

	for (int event = 0; event < CAPTURED_EVENTS; event++)
	{
		const CapturedEvent *captured = &captured_events[event];
		char call[32];

		snprintf(call, sizeof call, ":funcid %u ",
				 find_function(captured->function, captured->type == TRIGGER_TYPE_UPDATE ? 2 : 1));
		if (strstr(condition, call))
			called |= 1 << event;
	}
	return called;
}

static TriggerHealth
place_trigger(LeafTriggers *triggers, Form_pg_trigger trigger, const char *condition, int called)
{
	/* The call must be all that the condition is. */
	if (strncmp(condition, "{FUNCEXPR", strlen("{FUNCEXPR")) != 0 ||
		strstr(condition + 1, "{FUNCEXPR"))
		return TRIGGERS_IMITATED;
	for (int event = 0; event < CAPTURED_EVENTS; event++)
	{
		if (called != 1 << event || OidIsValid(triggers->oids[event]) ||
			trigger->tgtype != (TRIGGER_TYPE_ROW | captured_events[event].type) ||
			trigger->tgfoid != capture_action_oid() || trigger->tgattr.dim1 > 0)
			continue;
		triggers->oids[event] = trigger->oid;
		triggers->names[event] = pstrdup(NameStr(trigger->tgname));
		if (trigger->tgenabled == TRIGGER_DISABLED)
			return TRIGGERS_DISABLED;
		return trigger->tgenabled == TRIGGER_FIRES_ALWAYS ? TRIGGERS_SOUND : TRIGGERS_INCOMPLETE;
	}
	return TRIGGERS_IMITATED;
}

LeafTriggers
leaf_triggers(Oid relid)
{
	LeafTriggers triggers = {0};
	CatalogScan scan = begin_catalog_scan(TriggerRelationId, TriggerRelidNameIndexId,
										  Anum_pg_trigger_tgrelid, relid);
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan.scan)) != NULL)
	{
		bool isnull;
		Datum condition =
			heap_getattr(tuple, Anum_pg_trigger_tgqual, RelationGetDescr(scan.catalog), &isnull);
		int called = isnull ? 0 : events_called(TextDatumGetCString(condition));
		TriggerHealth health;

		if (!called)
			continue;
		health = place_trigger(&triggers, (Form_pg_trigger) GETSTRUCT(tuple),
							   TextDatumGetCString(condition), called);
		triggers.health = Max(triggers.health, health);
		triggers.digest = mix_row_version(triggers.digest, tuple);
	}
	end_catalog_scan(scan);

	for (int event = 0; event < CAPTURED_EVENTS; event++)
		if (!OidIsValid(triggers.oids[event]))
			triggers.health = Max(triggers.health, TRIGGERS_INCOMPLETE);
	return triggers;
}

uint64
leaf_crash_token(void)
{
	uint64 token = 0;
	StoreScan scan;

	store_begin(&scan, TABLE_CRASH_WITNESS, NULL);
	if (store_next(&scan))
		token = DatumGetUInt64(row_get(&scan.row));
	store_end(&scan);
	return token;
}

void
leaf_renew_crash_token(void)
{
	StoreRow row = {0};

	row_put(&row, Int64GetDatum(random_id()));
	store_insert(TABLE_CRASH_WITNESS, &row);
}

/* A leaf has its parents' columns under the same names and types, but in any order. */
static AttrNumber
find_column(Oid leaf, Oid table, const Var *column)
{
	AttrNumber number = get_attnum(leaf, get_attname(table, column->varattno, false));

	if (get_atttype(leaf, number) != column->vartype)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("table \"%s\" is being altered", get_rel_name(leaf)));
	return number;
}

Leaf
leaf_inspect(Oid relid, const Expression *expression)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	LeafTriggers triggers;
	Leaf leaf = {.relid = relid};
	uint64 digest = hash_combine64(expression->digest, expression->summary->version);
	Form_pg_class table;

	if (!tuple)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE), errmsg("a table was just dropped"));
	table = (Form_pg_class) GETSTRUCT(tuple);
	leaf.unlogged = table->relpersistence == RELPERSISTENCE_UNLOGGED;
	leaf.pages = table->relpages;
	digest = hash_combine64(digest, table->relfilenode);
	ReleaseSysCache(tuple);

	leaf.columns = palloc(list_length(expression->columns) * sizeof(AttrNumber));
	for (int i = 0; i < list_length(expression->columns); i++)
	{
		leaf.columns[i] =
			find_column(relid, expression->binding.relid, list_nth(expression->columns, i));
		digest = hash_combine64(digest, leaf.columns[i]);
	}

	triggers = leaf_triggers(relid);
	leaf.triggers = triggers.health;
	digest = hash_combine64(digest, triggers.digest);
	if (leaf.unlogged)
		digest = hash_combine64(digest, leaf_crash_token());
	follow_inheritance(list_make1_oid(relid), true, &digest);
	leaf.stamp = hash_bytes((unsigned char *) &digest, sizeof digest) | 1;
	return leaf;
}
