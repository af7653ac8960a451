/* Starting, finding and waking this database's background workers. */
#ifndef GMSKETCH_WORKERS_H
#define GMSKETCH_WORKERS_H

#include "postgres.h"

#include "postmaster/bgworker.h"
#include "storage/dsm.h"

#include "support/waits.h"

/* At most one of each kind runs in a database. */
typedef enum WorkerKind
{
	WORKER_COORDINATOR,
	WORKER_JANITOR
} WorkerKind;

/* What a running worker tells other processes. */
typedef struct WorkerNotice
{
	dsm_handle board; /* the coordinator's */
	Oid scanned_leaf; /* the table that the janitor is counting */
	float scanned;	  /* and the fraction of it that is done */
	Oid stalled_leaf; /* a table that the janitor cannot count yet */
	char reason[200]; /* and why */
} WorkerNotice;

extern void workers_preload(void);

/* Do the coordinators start with the server? */
extern bool workers_are_preloaded(void);

/* Asks the postmaster for a worker, and raises no error. Returns false if no slot is free. */
extern bool worker_launch(WorkerKind kind, Oid database);

/* Makes the worker look for work, starting it if need be. Returns false if no slot is free. */
extern bool worker_wake(WorkerKind kind);

/* Returns false, and a zeroed notice, if the worker is not running. */
extern bool worker_read_notice(WorkerKind kind, WorkerNotice *notice);

/* A worker's first step. It exits if its database is gone or has such a worker already. */
extern void worker_begin(WorkerKind kind, Oid database);
extern void worker_post_notice(const WorkerNotice *notice);

/* For a worker of no kind, which whoever starts it keeps track of. */
extern BackgroundWorker worker_describe(const char *name, const char *function,
										int restart_seconds);
extern void worker_begin_unlisted(Oid database);

/* Exits, unless worker_wake was called since the last time; so no wake-up is lost. */
extern void worker_exit_unless_woken(void);

/* Sleeps until the latch is set or the time is up, and can be cancelled. */
extern void nap(long milliseconds, WaitKind kind);

/* Keeps defaults that were meant for users' sessions from stalling or stopping this one. */
extern void adopt_service_settings(void);

#define WORKER_SLOTS_HINT "Raise max_worker_processes, or stop another background worker."

#endif
