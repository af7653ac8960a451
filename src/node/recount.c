#include "node/recount.h"

#include "storage/lmgr.h"
#include "utils/snapmgr.h"

typedef struct Recount
{
	const List *tallies;
	Counter *counters;
} Recount;

static Counter *
find_counter(const Recount *work, TallyKey key)
{
	for (int i = 0; i < list_length(work->tallies); i++)
		if (memcmp(&((Tally *) list_nth(work->tallies, i))->key, &key, TALLY_KEY_SIZE) == 0)
			return &work->counters[i];
	return NULL;
}

static bool
is_recounted(void *work, TallyKey key)
{
	return find_counter(work, key) != NULL;
}

static void
subtract_record(void *work, const Record *record)
{
	Counter *counter = find_counter(work, record->key);

	if (counter)
		timeline_route_record(&counter->timeline, &counter->delta, record, -1);
}

static void
report_change(void)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE), errmsg("the table is being altered"));
}

/* The survey took no lock, so it has to be confirmed. */
static ScanTarget
prepare_target(const Tally *tally, Counter *counter)
{
	const Survey *survey = tally->count->survey;
	Expression *expression = expression_parse(survey->summary, survey->summary->binding.relid);
	Leaf leaf = leaf_inspect(tally->key.leaf, expression);

	if (leaf.stamp != tally->leaf->stamp)
		report_change();
	*counter = counter_empty(evaluator_create(expression));
	timeline_advance(&counter->timeline, window_clock());
	counter->delta.totals[TOTAL_RECOUNTS] = 1;
	counter->delta.totals[TOTAL_CHANGES] = 1;
	counter->delta.totals[TOTAL_STAMPS] = leaf.stamp;
	return (ScanTarget){counter, leaf.columns};
}

void
scan_tally_keys(const Tally *tally, KeyPart *intake, ScanObserver observe)
{
	Counter counter;
	ScanTarget target;
	Snapshot snapshot;

	if (!ConditionalLockRelationOid(tally->key.leaf, AccessShareLock))
		report_change();
	target = prepare_target(tally, &counter);
	evaluator_confine(counter.evaluator, tally->count->span);
	counter_divert(&counter, intake);
	snapshot = RegisterSnapshot(GetLatestSnapshot());
	scan_leaf(tally->key.leaf, snapshot, &target, 1, observe);
	UnregisterSnapshot(snapshot);
}

void
recount(const List *tallies, ScanObserver observe)
{
	int count = list_length(tallies);
	Oid leaf = ((Tally *) linitial(tallies))->key.leaf;
	Recount work = {tallies, palloc(count * sizeof(Counter))};
	ScanTarget *targets = palloc(count * sizeof *targets);
	GmsBuffer records = {0};
	Snapshot snapshot;

	if (!ConditionalLockRelationOid(leaf, AccessShareLock))
		report_change();
	for (int i = 0; i < count; i++)
		targets[i] = prepare_target(list_nth(tallies, i), &work.counters[i]);

	snapshot = tallies_open(true);
	tallies_read(snapshot, is_recounted, NULL, subtract_record, &work);
	change_log_unlock();
	scan_leaf(leaf, snapshot, targets, count, observe);
	UnregisterSnapshot(snapshot);

	for (int i = 0; i < count; i++)
	{
		TallyKey key = ((Tally *) list_nth(tallies, i))->key;

		delta_encode(&records, key, &work.counters[i].delta);
		timeline_encode(&records, key, &work.counters[i].timeline);
	}
	change_log_append(&records);
}
