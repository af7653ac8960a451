#include "capture/row_events.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_collate.h"
#include "parser/parse_oper.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "capture/delta_events.h"
#include "capture/expression_checks.h"
#include "capture/row_time.h"
#include "catalog/pattern.h"

#define UNITS_PER_ONE ((GmsAmount) 1000000000000000000)

struct RowEvents
{
	ExprState *time;
	TimeReader time_reader;
	ExprState *amount; /* NULL for COUNT */
	Oid amount_type;
	GmsPattern pattern;
};

static Node *
compare_with_name(ParseState *parser, Node *column, char *name)
{
	Const *literal = makeConst(UNKNOWNOID, -1, InvalidOid, -2, CStringGetDatum(name), false, false);
	Node *test;

	check_is_fixed_value(exprType(column), name);
	test = (Node *) make_op(parser, list_make1(makeString("=")), copyObject(column),
							(Node *) literal, NULL, -1);
	if (exprType(test) != BOOLOID || expression_returns_set(test))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the operator = for the type_column must return one boolean"));
	assign_expr_collations(parser, test);
	check_is_immutable(test, "type_column", NULL);
	return test;
}

/* CASE WHEN column = 'A' THEN 1 WHEN ... END, with the names as values only. */
static Expr *
number_types(Node *column, const GmsSyntax *syntax)
{
	ParseState *parser = make_parsestate(NULL);
	CaseExpr *choice = makeNode(CaseExpr);

	parser->p_expr_kind = EXPR_KIND_OTHER;
	choice->casetype = INT8OID;
	choice->defresult = (Expr *) makeNullConst(INT8OID, -1, InvalidOid);
	choice->location = -1;
	for (int type = 0; type < syntax->pattern.type_count; type++)
	{
		CaseWhen *branch = makeNode(CaseWhen);

		branch->expr = (Expr *) compare_with_name(parser, column, syntax->names[type]);
		branch->result = (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
											Int64GetDatum(type + 1), false, FLOAT8PASSBYVAL);
		branch->location = -1;
		for (int other = 0; other < type; other++)
			if (equal(list_nth_node(CaseWhen, choice->args, other)->expr, branch->expr))
				ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
						errmsg("the types \"%s\" and \"%s\" are the same value",
							   syntax->names[other], syntax->names[type]),
						errhint("Spell them alike."));
		choice->args = lappend(choice->args, branch);
	}
	free_parsestate(parser);
	return (Expr *) choice;
}

static Oid
amount_type_of(Node *amount)
{
	Oid type = getBaseType(exprType(amount));

	if (type != INT2OID && type != INT4OID && type != INT8OID && type != NUMERICOID &&
		type != FLOAT4OID && type != FLOAT8OID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("a pattern aggregates numbers, not %s", format_type_be(exprType(amount))));
	return type;
}

void
row_events_parse(Expression *expression, ClauseParser parse)
{
	const Spec *spec = expression->summary->spec;
	GmsSyntax syntax = pattern_compile(spec);
	List *type =
		parse(expression, "type_column", list_nth(spec->pattern, PATTERN_TYPE_COLUMN), InvalidOid);

	if (spec->weight || spec->time_column)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a pattern's stream takes no weight and no time_window"));
	expression->weight = number_types(linitial(type), &syntax);
	expression->event_fields =
		parse(expression, "time_column", list_nth(spec->pattern, PATTERN_TIME_COLUMN), InvalidOid);
	(void) time_reader_create(exprType(linitial(expression->event_fields)));
	if (!syntax.column)
		return;
	expression->event_fields =
		list_concat(expression->event_fields,
					parse(expression, "aggregated column", syntax.column, InvalidOid));
	(void) amount_type_of(lsecond(expression->event_fields));
}

RowEvents *
row_events_create(const Expression *expression, const List *fields)
{
	RowEvents *events = palloc0(sizeof *events);

	events->pattern = pattern_compile(expression->summary->spec).pattern;

	/* Times without a zone keep the order and the distances that SQL gives them. */
	events->time = ExecInitExpr(linitial(fields), NULL);
	events->time_reader = time_reader_create(exprType(linitial(fields)));
	events->time_reader.zone = pg_tzset("GMT");
	if (list_length(fields) > 1)
	{
		events->amount = ExecInitExpr(lsecond(fields), NULL);
		events->amount_type = amount_type_of(lsecond(fields));
	}
	return events;
}

/* Rounds as numeric does. Returns false for NaN, infinities and too many digits. */
static bool
read_decimal(const char *text, GmsAmount *amount)
{
	const char *at = text + (*text == '-');
	size_t whole = strspn(at, "0123456789");

	if (whole == 0 || whole > GMS_AMOUNT_DIGITS - GMS_AMOUNT_DECIMALS)
		return false;
	*amount = 0;
	for (size_t digit = 0; digit < whole + GMS_AMOUNT_DECIMALS; digit++)
	{
		at += *at == '.';
		*amount = 10 * *amount + (*at ? *at++ - '0' : 0);
	}
	*amount += *at >= '5';
	if (*amount >= 100 * UNITS_PER_ONE * UNITS_PER_ONE)
		return false;
	*amount = *text == '-' ? -*amount : *amount;
	return true;
}

static bool
read_amount(Oid type, Datum value, GmsAmount *amount)
{
	if (type == INT2OID || type == INT4OID || type == INT8OID)
	{
		*amount = UNITS_PER_ONE * (type == INT8OID	 ? DatumGetInt64(value)
								   : type == INT4OID ? DatumGetInt32(value)
													 : DatumGetInt16(value));
		return true;
	}
	if (type != NUMERICOID)
		value = DirectFunctionCall1(type == FLOAT4OID ? float4_numeric : float8_numeric, value);
	return read_decimal(DatumGetCString(DirectFunctionCall1(numeric_out, value)), amount);
}

void
row_events_add(const RowEvents *events, ExprContext *row, GmsUpdate update, int sign, Delta *delta)
{
	GmsEvent event = {.key = events->pattern.partitioned ? update.hash : 0,
					  .count = sign,
					  .type = (uint8) (update.weight - 1)};
	bool isnull;
	Datum value = ExecEvalExpr(events->time, row, &isnull);
	TimestampTz time;

	if (isnull || !time_reader_read(&events->time_reader, value, &time))
		return;
	event.time = time;
	if (events->amount && event.type == events->pattern.measured_type)
	{
		value = ExecEvalExpr(events->amount, row, &isnull);
		event.has_amount = !isnull;
	}
	if (time >= GMS_END ||
		(event.has_amount && !read_amount(events->amount_type, value, &event.amount)))
	{
		delta->totals[TOTAL_FAILURES] += UNFIT_EVENT * (uint64) sign;
		return;
	}
	delta_add_event(delta, &event);
	delta->totals[TOTAL_WEIGHT] += (uint64) sign;
}
