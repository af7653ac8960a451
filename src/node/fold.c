#include "node/fold.h"

#include "capture/delta_events.h"
#include "catalog/store.h"
#include "node/sliding.h"
#include "support/guard.h"
#include "support/workers.h"

static Count *
create_count(Fold *fold, Summary *summary)
{
	Count *count = palloc0(sizeof *count);
	ListCell *cell;

	count->survey = survey_leniently(summary);
	count->sum = count->news = delta_empty(spec_sketch_shape(summary->spec));
	count->panes = timeline_empty(count->sum.shape, summary->spec->window);
	foreach(cell, count->survey->leaves)
	{
		const Leaf *leaf = lfirst(cell);
		TallyKey key = {summary->id, leaf->relid};
		Tally *tally = hash_search(fold->tallies, &key, HASH_ENTER, NULL);

		*tally = (Tally){.key = key, .count = count, .leaf = leaf, .gaps = count->panes};
		count->tallies = lappend(count->tallies, tally);
	}
	return count;
}

/* A summary that is listed twice has one count. */
static Count *
find_or_create_count(Fold *fold, Summary *summary)
{
	ListCell *cell;

	foreach(cell, fold->counts)
		if (((Count *) lfirst(cell))->survey->summary->id == summary->id)
			return lfirst(cell);
	return create_count(fold, summary);
}

Fold *
fold_create(const List *summaries)
{
	HASHCTL control = {
		.keysize = TALLY_KEY_SIZE, .entrysize = sizeof(Tally), .hcxt = CurrentMemoryContext};
	Fold *fold = palloc0(sizeof *fold);
	ListCell *cell;

	fold->context = CurrentMemoryContext;
	fold->checkpoint_generation = store_generation(TABLE_CHECKPOINT);
	fold->tallies =
		hash_create("gmsketch tallies", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	foreach(cell, summaries)
		fold->counts = lappend(fold->counts, find_or_create_count(fold, lfirst(cell)));
	return fold;
}

static bool
has_tally(void *fold, TallyKey key)
{
	return hash_search(((Fold *) fold)->tallies, &key, HASH_FIND, NULL) != NULL;
}

static void
add_record(void *fold, const Record *record)
{
	Tally *tally = hash_search(((Fold *) fold)->tallies, &record->key, HASH_FIND, NULL);

	if (tally)
		tally_add_record(tally, record);
}

bool
fold_read(Fold *fold, Snapshot snapshot)
{
	bool first = fold->cursor == NULL;
	List *counts = list_concat_unique_ptr(NIL, fold->counts);
	ListCell *cell;

	if (!first && (fold->checkpoint_generation != store_generation(TABLE_CHECKPOINT) ||
				   log_cursor_is_outdated(fold->cursor)))
		return false;
	fold->now = window_clock();
	foreach(cell, counts)
		if (count_is_ahead_of(lfirst(cell), fold->now))
			return false;
	if (first)
		fold->cursor = log_cursor_create(fold->context);

	foreach(cell, counts)
	{
		delta_clear(&((Count *) lfirst(cell))->news);
		count_slide(lfirst(cell), fold->now);
	}
	tallies_read(snapshot, first ? has_tally : NULL, fold->cursor, add_record, fold);
	foreach(cell, counts)
		delta_add(&((Count *) lfirst(cell))->sum, &((Count *) lfirst(cell))->news);
	return true;
}

Fold *
fold_read_now(Fold *fold)
{
	Snapshot snapshot = tallies_open(true);

	fold_read(fold, snapshot);
	tallies_close(snapshot);
	return fold;
}

static bool
surveys_agree(const Survey *old, const Survey *new)
{
	if (old->problem || new->problem)
		return old->problem && new->problem &&
			   strcmp(old->problem->message, new->problem->message) == 0;
	if (!equal(old->tables, new->tables) ||
		expression_is_bound(old->expression) != expression_is_bound(new->expression))
		return false;
	for (int i = 0; i < list_length(old->leaves); i++)
		if (((Leaf *) list_nth(old->leaves, i))->stamp !=
			((Leaf *) list_nth(new->leaves, i))->stamp)
			return false;
	return true;
}

bool
fold_is_misfit(const Fold *fold)
{
	ListCell *cell;

	foreach(cell, fold->counts)
	{
		const Survey *survey = ((Count *) lfirst(cell))->survey;

		if (!surveys_agree(survey, survey_leniently(survey->summary)))
			return true;
	}
	return false;
}

const char *
totals_problem(const uint64 *totals)
{
	if (events_problem(totals))
		return events_problem(totals);
	if (totals[TOTAL_FAILURES] != 0)
		return "the key, filter or weight raises an error for some rows; change or delete them";
	if (totals[TOTAL_MASS] > (uint64) (MAX_TOTAL_WEIGHT >> MASS_SHIFT))
		return "the absolute weights of the rows add up to more than 2^52";
	return NULL;
}

static void
note_progress(const Count *count, SummaryStatus *status)
{
	WorkerNotice janitor;
	double done = 0;
	double all = 1;
	ListCell *cell;

	worker_read_notice(WORKER_JANITOR, &janitor);
	foreach(cell, count->tallies)
	{
		const Tally *tally = lfirst(cell);
		double pages = tally->leaf->pages + 100.0;

		all += pages;
		if (tally_is_counted(tally))
			done += pages;
		else if (tally->key.leaf == janitor.scanned_leaf)
			done += pages * janitor.scanned;
		else if (tally->key.leaf == janitor.stalled_leaf)
			status->problem = pstrdup(janitor.reason);
	}
	status->percent = (int) (100 * done / all);
}

static bool
is_counted(const Count *count)
{
	ListCell *cell;

	foreach(cell, count->tallies)
		if (!tally_is_counted(lfirst(cell)))
			return false;
	return expression_is_bound(count->survey->expression);
}

SummaryStatus
count_status(const Count *count)
{
	const Survey *survey = count->survey;
	SummaryStatus status = {.state = STATE_BUILDING};

	if (survey_was_overtaken(survey))
		return status;
	if (survey->problem)
		return (SummaryStatus){.state = STATE_BROKEN,
							   .problem = error_summary(survey->problem),
							   .lacks_table = survey_lacks_table(survey)};

	status.family = survey->expression->family;
	if (is_counted(count))
	{
		status.problem = totals_problem(count->sum.totals);
		status.state = status.problem ? STATE_BROKEN : STATE_READY;
		status.percent = 100;
	}
	else
		note_progress(count, &status);
	return status;
}

const int64 *
delta_vector(Delta *delta)
{
	return delta->shape.depth > 0 ? delta_densify(delta) : (int64 *) &delta->totals[TOTAL_WEIGHT];
}
