#include "node/chore.h"

#include "mb/pg_wchar.h"
#include "storage/ipc.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "node/recount.h"
#include "node/trigger_setup.h"
#include "support/guard.h"
#include "support/locks.h"
#include "support/pulse.h"

#define FIRST_PATIENCE_MS 20
#define LONGEST_PATIENCE_MS 320
#define FIRST_PAUSE_MS 50
#define LONGEST_PAUSE_MS 3200
#define OBSERVATION_MS 20

static const LOCKMODE barrier_modes[] = {[CHORE_INSTALL] = TRIGGER_INSTALL_LOCK,
										 [CHORE_RECOUNT] = ShareLock,
										 [CHORE_REMOVE] = TRIGGER_REMOVAL_LOCK};

void
chore_forget(Chore *chore)
{
	if (chore->barrier.transactions)
		pfree(chore->barrier.transactions);
	chore->barrier = (Barrier){0};
}

void
chore_require(Chore *chore, Need need)
{
	if (need.kind != chore->need.kind || need.digest != chore->need.digest)
	{
		chore_forget(chore);
		*chore = (Chore){.table = chore->table};
	}
	chore->need = need;
	chore->needed = true;
}

/* A user's migration comes first: the count starts again after it. */
void
chore_observe_scan(Oid leaf, float done)
{
	static Milliseconds due;

	if (!clock_is_due(&due, OBSERVATION_MS))
		return;
	worker_post_notice(&(WorkerNotice){.scanned_leaf = leaf, .scanned = done});
	if (database_demand() != DATABASE_UNWANTED)
		proc_exit(0);
	if (relation_has_exclusive_waiter(leaf))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("gave way to a command that needs table \"%s\"", get_rel_name(leaf)));
}

static void
perform(void *arg)
{
	const Chore *chore = arg;
	int patience = clock_backoff(FIRST_PATIENCE_MS, chore->failures, LONGEST_PATIENCE_MS);

	switch (chore->need.kind)
	{
		case CHORE_INSTALL:
			triggers_install(chore->table, patience);
			break;
		case CHORE_RECOUNT:
			recount(chore->need.tallies, chore_observe_scan);
			break;
		case CHORE_REMOVE:
			triggers_remove(chore->table, patience);
			break;
	}
}

static void
announce_table(void *table)
{
	CacheInvalidateRelcacheByRelid(*(Oid *) table);
}

/* Whoever locks the table after the announcement looks up afresh what to capture. */
static void
raise_barrier(Chore *chore)
{
	if (chore->need.kind == CHORE_RECOUNT)
	{
		turn_begin();
		(void) run_guarded(announce_table, &chore->table);
		turn_end();
	}
	turn_begin();
	chore->barrier = barrier_raise(chore->table, barrier_modes[chore->need.kind], TopMemoryContext);
	turn_end();
}

static void
note_obstacle(Chore *chore, const char *text)
{
	int length = pg_mbcliplen(text, (int) strlen(text), sizeof chore->obstacle - 1);

	strlcpy(chore->obstacle, text, length + 1);
}

bool
chore_attempt(Chore *chore)
{
	bool done = false;

	if (clock_now() < chore->retry_at)
		return false;
	if (!chore->barrier.transactions)
		raise_barrier(chore);

	turn_begin();
	if (!barrier_is_passed(&chore->barrier))
		note_obstacle(chore, "waiting for older transactions on the table to end");
	else
	{
		ErrorData *error = run_guarded(perform, chore);

		done = error == NULL;
		chore_forget(chore);
		if (error)
		{
			note_obstacle(chore, error->message);
			chore->retry_at =
				clock_now() + clock_backoff(FIRST_PAUSE_MS, chore->failures++, LONGEST_PAUSE_MS);
		}
	}
	turn_end();
	return done;
}
