#include "coordinator/scout.h"

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

#include "coordinator/calls.h"
#include "coordinator/pin_groups.h"
#include "core/profile.h"
#include "support/guard.h"
#include "support/pulse.h"
#include "support/workers.h"

/* In shared memory. The scout alone touches it while it runs. */
typedef struct Errand
{
	int64 group;
	bool done;
	int count;
	uint64 hashes[GMS_MAX_PINS];
} Errand;

/* One group, as the scout sees it. The lists and the profiles are of all streams. */
typedef struct Findings
{
	int64 group;
	List *streams;
	PinGroups groups;
	GmsProfile *profiles;
	int next; /* the stream to ask about */
} Findings;

static dsm_segment *segment;
static BackgroundWorkerHandle *running;

PGDLLEXPORT void gmsketch_scout_main(Datum database);

/* It would otherwise keep the database from being dropped. */
static void
recall_scout(int code, Datum arg)
{
	if (running)
		TerminateBackgroundWorker(running);
}

bool
scout_launch(int64 group)
{
	BackgroundWorker worker =
		worker_describe("gmsketch scout", "gmsketch_scout_main", BGW_NEVER_RESTART);
	MemoryContext caller;
	dsm_handle handle;

	if (!segment)
	{
		segment = dsm_create(sizeof(Errand), DSM_CREATE_NULL_IF_MAXSEGMENTS);
		if (!segment)
			return false;
		dsm_pin_mapping(segment);
		before_shmem_exit(recall_scout, 0);
	}
	*(Errand *) dsm_segment_address(segment) = (Errand){.group = group};
	handle = dsm_segment_handle(segment);
	memcpy(worker.bgw_extra, &handle, sizeof handle);
	worker.bgw_main_arg = ObjectIdGetDatum(MyDatabaseId);
	caller = MemoryContextSwitchTo(TopMemoryContext);
	(void) RegisterDynamicBackgroundWorker(&worker, &running);
	MemoryContextSwitchTo(caller);
	return running != NULL;
}

bool
scout_is_out(void)
{
	return running != NULL;
}

bool
scout_is_back(void)
{
	return running && GetBackgroundWorkerPid(running, &(pid_t){0}) == BGWH_STOPPED;
}

bool
scout_collect(GmsPins *pins)
{
	const Errand *errand = dsm_segment_address(segment);

	pfree(running);
	running = NULL;
	*pins = (GmsPins){errand->hashes, errand->count};
	return errand->done;
}

static void
load_definitions(void *arg)
{
	Findings *findings = arg;

	MemoryContextSwitchTo(TopMemoryContext);
	findings->streams = streams_load();
	findings->groups = pin_groups_find(findings->streams, monitors_load());
	findings->profiles = palloc0(list_length(findings->streams) * sizeof(GmsProfile));
}

static void
ask_nodes(void *arg)
{
	Findings *findings = arg;
	const StreamDefinition *stream = list_nth(findings->streams, findings->next);
	List *calls = calls_about(stream, &stream->spec, REQUEST_PROFILE);
	ListCell *cell;

	calls_make(calls);
	MemoryContextSwitchTo(TopMemoryContext);
	foreach(cell, calls)
	{
		Call *call = lfirst(cell);
		GmsProfile profile = gms_profile_get(&call->reply);

		wire_check_finished(&call->reply);
		gms_profile_add(&findings->profiles[findings->next], &profile);
		gms_profile_free(&profile);
	}
}

/*
 * Each step has its own transaction, so that a local table is locked only while it is read. The
 * memory context that a step switches to lasts until it returns.
 */
static void
take_step(void (*step)(void *findings), Findings *findings)
{
	ErrorData *error;

	turn_begin();
	error = run_guarded(step, findings);
	if (error)
		ereport(LOG, errmsg("gmsketch will look for heavy keys later: %s", error_summary(error)));
	turn_end();
	if (error)
		proc_exit(0);
}

static const Spec *
spec_at(const Findings *findings, int place)
{
	return &((StreamDefinition *) list_nth(findings->streams, place))->spec;
}

static bool
is_member(const Findings *findings, int place)
{
	return findings->groups.group_of[place] == findings->group;
}

/* Would any monitor gain much by changing to `best`: from `other`, or if NULL from what it has? */
static bool
any_monitor_gains(const Findings *findings, const GmsPins *other, GmsPins best)
{
	ListCell *cell;

	foreach(cell, findings->groups.users)
	{
		const int *sides = ((PinUser *) lfirst(cell))->sides;
		const Spec *left = spec_at(findings, sides[0]);
		GmsPins present = left->pins;

		if (!gms_pins_equal(present, spec_at(findings, sides[1])->pins))
			present = (GmsPins){0};
		if (is_member(findings, sides[0]) &&
			gms_pins_pay(&findings->profiles[sides[0]], &findings->profiles[sides[1]], left->shape,
						 other ? *other : present, best))
			return true;
	}
	return false;
}

/* Pins that some member has already will spare that one a scan. */
static GmsPins
choose_pins(const Findings *findings)
{
	int count = list_length(findings->streams);
	GmsPins best = {0};

	for (int place = 0; place < count; place++)
		if (spec_at(findings, place)->stream == findings->group)
			best = gms_pins_choose(findings->profiles, count, spec_at(findings, place)->shape);
	if (!any_monitor_gains(findings, NULL, best))
		return (GmsPins){0};
	for (int place = 0; place < count; place++)
		if (is_member(findings, place) && spec_at(findings, place)->pins.count > 0 &&
			!any_monitor_gains(findings, &spec_at(findings, place)->pins, best))
			return spec_at(findings, place)->pins;
	return best;
}

void
gmsketch_scout_main(Datum database)
{
	Findings findings = {0};
	dsm_handle handle;
	Errand *errand;
	GmsPins pins;

	memcpy(&handle, MyBgworkerEntry->bgw_extra, sizeof handle);
	worker_begin_unlisted(DatumGetObjectId(database));
	segment = dsm_attach(handle);
	if (!segment)
		return;
	errand = dsm_segment_address(segment);
	findings.group = errand->group;

	take_step(load_definitions, &findings);
	for (; findings.next < list_length(findings.streams); findings.next++)
		if (is_member(&findings, findings.next))
			take_step(ask_nodes, &findings);
	pins = choose_pins(&findings);
	for (; errand->count < pins.count; errand->count++)
		errand->hashes[errand->count] = pins.hashes[errand->count];
	errand->done = true;
}
