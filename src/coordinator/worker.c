/* The coordinator's background worker: one loop that drives every link and every monitor. */
#include "postgres.h"

#include "storage/ipc.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "catalog/shards.h"
#include "coordinator/pinning.h"
#include "coordinator/scout.h"
#include "coordinator/hubs.h"
#include "coordinator/sentries.h"
#include "support/guard.h"
#include "support/heartbeats.h"
#include "support/locks.h"
#include "support/pulse.h"
#include "support/random_id.h"
#include "support/workers.h"

#define SAVE_INTERVAL_MS 1000
#define REFRESH_INTERVAL_MS 200
#define LINKS_A_MILLISECOND 10

typedef struct Coordinator
{
	Model model;
	uint64 generation;
	bool installed;
	bool idle;		/* there is no node and no stream */
	bool resigning; /* the database is about to be dropped */
	bool board_is_new;
	Milliseconds save_due;
	Milliseconds refresh_due;
} Coordinator;

static bool must_reload = true;

PGDLLEXPORT void gmsketch_coordinator_main(Datum database);

static void
notice_change(Datum arg, int cache, uint32 hash)
{
	must_reload = true;
}

/* With these locks, nothing later in the turn can run into DROP EXTENSION. */
static void
lock_tables(void *unused)
{
	for (int table = TABLE_NODE; table <= TABLE_CONTRIBUTION && OidIsValid(store_namespace());
		 table++)
		LockRelationOid(store_relid(table), RowExclusiveLock);
}

static bool
may_use_tables(void)
{
	return run_guarded(lock_tables, NULL) == NULL && OidIsValid(store_namespace());
}

static void
reload_definitions_if_changed(Coordinator *coordinator)
{
	bool installed = OidIsValid(store_namespace()) && !coordinator->resigning;
	Definitions definitions = {0};

	if (!must_reload && !shards_may_have_moved() && installed == coordinator->installed &&
		coordinator->generation == definitions_generation())
		return;
	if (installed && !may_use_tables())
		return;
	must_reload = false;
	shards_watch_afresh();
	coordinator->installed = installed;
	coordinator->generation = definitions_generation();
	if (installed)
		definitions = (Definitions){nodes_load(), streams_load(), monitors_load(), alerts_load()};

	model_reconcile(&coordinator->model, &definitions);
	sentries_reconcile(&coordinator->model, &definitions);
	pinning_reconcile(&coordinator->model, &definitions);
	if (installed)
		model_prune_records(&definitions);
	coordinator->idle =
		list_length(definitions.nodes) <= 1 && definitions.streams == NIL && !hubs_exist();
	board_create(list_length(coordinator->model.links), list_length(coordinator->model.trackers));
	coordinator->board_is_new = true;
}

static void
advance_links(Model *model)
{
	ListCell *cell;

	foreach(cell, model->links)
		link_advance(lfirst(cell));
	foreach(cell, model->leaving)
	{
		Link *link = lfirst(cell);

		if (link->state == LINK_LEAVING)
			link_advance(link);
		if (link->state != LINK_GONE)
			continue;
		link_destroy(link);
		model->leaving = foreach_delete_current(model->leaving, cell);
	}
}

static void
advance_trackers(Coordinator *coordinator, bool show_all)
{
	ListCell *cell;

	foreach(cell, coordinator->model.trackers)
		if (tracker_advance(lfirst(cell)) || show_all)
			board_put_answer(foreach_current_index(cell), tracker_answer(lfirst(cell)));
}

/* Returns true if any link had changed. One that fails here counts as changed in the next turn. */
static bool
flush_links(Model *model)
{
	bool changed = false;
	ListCell *cell;

	foreach(cell, model->links)
	{
		Link *link = lfirst(cell);

		changed |= link->changed;
		link->changed = false;
		link_flush(link);
		board_put_health(foreach_current_index(cell), &link->health);
	}
	return changed;
}

static void
save_records(Coordinator *coordinator, bool states_changed)
{
	bool answers_due = clock_is_due(&coordinator->save_due, SAVE_INTERVAL_MS);
	ListCell *cell;

	if (!coordinator->installed ||
		!(states_changed || answers_due || sentries_have_news() || scout_is_back()))
		return;
	if (!may_use_tables() || coordinator->generation != definitions_generation())
	{
		must_reload = true;
		return;
	}
	if (states_changed)
		model_save_streams(&coordinator->model);
	foreach(cell, coordinator->model.trackers)
		if (answers_due)
			tracker_save(lfirst(cell));
	sentries_report();
	pinning_advance(&coordinator->model);
}

/* Exiting with an error makes the postmaster start us again, if the database is still there. */
static void
yield_database(Coordinator *coordinator)
{
	DatabaseDemand demand = database_demand();

	if (demand == DATABASE_WANTED_AS_TEMPLATE)
		proc_exit(1);
	coordinator->resigning |= demand == DATABASE_WANTED_WHOLE;
}

static bool
has_nothing_to_do(const Coordinator *coordinator)
{
	if (!coordinator->idle || coordinator->model.leaving != NIL ||
		lock_is_held_by_another(LOCK_DEFINITIONS, 0))
		return false;
	AcceptInvalidationMessages();
	return coordinator->generation == definitions_generation() &&
		   coordinator->installed == OidIsValid(store_namespace());
}

static void
take_turn(Coordinator *coordinator)
{
	bool refresh = clock_is_due(&coordinator->refresh_due, REFRESH_INTERVAL_MS);
	bool finished;

	turn_begin();
	if (refresh)
		yield_database(coordinator);
	reload_definitions_if_changed(coordinator);
	advance_links(&coordinator->model);
	hubs_advance(NULL);
	advance_trackers(coordinator, refresh || coordinator->board_is_new);
	save_records(coordinator, flush_links(&coordinator->model) || coordinator->board_is_new);
	finished = has_nothing_to_do(coordinator);
	turn_end();

	if (coordinator->board_is_new)
		board_post();
	coordinator->board_is_new = false;
	if (coordinator->resigning && coordinator->model.links == NIL &&
		coordinator->model.leaving == NIL)
		proc_exit(1);
	if (finished && !coordinator->resigning)
		worker_exit_unless_woken();
}

static bool
any_link_is_due(const Model *model)
{
	ListCell *cell;

	foreach(cell, model->links)
		if (link_is_due(lfirst(cell)) || ((Link *) lfirst(cell))->changed)
			return true;
	return model->leaving != NIL;
}

static void
beat_links(void *model)
{
	ListCell *cell;

	foreach(cell, ((Model *) model)->links)
		link_beat(lfirst(cell));
}

/*
 * A turn goes over every node of every monitor. With a turn for each message, the work would grow
 * with the square of the nodes; so the more there are, the longer their messages are left to
 * gather. Returns how long that was.
 */
static long
pace_turns(const Model *model)
{
	long pause = Min(list_length(model->links) / LINKS_A_MILLISECOND, PULSE_MS);

	if (pause > 0)
		nap(pause, WAIT_COORDINATOR);
	return pause;
}

static void
wait_for_work(const Model *model)
{
	List *links = list_concat_copy(model->links, model->leaving);
	List *connections = NIL;
	long timeout = PULSE_MS - pace_turns(model);
	ListCell *cell;

	foreach(cell, links)
	{
		Link *link = lfirst(cell);

		if (link->connection)
			connections = lappend(connections, link->connection);
		if (link->agent && link_is_due(link))
			timeout = 0;
	}
	connections_wait(connections, timeout);
	list_free(connections);
	list_free(links);
}

void
gmsketch_coordinator_main(Datum database)
{
	static const int caches[] = {FOREIGNSERVEROID, USERMAPPINGOID, AUTHOID, AUTHMEMROLEMEM,
								 NAMESPACEOID};
	static Coordinator coordinator;

	worker_begin(WORKER_COORDINATOR, DatumGetObjectId(database));
	for (size_t i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], notice_change, 0);
	coordinator.model.instance = random_id();
	coordinator.model.context =
		AllocSetContextCreate(TopMemoryContext, "gmsketch streams", ALLOCSET_SMALL_SIZES);

	heartbeats_begin(beat_links, &coordinator.model);

	/* So a node that leads back to this database is refused. */
	lock_keep(LOCK_COORDINATOR, coordinator.model.instance, true);
	for (;;)
	{
		if (pulse_beats() || scout_is_back() || any_link_is_due(&coordinator.model))
			take_turn(&coordinator);
		wait_for_work(&coordinator.model);
	}
}
