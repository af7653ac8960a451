/* The record of each alert's changes of state. They are numbered from 1, and the last few kept. */
#ifndef GMSKETCH_ALERT_LOG_H
#define GMSKETCH_ALERT_LOG_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "nodes/pg_list.h"

#define KEPT_CHANGES 1000

typedef struct AlertState
{
	int64 alert;
	int64 changes;
	int64 announced; /* how many of them NOTIFY has sent */
} AlertState;

typedef struct AlertChange
{
	int64 number;
	TimestampTz at;
	double estimate;
} AlertChange;

/* An alert starts quiet, and each change turns it over. */
static inline bool
is_firing_after(int64 changes)
{
	return changes % 2 == 1;
}

extern AlertState alert_state_load(int64 alert);

/* Makes the transaction durable here when it commits, but waits for no standby. */
extern void alert_state_save(const AlertState *state);

/* Logs one more change, and saves the state. */
extern void alert_log_append(AlertState *state, double estimate);

/* Returns the AlertChanges that are kept, of those after number `after`, oldest first. */
extern List *alert_log_read(const AlertState *state, int64 after);

/* Deletes the records of all alerts but these AlertDefinitions. */
extern void alert_log_keep_only(const List *alerts);

#endif
