#include "capture/expression_checks.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/syscache.h"

#include "compat.h"

static bool
is_built_in(Oid object)
{
	return object < FirstNormalObjectId;
}

static bool
holds_moments(Oid type)
{
	Oid base = getBaseType(type);
	Oid inner = type_is_range(base) ? get_range_subtype(base) : get_element_type(base);

	return TypeCategory(OidIsValid(inner) ? inner : base) == TYPCATEGORY_DATETIME;
}

void
check_is_fixed_value(Oid type, const char *literal)
{
	static const char *const moving[] = {"now", "today", "tomorrow", "yesterday"};
	const char *lowered;

	if (!literal || !holds_moments(type))
		return;
	lowered = asc_tolower(literal, strlen(literal));
	for (size_t i = 0; i < lengthof(moving); i++)
		if (strstr(lowered, moving[i]))
			ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
					errmsg("the value '%s' changes as time passes", literal),
					errhint("Write out the date or time."));
}

/* The parser has already turned 'now' into a constant, so only the source text shows it. */
static bool
check_literals(Node *node, void *text)
{
	if (!node)
		return false;
	if (IsA(node, Const) && ((Const *) node)->location >= 0)
	{
		const char *opening = strpbrk((char *) text + ((Const *) node)->location, "'$");

		if (opening && !((Const *) node)->constisnull)
			check_is_fixed_value(exprType(node), pnstrdup(opening + 1, strcspn(opening + 1, "'")));
	}
	return expression_tree_walker(node, check_literals, text);
}

void
check_is_immutable(Node *tree, const char *role, const char *text)
{
	if (contain_mutable_functions(tree))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("the %s must be immutable", role),
			errdetail("It calls a volatile or stable function, so a row could count differently "
					  "when it is deleted than when it was inserted."));
	if (text)
		check_literals(tree, (void *) text);
}

static void
mix(Expression *expression, uint64 value)
{
	expression->digest = hash_combine64(expression->digest, value);
}

static bool
note_function(Oid function, void *arg)
{
	Expression *expression = arg;
	HeapTuple tuple;
	Oid owner;

	mix(expression, function);
	expression->functions = list_append_unique_oid(expression->functions, function);
	if (is_built_in(function))
		return false;

	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (!tuple)
		elog(ERROR, "cache lookup failed for function %u", function);
	owner = ((Form_pg_proc) GETSTRUCT(tuple))->proowner;
	mix(expression, HeapTupleHeaderGetRawXmin(tuple->t_data));
	ReleaseSysCache(tuple);

	expression->uses_user_objects = true;
	if (!has_privs_of_role(owner, expression->summary->author))
		expression->binding.function_owners =
			list_append_unique_oid(expression->binding.function_owners, owner);
	return false;
}

static bool
note_node(Node *node, void *arg)
{
	Expression *expression = arg;

	if (!node)
		return false;
	if (IsA(node, Var) || IsA(node, Const) || IsA(node, FieldSelect) || IsA(node, CoerceToDomain))
	{
		mix(expression, exprType(node));
		mix(expression, exprCollation(node));
		expression->uses_user_objects |= !is_built_in(exprType(node));
	}
	if (IsA(node, FieldSelect))
		mix(expression, ((FieldSelect *) node)->fieldnum);
	if (IsA(node, Const) && type_is_enum(exprType(node)))
		mix(expression, DatumGetObjectId(((Const *) node)->constvalue));
	check_functions_in_node(node, note_function, expression);
	return expression_tree_walker(node, note_node, arg);
}

void
note_dependencies(Expression *expression)
{
	const Binding *stored = &expression->summary->binding;
	List *strangers;

	note_node((Node *) list_make5(expression->keys, expression->filter, expression->weight,
								  expression->time, expression->within_bounds),
			  expression);
	note_node((Node *) expression->event_fields, expression);

	/* Else a table's owner could change a column's type so that a name finds a function of theirs.
	 */
	strangers = list_difference_oid(expression->binding.function_owners, stored->function_owners);
	if (stored->confirmed && strangers != NIL)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("the key, filter or weight now calls a function of role \"%s\"",
					   GetUserNameFromId(linitial_oid(strangers), false)),
				errhint("If that is intended, rebuild the stream."));
}

/* A leakproof function raises no error for any value. Nor does comparing two numerics. */
static bool
function_can_fail(Oid function, void *arg)
{
	switch (function)
	{
		case F_NUMERIC_EQ:
		case F_NUMERIC_NE:
		case F_NUMERIC_LT:
		case F_NUMERIC_LE:
		case F_NUMERIC_GT:
		case F_NUMERIC_GE:
			return false;
		default:
			return !is_built_in(function) || !get_func_leakproof(function);
	}
}

static bool
lacks_collation(Node *call, List *arguments)
{
	return arguments != NIL && type_is_collatable(exprType(linitial(arguments))) &&
		   !OidIsValid(exprInputCollation(call));
}

static bool
node_can_fail(Node *node, void *arg)
{
	if (!node)
		return false;
	switch (nodeTag(node))
	{
		case T_List:
		case T_Var:
		case T_Const:
		case T_RelabelType:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_CoalesceExpr:
		case T_CaseExpr:
		case T_CaseTestExpr:
			break;
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			if (lacks_collation(node, ((OpExpr *) node)->args))
				return true;
			break;
		case T_ScalarArrayOpExpr:
			if (lacks_collation(node, ((ScalarArrayOpExpr *) node)->args))
				return true;
			break;
		case T_FuncExpr:
			if (lacks_collation(node, ((FuncExpr *) node)->args))
				return true;
			break;
		default:
			return true;
	}
	return check_functions_in_node(node, function_can_fail, NULL) ||
		   expression_tree_walker(node, node_can_fail, arg);
}

bool
tree_can_fail(Node *tree)
{
	return node_can_fail(tree, NULL);
}

static bool
function_reads_settings(Oid function, void *arg)
{
	return !is_built_in(function) || func_volatile(function) != PROVOLATILE_IMMUTABLE;
}

static bool
node_reads_settings(Node *node, void *arg)
{
	return node && (IsA(node, CoerceViaIO) || IsA(node, CoerceToDomain) || is_sql_json(node) ||
					check_functions_in_node(node, function_reads_settings, NULL) ||
					expression_tree_walker(node, node_reads_settings, arg));
}

bool
tree_reads_settings(Node *tree)
{
	return node_reads_settings(tree, NULL);
}

static bool
may_read_columns(const Expression *expression, Oid relid, Oid author)
{
	ListCell *cell;

	if (pg_class_aclcheck(relid, author, ACL_SELECT) == ACLCHECK_OK)
		return true;
	foreach(cell, expression->columns)
		if (pg_attribute_aclcheck(relid, lfirst_node(Var, cell)->varattno, author, ACL_SELECT) !=
			ACLCHECK_OK)
			return false;
	return expression->columns != NIL;
}

void
check_author_rights(const Expression *expression)
{
	Oid relid = expression->binding.relid;
	Oid author = expression->summary->author;
	const char *role = GetUserNameFromId(author, false);
	ListCell *cell;

	if (!may_read_columns(expression, relid, author) ||
		pg_class_aclcheck(relid, author, ACL_TRIGGER) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for table %s", get_rel_name(relid)),
				errhint("Grant SELECT and TRIGGER on the table to role \"%s\".", role));
	if (check_enable_rls(relid, author, true) == RLS_ENABLED)
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("row-level security hides rows of table %s from role \"%s\"",
				   get_rel_name(relid), role),
			errhint(
				"A stream counts every row, so its role must own the table or have BYPASSRLS."));
	foreach(cell, expression->functions)
		if (object_aclcheck(ProcedureRelationId, lfirst_oid(cell), author, ACL_EXECUTE) !=
			ACLCHECK_OK)
			aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, get_func_name(lfirst_oid(cell)));
}
