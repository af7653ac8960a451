/* `history` and `sparkline`. */
#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/definitions.h"
#include "coordinator/history.h"

#define BAR_HEIGHTS 8
#define MAX_SPARKLINE_WIDTH 1000

/* Takes the arguments `monitor` and `since`. */
static List *
requested_points(FunctionCallInfo fcinfo)
{
	const MonitorDefinition *monitor =
		monitor_named(required_text(fcinfo, 0, "the monitor's name"));
	TimestampTz now = GetCurrentTransactionStartTimestamp();
	TimestampTz start = DatumGetTimestampTz(DirectFunctionCall2(
		timestamptz_mi_interval, TimestampTzGetDatum(now), required_argument(fcinfo, 1, "since")));

	if (!may_monitor(monitor->owner))
		check_ownership(monitor->owner, "monitor", monitor->name);
	(void) wake_coordinator();
	return start <= now ? history_load(monitor->id, start) : NIL;
}

PG_FUNCTION_INFO_V1(gmsketch_history);
Datum
gmsketch_history(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, requested_points(fcinfo))
	{
		StoreRow row = {0};

		history_put(&row, lfirst(cell));
		row_return_next(&row, fcinfo);
	}
	return 0;
}

/* The estimates that stood at evenly spaced times, from the first point until now. */
static double *
sample_evenly(const List *points, int count)
{
	TimestampTz first = ((HistoryPoint *) linitial(points))->at;
	TimestampTz last =
		Max(((HistoryPoint *) llast(points))->at, GetCurrentTransactionStartTimestamp());
	double *samples = palloc(count * sizeof *samples);
	int place = 0;

	for (int i = 0; i < count; i++)
	{
		double elapsed = (double) (last - first) * (i / (count - 1.0));

		while (place + 1 < list_length(points) &&
			   (double) (((HistoryPoint *) list_nth(points, place + 1))->at - first) <= elapsed)
			place++;
		samples[i] = ((HistoryPoint *) list_nth(points, place))->interval.estimate;
	}
	return samples;
}

static void
append_bar(StringInfo line, int height)
{
	/* The blocks from U+2581 on. */
	if (GetDatabaseEncoding() == PG_UTF8)
		appendStringInfo(line, "\xe2\x96%c", 0x81 + height);
	else
		appendStringInfoChar(line, "_.:-=+*#"[height]);
}

static char *
draw_bars(const double *samples, int count)
{
	double least = INFINITY;
	double most = -INFINITY;
	StringInfoData line;

	for (int i = 0; i < count; i++)
	{
		least = fmin(least, samples[i]);
		most = fmax(most, samples[i]);
	}
	initStringInfo(&line);
	for (int i = 0; i < count; i++)
	{
		double part = (samples[i] - least) / (most - least);

		append_bar(&line, isnan(part) ? 0 : (int) lround(part * (BAR_HEIGHTS - 1)));
	}
	return line.data;
}

PG_FUNCTION_INFO_V1(gmsketch_sparkline);
Datum
gmsketch_sparkline(PG_FUNCTION_ARGS)
{
	int width = DatumGetInt32(required_argument(fcinfo, 2, "width"));
	const List *points = requested_points(fcinfo);

	if (width < 2 || width > MAX_SPARKLINE_WIDTH)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("width must be from 2 to %d, not %d", MAX_SPARKLINE_WIDTH, width));
	if (points == NIL)
		PG_RETURN_NULL();
	return CStringGetTextDatum(draw_bars(sample_evenly(points, width), width));
}
