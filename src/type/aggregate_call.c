#include "type/aggregate_call.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/syscache.h"

/* The step below `plan` that its columns come from; of several alike, the first. */
static Plan *
input_plan(Plan *plan)
{
	if (IsA(plan, Append))
		return ((Append *) plan)->appendplans ? linitial(((Append *) plan)->appendplans) : NULL;
	if (IsA(plan, MergeAppend))
		return linitial(((MergeAppend *) plan)->mergeplans);
	return outerPlan(plan);
}

/* Follows a column down the plan to the expression that computes it, or as far as it can. */
static Node *
column_source(Node *expression, Plan **plan)
{
	while (IsA(expression, Var) && ((Var *) expression)->varno == OUTER_VAR && input_plan(*plan))
	{
		TargetEntry *column =
			get_tle_by_resno(input_plan(*plan)->targetlist, ((Var *) expression)->varattno);

		if (!column)
			break;
		*plan = input_plan(*plan);
		expression = (Node *) column->expr;
	}
	return expression;
}

/* The aggregate that combines partial results has lost its arguments; the partial one has them. */
static List *
plain_calls(Aggref *call, Plan *plan)
{
	List *arguments = NIL;
	ListCell *cell;

	if (DO_AGGSPLIT_COMBINE(call->aggsplit))
	{
		Node *partial = column_source((Node *) linitial_node(TargetEntry, call->args)->expr, &plan);

		return IsA(partial, Aggref) ? plain_calls((Aggref *) partial, plan) : NIL;
	}
	foreach(cell, call->args)
		if (!lfirst_node(TargetEntry, cell)->resjunk)
			arguments = lappend(arguments, lfirst_node(TargetEntry, cell)->expr);
	return list_make1(arguments);
}

static bool
has_final_function(Oid aggregate, Oid function)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
	bool found;

	if (!HeapTupleIsValid(tuple))
		return false;
	found = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggfinalfn == function;
	ReleaseSysCache(tuple);
	return found;
}

/* A window does not say which of its aggregates is calling. */
static List *
window_calls(WindowAggState *window, FmgrInfo *final_function)
{
	List *calls = NIL;
	ListCell *cell;

	foreach(cell, window->funcs)
	{
		WindowFunc *call = ((WindowFuncExprState *) lfirst(cell))->wfunc;

		if (has_final_function(call->winfnoid, final_function->fn_oid) &&
			exprType(linitial(call->args)) == get_fn_expr_argtype(final_function, 1))
			calls = lappend(calls, call->args);
	}
	return calls;
}

List *
aggregate_candidate_calls(FunctionCallInfo fcinfo)
{
	Aggref *call = AggGetAggref(fcinfo);

	if (call)
		return plain_calls(call, ((PlanState *) fcinfo->context)->plan);
	if (AggCheckCallContext(fcinfo, NULL) == AGG_CONTEXT_WINDOW)
		return window_calls((WindowAggState *) fcinfo->context, fcinfo->flinfo);
	return NIL;
}

bool
aggregate_constant_argument(FunctionCallInfo fcinfo, Node *argument, NullableDatum *result)
{
	ExprContext *context = ((PlanState *) fcinfo->context)->ps_ExprContext;

	if (contain_var_clause(argument) || contain_volatile_functions(argument) ||
		contain_subplans(argument))
		return false;
	result->value =
		ExecEvalExpr(ExecInitExprWithParams((Expr *) argument, context->ecxt_param_list_info),
					 context, &result->isnull);
	return true;
}
