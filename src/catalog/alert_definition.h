/* Alerts as users have defined them. Like a table's trigger, each belongs to its monitor's owner.
 */
#ifndef GMSKETCH_ALERT_DEFINITION_H
#define GMSKETCH_ALERT_DEFINITION_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "catalog/definitions.h"
#include "core/alert_rule.h"

#define MAX_ALERTS 1000

typedef struct AlertDefinition
{
	char *name;
	int64 id;
	char *monitor;
	GmsAlertRule rule;
	bool notify_estimate;
	TimestampTz created;
} AlertDefinition;

/* Returns the AlertDefinition in a row of TABLE_ALERT. */
extern void *alert_read(StoreRow *row);

/* Appends the columns above, below, margin and notify_estimate. */
extern void alert_put_options(StoreRow *row, const AlertDefinition *alert);

extern void alert_store(const AlertDefinition *alert);

/* Returns NULL if it is not among these, as in the middle of a restore. */
extern const MonitorDefinition *alert_monitor(const AlertDefinition *alert, const List *monitors);

/* Deletes the monitor and its alerts. */
extern void monitor_delete(const char *name);

#endif
