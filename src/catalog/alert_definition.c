#include "catalog/alert_definition.h"

#include <math.h>

#include "utils/timestamp.h"

static double
get_end(StoreRow *row, double unused)
{
	bool is_null = row_next_is_null(row);
	Datum value = row_get(row);

	return is_null ? unused : DatumGetFloat8(value);
}

void *
alert_read(StoreRow *row)
{
	AlertDefinition *alert = palloc(sizeof *alert);

	alert->name = row_get_text(row);
	alert->id = DatumGetInt64(row_get(row));
	alert->monitor = row_get_text(row);
	alert->rule.above = get_end(row, INFINITY);
	alert->rule.below = get_end(row, -INFINITY);
	alert->rule.margin = DatumGetFloat8(row_get(row));
	alert->notify_estimate = DatumGetBool(row_get(row));
	alert->created = DatumGetTimestampTz(row_get(row));
	return alert;
}

void
alert_put_options(StoreRow *row, const AlertDefinition *alert)
{
	row_put_nullable(row, Float8GetDatum(alert->rule.above), isinf(alert->rule.above));
	row_put_nullable(row, Float8GetDatum(alert->rule.below), isinf(alert->rule.below));
	row_put(row, Float8GetDatum(alert->rule.margin));
	row_put(row, BoolGetDatum(alert->notify_estimate));
}

void
alert_store(const AlertDefinition *alert)
{
	StoreRow row = {0};

	row_put_text(&row, alert->name);
	row_put(&row, Int64GetDatum(alert->id));
	row_put_text(&row, alert->monitor);
	alert_put_options(&row, alert);
	row_put(&row, TimestampTzGetDatum(alert->created));
	store_insert(TABLE_ALERT, &row);
	store_announce_change(TABLE_ALERT);
}

const MonitorDefinition *
alert_monitor(const AlertDefinition *alert, const List *monitors)
{
	ListCell *cell;

	foreach(cell, monitors)
		if (strcmp(((MonitorDefinition *) lfirst(cell))->name, alert->monitor) == 0)
			return lfirst(cell);
	return NULL;
}

void
monitor_delete(const char *name)
{
	ListCell *cell;

	foreach(cell, alerts_load())
	{
		const AlertDefinition *alert = lfirst(cell);

		if (strcmp(alert->monitor, name) != 0)
			continue;
		ereport(NOTICE, errmsg("drop cascades to alert \"%s\"", alert->name));
		definition_delete(TABLE_ALERT, alert->name);
	}
	if (monitor_named(name)->kind == MONITOR_STATISTIC ||
		monitor_named(name)->kind == MONITOR_PATTERN)
		definition_delete(TABLE_STREAM, name);
	definition_delete(TABLE_MONITOR, name);
}
