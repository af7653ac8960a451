#include "coordinator/alert_log.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "catalog/alert_definition.h"
#include "coordinator/records.h"

static int64
change_id(int64 alert, int64 number)
{
	return part_id(alert, number % KEPT_CHANGES);
}

AlertState
alert_state_load(int64 alert)
{
	AlertState state = {.alert = alert};
	StoreScan scan;

	if (!record_find(&scan, TABLE_ALERT_STATE, alert))
		return state;
	state.changes = DatumGetInt64(row_get(&scan.row));
	state.announced = DatumGetInt64(row_get(&scan.row));
	store_end(&scan);
	return state;
}

void
alert_state_save(const AlertState *state)
{
	StoreRow row = {0};

	row_put(&row, Int64GetDatum(state->alert));
	row_put(&row, Int64GetDatum(state->changes));
	row_put(&row, Int64GetDatum(state->announced));
	record_replace(TABLE_ALERT_STATE, &row);

	/* This flushes the WAL. The worker's synchronous_commit stays off, so no standby is awaited. */
	ForceSyncCommit();
}

void
alert_log_append(AlertState *state, double estimate)
{
	StoreRow row = {0};

	state->changes++;
	row_put(&row, Int64GetDatum(change_id(state->alert, state->changes)));
	row_put(&row, Int64GetDatum(state->changes));
	row_put(&row, TimestampTzGetDatum(GetCurrentTimestamp()));
	row_put(&row, Float8GetDatum(estimate));
	record_replace(TABLE_ALERT_CHANGE, &row);
	alert_state_save(state);
}

List *
alert_log_read(const AlertState *state, int64 after)
{
	List *changes = NIL;
	StoreScan scan;

	for (int64 number = Max(after, state->changes - KEPT_CHANGES) + 1; number <= state->changes;
		 number++)
	{
		AlertChange *change;

		if (!record_find(&scan, TABLE_ALERT_CHANGE, change_id(state->alert, number)))
			continue;
		change = palloc(sizeof *change);
		change->number = DatumGetInt64(row_get(&scan.row));
		change->at = DatumGetTimestampTz(row_get(&scan.row));
		change->estimate = DatumGetFloat8(row_get(&scan.row));
		store_end(&scan);

		/* A later change may have taken its place since `state` was read. */
		if (change->number == number)
			changes = lappend(changes, change);
	}
	return changes;
}

static void
forget_changes(int64 alert)
{
	records_delete_parts(TABLE_ALERT_CHANGE, alert, KEPT_CHANGES);
}

void
alert_log_keep_only(const List *alerts)
{
	int64 *ids = palloc(list_length(alerts) * sizeof *ids);
	ListCell *cell;

	foreach(cell, alerts)
		ids[foreach_current_index(cell)] = ((AlertDefinition *) lfirst(cell))->id;
	records_keep_only(TABLE_ALERT_STATE, ids, list_length(alerts), forget_changes);
}
