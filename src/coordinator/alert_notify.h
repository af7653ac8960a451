/* Sending alerts' changes of state to those who LISTEN. */
#ifndef GMSKETCH_ALERT_NOTIFY_H
#define GMSKETCH_ALERT_NOTIFY_H

#include "catalog/alert_definition.h"
#include "coordinator/alert_log.h"

/* Returns true if this transaction can notify, with no wait and no error when it commits. */
extern bool notify_reserve(void);

/* Sends the changes that are yet to be announced, and saves the state. Reserve first. */
extern void notify_changes(const AlertDefinition *alert, AlertState *state);

#endif
