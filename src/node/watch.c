#include "node/watch.h"

#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "catalog/store.h"
#include "node/refit.h"
#include "node/sliding.h"
#include "support/workers.h"

#define SURVEY_INTERVAL_MS 1000
#define JANITOR_INTERVAL_MS 250
#define LOOK_INTERVAL_MS 500

/* What invalidations have told since the last survey. */
static struct
{
	const Fold *fold;
	bool own_table_changed;
	bool something_changed;
} alarms;

static void
notice_table_change(Datum arg, Oid relid)
{
	ListCell *cell;

	if (!alarms.fold || alarms.own_table_changed)
		return;
	alarms.own_table_changed = !OidIsValid(relid);
	foreach(cell, alarms.fold->counts)
		alarms.own_table_changed |=
			list_member_oid(((Count *) lfirst(cell))->survey->tables, relid);
	alarms.something_changed |= !store_owns(relid);
}

static void
notice_object_change(Datum arg, int cache, uint32 hash)
{
	alarms.something_changed = true;
}

static void
listen_for_changes(void)
{
	static const int caches[] = {PROCOID, TYPEOID, ENUMOID, NAMESPACEOID, AUTHOID, AUTHMEMROLEMEM};
	static bool listening;

	if (listening)
		return;
	listening = true;
	CacheRegisterRelcacheCallback(notice_table_change, 0);
	for (size_t i = 0; i < lengthof(caches); i++)
		CacheRegisterSyscacheCallback(caches[i], notice_object_change, 0);
}

void
watch_begin(Watch *watch, MemoryContext context, List *summaries)
{
	listen_for_changes();
	*watch =
		(Watch){.context = AllocSetContextCreate(context, "gmsketch fold", ALLOCSET_DEFAULT_SIZES),
				.summaries = summaries};
}

void
watch_end(Watch *watch)
{
	alarms.fold = NULL;
	if (watch->context)
		MemoryContextDelete(watch->context);
	*watch = (Watch){0};
}

static void
forget_fold(Watch *watch)
{
	alarms.fold = watch->fold = NULL;
	MemoryContextReset(watch->context);
}

static void
create_fold(Watch *watch)
{
	MemoryContext caller = MemoryContextSwitchTo(watch->context);
	List *summaries = NIL;
	List *stored;
	ListCell *cell;

	watch->summary_generation = store_generation(TABLE_SUMMARY);
	stored = summaries_load();
	foreach(cell, watch->summaries)
	{
		Summary *summary = summaries_find(stored, ((Summary *) lfirst(cell))->id);

		if (!summary)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
					errmsg("the node's summaries have been removed"));
		summaries = lappend(summaries, summary);
	}
	alarms.fold = watch->fold = fold_create(summaries);

	/* Changes made during the survey went unnoticed. */
	alarms.own_table_changed = true;
	MemoryContextSwitchTo(caller);
}

static bool
needs_new_survey(Watch *watch)
{
	if (watch->summary_generation != store_generation(TABLE_SUMMARY))
		return true;
	if (!alarms.own_table_changed &&
		!(alarms.something_changed && clock_is_due(&watch->survey_due, SURVEY_INTERVAL_MS)))
		return false;
	alarms.own_table_changed = alarms.something_changed = false;
	return fold_is_misfit(watch->fold);
}

static bool
needs_janitor(const Fold *fold)
{
	ListCell *cell;

	foreach(cell, fold->counts)
	{
		const Count *count = lfirst(cell);

		if (count_status(count).state == STATE_BUILDING)
			return true;
		for (int i = 0; count->panes.window && i < list_length(count->tallies); i++)
			if (tally_needs_recount(list_nth(count->tallies, i)))
				return true;
	}
	return false;
}

static WatchNews
read_news(Watch *watch)
{
	for (;;)
	{
		Snapshot snapshot;
		bool is_new;
		bool read;

		if (!watch->fold)
			create_fold(watch);
		snapshot = tallies_open(false);
		if (!snapshot)
			return WATCH_NOTHING;
		is_new = watch->fold->cursor == NULL;
		read = fold_read(watch->fold, snapshot);
		tallies_close(snapshot);
		if (read)
			return is_new ? WATCH_RELOADED : WATCH_ADDED;
		forget_fold(watch);
	}
}

bool
watch_is_due(Watch *watch)
{
	return clock_is_due(&watch->look_due, LOOK_INTERVAL_MS) || !watch->fold ||
		   !watch->fold->cursor || alarms.own_table_changed ||
		   watch->summary_generation != store_generation(TABLE_SUMMARY) ||
		   log_cursor_may_lag(watch->fold->cursor);
}

WatchNews
watch_advance(Watch *watch)
{
	bool refitted = watch->fold && needs_new_survey(watch);
	int segment = checkpoint_seize_segment(false);
	WatchNews news;

	if (refitted)
		forget_fold(watch);
	news = read_news(watch);
	if (news == WATCH_NOTHING)
		return news;
	if (segment >= 0)
		checkpoint_absorb_segment(segment, watch->fold->cursor, watch->fold->now);

	/* A table that has left a summary's tree needs its triggers taken off. */
	if (refitted || ((watch->lacks_janitor || needs_janitor(watch->fold)) &&
					 clock_is_due(&watch->janitor_due, JANITOR_INTERVAL_MS)))
		watch->lacks_janitor = !worker_wake(WORKER_JANITOR);
	if (refit_is_wanted(watch->fold))
		(void) worker_wake(WORKER_JANITOR);
	return news;
}
