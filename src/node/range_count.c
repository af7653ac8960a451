#include "node/range_count.h"

#include <math.h>

#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_oper.h"
#include "parser/parse_type.h"
#include "parser/parser.h"
#include "utils/builtins.h"

#define BISECTIONS 12

/* An end, as the place where it parts the keys in two. */
typedef struct Cut
{
	ExprState *precedes; /* does a key lie before it? NULL for an open end */
	ExprState *equals;	 /* NULL if several keys may equal the end */
	Node *end;			 /* as the comparison takes it */
} Cut;

struct KeyRange
{
	const KeyOrder *order;
	ExprContext *context;
	Cut low;
	Cut high;
	bool is_reversed;
};

static OpExpr *
comparison(Node *left, char *name, Node *right)
{
	List *qualified = list_make2(makeString("pg_catalog"), makeString(name));

	return castNode(OpExpr, make_op(make_parsestate(NULL), qualified, left, right, NULL, -1));
}

/* An end of no type takes the key's. Other kinds of type might not sort as the key does. */
static Node *
parse_end(const KeyOrder *order, const Bound *bound)
{
	Oid type = bound->type ? typenameTypeId(NULL, SystemTypeName(bound->type)) : order->type;
	Const *literal =
		makeConst(UNKNOWNOID, -1, InvalidOid, -2, CStringGetDatum(bound->value), false, false);

	if (!key_order_find(type))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("cannot compare a key of type %s with an end of type %s",
					   format_type_be(order->type), format_type_be(type)));
	return coerce_type(NULL, (Node *) literal, UNKNOWNOID, type, -1, COERCION_IMPLICIT,
					   COERCE_IMPLICIT_CAST, -1);
}

static Cut
parse_cut(const KeyOrder *order, char *precedes, const Bound *bound)
{
	CaseTestExpr *key = makeNode(CaseTestExpr);
	OpExpr *test;
	Node *end;
	bool is_rounded;

	if (!bound->value)
		return (Cut){0};
	key->typeId = order->type;
	key->typeMod = -1;
	end = parse_end(order, bound);
	test = comparison((Node *) key, precedes, end);
	is_rounded = !key_order_is_float(order) && key_order_is_float(key_order_of(exprType(end)));
	return (Cut){ExecInitExpr((Expr *) test, NULL),
				 is_rounded ? NULL
							: ExecInitExpr((Expr *) comparison((Node *) key, "=", end), NULL),
				 lsecond(test->args)};
}

static bool
holds(const KeyRange *range, ExprState *test)
{
	bool isnull;

	return DatumGetBool(ExecEvalExpr(test, range->context, &isnull));
}

static bool
holds_for(const KeyRange *range, ExprState *test, OrderedKey key)
{
	range->context->caseValue_datum = ordered_to_datum(range->order, key);
	return holds(range, test);
}

KeyRange *
key_range_parse(const KeyOrder *order, const Bound *low, const Bound *high)
{
	KeyRange *range = palloc0(sizeof *range);

	range->order = order;
	range->context = CreateStandaloneExprContext();
	range->context->caseValue_isNull = false;
	range->low = parse_cut(order, "<", low);
	range->high = parse_cut(order, "<=", high);
	if (low->value && high->value)
		range->is_reversed = holds(
			range, ExecInitExpr((Expr *) comparison(range->low.end, ">", range->high.end), NULL));
	return range;
}

/* Also the number of the gap that the cut falls in. */
static int
edges_before(const KeyRange *range, const Cut *cut, const Edges *edges)
{
	int first = 0;
	int last = edges->count;

	while (first < last)
	{
		int middle = (first + last) / 2;

		if (holds_for(range, cut->precedes, edges->values[middle]))
			first = middle + 1;
		else
			last = middle;
	}
	return first;
}

/* How far through its gap a cut is. Bisection needs no arithmetic in the type of the end. */
static double
share_before(const KeyRange *range, const Cut *cut, const Edges *edges, int gap)
{
	double share = 0.5;
	double width;
	OrderedKey probe;

	if (gap == 0 || gap == edges->count)
		return share;
	width = ordered_distance(range->order, edges->values[gap - 1], edges->values[gap]);
	for (int i = 0; i < BISECTIONS; i++)
		if (ordered_shift(range->order, edges->values[gap - 1], share * width, &probe))
			share += ldexp(holds_for(range, cut->precedes, probe) ? 1 : -1, -2 - i);
	return share;
}

static bool
is_at_edge(const KeyRange *range, const Cut *cut, const Edges *edges, int edge)
{
	return cut->equals && edge >= 0 && edge < edges->count &&
		   holds_for(range, cut->equals, edges->values[edge]);
}

static RowCount
exactly(int64 rows)
{
	return (RowCount){rows, rows, rows};
}

static RowCount
count_before(const KeyRange *range, const Cut *cut, const Histogram *histogram)
{
	const Edges *edges = &histogram->edges;
	int gap = edges_before(range, cut, edges);
	int64 unsure = histogram->buckets[2 * gap];
	RowCount count = exactly(rows_before(histogram->buckets, 2 * gap));

	if (is_at_edge(range, cut, edges, gap))
		count = exactly(count.least + unsure);
	else if (!is_at_edge(range, cut, edges, gap - 1))
	{
		count.guess += llround(share_before(range, cut, edges, gap) * (double) unsure);
		count.most += unsure;
	}

	/* Thinning keeps the least key and the greatest, so beyond those there is no doubt. */
	if (gap > 0 && gap < edges->count)
	{
		count.guess = Min(count.guess + histogram->slack / 2, histogram->rows);
		count.most = Min(count.most + histogram->slack, histogram->rows);
	}
	return count;
}

RowCount
key_range_count(const KeyRange *range, const Histogram *histogram)
{
	RowCount low = exactly(0);
	RowCount high = exactly(histogram->rows);

	if (range->is_reversed)
		return low;
	if (range->low.precedes)
		low = count_before(range, &range->low, histogram);
	if (range->high.precedes)
		high = count_before(range, &range->high, histogram);
	return (RowCount){Max(high.least - low.most, 0), Max(high.guess - low.guess, 0),
					  Max(high.most - low.least, 0)};
}
