#include "coordinator/sentries.h"

#include "utils/memutils.h"

#include "coordinator/alert_notify.h"

typedef struct WatchedAlert
{
	AlertDefinition definition;
	int64 monitor;
	AlertState state;
} WatchedAlert;

typedef struct Sentry
{
	Tracker *tracker;
	List *alerts;
} Sentry;

static MemoryContext context;
static List *sentries;

/* Only the thresholds that would change a state are watched, so a margin saves messages too. */
static void
aim_tracker(const Sentry *sentry)
{
	double *thresholds =
		palloc(sizeof *thresholds * GMS_ALERT_THRESHOLDS * list_length(sentry->alerts));
	int count = 0;
	ListCell *cell;

	foreach(cell, sentry->alerts)
	{
		const WatchedAlert *alert = lfirst(cell);

		count += gms_alert_thresholds(&alert->definition.rule,
									  is_firing_after(alert->state.changes), thresholds + count);
	}
	tracker_watch(sentry->tracker, thresholds, count);
	pfree(thresholds);
}

static List *
watch_alerts(const Definitions *definitions)
{
	List *alerts = NIL;
	ListCell *cell;

	foreach(cell, definitions->alerts)
	{
		const AlertDefinition *definition = lfirst(cell);
		const MonitorDefinition *monitor = alert_monitor(definition, definitions->monitors);
		WatchedAlert *alert;

		if (!monitor)
			continue;
		alert = MemoryContextAlloc(context, sizeof *alert);
		*alert = (WatchedAlert){*definition, monitor->id, alert_state_load(definition->id)};
		alert->definition.name = MemoryContextStrdup(context, definition->name);
		alert->definition.monitor = MemoryContextStrdup(context, definition->monitor);
		alerts = lappend(alerts, alert);
	}
	return alerts;
}

static void
post_sentry(Tracker *tracker, const List *alerts)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Sentry *sentry = palloc0(sizeof *sentry);
	int64 monitor = tracker_answer(tracker)->monitor;
	ListCell *cell;

	sentry->tracker = tracker;
	foreach(cell, alerts)
		if (((WatchedAlert *) lfirst(cell))->monitor == monitor)
			sentry->alerts = lappend(sentry->alerts, lfirst(cell));
	if (sentry->alerts != NIL)
		sentries = lappend(sentries, sentry);
	MemoryContextSwitchTo(caller);
	aim_tracker(sentry);
}

void
sentries_reconcile(const Model *model, const Definitions *definitions)
{
	List *alerts;
	ListCell *cell;

	if (!context)
		context = AllocSetContextCreate(TopMemoryContext, "gmsketch alerts", ALLOCSET_SMALL_SIZES);
	MemoryContextReset(context);
	sentries = NIL;
	alerts = watch_alerts(definitions);
	foreach(cell, model->trackers)
		post_sentry(lfirst(cell), alerts);
}

static bool
has_crossed(const Sentry *sentry, const WatchedAlert *alert, double *estimate)
{
	bool is_firing = is_firing_after(alert->state.changes);

	return tracker_firm_estimate(sentry->tracker, estimate) &&
		   gms_alert_fires(&alert->definition.rule, is_firing, *estimate) != is_firing;
}

static bool
is_unannounced(const WatchedAlert *alert)
{
	return alert->state.announced < alert->state.changes;
}

bool
sentries_have_news(void)
{
	ListCell *sentry;
	ListCell *alert;
	double estimate;

	foreach(sentry, sentries)
		foreach(alert, ((Sentry *) lfirst(sentry))->alerts)
			if (has_crossed(lfirst(sentry), lfirst(alert), &estimate) ||
				is_unannounced(lfirst(alert)))
				return true;
	return false;
}

static void
report(const Sentry *sentry)
{
	ListCell *cell;
	double estimate;

	foreach(cell, sentry->alerts)
	{
		WatchedAlert *alert = lfirst(cell);

		if (has_crossed(sentry, alert, &estimate))
			alert_log_append(&alert->state, estimate);
		if (is_unannounced(alert) && notify_reserve())
			notify_changes(&alert->definition, &alert->state);
	}
	aim_tracker(sentry);
}

void
sentries_report(void)
{
	ListCell *cell;

	foreach(cell, sentries)
		report(lfirst(cell));
}
