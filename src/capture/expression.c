#include "capture/expression.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "capture/edges.h"
#include "capture/expression_checks.h"
#include "capture/formula_parse.h"
#include "capture/row_events.h"
#include "capture/row_time.h"
#include "compat.h"

/* One piece of the spec's text, while it is parsed. */
typedef struct Clause
{
	Expression *expression;
	const char *role; /* "key", "filter", "weight", "time_column" or "range" */
	const char *text;
} Clause;

AuthorScope
author_enter(const Summary *summary, bool with_settings)
{
	AuthorScope scope;

	GetUserIdAndSecContext(&scope.outer_user, &scope.outer_context);
	SetUserIdAndSecContext(summary->author, scope.outer_context | SECURITY_LOCAL_USERID_CHANGE |
												SECURITY_RESTRICTED_OPERATION);
	scope.guc_level = with_settings ? spec_apply_settings(summary->spec) : NewGUCNestLevel();
	return scope;
}

void
author_leave(AuthorScope scope)
{
	AtEOXact_GUC(false, scope.guc_level);
	SetUserIdAndSecContext(scope.outer_user, scope.outer_context);
}

static RangeVar *
table_name(const char *text)
{
	return makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(text)));
}

static bool
is_table(Oid relid)
{
	char kind = get_rel_relkind(relid);

	return kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE;
}

Oid
summary_find_table(const Summary *summary, const char *name)
{
	AuthorScope scope = author_enter(summary, true);
	Oid named = RangeVarGetRelid(table_name(name), NoLock, true);
	bool renamed =
		summary->spec->shards == NIL && !is_table(named) && is_table(summary->binding.relid);

	author_leave(scope);
	return renamed ? summary->binding.relid : named;
}

/* Returns NULL if the table has no such column. */
static Node *
use_column(Expression *expression, AttrNumber number)
{
	HeapTuple tuple = number > 0 ? SearchSysCacheAttNum(expression->binding.relid, number) : NULL;
	Form_pg_attribute attribute;
	Var *column;
	Var *reference;
	int position = 0;

	if (!tuple)
		return NULL;
	attribute = (Form_pg_attribute) GETSTRUCT(tuple);
	if (attribute->attgenerated && attribute->attgenerated != ATTRIBUTE_GENERATED_STORED)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("column \"%s\" is a virtual generated column", NameStr(attribute->attname)),
				errhint("Write its expression instead."));
	column =
		makeVar(1, number, attribute->atttypid, attribute->atttypmod, attribute->attcollation, 0);
	ReleaseSysCache(tuple);

	expression->columns = list_append_unique(expression->columns, column);
	while (!equal(list_nth(expression->columns, position), column))
		position++;
	reference = copyObject(column);
	reference->varattno = (AttrNumber) (position + 1);
	return (Node *) reference;
}

static Node *
use_named_column(Expression *expression, char *name)
{
	const Binding *before = &expression->summary->binding;
	Binding *now = &expression->binding;
	AttrNumber number = get_attnum(now->relid, name);
	Node *reference;

	for (int i = 0; before->relid == now->relid && i < list_length(before->column_names); i++)
		if (number == InvalidAttrNumber && strcmp(list_nth(before->column_names, i), name) == 0)
			number = (AttrNumber) list_nth_oid(before->column_numbers, i);

	reference = use_column(expression, number);
	if (reference)
	{
		now->column_names = lappend(now->column_names, name);
		now->column_numbers = lappend_oid(now->column_numbers, number);
	}
	return reference;
}

static Node *
use_whole_row(Expression *expression)
{
	HeapTuple table = SearchSysCache1(RELOID, ObjectIdGetDatum(expression->binding.relid));
	RowExpr *row = makeNode(RowExpr);
	int columns;

	if (!table)
		elog(ERROR, "cache lookup failed for relation %u", expression->binding.relid);
	columns = ((Form_pg_class) GETSTRUCT(table))->relnatts;
	ReleaseSysCache(table);

	row->row_typeid = RECORDOID;
	row->row_format = COERCE_IMPLICIT_CAST;
	row->location = -1;
	for (int number = 1; number <= columns; number++)
	{
		Node *column = use_column(expression, (AttrNumber) number);

		if (!column)
			continue;
		row->args = lappend(row->args, column);
		row->colnames =
			lappend(row->colnames,
					makeString(get_attname(expression->binding.relid, (AttrNumber) number, false)));
	}
	return (Node *) row;
}

static bool
names_the_table(const Expression *expression, Node *name)
{
	return IsA(name, String) &&
		   strcmp(strVal(name), table_name(expression->summary->spec->relation)->relname) == 0;
}

static Node *
resolve_column(ParseState *parser, ColumnRef *reference)
{
	Expression *expression = parser->p_ref_hook_state;
	int parts = list_length(reference->fields);
	Node *last = llast(reference->fields);
	Node *column = NULL;

	if (parts == 1 || names_the_table(expression, list_nth(reference->fields, parts - 2)))
	{
		if (IsA(last, String))
			column = use_named_column(expression, strVal(last));
		if (!column && (IsA(last, A_Star) || names_the_table(expression, last)))
			column = use_whole_row(expression);
	}
	if (!column)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of table \"%s\" does not exist",
					   NameListToString(reference->fields), expression->summary->spec->relation));
	return column;
}

/* An error's position is in the clause, not in the statement that the client sent. */
static void
explain_clause(void *arg)
{
	const Clause *clause = arg;
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(clause->text);
	}
	errcontext("the %s of a gmsketch stream", clause->role);
}

static List *
parse_raw_list(const Clause *clause)
{
	RawStmt *statement = linitial(raw_parser(clause->text, RAW_PARSE_PLPGSQL_EXPR));
	SelectStmt *select = castNode(SelectStmt, statement->stmt);
	SelectStmt *bare = makeNode(SelectStmt);
	bool fit;
	List *list = NIL;
	ListCell *cell;

	bare->targetList = select->targetList;
	bare->limitOption = select->limitOption;
	fit = select->targetList != NIL && equal(select, bare);
	foreach(cell, select->targetList)
	{
		ResTarget *target = lfirst(cell);

		fit = fit && !target->name;
		list = lappend(list, target->val);
	}
	if (!fit)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("the %s \"%s\" is not an expression", clause->role, clause->text));
	return list;
}

static Node *
coerce_result(ParseState *parser, const Clause *clause, Node *node, Oid type)
{
	Node *coerced;

	if (!OidIsValid(type))
		type = exprType(node) == UNKNOWNOID ? TEXTOID : exprType(node);
	coerced = coerce_to_target_type(parser, node, exprType(node), type, -1, COERCION_IMPLICIT,
									COERCE_IMPLICIT_CAST, -1);
	if (!coerced)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the %s must be of type %s, not %s", clause->role, format_type_be(type),
					   format_type_be(exprType(node))),
				errhint("Cast it."));
	return coerced;
}

/* With an invalid `type`, the result keeps its own. */
static Expr *
transform(const Clause *clause, Node *raw, Oid type)
{
	ParseState *parser = make_parsestate(NULL);
	Node *node;

	parser->p_sourcetext = clause->text;
	parser->p_pre_columnref_hook = resolve_column;
	parser->p_ref_hook_state = clause->expression;
	node = transformExpr(parser, copyObject(raw), EXPR_KIND_OTHER);
	if (strcmp(clause->role, "formula") != 0 &&
		(parser->p_hasSubLinks || parser->p_hasAggs || parser->p_hasWindowFuncs ||
		 parser->p_hasTargetSRFs))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("the %s must be one value computed from one row", clause->role),
			errdetail("It holds a subquery, an aggregate, or a window or set-returning function."));
	node = coerce_result(parser, clause, node, type);
	assign_expr_collations(parser, node);
	free_parsestate(parser);
	return (Expr *) node;
}

List *
parse_clause(Expression *expression, const char *role, const char *text, Oid type)
{
	Clause clause = {expression, role, text};
	ErrorContextCallback context = {error_context_stack, explain_clause, &clause};
	List *trees = NIL;
	ListCell *cell;

	error_context_stack = &context;
	foreach(cell, parse_raw_list(&clause))
		trees = lappend(trees, transform(&clause, lfirst(cell), type));
	if (strcmp(role, "key") != 0 && list_length(trees) > 1)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("the %s must be one expression, not a list", role));
	check_is_immutable((Node *) trees, role, text);
	error_context_stack = context.previous;
	return trees;
}

/* A row of several fields hashes as the list of them does, and the list is cheaper to evaluate. */
static List *
unwrap_row(List *keys)
{
	RowExpr *row = linitial(keys);
	ListCell *cell;

	if (list_length(keys) > 1 || !IsA(row, RowExpr) || list_length(row->args) < 2)
		return keys;
	foreach(cell, row->args)
		if (exprType(lfirst(cell)) == UNKNOWNOID)
			return keys;
	return row->args;
}

static Node *
raw_literal(char *value)
{
	A_Const *literal = makeNode(A_Const);

	literal->isnull = value == NULL;
	literal->val.sval.type = T_String;
	literal->val.sval.sval = value;
	literal->location = -1;
	return (Node *) literal;
}

static Node *
raw_row(List *fields)
{
	RowExpr *row = makeNode(RowExpr);

	row->args = fields;
	row->row_format = COERCE_IMPLICIT_CAST;
	row->location = -1;
	return (Node *) row;
}

/* Splits a row literal such as (1,"a b") into one literal for each field of the key. */
static Node *
raw_row_literal(char *value, const List *keys)
{
	int count = list_length(keys);
	TupleDesc fields = CreateTemplateTupleDesc(count);
	List *literals = NIL;
	Datum row;

	for (int i = 1; i <= count; i++)
		TupleDescInitEntry(fields, (AttrNumber) i, "field", TEXTOID, -1, 0);
	row = OidInputFunctionCall(F_RECORD_IN, value, RECORDOID, BlessTupleDesc(fields)->tdtypmod);
	for (int i = 1; i <= count; i++)
	{
		bool isnull;
		Datum field = GetAttributeByNum(DatumGetHeapTupleHeader(row), (AttrNumber) i, &isnull);
		char *literal = isnull ? NULL : TextDatumGetCString(field);

		check_is_fixed_value(exprType(list_nth(keys, i - 1)), literal);
		literals = lappend(literals, raw_literal(literal));
	}
	return raw_row(literals);
}

static Node *
raw_bound(const Bound *bound, const List *keys)
{
	TypeCast *cast;

	if (list_length(keys) > 1)
		return raw_row_literal(bound->value, keys);
	check_is_fixed_value(exprType(linitial(keys)), bound->value);
	if (!bound->type)
		return raw_literal(bound->value);
	cast = makeNode(TypeCast);
	cast->arg = raw_literal(bound->value);
	cast->typeName = SystemTypeName(bound->type);
	cast->location = -1;
	return (Node *) cast;
}

/* Builds `key IS NOT NULL AND key >= low AND key <= high`, with the bounds as values only. */
static Expr *
parse_range(Expression *expression)
{
	const Spec *spec = expression->summary->spec;
	Clause clause = {expression, "key", spec->key};
	List *keys = parse_raw_list(&clause);
	Node *key = list_length(keys) == 1 ? linitial(keys) : raw_row(keys);
	NullTest *present = makeNode(NullTest);
	List *tests = list_make1(present);

	present->arg = (Expr *) key;
	present->nulltesttype = IS_NOT_NULL;
	present->location = -1;
	if (spec->low.value)
		tests = lappend(tests, makeSimpleA_Expr(AEXPR_OP, ">=", copyObject(key),
												raw_bound(&spec->low, expression->keys), -1));
	if (spec->high.value)
		tests = lappend(tests, makeSimpleA_Expr(AEXPR_OP, "<=", copyObject(key),
												raw_bound(&spec->high, expression->keys), -1));
	clause = (Clause){expression, "range", NULL};
	return transform(&clause, (Node *) makeBoolExpr(AND_EXPR, tests, -1), BOOLOID);
}

KeyHasher *
expression_create_hasher(const Expression *expression)
{
	int count = list_length(expression->keys);
	Oid *types = palloc(count * sizeof *types);
	int32 *typmods = palloc(count * sizeof *typmods);
	Oid *collations = palloc(count * sizeof *collations);

	for (int i = 0; i < count; i++)
	{
		Node *key = list_nth(expression->keys, i);

		types[i] = exprType(key);
		typmods[i] = key_expression_typmod(key);
		collations[i] = exprCollation(key);
	}
	return key_hasher_create(count, types, typmods, collations, expression->summary->spec->seed);
}

Expression *
expression_parse(const Summary *summary, Oid relid)
{
	const Spec *spec = summary->spec;
	Expression *expression = palloc0(sizeof *expression);
	AuthorScope scope = author_enter(summary, true);
	KeyHasher *hasher;

	expression->summary = summary;
	expression->binding.relid = relid;
	expression->binding.other_shards = summary->binding.other_shards;
	expression->binding.confirmed = true;
	if (spec->kind == SUMMARY_STATISTIC)
		formula_translate(expression,
						  linitial(parse_clause(expression, "formula", spec->key, InvalidOid)));
	else
		expression->keys = unwrap_row(parse_clause(expression, "key", spec->key, InvalidOid));
	if (spec->filter)
		expression->filter = linitial(parse_clause(expression, "filter", spec->filter, BOOLOID));
	if (spec->weight)
		expression->weight = linitial(parse_clause(expression, "weight", spec->weight, INT8OID));
	if (spec->time_column)
	{
		expression->time =
			linitial(parse_clause(expression, "time_column", spec->time_column, InvalidOid));
		(void) time_reader_create(exprType((Node *) expression->time));
	}
	if (spec->kind == SUMMARY_EVENTS)
		row_events_parse(expression, parse_clause);
	if (spec->kind == SUMMARY_RANGE)
		expression->within_bounds = parse_range(expression);
	if (spec->kind == SUMMARY_HISTOGRAM)
		expression->order = histogram_order(expression);

	if (spec->kind != SUMMARY_STATISTIC)
	{
		hasher = expression_create_hasher(expression);
		expression->family = key_hasher_family(hasher);
		expression->digest = key_hasher_catalog_digest(hasher);
	}
	note_dependencies(expression);
	author_leave(scope);
	return expression;
}

bool
expression_is_bound(const Expression *expression)
{
	const Binding *stored = &expression->summary->binding;

	return stored->confirmed && stored->relid == expression->binding.relid &&
		   equal(stored->other_shards, expression->binding.other_shards) &&
		   equal(stored->column_numbers, expression->binding.column_numbers);
}
