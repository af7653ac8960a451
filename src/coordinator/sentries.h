/* The worker's watch over alerts: a sentry for each monitor that has any. */
#ifndef GMSKETCH_SENTRIES_H
#define GMSKETCH_SENTRIES_H

#include "coordinator/model.h"

/* Due after each model_reconcile, whose trackers the sentries point to. */
extern void sentries_reconcile(const Model *model, const Definitions *definitions);

/* Is there a change of state to log, or one to announce? Reads no table. */
extern bool sentries_have_news(void);

/*
 * A change is logged in the transaction that saves the new state. If that fails the worker ends,
 * and the next one starts from the old state; so each change is logged once.
 */
extern void sentries_report(void);

#endif
