/*
 * The scout: a short-lived worker that asks one group's nodes for their heavy keys, and says which
 * to pin. It writes nothing. The coordinator's worker must never wait, and runs one at a time.
 */
#ifndef GMSKETCH_SCOUT_H
#define GMSKETCH_SCOUT_H

#include "postgres.h"

#include "core/pins.h"

/* Returns false if no worker slot is free. */
extern bool scout_launch(int64 group);

extern bool scout_is_out(void);
extern bool scout_is_back(void);

/* Due once it is back. Returns false if it failed; gives no pins if the present ones should stay.
 */
extern bool scout_collect(GmsPins *pins);

#endif
