#include "coordinator/alert_notify.h"

#include "catalog/pg_database.h"
#include "catalog/pg_type.h"
#include "commands/async.h"
#include "storage/lmgr.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/json.h"
#include "utils/timestamp.h"

#include "support/clock.h"
#include "support/guard.h"

#define CHANNEL "gmsketch"
#define LOCK_PATIENCE "50ms"
#define RETRY_MS 1000
#define MOST_QUEUE_USAGE 0.9

/*
 * A commit that notifies takes this lock. Another session holds it for as long as its own commit
 * takes, which is without end if it waits for a synchronous standby that is gone.
 */
static void
lock_queue(void *unused)
{
	int level = NewGUCNestLevel();

	(void) set_config_option("lock_timeout", LOCK_PATIENCE, PGC_SUSET, PGC_S_SESSION,
							 GUC_ACTION_SAVE, true, 0, false);
	LockSharedObject(DatabaseRelationId, InvalidOid, 0, AccessExclusiveLock);
	AtEOXact_GUC(false, level);
}

bool
notify_reserve(void)
{
	static Milliseconds retry_at;

	if (clock_now() < retry_at)
		return false;
	if (DatumGetFloat8(OidFunctionCall0(F_PG_NOTIFICATION_QUEUE_USAGE)) < MOST_QUEUE_USAGE &&
		run_guarded(lock_queue, NULL) == NULL)
		return true;
	retry_at = clock_now() + RETRY_MS;
	return false;
}

/* Any role can LISTEN, so the estimate goes out only if the alert's owner has asked for that. */
static char *
describe_change(const AlertDefinition *alert, const AlertChange *change)
{
	StringInfoData json;

	initStringInfo(&json);
	appendStringInfoString(&json, "{\"name\": ");
	escape_json(&json, alert->name);
	appendStringInfoString(&json, ", \"monitor\": ");
	escape_json(&json, alert->monitor);
	appendStringInfo(
		&json, ", \"firing\": %s, \"at\": \"%s\"",
		is_firing_after(change->number) ? "true" : "false",
		JsonEncodeDateTime(NULL, TimestampTzGetDatum(change->at), TIMESTAMPTZOID, NULL));
	if (alert->notify_estimate)
		appendStringInfo(&json,
						 isinf(change->estimate) ? ", \"estimate\": \"%s\"" : ", \"estimate\": %s",
						 float8out_internal(change->estimate));
	appendStringInfoChar(&json, '}');
	return json.data;
}

void
notify_changes(const AlertDefinition *alert, AlertState *state)
{
	ListCell *cell;

	foreach(cell, alert_log_read(state, state->announced))
		Async_Notify(CHANNEL, describe_change(alert, lfirst(cell)));
	state->announced = state->changes;
	alert_state_save(state);
}
