/* With the library preloaded, this offers each database a coordinator when the server starts. */
#include "postgres.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_database.h"
#include "postmaster/bgworker.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "support/clock.h"
#include "support/pulse.h"
#include "support/workers.h"

#define SLOT_PATIENCE_MS 10000
#define RETRY_MS 50

PGDLLEXPORT void gmsketch_launcher_main(Datum unused);

static List *
list_databases(void)
{
	List *databases = NIL;
	Relation catalog;
	TableScanDesc scan;
	HeapTuple tuple;

	turn_begin();
	(void) GetTransactionSnapshot();
	catalog = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(catalog, 0, NULL);
	MemoryContextSwitchTo(TopMemoryContext);
	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database database = (Form_pg_database) GETSTRUCT(tuple);

		if (database->datallowconn && !database->datistemplate &&
			!database_is_invalid_form(database))
			databases = lappend_oid(databases, database->oid);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	turn_end();
	return databases;
}

/* A worker that finds nothing to coordinate exits at once, and frees its slot for the next. */
void
gmsketch_launcher_main(Datum unused)
{
	ListCell *cell;

	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	BackgroundWorkerInitializeConnection(NULL, NULL, 0);
	foreach(cell, list_databases())
	{
		Milliseconds give_up_at = clock_now() + SLOT_PATIENCE_MS;

		while (!worker_launch(WORKER_COORDINATOR, lfirst_oid(cell)))
		{
			if (clock_now() > give_up_at)
			{
				ereport(WARNING,
						errmsg("no background worker slot is free for gmsketch's coordinators"),
						errhint(WORKER_SLOTS_HINT));
				return;
			}
			nap(RETRY_MS, WAIT_WORKER_SLOT);
		}
	}
}
