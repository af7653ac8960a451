#include "capture/shortcuts.h"

#include "access/sysattr.h"
#include "catalog/pg_trigger.h"
#include "executor/executor.h"
#include "utils/rel.h"

#include "capture/plan.h"
#include "capture/trigger.h"

static ExprState compiled_conditions[CAPTURED_EVENTS];
static ExecutorStart_hook_type next_executor_start;

static Datum
evaluate_condition(ExprState *condition, ExprContext *rows, bool *isnull)
{
	const CapturedEvent *event = condition->evalfunc_private;

	*isnull = false;
	if (event->type == TRIGGER_TYPE_INSERT)
		return capture_row(rows->ecxt_outertuple, 1);
	if (event->type == TRIGGER_TYPE_DELETE)
		return capture_row(rows->ecxt_innertuple, -1);
	return capture_change(rows->ecxt_innertuple, rows->ecxt_outertuple);
}

static bool
may_change_count(const CapturePlan *plan, TupleDesc columns, const Bitmapset *updated)
{
	for (const Capture *capture = plan->captures; capture < plan->captures + plan->count; capture++)
	{
		if (!capture->evaluator)
			return true;
		for (int i = 0; i < capture->column_count; i++)
			if (TupleDescAttr(columns, capture->columns[i] - 1)->attgenerated ||
				bms_is_member(capture->columns[i] - FirstLowInvalidHeapAttributeNumber, updated))
				return true;
	}
	return false;
}

/*
 * Any AFTER UPDATE trigger makes the executor fetch each old row again. Only a BEFORE trigger can
 * change a column that is neither set by the statement nor generated.
 */
static void
skip_idle_update_trigger(ResultRelInfo *target, const CapturePlan *plan, EState *executor)
{
	TriggerDesc *triggers = target->ri_TrigDesc;

	for (const Trigger *trigger = triggers->triggers;
		 trigger < triggers->triggers + triggers->numtriggers; trigger++)
		if (TRIGGER_FOR_UPDATE(trigger->tgtype) && plan_event_of(plan, trigger->tgoid) < 0)
			return;
	if (!may_change_count(plan, RelationGetDescr(target->ri_RelationDesc),
						  ExecGetUpdatedCols(target, executor)))
		triggers->trig_update_after_row = false;
}

/*
 * The executor parses and compiles a condition anew for each statement, which costs a one-row write
 * more than all the rest of its capture; unless it finds the condition compiled already.
 */
static void
supply_conditions(ResultRelInfo *target, const CapturePlan *plan)
{
	for (int i = 0; i < target->ri_TrigDesc->numtriggers; i++)
	{
		int event = plan_event_of(plan, target->ri_TrigDesc->triggers[i].tgoid);

		if (event >= 0)
			target->ri_TrigWhenExprs[i] = &compiled_conditions[event];
	}
}

/* What this changes is the statement's own copy of the triggers. */
static void
start_executor(QueryDesc *query, int flags)
{
	ListCell *cell;

	next_executor_start(query, flags);
	foreach(cell, query->estate->es_opened_result_relations)
	{
		ResultRelInfo *target = lfirst(cell);
		const CapturePlan *plan =
			target->ri_TrigDesc ? plan_if_cached(RelationGetRelid(target->ri_RelationDesc)) : NULL;

		if (!plan)
			continue;
		supply_conditions(target, plan);
		if (query->operation == CMD_UPDATE)
			skip_idle_update_trigger(target, plan, query->estate);
	}
}

void
shortcuts_install(void)
{
	for (int event = 0; event < CAPTURED_EVENTS; event++)
		compiled_conditions[event] =
			(ExprState){.type = T_ExprState,
						.flags = EEO_FLAG_IS_QUAL,
						.evalfunc = evaluate_condition,
						.evalfunc_private = (void *) &captured_events[event]};
	next_executor_start = ExecutorStart_hook ? ExecutorStart_hook : standard_ExecutorStart;
	ExecutorStart_hook = start_executor;
}
