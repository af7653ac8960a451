#include "capture/buffer.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/memutils.h"

#include "capture/change_log.h"
#include "catalog/store.h"

/* Past this, changes go to the log early. A subtransaction can move only its own, so it gets more.
 */
#define BUDGET_BYTES (6 * 1024 * 1024)
#define SUBTRANSACTION_BUDGET_BYTES (2 * BUDGET_BYTES)

/*
 * One capture's changes in one subtransaction. When that commits they pass to its parent. So the
 * changes that would be lost with the current subtransaction are always the end of `pendings`.
 */
struct Pending
{
	dlist_node node;
	SubTransactionId owner;
	Capture *capture; /* NULL once released */
	Pending *older;	  /* of the same capture */
	TallyKey key;
	uint32 stamp;
	Size charged; /* its part of `footprint` */
	Counter counter;
};

static MemoryContext buffer_context;
static dlist_head pendings = DLIST_STATIC_INIT(pendings);
static Size footprint;

static void
recharge(Pending *pending)
{
	Size size = sizeof *pending + counter_footprint(&pending->counter);

	footprint += size - pending->charged;
	pending->charged = size;
}

/* The newest pending change, if it belongs to this subtransaction. */
static Pending *
last_owned_by(SubTransactionId owner)
{
	Pending *last = dlist_is_empty(&pendings) ? NULL : dlist_tail_element(Pending, node, &pendings);

	return last && last->owner >= owner ? last : NULL;
}

/* It must be its capture's newest. */
static void
discard(Pending *pending)
{
	if (pending->capture)
		pending->capture->newest = pending->older;
	dlist_delete(&pending->node);
	footprint -= pending->charged;
	counter_clear(&pending->counter);
	pfree(pending);
}

static void
settle_all(void)
{
	dlist_iter iter;

	dlist_foreach(iter, &pendings)
	{
		Pending *pending = dlist_container(Pending, node, iter.cur);

		counter_settle(&pending->counter);
		recharge(pending);
	}
}

/* A spoiled count goes without its stamp, which makes the tally invalid. */
static void
encode(GmsBuffer *records, Pending *pending)
{
	Delta *delta = &pending->counter.delta;
	size_t length = records->length;

	timeline_encode(records, pending->key, &pending->counter.timeline);
	if (!pending->counter.spoiled && records->length == length && delta_is_zero(delta))
		return;
	delta->totals[TOTAL_CHANGES] = 1;
	delta->totals[TOTAL_STAMPS] = pending->counter.spoiled ? 0 : pending->stamp;
	delta_encode(records, pending->key, delta);
}

/* An error here aborts the subtransaction whose changes these are, so none is lost. */
static void
write_own_changes(void)
{
	SubTransactionId current = GetCurrentSubTransactionId();
	MemoryContext caller = MemoryContextSwitchTo(buffer_context);
	GmsBuffer records = {0};
	Pending *pending;

	while ((pending = last_owned_by(current)) != NULL)
	{
		encode(&records, pending);
		discard(pending);
	}
	/* The transaction may have dropped the extension since it wrote. */
	if (OidIsValid(store_namespace()))
		change_log_append(&records);
	gms_buffer_free(&records);
	MemoryContextSwitchTo(caller);
}

static void
discard_changes_of(SubTransactionId owner)
{
	Pending *pending;

	while ((pending = last_owned_by(owner)) != NULL)
		discard(pending);
}

static void
end_transaction(XactEvent event, void *arg)
{
	if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
	{
		discard_changes_of(InvalidSubTransactionId);
		MemoryContextReset(buffer_context);
	}
	else if (!dlist_is_empty(&pendings))
	{
		settle_all();
		write_own_changes();
	}
}

static void
end_subtransaction(SubXactEvent event, SubTransactionId ending, SubTransactionId parent, void *arg)
{
	dlist_iter iter;

	if (event == SUBXACT_EVENT_ABORT_SUB)
		discard_changes_of(ending);
	if (event != SUBXACT_EVENT_COMMIT_SUB)
		return;
	dlist_reverse_foreach(iter, &pendings)
	{
		Pending *pending = dlist_container(Pending, node, iter.cur);

		if (pending->owner < ending)
			break;
		pending->owner = parent;
	}
}

/* A loop over an exception block would otherwise leave one pending change for every turn. */
static void
merge_committed(Capture *capture)
{
	Pending *newest;

	while ((newest = capture->newest) != NULL && newest->older &&
		   newest->older->owner == newest->owner)
	{
		counter_absorb(&newest->older->counter, &newest->counter);
		recharge(newest->older);
		discard(newest);
	}
}

static Pending *
open_pending(Capture *capture, SubTransactionId owner)
{
	MemoryContext caller;
	Pending *pending;

	if (!buffer_context)
	{
		buffer_context =
			AllocSetContextCreate(TopMemoryContext, "gmsketch changes", ALLOCSET_DEFAULT_SIZES);
		RegisterXactCallback(end_transaction, NULL);
		RegisterSubXactCallback(end_subtransaction, NULL);
	}
	merge_committed(capture);

	caller = MemoryContextSwitchTo(buffer_context);
	pending = palloc(sizeof *pending);
	*pending = (Pending){.owner = owner,
						 .capture = capture,
						 .older = capture->newest,
						 .key = capture->key,
						 .stamp = capture->stamp,
						 .counter = counter_empty(capture->evaluator)};
	MemoryContextSwitchTo(caller);
	dlist_push_tail(&pendings, &pending->node);
	capture->newest = pending;
	return pending;
}

static void
keep_within_budget(void)
{
	Size budget = IsSubTransaction() ? SUBTRANSACTION_BUDGET_BYTES : BUDGET_BYTES;

	if (footprint <= budget)
		return;
	settle_all();
	if (footprint > budget / 2)
		write_own_changes();
}

void
buffer_add_row(Capture *captures, int count, TupleTableSlot *slot, int sign)
{
	SubTransactionId current = GetCurrentSubTransactionId();

	for (Capture *capture = captures; capture < captures + count; capture++)
	{
		Pending *pending = capture->newest;
		bool may_grow;

		if (unlikely(!pending || pending->owner != current))
			pending = open_pending(capture, current);
		may_grow = !pending->counter.bare_key || delta_is_full(&pending->counter.delta);
		counter_add_row(&pending->counter, slot, capture->columns, sign);
		if (may_grow)
			recharge(pending);
	}
	if (unlikely(footprint > BUDGET_BYTES))
		keep_within_budget();
}

void
buffer_release_capture(Capture *capture)
{
	while (capture->newest)
	{
		Pending *pending = capture->newest;

		counter_settle(&pending->counter);
		pending->counter.evaluator = NULL;
		pending->counter.bare_key = NULL;
		pending->capture = NULL;
		capture->newest = pending->older;
	}
}
