/* explain_pattern. */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "utils/timestamp.h"

#include "catalog/pattern.h"
#include "coordinator/pattern_answers.h"
#include "coordinator/pattern_report.h"
#include "support/clock.h"
#include "support/workers.h"

#define PATIENCE_MS 3000
#define NAP_MS 20

/* A plan is written down within a second of the first answer. */
static bool
await_report(const MonitorDefinition *monitor, PatternReport *report)
{
	Milliseconds give_up_at = clock_now() + PATIENCE_MS;
	Answer answer;

	while (!pattern_report_load(monitor->id, report))
	{
		if (clock_now() > give_up_at || !board_get_answer(monitor->id, &answer) ||
			answer.as_of == 0)
			return false;
		nap(NAP_MS, WAIT_FIRST_COUNT);
	}
	return true;
}

static void
append_name(StringInfo text, const char *name)
{
	bool needs_quotes = !gms_pattern_is_bare_name(name);

	appendStringInfoString(text, needs_quotes ? "\"" : "");
	for (const char *at = name; *at; at++)
		appendBinaryStringInfo(text, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
	appendStringInfoString(text, needs_quotes ? "\"" : "");
}

static char *
describe_sequence(const GmsSyntax *syntax, GmsPart part)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int position = part.first; position <= part.last; position++)
	{
		appendStringInfoString(&text, position == part.first ? "SEQ(" : ", ");
		append_name(&text, syntax->names[syntax->pattern.type[position]]);
		appendStringInfoString(&text, syntax->pattern.repeated & GMS_BIT(position) ? "+" : "");
	}
	appendStringInfoChar(&text, ')');
	return text.data;
}

static List *
cut_types(const GmsSyntax *syntax, GmsPart part)
{
	List *names = NIL;

	for (GmsMask types = gms_part_cut_types(&syntax->pattern, part); types; types &= types - 1)
		names = lappend(names, syntax->names[gms_lowest_bit(types)]);
	return names;
}

static Datum
rounded(double value)
{
	return Float8GetDatum(round(value * 1e4) / 1e4);
}

static void
put_part(StoreRow *row, const GmsSyntax *syntax, const PatternReport *report, int number)
{
	const GmsExplanation *explanation = &report->explanation;
	const GmsPartExplanation *entry = &explanation->parts[number];
	const GmsPlan *plan = &explanation->epoch.plan;
	bool is_kept = gms_part_is_kept(&syntax->pattern, plan, entry->part);
	bool is_everywhere = gms_part_is_everywhere(&syntax->pattern, plan, entry->part);

	row_put(row, Int32GetDatum(number + 1));
	row_put_text(row, describe_sequence(syntax, entry->part));
	row_put_text(row, !is_kept ? "coordinator" : is_everywhere ? "every node" : "one node");
	row_put_text(row, is_kept && !is_everywhere ? list_nth(report->sinks, number) : NULL);
	row_put_list(row, is_kept ? cut_types(syntax, entry->part) : NIL, TEXTOID);
	row_put(row, rounded(entry->events));
	row_put(row, rounded(entry->bytes));
	row_put(row, rounded(entry->events * explanation->central_bytes));
	row_put(row, Int64GetDatum(explanation->plans));
	row_put(row, TimestampTzGetDatum(IS_VALID_TIMESTAMP(explanation->epoch.start)
										 ? explanation->epoch.start
										 : DT_NOBEGIN));
}

PG_FUNCTION_INFO_V1(gmsketch_explain_pattern);
Datum
gmsketch_explain_pattern(PG_FUNCTION_ARGS)
{
	const MonitorDefinition *monitor = pattern_to_read(fcinfo);
	const StreamDefinition *stream = linitial(monitor_streams(monitor));
	GmsSyntax syntax = pattern_compile(&stream->spec);
	PatternReport report;

	InitMaterializedSRF(fcinfo, 0);
	if (!await_report(monitor, &report))
		return 0;
	for (int number = 0; number < report.explanation.part_count; number++)
	{
		StoreRow row = {0};

		put_part(&row, &syntax, &report, number);
		row_return_next(&row, fcinfo);
	}
	return 0;
}
