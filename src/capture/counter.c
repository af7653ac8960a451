#include "capture/counter.h"

#include "access/detoast.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/datum.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "capture/edges.h"
#include "capture/expression_checks.h"
#include "capture/row_events.h"
#include "capture/row_sums.h"
#include "capture/row_time.h"
#include "compat.h"
#include "support/guard.h"

#define DEFERRED_BATCH_BYTES (64 * 1024)

/* A value that is either one of the row's columns as it stands, or computed from them. */
typedef struct Term
{
	int column;
	ExprState *computation;
} Term;

struct Evaluator
{
	Summary summary; /* only its author and its spec's settings */
	GmsShape shape;
	const GmsPinIndex *pins;
	bool can_fail;
	bool reads_settings;
	int column_count;
	TupleTableSlot *row; /* the expression's columns of the row at hand */
	ExprContext *context;
	ExprState *filter;
	ExprState *weight;
	KeyHasher *hasher; /* NULL if the summary has no sketch */
	RowSums *sums;	   /* NULL unless it is a statistic */
	RowEvents *events; /* NULL unless it is a pattern */
	int key_count;
	Term *keys;
	Datum *key_values;
	bool *key_nulls;
	Window window;
	ExprState *time; /* NULL if there is no window */
	TimeReader time_reader;
	bool confined;
	PaneSpan span; /* if it is confined */
	Pane pane;	   /* of the row at hand */
};

struct DeferredRow
{
	DeferredRow *next;
	int sign;
	HeapTuple columns;
};

static TupleTableSlot *
create_row_slot(const List *columns)
{
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(ExecTypeFromExprList((List *) columns), &TTSOpsVirtual);

	return ExecStoreAllNullTuple(slot);
}

static Expr *
plan(Evaluator *evaluator, Expr *tree, const char *role)
{
	Node *planned = (Node *) expression_planner(copyObject(tree));

	/* Planning fills in functions' default arguments. */
	if (role)
		check_is_immutable(planned, role, NULL);
	evaluator->can_fail |= tree_can_fail(planned);
	evaluator->reads_settings |= tree_reads_settings(planned);
	return (Expr *) planned;
}

static void
compile_keys(Evaluator *evaluator, const Expression *expression)
{
	int count = list_length(expression->keys);

	if (expression->sample_widths)
		evaluator->sums = row_sums_create(expression);
	else if (expression->order)
		evaluator->hasher = edges_create_hasher(edges_of(expression));
	else
		evaluator->hasher = expression_create_hasher(expression);
	evaluator->key_count = count;
	evaluator->keys = palloc0(count * sizeof(Term));
	evaluator->key_values = palloc(count * sizeof(Datum));
	evaluator->key_nulls = palloc(count * sizeof(bool));
	for (int i = 0; i < count; i++)
	{
		Expr *key = list_nth(expression->keys, i);

		if (IsA(key, Var))
			evaluator->keys[i].column = ((Var *) key)->varattno - 1;
		else
			evaluator->keys[i].computation = ExecInitExpr(plan(evaluator, key, "key"), NULL);
	}
}

static Summary
copy_author(const Summary *summary)
{
	Spec *spec = palloc0(sizeof *spec);
	ListCell *cell;

	foreach(cell, summary->spec->settings)
		spec->settings = lappend(spec->settings, pstrdup(lfirst(cell)));
	return (Summary){.author = summary->author, .spec = spec};
}

Evaluator *
evaluator_create(const Expression *expression)
{
	Evaluator *evaluator = palloc0(sizeof *evaluator);
	AuthorScope scope = author_enter(expression->summary, true);
	List *conditions = NIL;

	evaluator->summary = copy_author(expression->summary);
	evaluator->shape = spec_sketch_shape(expression->summary->spec);
	evaluator->pins = gms_pin_index_create(spec_pins(expression->summary->spec));
	evaluator->column_count = list_length(expression->columns);
	evaluator->row = create_row_slot(expression->columns);

	if (expression->filter)
		conditions = lappend(conditions, plan(evaluator, expression->filter, "filter"));
	if (expression->within_bounds)
		conditions = lappend(conditions, plan(evaluator, expression->within_bounds, NULL));
	else
		compile_keys(evaluator, expression);
	evaluator->filter = ExecInitQual(conditions, NULL);
	if (expression->weight)
		evaluator->weight = ExecInitExpr(plan(evaluator, expression->weight, "weight"), NULL);
	if (expression->event_fields)
		evaluator->events = row_events_create(
			expression, (List *) plan(evaluator, (Expr *) expression->event_fields, "time_column"));
	if (expression->time)
	{
		evaluator->window = expression->summary->spec->window;
		evaluator->time = ExecInitExpr(plan(evaluator, expression->time, "time_column"), NULL);
		evaluator->time_reader = time_reader_create(exprType((Node *) expression->time));
	}

	/* Garbage goes to the caller's current context, so this needs no context of its own. */
	evaluator->context = makeNode(ExprContext);
	evaluator->context->ecxt_per_query_memory = CurrentMemoryContext;
	evaluator->context->ecxt_scantuple = evaluator->row;
	author_leave(scope);
	return evaluator;
}

void
evaluator_confine(Evaluator *evaluator, PaneSpan span)
{
	evaluator->confined = true;
	evaluator->span = span;
}

static KeyPart *
find_bare_key(const Evaluator *evaluator)
{
	if (!evaluator || evaluator->filter || evaluator->weight || evaluator->time ||
		evaluator->sums || evaluator->key_count != 1 || evaluator->keys[0].computation)
		return NULL;
	return key_hasher_plain_part(evaluator->hasher);
}

Counter
counter_empty(Evaluator *evaluator)
{
	GmsShape shape = evaluator ? evaluator->shape : (GmsShape){0, 0, 0};

	return (Counter){.evaluator = evaluator,
					 .bare_key = find_bare_key(evaluator),
					 .pins = evaluator ? evaluator->pins : NULL,
					 .delta = delta_empty(shape),
					 .timeline = timeline_empty(shape, evaluator ? evaluator->window : 0),
					 .spoiled = evaluator == NULL};
}

void
counter_divert(Counter *counter, KeyPart *intake)
{
	counter->evaluator->hasher = key_hasher_of_part(intake);
	counter->bare_key = find_bare_key(counter->evaluator);
}

static pg_attribute_always_inline void
evaluate_keys(Evaluator *evaluator)
{
	const TupleTableSlot *row = evaluator->row;

	for (int i = 0; i < evaluator->key_count; i++)
	{
		const Term *key = &evaluator->keys[i];

		if (key->computation)
			evaluator->key_values[i] =
				ExecEvalExpr(key->computation, evaluator->context, &evaluator->key_nulls[i]);
		else
		{
			evaluator->key_values[i] = row->tts_values[key->column];
			evaluator->key_nulls[i] = row->tts_isnull[key->column];
		}
	}
}

static bool
hash_key(Evaluator *evaluator, uint64 *hash)
{
	evaluate_keys(evaluator);
	return key_hash(evaluator->hasher, evaluator->key_values, evaluator->key_nulls, hash);
}

/* Returns false if the row's time keeps it from counting. */
static bool
place_row_at_hand(Evaluator *evaluator)
{
	bool isnull;
	Datum value = ExecEvalExpr(evaluator->time, evaluator->context, &isnull);
	TimestampTz time;

	if (isnull || !time_reader_read(&evaluator->time_reader, value, &time))
		return false;
	evaluator->pane = window_pane(evaluator->window, time);
	return !evaluator->confined || span_holds(evaluator->span, evaluator->pane);
}

/* Zero for a row that its filter or time rejects, or whose weight is NULL. */
static pg_attribute_always_inline int64
weigh_row_at_hand(Evaluator *evaluator)
{
	bool isnull = false;
	Datum weight;

	evaluator->context->ecxt_per_tuple_memory = CurrentMemoryContext;
	if (evaluator->filter && !ExecQual(evaluator->filter, evaluator->context))
		return 0;
	if (evaluator->time && !place_row_at_hand(evaluator))
		return 0;
	if (!evaluator->weight)
		return 1;
	weight = ExecEvalExpr(evaluator->weight, evaluator->context, &isnull);
	return isnull ? 0 : DatumGetInt64(weight);
}

/* Changes the delta only once nothing can fail any more. */
static pg_attribute_always_inline void
count_row_at_hand(Evaluator *evaluator, Counter *counter, int sign)
{
	Delta *delta = &counter->delta;
	int64 weight = weigh_row_at_hand(evaluator);
	uint64 hash = 0;

	if (weight == 0 || (evaluator->hasher && !hash_key(evaluator, &hash)))
		return;
	if (unlikely(evaluator->events))
	{
		row_events_add(evaluator->events, evaluator->context, (GmsUpdate){hash, weight}, sign,
					   delta);
		return;
	}
	if (unlikely(evaluator->sums))
	{
		evaluate_keys(evaluator);
		row_sums_add(evaluator->sums, evaluator->key_values, evaluator->key_nulls, sign,
					 evaluator->time && !evaluator->confined ? NULL : delta, &counter->timeline,
					 evaluator->pane);
		return;
	}
	hash = gms_pin_alias(evaluator->pins, hash);

	if (unlikely(weight > MAX_TOTAL_WEIGHT || weight < -MAX_TOTAL_WEIGHT))
	{
		delta->totals[TOTAL_MASS] += (uint64) (sign * (2 * MAX_TOTAL_WEIGHT >> MASS_SHIFT));
		return;
	}
	if (evaluator->time && !evaluator->confined)
		timeline_add_row(&counter->timeline, evaluator->pane, (GmsUpdate){hash, sign * weight});
	else
	{
		if (evaluator->hasher)
			delta_add_key(delta, hash, sign * weight);
		delta->totals[TOTAL_WEIGHT] += (uint64) (sign * weight);
	}
	delta->totals[TOTAL_MASS] += (uint64) (sign * ((weight < 0 ? -weight : weight) >> MASS_SHIFT));
}

static pg_attribute_always_inline void
take_row_in_hand(Evaluator *evaluator, TupleTableSlot *slot, const AttrNumber *columns)
{
	for (int i = 0; i < evaluator->column_count; i++)
		evaluator->row->tts_values[i] =
			slot_getattr(slot, columns[i], &evaluator->row->tts_isnull[i]);
}

RowVerdict
evaluator_read_row(Evaluator *evaluator, TupleTableSlot *slot, const AttrNumber *columns,
				   GmsUpdate *update)
{
	take_row_in_hand(evaluator, slot, columns);
	update->weight = weigh_row_at_hand(evaluator);
	if (update->weight == 0)
		return ROW_IGNORED;
	if (hash_key(evaluator, &update->hash))
		return ROW_COUNTED;
	return evaluator->key_count == 1 && evaluator->key_nulls[0] ? ROW_IGNORED : ROW_INCOMPLETE;
}

Datum *
evaluator_key_values(const Evaluator *evaluator)
{
	return evaluator->key_values;
}

static Size
deferred_size(const DeferredRow *row)
{
	return sizeof *row + HEAPTUPLESIZE + row->columns->t_len;
}

static void
defer_row_at_hand(Counter *counter, int sign)
{
	TupleTableSlot *slot = counter->evaluator->row;
	MemoryContext caller;
	DeferredRow *row;

	/* A value stored out of line may be gone by the time the row is evaluated. */
	for (int i = 0; i < counter->evaluator->column_count; i++)
	{
		struct varlena *value = (struct varlena *) DatumGetPointer(slot->tts_values[i]);

		if (!slot->tts_isnull[i] && TupleDescAttr(slot->tts_tupleDescriptor, i)->attlen == -1 &&
			VARATT_IS_EXTERNAL(value))
			slot->tts_values[i] = PointerGetDatum(detoast_external_attr(value));
	}

	caller = MemoryContextSwitchTo(counter->delta.context);
	row = palloc(sizeof *row);
	*row = (DeferredRow){
		counter->deferred, sign,
		heap_form_tuple(slot->tts_tupleDescriptor, slot->tts_values, slot->tts_isnull)};
	MemoryContextSwitchTo(caller);
	counter->deferred = row;
	counter->deferred_bytes += deferred_size(row);
	if (counter->deferred_bytes >= DEFERRED_BATCH_BYTES)
		counter_settle(counter);
}

void
counter_evaluate_row(Counter *counter, TupleTableSlot *slot, const AttrNumber *columns, int sign)
{
	Evaluator *evaluator = counter->evaluator;

	if (unlikely(!evaluator))
		return;
	take_row_in_hand(evaluator, slot, columns);
	if (evaluator->can_fail)
		defer_row_at_hand(counter, sign);
	else
		count_row_at_hand(evaluator, counter, sign);
}

bool
evaluator_sees_no_change(const Evaluator *evaluator, TupleTableSlot *before, TupleTableSlot *after,
						 const AttrNumber *columns)
{
	for (int i = 0; i < evaluator->column_count; i++)
	{
		Form_pg_attribute column = TupleDescAttr(evaluator->row->tts_tupleDescriptor, i);
		bool was_null;
		bool is_null;
		Datum was = slot_getattr(before, columns[i], &was_null);
		Datum is = slot_getattr(after, columns[i], &is_null);

		if (was_null != is_null ||
			(!is_null && !datumIsEqual(was, is, column->attbyval, column->attlen)))
			return false;
	}
	return true;
}

static void
drop_first_deferred(Counter *counter)
{
	DeferredRow *row = counter->deferred;

	counter->deferred = row->next;
	counter->deferred_bytes -= deferred_size(row);
	heap_freetuple(row->columns);
	pfree(row);
}

/* A row leaves the list only when it is counted, so after an error the first is the culprit. */
static void
evaluate_deferred(void *arg)
{
	Counter *counter = arg;
	Evaluator *evaluator = counter->evaluator;
	TupleTableSlot *slot = evaluator->row;
	AuthorScope scope = author_enter(&evaluator->summary, evaluator->reads_settings);

	XactReadOnly = true;
	PushActiveSnapshot(ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot());
	while (counter->deferred)
	{
		heap_deform_tuple(counter->deferred->columns, slot->tts_tupleDescriptor, slot->tts_values,
						  slot->tts_isnull);
		count_row_at_hand(evaluator, counter, counter->deferred->sign);
		drop_first_deferred(counter);
		MemoryContextReset(CurrentMemoryContext);
	}
	PopActiveSnapshot();
	author_leave(scope);
}

static bool
may_not_recur(int sqlstate)
{
	switch (ERRCODE_TO_CATEGORY(sqlstate))
	{
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
		case ERRCODE_TRANSACTION_ROLLBACK:
			return true;
		default:
			return sqlstate == ERRCODE_LOCK_NOT_AVAILABLE ||
				   sqlstate == ERRCODE_STATEMENT_TOO_COMPLEX;
	}
}

void
counter_settle(Counter *counter)
{
	MemoryContext garbage;
	MemoryContext caller;

	if (!counter->deferred)
		return;
	garbage = AllocSetContextCreate(CurrentMemoryContext, "gmsketch row", ALLOCSET_DEFAULT_SIZES);
	caller = MemoryContextSwitchTo(garbage);
	while (counter->deferred)
	{
		ErrorData *error = run_guarded(evaluate_deferred, counter);

		if (!error)
			break;
		counter->spoiled |= may_not_recur(error->sqlerrcode);
		if (counter->deferred)
		{
			counter->delta.totals[TOTAL_FAILURES] += (uint64) counter->deferred->sign;
			drop_first_deferred(counter);
		}
		MemoryContextReset(garbage);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(garbage);
}

void
counter_absorb(Counter *counter, Counter *other)
{
	bool spoiled = counter->spoiled || other->spoiled;

	/* Running out of memory halfway would leave some rows in both. */
	counter->spoiled = true;
	delta_add(&counter->delta, &other->delta);
	timeline_add(&counter->timeline, &other->timeline);
	counter->spoiled = spoiled;

	while (other->deferred)
	{
		DeferredRow *row = other->deferred;

		other->deferred = row->next;
		row->next = counter->deferred;
		counter->deferred = row;
	}
	counter->deferred_bytes += other->deferred_bytes;
	other->deferred_bytes = 0;
	delta_clear(&other->delta);
	timeline_clear(&other->timeline);
}

void
counter_clear(Counter *counter)
{
	while (counter->deferred)
		drop_first_deferred(counter);
	delta_clear(&counter->delta);
	timeline_clear(&counter->timeline);
}
