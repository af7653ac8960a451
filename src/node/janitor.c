/*
 * The janitor: a worker that brings a node's triggers, tallies and log into line with its
 * summaries, and then exits. Each round works out afresh what is needed, so a crash loses nothing.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "storage/ipc.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "catalog/store.h"
#include "node/chore.h"
#include "node/refit.h"
#include "node/sliding.h"
#include "node/trigger_setup.h"
#include "support/locks.h"
#include "support/pulse.h"

#define SHORTEST_NAP_MS 5
#define LONGEST_NAP_MS 500

typedef struct LeafNeed
{
	Oid leaf;
	Need need;
} LeafNeed;

typedef enum Outcome
{
	ALL_DONE,
	PROGRESSED,
	STALLED
} Outcome;

static HTAB *chores;

PGDLLEXPORT void gmsketch_janitor_main(Datum database);

static bool
has_unlogged_leaf(const Survey *survey)
{
	ListCell *cell;

	foreach(cell, survey->leaves)
		if (((Leaf *) lfirst(cell))->unlogged)
			return true;
	return false;
}

/* Both of these change stamps. Returns true if it did either. */
static bool
settle_meanings(const Fold *fold)
{
	bool changed = false;
	ListCell *cell;

	foreach(cell, fold->counts)
	{
		const Survey *survey = ((Count *) lfirst(cell))->survey;
		Summary *summary = survey->summary;

		if (survey->expression && !expression_is_bound(survey->expression))
		{
			lock_take(LOCK_SUMMARIES, 0);
			summary->binding = survey->expression->binding;
			if (summary_for(summary->spec, summary->author)->version == summary->version)
				summary_store(summary);
			changed = true;
		}
		if (has_unlogged_leaf(survey) && leaf_crash_token() == 0)
		{
			leaf_renew_crash_token();
			changed = true;
		}
	}
	return changed;
}

static void
require(Oid table, Need need)
{
	bool found;
	Chore *chore = hash_search(chores, &table, HASH_ENTER, &found);

	if (!found)
		*chore = (Chore){.table = table};
	chore_require(chore, need);
}

static void
require_counts(const Fold *fold)
{
	HASHCTL control = {
		.keysize = sizeof(Oid), .entrysize = sizeof(LeafNeed), .hcxt = CurrentMemoryContext};
	HTAB *needs =
		hash_create("gmsketch needs", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	HASH_SEQ_STATUS scan;
	Tally *tally;
	LeafNeed *entry;

	hash_seq_init(&scan, fold->tallies);
	while ((tally = hash_seq_search(&scan)) != NULL)
	{
		bool sound = tally->leaf->triggers == TRIGGERS_SOUND;
		bool found;

		if (sound && !tally_needs_recount(tally))
			continue;
		entry = hash_search(needs, &tally->key.leaf, HASH_ENTER, &found);
		if (!found)
			entry->need = (Need){.kind = CHORE_RECOUNT};
		if (!sound)
			entry->need.kind = CHORE_INSTALL;
		entry->need.tallies = lappend(entry->need.tallies, tally);
		entry->need.digest += hash_combine64(tally->key.summary, tally->leaf->stamp);
	}

	hash_seq_init(&scan, needs);
	while ((entry = hash_seq_search(&scan)) != NULL)
		require(entry->leaf, entry->need);
}

/* A broken summary keeps its triggers, so that it can heal. */
static void
require_removals(const Fold *fold)
{
	List *unwanted = tables_with_triggers();
	ListCell *cell;

	foreach(cell, fold->counts)
	{
		const Survey *survey = ((Count *) lfirst(cell))->survey;
		const Binding *binding = &survey->summary->binding;

		unwanted = list_difference_oid(unwanted, survey->tables);
		if (survey->problem && OidIsValid(binding->relid))
			unwanted = list_difference_oid(
				unwanted,
				table_trees(list_concat(list_make1_oid(binding->relid), binding->other_shards)));
	}
	foreach(cell, unwanted)
		require(lfirst_oid(cell), (Need){.kind = CHORE_REMOVE});
}

/* Returns the chores of this round, and drops the rest. */
static List *
take_needed_chores(void)
{
	List *needed = NIL;
	HASH_SEQ_STATUS scan;
	Chore *chore;

	hash_seq_init(&scan, chores);
	while ((chore = hash_seq_search(&scan)) != NULL)
	{
		if (chore->needed)
			needed = lappend(needed, chore);
		else
		{
			chore_forget(chore);
			hash_search(chores, &chore->table, HASH_REMOVE, NULL);
		}
		chore->needed = false;
	}
	return needed;
}

static bool
is_abandoned(void *arg, TallyKey key)
{
	const Fold *fold = arg;
	ListCell *cell;

	if (hash_search(fold->tallies, &key, HASH_FIND, NULL))
		return false;
	foreach(cell, fold->counts)
	{
		const Survey *survey = ((Count *) lfirst(cell))->survey;

		if (survey->summary->id == key.summary && survey->problem)
			return false;
	}
	return true;
}

static void
empty_log(bool however_small)
{
	for (int i = 0, segment = 0; i < LOG_SEGMENTS && segment >= 0; i++)
	{
		turn_begin();
		segment = checkpoint_seize_segment(however_small);
		if (segment >= 0)
			checkpoint_absorb_segment(segment, NULL, window_clock());
		turn_end();
	}
}

static bool
log_has_rows(void)
{
	for (int segment = 0; segment < LOG_SEGMENTS; segment++)
		if (change_log_size(segment) > 0)
			return true;
	return false;
}

static Outcome
attempt_chores(const List *needed)
{
	Outcome outcome = needed ? STALLED : ALL_DONE;
	WorkerNotice notice = {0};
	ListCell *cell;

	foreach(cell, needed)
	{
		Chore *chore = lfirst(cell);

		if (chore_attempt(chore))
		{
			outcome = PROGRESSED;
			empty_log(false);
		}
		else if (chore->need.kind != CHORE_REMOVE)
		{
			notice.stalled_leaf = chore->table;
			strlcpy(notice.reason, chore->obstacle, sizeof notice.reason);
		}
	}
	worker_post_notice(&notice);
	return outcome;
}

static void
begin_round(void)
{
	/* Whoever woke us holds the lock until its new summaries can be seen. */
	turn_begin();
	lock_take(LOCK_SUMMARIES, 0);
	turn_end();

	turn_begin();
	if (!OidIsValid(store_namespace()) || database_demand() != DATABASE_UNWANTED)
		proc_exit(0);
	store_check_version();
}

static Outcome
run_round(MemoryContext round)
{
	Outcome outcome;
	List *needed;
	Fold *fold;

	begin_round();
	MemoryContextSwitchTo(round);
	fold = fold_read_now(fold_create(summaries_load()));
	if (settle_meanings(fold))
	{
		turn_end();
		return PROGRESSED;
	}
	require_counts(fold);
	require_removals(fold);
	needed = take_needed_chores();
	turn_end();

	outcome = attempt_chores(needed);
	if (outcome != PROGRESSED && refit_one_histogram(fold))
		outcome = PROGRESSED;
	empty_log(outcome == ALL_DONE);
	turn_begin();
	checkpoint_discard(is_abandoned, fold);

	/* A reader may have kept a segment from being emptied, and nobody else will come for it. */
	if (outcome == ALL_DONE && fold->counts == NIL && log_has_rows())
		outcome = STALLED;
	turn_end();
	return outcome;
}

void
gmsketch_janitor_main(Datum database)
{
	HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(Chore)};
	MemoryContext round;
	long pause = SHORTEST_NAP_MS;

	worker_begin(WORKER_JANITOR, DatumGetObjectId(database));
	chores = hash_create("gmsketch chores", 16, &control, HASH_ELEM | HASH_BLOBS);
	round = AllocSetContextCreate(TopMemoryContext, "gmsketch round", ALLOCSET_DEFAULT_SIZES);
	for (;;)
	{
		Outcome outcome = run_round(round);

		MemoryContextReset(round);
		if (outcome == ALL_DONE)
			worker_exit_unless_woken();
		if (outcome == STALLED)
			nap(pause, WAIT_JANITOR);
		pause = outcome == STALLED ? Min(2 * pause, LONGEST_NAP_MS) : SHORTEST_NAP_MS;
	}
}
