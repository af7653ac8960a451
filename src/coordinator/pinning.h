/*
 * The worker's part in pinning. A round begins when a monitor's own vectors show that much is
 * unpinned, and that this has changed. The scout then proposes pins, or none. The nodes count them
 * in a new summary beside the old, and when all have, the new one takes over.
 */
#ifndef GMSKETCH_PINNING_H
#define GMSKETCH_PINNING_H

#include "coordinator/model.h"

extern void pinning_define_settings(void);

/* Due after each model_reconcile. */
extern void pinning_reconcile(const Model *model, const Definitions *definitions);

/* May write, so the tables must be locked and the definitions unchanged. */
extern void pinning_advance(const Model *model);

#endif
