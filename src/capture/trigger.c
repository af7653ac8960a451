/*
 * The capture functions. Each is the WHEN condition of an AFTER ROW trigger: it does the work and
 * returns false, so PostgreSQL queues no event and never fetches the row again.
 *
 * A condition passes only the row's ctid. The executor hands that over as a pointer into the row's
 * slot (see slot_getsysattr), which leads to the row itself. Naming the columns instead would stop
 * users from dropping or altering them, and passing the whole row would copy and detoast it.
 */
#include "capture/trigger.h"

#include "access/sysattr.h"
#include "fmgr.h"
#include "nodes/primnodes.h"

#include "capture/plan.h"

/* Only a trigger's condition reads a system column from the executor's inner or outer row. */
static bool
is_triggers_ctid(const Node *argument, int side)
{
	const Var *column = (const Var *) argument;

	return IsA(column, Var) && column->varno == side &&
		   column->varattno == SelfItemPointerAttributeNumber;
}

/* `side` is INNER_VAR for OLD, and OUTER_VAR for NEW. */
static TupleTableSlot *
row_argument(FunctionCallInfo fcinfo, int number, int side)
{
	const FuncExpr *call = fcinfo->flinfo ? (FuncExpr *) fcinfo->flinfo->fn_expr : NULL;

	if (!call || !IsA(call, FuncExpr) || !is_triggers_ctid(list_nth(call->args, number), side))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("only gmsketch's own triggers may call its capture functions"));
	return (TupleTableSlot *) ((char *) PG_GETARG_POINTER(number) -
							   offsetof(TupleTableSlot, tts_tid));
}

/* A row that moves between partitions is shown once more on their root, with no table. */
Datum
capture_row(TupleTableSlot *row, int sign)
{
	if (OidIsValid(row->tts_tableOid))
	{
		const CapturePlan *plan = plan_for(row->tts_tableOid);

		buffer_add_row(plan->captures, plan->count, row, sign);
	}
	return BoolGetDatum(false);
}

Datum
capture_change(TupleTableSlot *before, TupleTableSlot *after)
{
	const CapturePlan *plan =
		OidIsValid(before->tts_tableOid) ? plan_for(before->tts_tableOid) : NULL;

	for (int i = 0; plan && i < plan->count; i++)
	{
		Capture *capture = &plan->captures[i];

		if (capture->evaluator &&
			evaluator_sees_no_change(capture->evaluator, before, after, capture->columns))
			continue;
		buffer_add_row(capture, 1, before, -1);
		buffer_add_row(capture, 1, after, 1);
	}
	return BoolGetDatum(false);
}

PG_FUNCTION_INFO_V1(gmsketch_capture_insert);
Datum
gmsketch_capture_insert(PG_FUNCTION_ARGS)
{
	return capture_row(row_argument(fcinfo, 0, OUTER_VAR), 1);
}

PG_FUNCTION_INFO_V1(gmsketch_capture_delete);
Datum
gmsketch_capture_delete(PG_FUNCTION_ARGS)
{
	return capture_row(row_argument(fcinfo, 0, INNER_VAR), -1);
}

PG_FUNCTION_INFO_V1(gmsketch_capture_update);
Datum
gmsketch_capture_update(PG_FUNCTION_ARGS)
{
	return capture_change(row_argument(fcinfo, 0, INNER_VAR), row_argument(fcinfo, 1, OUTER_VAR));
}

PG_FUNCTION_INFO_V1(gmsketch_never_fired);
Datum
gmsketch_never_fired(PG_FUNCTION_ARGS)
{
	return PointerGetDatum(NULL);
}
