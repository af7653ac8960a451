/* Running work whose failure must not fail the transaction around it. */
#ifndef GMSKETCH_GUARD_H
#define GMSKETCH_GUARD_H

#include "postgres.h"

/*
 * Runs `work` in a subtransaction. Returns NULL, or the error that rolled it back, allocated in the
 * caller's memory context. A cancel request is not caught.
 */
extern ErrorData *run_guarded(void (*work)(void *arg), void *arg);

/* The message, and the hint if there is one. A detail might show a row, so it is left out. */
extern char *error_summary(const ErrorData *error);

#endif
