#include "node/reading.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_inherits.h"
#include "storage/lmgr.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "capture/delta_events.h"
#include "core/counter_codec.h"
#include "support/clock.h"
#include "support/guard.h"
#include "support/workers.h"

/* How long to wait for a count that is not getting anywhere. */
#define PATIENCE_MS 1000
#define LONGEST_NAP_MS 100

/* Pins may have changed since the request was made, which is no reason to scan the table. */
static Summary *
stand_in_for(const Summary *asked)
{
	Summary *same = summary_for(asked->spec, asked->author);
	Summary *twin = TransactionIdIsValid(same->version)
						? NULL
						: summary_with_other_pins(asked->spec, asked->author);

	return twin ? twin : same;
}

/* The stored summaries have bindings and versions, which the janitor may just have changed. */
static Fold *
survey_stored(const List *summaries)
{
	List *stored = NIL;
	ListCell *cell;

	AcceptInvalidationMessages();
	foreach(cell, summaries)
	{
		Summary *summary = lfirst(cell);

		stored = lappend(stored, stand_in_for(summary));
		((Summary *) llast(stored))->moment = summary->moment;
	}
	return fold_create(stored);
}

static Fold *
read_once(const List *summaries)
{
	return fold_read_now(survey_stored(summaries));
}

static SummaryStatus
worst_status(const Fold *fold)
{
	SummaryStatus worst = {.state = STATE_READY};
	ListCell *cell;

	foreach(cell, fold->counts)
	{
		SummaryStatus status = count_status(lfirst(cell));

		if (status.state > worst.state)
			worst = status;
	}
	return worst;
}

static bool
is_being_counted(const Fold *fold)
{
	WorkerNotice janitor;
	ListCell *cell;

	foreach(cell, fold->counts)
		if (!TransactionIdIsValid(((Count *) lfirst(cell))->survey->summary->version))
			return false;
	return worker_wake(WORKER_JANITOR) && worker_read_notice(WORKER_JANITOR, &janitor) &&
		   OidIsValid(janitor.scanned_leaf);
}

/* A transaction that has written may be the very one that the count is waiting for. */
static Fold *
await_count(const List *summaries, ScanObserver keep_alive)
{
	MemoryContext attempt =
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch reading", ALLOCSET_DEFAULT_SIZES);
	bool may_wait = !RecoveryInProgress() && !TransactionIdIsValid(GetTopTransactionIdIfAny());
	Milliseconds give_up_at = clock_now() + PATIENCE_MS;

	for (long pause = 2;; pause = Min(2 * pause, LONGEST_NAP_MS))
	{
		MemoryContext caller = MemoryContextSwitchTo(attempt);
		Fold *fold = read_once(summaries);
		bool building = worst_status(fold).state == STATE_BUILDING;

		MemoryContextSwitchTo(caller);
		if (!building || !may_wait)
			return fold;
		if (is_being_counted(fold))
			give_up_at = clock_now() + PATIENCE_MS;
		if (clock_now() > give_up_at)
			return fold;
		MemoryContextReset(attempt);
		keep_alive(InvalidOid, 0);
		nap(pause, WAIT_FIRST_COUNT);
	}
}

/* With their tables locked, a second survey cannot be overtaken. */
static Fold *
survey_under_lock(const List *summaries, const Fold *unlocked)
{
	ListCell *cell;

	foreach(cell, unlocked->counts)
	{
		const List *tables = ((Count *) lfirst(cell))->survey->tables;

		if (tables == NIL)
			continue;
		LockRelationOid(linitial_oid(tables), AccessShareLock);
		(void) find_all_inheritors(linitial_oid(tables), AccessShareLock, NULL);
	}
	return survey_stored(summaries);
}

static void
report_broken(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("the stream is broken: %s", problem));
}

static Delta *
scan_summary(const Count *count, Snapshot snapshot, KeyPart *intake, ScanObserver keep_alive)
{
	const Survey *survey = count->survey;
	Counter *counter = palloc(sizeof *counter);
	ListCell *cell;

	if (survey->problem)
		report_broken(error_summary(survey->problem));
	*counter = counter_empty(evaluator_create(survey->expression));
	evaluator_confine(counter->evaluator, count->span);
	if (intake)
		counter_divert(counter, intake);
	foreach(cell, survey->leaves)
	{
		const Leaf *leaf = lfirst(cell);

		LockRelationOid(leaf->relid, AccessShareLock);
		scan_leaf(leaf->relid, snapshot, &(ScanTarget){counter, leaf->columns}, 1, keep_alive);
	}
	return &counter->delta;
}

/* Leaves the fold as it was at the returned snapshot, which the caller unregisters. */
static Snapshot
read_for_scan(Fold *fold)
{
	Snapshot snapshot = tallies_open(true);

	fold_read(fold, snapshot);
	change_log_unlock();
	return snapshot;
}

static void
unpin(Reading *reading, GmsPins asked)
{
	const Spec *spec = reading->survey->summary->spec;

	reading->pins_asked = asked.count;
	if (asked.count > 0 && gms_pins_equal(asked, spec->pins))
		reading->pinned_counts = gms_pinned_counts(reading->vector, spec->shape);
	if (spec->pins.count > 0)
		reading->vector = gms_vector_unpin(reading->vector, spec->shape, spec->pins);
}

static Reading *
take_readings(const List *summaries, ScanObserver keep_alive, Snapshot *rows)
{
	Reading *readings = palloc(list_length(summaries) * sizeof *readings);
	Fold *fold = await_count(summaries, keep_alive);
	Snapshot snapshot = NULL;

	if (rows || worst_status(fold).state == STATE_BUILDING)
	{
		fold = survey_under_lock(summaries, fold);
		snapshot = read_for_scan(fold);
	}
	for (int i = 0; i < list_length(summaries); i++)
	{
		Count *count = list_nth(fold->counts, i);
		SummaryStatus status = count_status(count);
		Delta *sum = &count->sum;

		if (worst_status(fold).state == STATE_BROKEN)
			report_broken(worst_status(fold).problem);
		if (status.state == STATE_BUILDING)
			sum = scan_summary(count, snapshot, NULL, keep_alive);
		if (totals_problem(sum->totals))
			report_broken(totals_problem(sum->totals));
		readings[i] = (Reading){count->survey->expression->family,
								delta_vector(sum),
								(int64) sum->totals[TOTAL_WEIGHT],
								count->survey,
								count->span,
								0,
								NULL,
								sum};
		unpin(&readings[i], ((Summary *) list_nth(summaries, i))->spec->pins);
	}
	if (rows)
		*rows = snapshot;
	else if (snapshot)
		UnregisterSnapshot(snapshot);
	return readings;
}

Reading *
read_summaries(const List *summaries, ScanObserver keep_alive)
{
	return take_readings(summaries, keep_alive, NULL);
}

Reading *
read_sketches_with_rows(const List *summaries, ScanObserver keep_alive, Snapshot *rows)
{
	ListCell *cell;

	foreach(cell, summaries)
		if (((Summary *) lfirst(cell))->spec->kind != SUMMARY_SKETCH)
			wire_report_malformed();
	return take_readings(summaries, keep_alive, rows);
}

Count *
read_count(Summary *summary, ScanObserver keep_alive)
{
	List *summaries = list_make1(summary);
	Fold *fold = await_count(summaries, keep_alive);
	Count *count = linitial(fold->counts);

	if (survey_was_overtaken(count->survey))
	{
		fold = survey_under_lock(summaries, fold);
		UnregisterSnapshot(read_for_scan(fold));
		count = linitial(fold->counts);
	}
	if (count->survey->problem)
		report_broken(error_summary(count->survey->problem));
	if (worst_status(fold).state == STATE_BROKEN)
		report_broken(worst_status(fold).problem);
	return count;
}

void
scan_summary_keys(const Count *earlier, KeyPart *(*begin)(const Expression *expression, void *arg),
				  void *arg, ScanObserver keep_alive)
{
	Fold *fold = survey_under_lock(list_make1(earlier->survey->summary),
								   &(Fold){.counts = list_make1((void *) earlier)});
	Snapshot snapshot = read_for_scan(fold);
	const Count *count = linitial(fold->counts);
	const Expression *expression = count->survey->expression;
	const Delta *sum =
		scan_summary(count, snapshot, expression ? begin(expression, arg) : NULL, keep_alive);

	if (totals_problem(sum->totals))
		report_broken(totals_problem(sum->totals));
	UnregisterSnapshot(snapshot);
}

void
reading_put(GmsBuffer *out, const Reading *reading)
{
	wire_put_text(out, reading->family);
	gms_counters_encode(out, reading->vector,
						gms_shape_counters(spec_vector_shape(reading->survey->summary->spec)));
	if (reading->pins_asked > 0)
		gms_put_byte(out, reading->pinned_counts != NULL);
	if (reading->pinned_counts)
		gms_counters_encode(out, reading->pinned_counts, reading->pins_asked);
	if (reading->survey->summary->spec->kind == SUMMARY_EVENTS)
		delta_put_events(out, reading->sum);
}

static const char *
compare(Delta *kept, Delta *scanned, GmsShape shape)
{
	const int64 *left = delta_vector(kept);
	const int64 *right = delta_vector(scanned);
	size_t wrong = 0;

	for (size_t i = 0; i < gms_shape_counters(shape); i++)
		wrong += left[i] != right[i];
	if (!deltas_have_same_events(kept, scanned))
		return "the events differ from a scan of the rows; rebuild the stream";
	if (wrong == 0)
		return NULL;
	return psprintf("%zu of %zu counters differ from a scan of the rows; rebuild the stream", wrong,
					gms_shape_counters(shape));
}

const char *
verify_summary(Summary *summary, ScanObserver keep_alive)
{
	List *summaries = list_make1(summary);
	Fold *fold = survey_under_lock(summaries, await_count(summaries, keep_alive));
	Snapshot snapshot = read_for_scan(fold);
	Count *count = linitial(fold->counts);
	SummaryStatus status = count_status(count);
	const char *problem = status.problem;

	if (status.state == STATE_BUILDING)
		problem = "the stream is still building";
	if (status.state == STATE_READY)
		problem =
			compare(&count->sum, scan_summary(count, snapshot, NULL, keep_alive),
					count->sum.shape.pinned ? count->sum.shape : spec_vector_shape(summary->spec));
	UnregisterSnapshot(snapshot);
	return problem;
}
