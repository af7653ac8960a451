#include "node/trigger_setup.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "parser/parser.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "capture/leaf.h"

static void
set_milliseconds(const char *setting, int value)
{
	set_config_option(setting, psprintf("%d", value), PGC_SUSET, PGC_S_SESSION, GUC_ACTION_SAVE,
					  true, 0, false);
}

/* Writers queue behind us while we wait. Returns false if the leaf has been dropped. */
static bool
lock_briefly(Oid leaf, LOCKMODE mode, int patience)
{
	int level = NewGUCNestLevel();

	set_milliseconds("lock_timeout", patience);

	/* It is the deadlock check that tells autovacuum to give way. */
	set_milliseconds("deadlock_timeout", patience / 2);
	LockRelationOid(leaf, mode);
	AtEOXact_GUC(false, level);
	return get_rel_name(leaf) != NULL;
}

static void
create_trigger(Oid leaf, const CapturedEvent *event, const char *replaced)
{
	char *command = psprintf("CREATE %s TRIGGER %s AFTER %s ON leaf FOR EACH ROW "
							 "WHEN (gmsketch.%s(%s)) EXECUTE FUNCTION gmsketch.never_fired()",
							 replaced ? "OR REPLACE" : "",
							 quote_identifier(replaced ? replaced : event->trigger), event->keyword,
							 event->function, event->arguments);
	RawStmt *statement = linitial(raw_parser(command, RAW_PARSE_DEFAULT));

	CreateTriggerFiringOn(castNode(CreateTrigStmt, statement->stmt), command, leaf, InvalidOid,
						  InvalidOid, InvalidOid, InvalidOid, InvalidOid, NULL, false, false,
						  TRIGGER_FIRES_ALWAYS);
	CommandCounterIncrement();
}

void
triggers_install(Oid leaf, int patience)
{
	LeafTriggers triggers;

	if (!lock_briefly(leaf, TRIGGER_INSTALL_LOCK, patience))
		return;
	triggers = leaf_triggers(leaf);
	PushActiveSnapshot(GetTransactionSnapshot());
	for (int event = 0; triggers.health == TRIGGERS_INCOMPLETE && event < CAPTURED_EVENTS; event++)
		create_trigger(leaf, &captured_events[event], triggers.names[event]);
	PopActiveSnapshot();
}

void
triggers_remove(Oid leaf, int patience)
{
	LeafTriggers triggers;

	if (!lock_briefly(leaf, TRIGGER_REMOVAL_LOCK, patience))
		return;
	triggers = leaf_triggers(leaf);
	PushActiveSnapshot(GetTransactionSnapshot());
	for (int event = 0; event < CAPTURED_EVENTS; event++)
	{
		ObjectAddress trigger = {TriggerRelationId, triggers.oids[event], 0};

		if (OidIsValid(trigger.objectId))
			performDeletion(&trigger, DROP_RESTRICT, PERFORM_DELETION_INTERNAL);
	}
	PopActiveSnapshot();
}

static bool
has_any_trigger(Oid relid)
{
	LeafTriggers triggers = leaf_triggers(relid);

	for (int event = 0; event < CAPTURED_EVENTS; event++)
		if (OidIsValid(triggers.oids[event]))
			return true;
	return false;
}

List *
tables_with_triggers(void)
{
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	List *tables = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;
	ListCell *cell;

	ScanKeyInit(&key, Anum_pg_trigger_tgfoid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(capture_action_oid()));
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 1, &key);
	while ((tuple = systable_getnext(scan)) != NULL)
		tables = lappend_oid(tables, ((Form_pg_trigger) GETSTRUCT(tuple))->tgrelid);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	list_sort(tables, list_oid_cmp);
	list_deduplicate_oid(tables);
	foreach(cell, tables)
		if (!has_any_trigger(lfirst_oid(cell)))
			tables = foreach_delete_current(tables, cell);
	return tables;
}
