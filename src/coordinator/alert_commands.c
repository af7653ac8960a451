/* Creating, dropping and listing alerts. */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "funcapi.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/alert_definition.h"
#include "coordinator/alert_log.h"
#include "support/random_id.h"
#include "support/workers.h"

static double
finite_argument(FunctionCallInfo fcinfo, int number, const char *name)
{
	double value = DatumGetFloat8(required_argument(fcinfo, number, name));

	if (!isfinite(value))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be a finite number", name));
	return value;
}

static GmsAlertRule
read_rule(FunctionCallInfo fcinfo)
{
	GmsAlertRule rule;

	if (PG_ARGISNULL(2) && PG_ARGISNULL(3))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("an alert needs a threshold"), errhint("Give above, below, or both."));
	rule.above = PG_ARGISNULL(2) ? INFINITY : finite_argument(fcinfo, 2, "above");
	rule.below = PG_ARGISNULL(3) ? -INFINITY : finite_argument(fcinfo, 3, "below");
	rule.margin = finite_argument(fcinfo, 4, "margin");
	if (rule.margin < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("margin must not be negative"));
	if (!gms_alert_can_stop(&rule))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the alert could never stop firing"),
				errdetail("It stops between below + margin, which is %g, and above - margin, which "
						  "is %g.",
						  rule.below + rule.margin, rule.above - rule.margin));
	return rule;
}

static void
check_is_preloaded(void)
{
	if (!workers_are_preloaded())
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("alerts need gmsketch to be preloaded"),
			errdetail("Otherwise nothing would watch them after a restart."),
			errhint("Add gmsketch to shared_preload_libraries on this server, and restart it."));
}

PG_FUNCTION_INFO_V1(gmsketch_create_alert);
Datum
gmsketch_create_alert(PG_FUNCTION_ARGS)
{
	AlertDefinition alert = {.name = required_text(fcinfo, 0, "name"),
							 .id = random_id(),
							 .created = GetCurrentTransactionStartTimestamp()};

	alert.monitor = required_text(fcinfo, 1, "the monitor's name");
	alert.rule = read_rule(fcinfo);
	alert.notify_estimate = DatumGetBool(required_argument(fcinfo, 5, "notify_estimate"));
	definitions_lock("create_alert()");
	check_ownership(monitor_named(alert.monitor)->owner, "monitor", alert.monitor);
	check_is_preloaded();
	check_new_name(TABLE_ALERT, alert.name);
	alert_store(&alert);
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(gmsketch_drop_alert);
Datum
gmsketch_drop_alert(PG_FUNCTION_ARGS)
{
	const char *name = required_text(fcinfo, 0, "name");
	const MonitorDefinition *monitor;

	definitions_lock("drop_alert()");
	monitor = alert_monitor(alert_named(name), monitors_load());

	/* If a restore has left it with no monitor, it has no owner, and a superuser must drop it. */
	check_ownership(monitor ? monitor->owner : InvalidOid, "alert", name);
	definition_delete(TABLE_ALERT, name);
	PG_RETURN_VOID();
}

static List *
visible_alerts(void)
{
	List *monitors = monitors_load();
	List *visible = NIL;
	ListCell *cell;

	foreach(cell, alerts_load())
	{
		const MonitorDefinition *monitor = alert_monitor(lfirst(cell), monitors);

		if (may_monitor(monitor ? monitor->owner : InvalidOid))
			visible = lappend(visible, lfirst(cell));
	}
	return visible;
}

PG_FUNCTION_INFO_V1(gmsketch_list_alerts);
Datum
gmsketch_list_alerts(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, visible_alerts())
	{
		const AlertDefinition *alert = lfirst(cell);
		AlertState state = alert_state_load(alert->id);
		List *last = alert_log_read(&state, Max(state.changes - 1, 0));
		StoreRow row = {0};

		row_put_text(&row, alert->name);
		row_put_text(&row, alert->monitor);
		row_put(&row, BoolGetDatum(is_firing_after(state.changes)));
		row_put(&row,
				TimestampTzGetDatum(last ? ((AlertChange *) linitial(last))->at : alert->created));
		alert_put_options(&row, alert);
		row_return_next(&row, fcinfo);
	}
	return 0;
}

static void
list_changes(FunctionCallInfo fcinfo, const AlertDefinition *alert)
{
	AlertState state = alert_state_load(alert->id);
	ListCell *cell;

	foreach(cell, alert_log_read(&state, 0))
	{
		const AlertChange *change = lfirst(cell);
		StoreRow row = {0};

		row_put_text(&row, alert->name);
		row_put(&row, TimestampTzGetDatum(change->at));
		row_put(&row, BoolGetDatum(is_firing_after(change->number)));
		row_put(&row, Float8GetDatum(change->estimate));
		row_return_next(&row, fcinfo);
	}
}

PG_FUNCTION_INFO_V1(gmsketch_list_alert_log);
Datum
gmsketch_list_alert_log(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, visible_alerts())
		list_changes(fcinfo, lfirst(cell));
	return 0;
}
