/* Turning rows into a delta. Writers and the scan of existing rows both count through this. */
#ifndef GMSKETCH_COUNTER_H
#define GMSKETCH_COUNTER_H

#include "postgres.h"

#include "executor/tuptable.h"

#include "capture/expression.h"
#include "capture/timeline.h"
#include "type/key_part.h"

/* An expression, ready to run. It keeps no pointer into the expression. */
typedef struct Evaluator Evaluator;

typedef struct DeferredRow DeferredRow;

/*
 * If evaluating a row could raise an error, its columns are set aside, and evaluated later with
 * many others inside one subtransaction. A row that fails is counted as a failure, and so it
 * cancels out when it is deleted.
 */
typedef struct Counter
{
	Evaluator *evaluator;
	KeyPart *bare_key; /* set if the key is one column, with no filter, weight or window */
	const GmsPinIndex *pins;
	Delta delta;
	Timeline timeline; /* with a window, the rows' keys and weights go here */
	DeferredRow *deferred;
	Size deferred_bytes;
	bool spoiled; /* some row was not counted, for a reason that may not recur */
} Counter;

extern Evaluator *evaluator_create(const Expression *expression);

/* From now on it ignores rows of other panes, and counts the rest as if there were no window. */
extern void evaluator_confine(Evaluator *evaluator, PaneSpan span);

extern Counter counter_empty(Evaluator *evaluator);

/* From now on its evaluator hashes the key, which is one value, with `intake`. */
extern void counter_divert(Counter *counter, KeyPart *intake);

extern void counter_evaluate_row(Counter *counter, TupleTableSlot *slot, const AttrNumber *columns,
								 int sign);

/* `columns` are the slot's numbers for the expression's columns. May leave garbage behind. */
static pg_attribute_always_inline void
counter_add_row(Counter *counter, TupleTableSlot *slot, const AttrNumber *columns, int sign)
{
	bool isnull;
	Datum key;

	if (!counter->bare_key)
	{
		counter_evaluate_row(counter, slot, columns, sign);
		return;
	}
	key = slot_getattr(slot, columns[0], &isnull);
	if (isnull)
		return;
	delta_add_key(&counter->delta,
				  gms_pin_alias(counter->pins, counter->bare_key->hash(counter->bare_key, key)),
				  sign);
	counter->delta.totals[TOTAL_WEIGHT] += (uint64) sign;
}

typedef enum RowVerdict
{
	ROW_IGNORED,
	ROW_COUNTED,
	ROW_INCOMPLETE /* skipped only because its key has a NULL field */
} RowVerdict;

/* Evaluates a row of a sketch at once, so the caller must be acting as the author. */
extern RowVerdict evaluator_read_row(Evaluator *evaluator, TupleTableSlot *slot,
									 const AttrNumber *columns, GmsUpdate *update);

/* The key's values in the row that was last read. They may point into that row. */
extern Datum *evaluator_key_values(const Evaluator *evaluator);

/* Would these two rows certainly count the same? */
extern bool evaluator_sees_no_change(const Evaluator *evaluator, TupleTableSlot *before,
									 TupleTableSlot *after, const AttrNumber *columns);

/* Evaluates the deferred rows. Only a cancel request raises an error. */
extern void counter_settle(Counter *counter);

/* Empties `other` into a counter of the same evaluator. */
extern void counter_absorb(Counter *counter, Counter *other);
extern void counter_clear(Counter *counter);

static inline Size
counter_footprint(const Counter *counter)
{
	return delta_footprint(&counter->delta) + counter->timeline.footprint + counter->deferred_bytes;
}

#endif
