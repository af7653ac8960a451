#include "capture/formula_parse.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/statistic.h"
#include "compat.h"

#define WHAT_IS_ALLOWED                                                                            \
	"Outside its aggregates, a formula may use + - * / ^, sqrt, ln, log, exp, power, abs, "        \
	"greatest, least, coalesce and nullif."

typedef struct Translation
{
	StringInfoData program;
	List *samples; /* each is a list of its keys */
} Translation;

static const struct
{
	const char *name; /* of a function or operator in pg_catalog */
	int arguments;
	const char *word;
} built_ins[] = {{"+", 2, "+ "},	   {"-", 2, "- "},		  {"*", 2, "* "},
				 {"/", 2, "/ "},	   {"^", 2, "power "},	  {"+", 1, ""},
				 {"-", 1, "negate "},  {"@", 1, "abs "},	  {"|/", 1, "sqrt "},
				 {"sqrt", 1, "sqrt "}, {"ln", 1, "ln "},	  {"log", 1, "log "},
				 {"log10", 1, "log "}, {"exp", 1, "exp "},	  {"abs", 1, "abs "},
				 {"pow", 2, "power "}, {"power", 2, "power "}};

static void translate_node(Translation *translation, Node *node);

static bool
is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

static bool
is_float(Oid type)
{
	return type == FLOAT4OID || type == FLOAT8OID;
}

static bool
is_number(Oid type)
{
	return is_integer(type) || is_float(type) || type == NUMERICOID;
}

[[noreturn]] static void
refuse(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("a formula cannot use %s", what),
			errhint(WHAT_IS_ALLOWED));
}

static bool
takes_contingency_table(const Aggref *aggregate)
{
	const char *name = get_func_name(aggregate->aggfnoid);

	return strcmp(get_namespace_name(get_func_namespace(aggregate->aggfnoid)), "gmsketch") == 0 &&
		   (strcmp(name, "mutual_information") == 0 || strcmp(name, "chi_square") == 0) &&
		   equal(aggregate->aggargtypes, list_make2_oid(BOOLOID, BOOLOID));
}

static void
check_aggregate(const Aggref *aggregate)
{
	const char *name = get_func_name(aggregate->aggfnoid);
	bool is_known = aggregate->aggfnoid < FirstNormalObjectId ? gms_formula_has_aggregate(name)
															  : takes_contingency_table(aggregate);

	if (!is_known || aggregate->aggdistinct)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("aggregate %s%s cannot be kept current as rows are deleted", name,
					   is_known ? "(DISTINCT)" : ""),
				errhint("A formula may use count, sum, avg, the variances and standard deviations, "
						"covar_*, corr, regr_*, gmsketch.mutual_information and "
						"gmsketch.chi_square."));
	if (!is_number(aggregate->aggtype))
		refuse(psprintf("%s of type %s", name, format_type_be(aggregate->aggtype)));
}

/* These are named first, wherever they stand. */
static bool
refuse_unmaintainable(Node *node, void *arg)
{
	if (!node)
		return false;
	if (IsA(node, SubLink))
		refuse("a subquery");
	if (IsA(node, WindowFunc))
		refuse(psprintf("window function %s", get_func_name(((WindowFunc *) node)->winfnoid)));
	if (IsA(node, Aggref))
		check_aggregate((Aggref *) node);
	return expression_tree_walker(node, refuse_unmaintainable, arg);
}

/* NULL for a row that fails a condition; its value is then not even evaluated. */
static Expr *
only_if(List *conditions, Expr *value)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *branch = makeNode(CaseWhen);

	if (conditions == NIL)
		return value;
	branch->expr = make_ands_explicit(conditions);
	branch->result = value;
	choice->casetype = exprType((Node *) value);
	choice->args = list_make1(branch);
	choice->defresult = (Expr *) makeNullConst(choice->casetype, -1, InvalidOid);
	choice->location = branch->location = -1;
	return (Expr *) choice;
}

static void
put_aggregate(Translation *translation, const char *name, List *keys)
{
	int sample = 0;

	translation->samples = list_append_unique(translation->samples, keys);
	while (!equal(list_nth(translation->samples, sample), keys))
		sample++;
	appendStringInfo(&translation->program, "%s:%d%c ", name, sample,
					 is_float(exprType(linitial(keys))) ? 'f' : 'd');
}

static void
put_count(Translation *translation, List *conditions)
{
	put_aggregate(translation, "count",
				  list_make1(only_if(conditions, (Expr *) makeBoolConst(true, false))));
}

static Expr *
is_present(Expr *value)
{
	NullTest *test = makeNode(NullTest);

	test->arg = value;
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	return (Expr *) test;
}

static Expr *
negated_if(bool negate, Expr *condition)
{
	return negate ? make_notclause(condition) : condition;
}

static Expr *
argument(const Aggref *aggregate, int number)
{
	return list_nth_node(TargetEntry, aggregate->args, number)->expr;
}

static void
translate_aggregate(Translation *translation, const Aggref *aggregate)
{
	const char *name = get_func_name(aggregate->aggfnoid);
	List *filter = aggregate->aggfilter ? list_make1(aggregate->aggfilter) : NIL;
	List *values = NIL;

	/* PostgreSQL's aggregates take y before x. */
	for (int i = 0; i < list_length(aggregate->aggargtypes); i++)
		values = lcons(argument(aggregate, i), values);

	if (takes_contingency_table(aggregate))
	{
		for (int cell = 0; cell < 4; cell++)
			put_count(
				translation,
				list_concat_copy(filter, list_make2(negated_if(cell / 2, argument(aggregate, 0)),
													negated_if(cell % 2, argument(aggregate, 1)))));
		appendStringInfo(&translation->program, "%s ", name);
	}
	else if (strcmp(name, "count") == 0)
		put_count(translation, values ? lappend(filter, is_present(linitial(values))) : filter);
	else
	{
		ListCell *cell;

		foreach(cell, values)
			lfirst(cell) = only_if(filter, lfirst(cell));
		put_aggregate(translation, name, values);
	}
}

/* A program's constants are plain decimals, which is how a numeric prints. */
static void
translate_constant(Translation *translation, const Const *constant)
{
	char *text = "null";
	bool is_varlena;
	Oid output;

	if (!constant->constisnull)
	{
		getTypeOutputInfo(constant->consttype, &output, &is_varlena);
		text = OidOutputFunctionCall(output, constant->constvalue);
		text = DatumGetCString(DirectFunctionCall1(
			numeric_out, DirectFunctionCall3(numeric_in, CStringGetDatum(text),
											 ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1))));
		if (strpbrk(text, "IN"))
			refuse(psprintf("the constant %s", text));
	}
	appendStringInfo(&translation->program, "%s ", text);
}

/* Puts `word` after each argument from the second on. */
static void
translate_series(Translation *translation, const List *arguments, const char *word)
{
	ListCell *cell;

	foreach(cell, arguments)
	{
		translate_node(translation, lfirst(cell));
		if (foreach_current_index(cell) > 0)
			appendStringInfoString(&translation->program, word);
	}
}

static void
translate_call(Translation *translation, Node *call, Oid object, const char *name,
			   const List *arguments)
{
	const char *word = NULL;

	for (size_t i = 0; object < FirstNormalObjectId && i < lengthof(built_ins); i++)
		if (strcmp(built_ins[i].name, name) == 0 &&
			built_ins[i].arguments == list_length(arguments))
			word = built_ins[i].word;
	if (!word)
		refuse(psprintf("%s %s", IsA(call, OpExpr) ? "operator" : "function", name));
	translate_series(translation, arguments, "");
	appendStringInfoString(&translation->program,
						   strcmp(name, "/") == 0 && is_integer(exprType(call)) ? "quotient "
																				: word);
}

static void
translate_function(Translation *translation, FuncExpr *call)
{
	if (call->funcformat != COERCE_IMPLICIT_CAST && call->funcformat != COERCE_EXPLICIT_CAST)
		translate_call(translation, (Node *) call, call->funcid, get_func_name(call->funcid),
					   call->args);
	else if (call->funcid >= FirstNormalObjectId || list_length(call->args) != 1 ||
			 (is_integer(call->funcresulttype) && !is_integer(exprType(linitial(call->args)))))
		refuse(psprintf("a cast to %s",
						format_type_with_typemod(call->funcresulttype, exprTypmod((Node *) call))));
	else
		translate_node(translation, linitial(call->args));
}

static void
translate_node(Translation *translation, Node *node)
{
	check_stack_depth();
	if (!is_number(exprType(node)))
		refuse(
			psprintf("a value of type %s outside its aggregates", format_type_be(exprType(node))));
	switch (nodeTag(node))
	{
		case T_Aggref:
			translate_aggregate(translation, (Aggref *) node);
			break;
		case T_Const:
			translate_constant(translation, (Const *) node);
			break;
		case T_FuncExpr:
			translate_function(translation, (FuncExpr *) node);
			break;
		case T_OpExpr:
			translate_call(translation, node, ((OpExpr *) node)->opno,
						   get_opname(((OpExpr *) node)->opno), ((OpExpr *) node)->args);
			break;
		case T_MinMaxExpr:
			translate_series(translation, ((MinMaxExpr *) node)->args,
							 ((MinMaxExpr *) node)->op == IS_GREATEST ? "greatest " : "least ");
			break;
		case T_CoalesceExpr:
			translate_series(translation, ((CoalesceExpr *) node)->args, "coalesce ");
			break;
		case T_NullIfExpr:
			if (((NullIfExpr *) node)->opno >= FirstNormalObjectId)
				refuse("nullif with an operator = that is not PostgreSQL's own");
			translate_series(translation, ((NullIfExpr *) node)->args, "nullif ");
			break;
		case T_RelabelType:
			translate_node(translation, (Node *) ((RelabelType *) node)->arg);
			break;
		case T_Var:
			ereport(ERROR, errcode(ERRCODE_GROUPING_ERROR),
					errmsg("a formula's columns must be inside aggregates"));
			break;
		default:
			refuse(IsA(node, CaseExpr) ? "CASE outside its aggregates" : "this kind of expression");
	}
}

static void
check_program(const char *family, const Spec *spec)
{
	GmsFormula *formula = gms_formula_compile(family + strlen(STATISTIC_FAMILY_PREFIX));

	if (!formula)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("the formula is too large"),
				errdetail("A formula can take %d sums over the rows, %d steps of arithmetic, and "
						  "constants below 1e320.",
						  GMS_MAX_SUMS, GMS_MAX_STEPS));
	gms_formula_free(formula);
	if (spec->program && strcmp(spec->program, family) != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the formula's types are not those that it was defined with"),
				errhint("Rebuild the stream once all nodes have the same types."));
}

void
formula_translate(Expression *expression, Node *tree)
{
	const Spec *spec = expression->summary->spec;
	Translation translation = {0};
	ListCell *cell;

	if (spec->weight)
		refuse("a weight");
	(void) refuse_unmaintainable(tree, NULL);
	initStringInfo(&translation.program);
	appendStringInfoString(&translation.program, STATISTIC_FAMILY_PREFIX);
	translate_node(&translation, tree);
	if (translation.samples == NIL)
		ereport(ERROR, errcode(ERRCODE_GROUPING_ERROR), errmsg("the formula has no aggregate"));
	check_program(translation.program.data, spec);

	expression->family = translation.program.data;
	foreach(cell, translation.samples)
	{
		expression->keys = list_concat(expression->keys, lfirst(cell));
		expression->sample_widths =
			lappend_int(expression->sample_widths, list_length(lfirst(cell)));
	}
}
