/* Putting the capture triggers on a leaf, and taking them off. */
#ifndef GMSKETCH_TRIGGER_SETUP_H
#define GMSKETCH_TRIGGER_SETUP_H

#include "postgres.h"

#include "nodes/pg_list.h"
#include "storage/lockdefs.h"

#define TRIGGER_INSTALL_LOCK ShareRowExclusiveLock
#define TRIGGER_REMOVAL_LOCK AccessExclusiveLock

/* Both raise an error if they cannot lock the leaf within `patience` milliseconds. */
extern void triggers_install(Oid leaf, int patience);
extern void triggers_remove(Oid leaf, int patience);

/* The OIDs of the tables that have any of the triggers. */
extern List *tables_with_triggers(void);

#endif
