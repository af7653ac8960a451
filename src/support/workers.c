#include "support/workers.h"

#include <sys/stat.h>

#include "catalog/pg_tablespace_d.h"
#include "common/relpath.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/fd.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "storage/shmem.h"
#include "storage/spin.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"

#include "support/clock.h"

/* A worker takes a moment to start; asking again sooner would only waste slots. */
#define RELAUNCH_INTERVAL_MS 1000

typedef struct WorkerSlot
{
	Oid database; /* invalid in a free slot */
	WorkerKind kind;
	Latch *latch;
	bool woken;
	WorkerNotice notice;
} WorkerSlot;

/*
 * One slot for each worker that the server allows; the mutex guards them all. The registry is small
 * enough for the spare shared memory that every server has, so the library needs no preloading.
 */
typedef struct Registry
{
	slock_t mutex;
	uint64 starts;
	WorkerSlot slots[FLEXIBLE_ARRAY_MEMBER];
} Registry;

static const struct
{
	const char *name;
	const char *function;
	int restart_seconds;
} worker_kinds[] = {
	[WORKER_COORDINATOR] = {"gmsketch coordinator", "gmsketch_coordinator_main", 2},
	[WORKER_JANITOR] = {"gmsketch janitor", "gmsketch_janitor_main", BGW_NEVER_RESTART},
};

static bool preloaded;
static Registry *registry;
static WorkerSlot *my_slot;
static shmem_request_hook_type previous_request_hook;

static Size
registry_size(void)
{
	return offsetof(Registry, slots) + sizeof(WorkerSlot) * max_worker_processes;
}

static void
request_registry(void)
{
	if (previous_request_hook)
		previous_request_hook();
	RequestAddinShmemSpace(registry_size());
}

static void
lock_registry(void)
{
	if (!registry)
	{
		bool found;

		LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
		registry = ShmemInitStruct("gmsketch workers", registry_size(), &found);
		if (!found)
		{
			memset(registry, 0, registry_size());
			SpinLockInit(&registry->mutex);
		}
		LWLockRelease(AddinShmemInitLock);
	}
	SpinLockAcquire(&registry->mutex);
}

static WorkerSlot *
find_slot(Oid database, WorkerKind kind)
{
	for (int i = 0; i < max_worker_processes; i++)
	{
		WorkerSlot *slot = &registry->slots[i];

		if (slot->database == database && (!OidIsValid(database) || slot->kind == kind))
			return slot;
	}
	return NULL;
}

BackgroundWorker
worker_describe(const char *name, const char *function, int restart_seconds)
{
	BackgroundWorker worker = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = restart_seconds,
		.bgw_library_name = "gmsketch",
	};

	strlcpy(worker.bgw_name, name, BGW_MAXLEN);
	strlcpy(worker.bgw_type, name, BGW_MAXLEN);
	strlcpy(worker.bgw_function_name, function, BGW_MAXLEN);
	return worker;
}

void
workers_preload(void)
{
	BackgroundWorker launcher = worker_describe("gmsketch launcher", "gmsketch_launcher_main", 5);

	RegisterBackgroundWorker(&launcher);
	previous_request_hook = shmem_request_hook;
	shmem_request_hook = request_registry;
	preloaded = true;
}

bool
workers_are_preloaded(void)
{
	return preloaded;
}

bool
worker_launch(WorkerKind kind, Oid database)
{
	BackgroundWorker worker = worker_describe(worker_kinds[kind].name, worker_kinds[kind].function,
											  worker_kinds[kind].restart_seconds);

	worker.bgw_main_arg = ObjectIdGetDatum(database);
	return !IsBinaryUpgrade && RegisterDynamicBackgroundWorker(&worker, NULL);
}

bool
worker_wake(WorkerKind kind)
{
	static struct
	{
		Milliseconds pending_until;
		uint64 starts;
	} launches[lengthof(worker_kinds)];
	WorkerSlot *slot;
	Latch *latch = NULL;
	uint64 starts;

	lock_registry();
	starts = registry->starts;
	slot = find_slot(MyDatabaseId, kind);
	if (slot)
	{
		slot->woken = true;
		latch = slot->latch;
	}
	SpinLockRelease(&registry->mutex);

	if (latch)
		SetLatch(latch);
	if (latch || (starts == launches[kind].starts && clock_now() < launches[kind].pending_until))
		return true;
	if (!worker_launch(kind, MyDatabaseId))
		return false;
	launches[kind].starts = starts;
	launches[kind].pending_until = clock_now() + RELAUNCH_INTERVAL_MS;
	return true;
}

bool
worker_read_notice(WorkerKind kind, WorkerNotice *notice)
{
	WorkerSlot *slot;

	lock_registry();
	slot = find_slot(MyDatabaseId, kind);
	*notice = slot ? slot->notice : (WorkerNotice){0};
	SpinLockRelease(&registry->mutex);
	return slot != NULL;
}

void
worker_post_notice(const WorkerNotice *notice)
{
	lock_registry();
	my_slot->notice = *notice;
	SpinLockRelease(&registry->mutex);
}

static void
release_slot(int code, Datum arg)
{
	lock_registry();
	if (my_slot)
		my_slot->database = InvalidOid;
	my_slot = NULL;
	SpinLockRelease(&registry->mutex);
}

void
worker_exit_unless_woken(void)
{
	lock_registry();
	if (my_slot->woken)
		my_slot->woken = false;
	else
	{
		my_slot->database = InvalidOid;
		my_slot = NULL;
	}
	SpinLockRelease(&registry->mutex);

	if (!my_slot)
		proc_exit(0);
}

static bool
has_directory(Oid database, Oid tablespace)
{
	struct stat status;

	return stat(GetDatabasePath(database, tablespace), &status) == 0;
}

/* Connecting to a dropped database is fatal, and the postmaster would restart us for ever. */
static bool
database_exists(Oid database)
{
	DIR *tablespaces = AllocateDir("pg_tblspc");
	bool found = has_directory(database, DEFAULTTABLESPACE_OID);
	struct dirent *entry;

	while (!found && (entry = ReadDir(tablespaces, "pg_tblspc")) != NULL)
		found = entry->d_name[0] != '.' && has_directory(database, atooid(entry->d_name));
	FreeDir(tablespaces);
	return found;
}

void
adopt_service_settings(void)
{
	static const char *const settings[][2] = {
		{"default_transaction_isolation", "read committed"},
		{"default_transaction_read_only", "off"},
		{"synchronous_commit", "off"},
		/* Below deadlock_timeout, so that we give way before a user's command has to. */
		{"lock_timeout", "500ms"},
		{"jit", "off"},
#if PG_VERSION_NUM >= 170000
		/* A count of existing rows is one transaction, and would start over for ever. */
		{"transaction_timeout", "0"},
#endif
	};

	for (size_t i = 0; i < lengthof(settings); i++)
		SetConfigOption(settings[i][0], settings[i][1], PGC_SUSET, PGC_S_OVERRIDE);
}

static void
wake_up(Oid database)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	if (!database_exists(database))
		proc_exit(0);
}

static void
enter_database(Oid database)
{
	BackgroundWorkerInitializeConnectionByOid(database, InvalidOid, BGWORKER_BYPASS_ALLOWCONN);
	adopt_service_settings();
	SetConfigOption("search_path", "pg_catalog, pg_temp", PGC_SUSET, PGC_S_OVERRIDE);
	pgstat_report_appname(MyBgworkerEntry->bgw_name);
}

void
worker_begin_unlisted(Oid database)
{
	wake_up(database);
	enter_database(database);
}

void
worker_begin(WorkerKind kind, Oid database)
{
	WorkerSlot *twin;

	wake_up(database);
	before_shmem_exit(release_slot, 0);
	lock_registry();
	registry->starts++;
	twin = find_slot(database, kind);
	if (twin)
		twin->woken = true;
	else
		my_slot = find_slot(InvalidOid, kind);
	if (my_slot)
		*my_slot = (WorkerSlot){.database = database, .kind = kind, .latch = MyLatch};
	SpinLockRelease(&registry->mutex);
	if (!my_slot)
		proc_exit(0);
	enter_database(database);
}

void
nap(long milliseconds, WaitKind kind)
{
	(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
					 wait_event(kind));
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
}
