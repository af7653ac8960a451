#include "catalog/pattern.h"

#include "mb/pg_wchar.h"
#include "utils/fmgrprotos.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "core/pattern/monitor.h"

static_assert(LONGEST_WINDOW == GMS_LONGEST_WINDOW, "a pattern takes any window");

typedef struct Spot
{
	const char *text;
	size_t place;
} Spot;

static void
point_at(void *arg)
{
	const Spot *spot = arg;

	internalerrposition(pg_mbstrlen_with_len(spot->text, (int) spot->place) + 1);
	internalerrquery(spot->text);
}

static Window
read_window(const char *text)
{
	int level = spec_apply_portable_output();
	Datum interval = DirectFunctionCall3(interval_in, CStringGetDatum(text),
										 ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));

	AtEOXact_GUC(false, level);
	if (DatumGetBool(DirectFunctionCall2(interval_le, interval, IntervalPGetDatum(&(Interval){0}))))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("WITHIN takes a positive interval"));
	return window_from_interval(DatumGetIntervalP(interval));
}

GmsSyntax
pattern_compile(const Spec *spec)
{
	Spot spot = {list_nth(spec->pattern, PATTERN_TEXT), 0};
	ErrorContextCallback context = {error_context_stack, point_at, &spot};
	GmsSyntax syntax;
	bool is_sound = gms_pattern_parse(spot.text, &syntax);

	spot.place = is_sound ? syntax.interval_place : syntax.error_place;
	error_context_stack = &context;
	if (syntax.is_too_long)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("%s", syntax.error));
	if (!is_sound)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("syntax error in the pattern: %s", syntax.error),
				errhint("A pattern looks like SEQ(A, B+, C) WITHIN 1 min COUNT."));
	if (syntax.interval)
		syntax.pattern.window = read_window(syntax.interval);
	error_context_stack = context.previous;
	syntax.pattern.partitioned = strcmp(spec->key, UNPARTITIONED_KEY) != 0;
	return syntax;
}

GmsProblem
pattern_problem(const GmsPattern *pattern)
{
	return (GmsProblem){.protocol = &gms_pattern_protocol,
						.function = GMS_PATTERN,
						.shape = {1, 1},
						.pattern = memcpy(palloc(sizeof *pattern), pattern, sizeof *pattern)};
}
