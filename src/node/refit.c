#include "node/refit.h"

#include "utils/timestamp.h"

#include "node/chore.h"
#include "node/edge_choice.h"
#include "node/recount.h"
#include "support/guard.h"
#include "support/locks.h"
#include "support/pulse.h"

/* A range has two ends, so this is half of what would make a question scan the rows. */
#define OVERFULL_SHARE (RANGE_ERROR_SHARE / 4)

#define LOOK_INTERVAL_MS 500

/* However the keys move, refitting takes a small share of the time, and ever more rarely. */
#define REST_PER_SCAN_TIME 30
#define FIRST_REST_MS 250
#define LONGEST_BACKOFF_MS 60000

typedef struct Refit
{
	Count *count;
	Collector *collector;
	const Tally *tally; /* that is being scanned */
	Milliseconds began;
} Refit;

/* After the clock has stepped back, as old as can be. */
static int64
age_ms(Tenure tenure)
{
	int64 age = (GetCurrentTimestamp() - tenure.chosen_at) / 1000;

	return age < 0 ? PG_INT64_MAX : age;
}

static bool
is_outgrown(Count *count)
{
	const Expression *expression = count->survey->expression;
	const int64 *buckets;
	Tenure tenure;

	if (!expression || !expression->order)
		return false;
	tenure = edges_tenure(expression);
	if (age_ms(tenure) < tenure.rest_ms || count_status(count).state != STATE_READY)
		return false;
	buckets = delta_vector(&count->sum);
	return (double) buckets[fullest_gap(buckets)] >
		   OVERFULL_SHARE * (double) count->sum.totals[TOTAL_WEIGHT];
}

bool
refit_is_wanted(const Fold *fold)
{
	static Milliseconds due;
	ListCell *cell;

	if (!clock_is_due(&due, LOOK_INTERVAL_MS))
		return false;
	foreach(cell, fold->counts)
		if (is_outgrown(lfirst(cell)))
			return true;
	return false;
}

static Tenure
next_tenure(Tenure last, Milliseconds scan_time)
{
	int64 backoff = FIRST_REST_MS;

	if (age_ms(last) < 2 * LONGEST_BACKOFF_MS)
		backoff = Min(2 * last.rest_ms, LONGEST_BACKOFF_MS);
	return (Tenure){GetCurrentTimestamp(), Max(backoff, REST_PER_SCAN_TIME * scan_time)};
}

static void
collect_leaf(void *arg)
{
	const Refit *refit = arg;

	scan_tally_keys(refit->tally, collector_intake(refit->collector), chore_observe_scan);
}

static void
store_edges(void *arg)
{
	const Refit *refit = arg;
	Count *count = refit->count;
	const Expression *expression = count->survey->expression;
	Histogram outgrown = {edges_of(expression), delta_vector(&count->sum),
						  (int64) count->sum.totals[TOTAL_WEIGHT], 0};
	Tenure tenure = next_tenure(edges_tenure(expression), clock_now() - refit->began);
	Edges edges = edges_choose(collector_finish(refit->collector), &outgrown);
	Summary summary = *count->survey->summary;

	summary.edges = edges_encode(&edges, tenure);
	lock_take(LOCK_SUMMARIES, 0);
	if (summary_for(summary.spec, summary.author)->version == summary.version)
		summary_store(&summary);
}

static bool
attempt(void (*step)(void *refit), Refit *refit)
{
	bool done;

	turn_begin();
	done = run_guarded(step, refit) == NULL;
	turn_end();
	return done;
}

/* Any edges are right, so the leaves need no common snapshot, and only one is locked at a time. */
static bool
refit_histogram(Count *count)
{
	Refit refit = {count, collector_create(count->survey->expression->order), NULL, clock_now()};
	ListCell *cell;

	foreach(cell, count->tallies)
	{
		refit.tally = lfirst(cell);
		if (!attempt(collect_leaf, &refit))
			return false;
	}
	return attempt(store_edges, &refit);
}

/* One at a time, because a histogram cannot answer from when it has new edges until its recount. */
bool
refit_one_histogram(const Fold *fold)
{
	ListCell *cell;

	foreach(cell, fold->counts)
	{
		MemoryContextSwitchTo(fold->context);
		if (is_outgrown(lfirst(cell)) && refit_histogram(lfirst(cell)))
			return true;
	}
	return false;
}
