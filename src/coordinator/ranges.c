/* `range_count` and `quantile`: each node answers for its own rows; see node/range_answers.h. */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "coordinator/checks.h"
#include "coordinator/fresh.h"
#include "coordinator/commands.h"
#include "node/histogram.h"

/* More rows than a node can have, yet few enough to be summed over every node. */
#define MOST_ROWS (INT64_C(1) << 52)

static List *
calls_about_ranges(const StreamDefinition *stream, RequestKind kind)
{
	const Spec *spec = stream_histogram(stream);

	stream_check_not_paused(stream);
	return calls_about(stream, spec, kind);
}

static char *
describe_node(const List *calls, int index)
{
	return psprintf("node \"%s\"", ((Call *) list_nth(calls, index))->node->name);
}

/* Returns the order of each node's key. They may differ, but only within a family. */
static const KeyOrder **
ask_nodes(List *calls)
{
	const KeyOrder **orders = palloc(list_length(calls) * sizeof(KeyOrder *));

	calls_make(calls);
	check_distinct(calls);
	for (int i = 0; i < list_length(calls); i++)
	{
		Call *call = list_nth(calls, i);

		orders[i] = key_order_find((Oid) gms_get_bounded(&call->reply, PG_UINT32_MAX));
		if (!orders[i])
			wire_report_malformed();
		check_same_family(orders[0]->family, describe_node(calls, 0), orders[i]->family,
						  describe_node(calls, i));
	}
	return orders;
}

static void
put_ends(GmsBuffer *out, FunctionCallInfo fcinfo)
{
	ListCell *cell;

	foreach(cell, spec_current_settings())
		wire_put_text(out, lfirst(cell));
	for (int argument = 1; argument <= 2; argument++)
	{
		Bound end = read_bound(fcinfo, argument);

		wire_put_text(out, end.value);
		wire_put_text(out, end.type);
	}
}

PG_FUNCTION_INFO_V1(gmsketch_range_count);
Datum
gmsketch_range_count(PG_FUNCTION_ARGS)
{
	List *calls = calls_about_ranges(stream_to_read(fcinfo, 0), REQUEST_RANGE);
	GmsInterval sum = {0};
	GmsBuffer ends = {0};
	StoreRow row = {0};
	ListCell *cell;

	put_ends(&ends, fcinfo);
	foreach(cell, calls)
		gms_put_bytes(&((Call *) lfirst(cell))->request, ends.data, ends.length);
	(void) ask_nodes(calls);
	foreach(cell, calls)
	{
		GmsReader *reply = &((Call *) lfirst(cell))->reply;
		double least = (double) gms_get_bounded(reply, MOST_ROWS);
		double guess = least + (double) gms_get_bounded(reply, MOST_ROWS);

		sum.low += least;
		sum.estimate += guess;
		sum.high += guess + (double) gms_get_bounded(reply, MOST_ROWS);
		wire_check_finished(reply);
	}
	row_put_interval(&row, sum);
	return row_return(&row, fcinfo);
}

static void
read_marks(Marks *all, GmsReader *reply, const KeyOrder *order)
{
	int64 rows_left = MOST_ROWS;

	for (int i = 0; i < MAX_EDGES && gms_remaining(reply) > 0; i++)
	{
		int64 rows = (int64) gms_get_bounded(reply, rows_left);
		OrderedKey key = ordered_get(reply, order);

		if (reply->failed || rows == 0)
			wire_report_malformed();
		rows_left -= rows;
		all->marks[all->count++] = (Mark){ordered_widen(order, all->order, key), rows};
	}
	wire_check_finished(reply);
}

static Marks
gather_marks(List *calls)
{
	const KeyOrder **orders = ask_nodes(calls);
	Marks all = {.marks = palloc(sizeof(Mark) * MAX_EDGES * list_length(calls))};

	for (int i = 0; i < list_length(calls); i++)
		all.order = key_order_wider(i == 0 ? orders[0] : all.order, orders[i]);
	for (int i = 0; i < list_length(calls); i++)
		read_marks(&all, &((Call *) list_nth(calls, i))->reply, orders[i]);
	marks_sort(&all);
	return all;
}

/* As percentile_disc picks it. */
static OrderedKey
key_at(const Marks *list, double fraction)
{
	int64 rank = (int64) ceil(fraction * (double) marks_rows(list));
	const Mark *mark = list->marks;

	for (; rank > mark->rows && mark < list->marks + list->count - 1; mark++)
		rank -= mark->rows;
	return mark->key;
}

PG_FUNCTION_INFO_V1(gmsketch_quantile);
Datum
gmsketch_quantile(PG_FUNCTION_ARGS)
{
	List *calls = calls_about_ranges(stream_to_read(fcinfo, 0), REQUEST_RANKS);
	double fraction;
	Marks list;
	Oid output;
	bool is_varlena;

	if (PG_ARGISNULL(1))
		PG_RETURN_NULL();
	fraction = PG_GETARG_FLOAT8(1);
	if (!(fraction >= 0 && fraction <= 1))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("fraction %g is not between 0 and 1", fraction));
	list = gather_marks(calls);
	if (list.count == 0)
		PG_RETURN_NULL();
	getTypeOutputInfo(list.order->type, &output, &is_varlena);
	return CStringGetTextDatum(
		OidOutputFunctionCall(output, ordered_to_datum(list.order, key_at(&list, fraction))));
}
