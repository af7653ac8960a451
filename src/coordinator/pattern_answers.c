#include "coordinator/pattern_answers.h"

#include "miscadmin.h"
#include "utils/fmgrprotos.h"
#include "utils/memutils.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "catalog/access.h"
#include "catalog/pattern.h"
#include "coordinator/fresh.h"
#include "coordinator/pattern_report.h"
#include "core/null_interval.h"
#include "core/pattern/matcher.h"

#define MAX_EXACT_DIGITS 600

typedef struct Collection
{
	GmsMatcher matcher;
	int nodes;
} Collection;

MonitorDefinition *
pattern_to_read(FunctionCallInfo fcinfo)
{
	MonitorDefinition *monitor = monitor_named(required_text(fcinfo, 0, "the monitor's name"));

	if (!may_monitor(monitor->owner))
		check_ownership(monitor->owner, "monitor", monitor->name);
	if (monitor->kind != MONITOR_PATTERN)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("monitor \"%s\" is not a pattern", monitor->name));
	(void) wake_coordinator();
	return monitor;
}

static void
allow_cancel(void)
{
	CHECK_FOR_INTERRUPTS();
}

static void
collect_events(void *arg, const Sum *sum, Call *call)
{
	Collection *collection = arg;
	GmsEvents events = {0};

	gms_events_get(&call->reply, &(GmsEventCoder){0},
				   collection->matcher.automaton.pattern.type_count, &events);
	for (size_t i = 0; i < events.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		gms_matcher_add_events(&collection->matcher, &events.items[i], 1);
	}
	gms_events_free(&events);
	collection->nodes++;
}

Answer
pattern_fresh_answer(const MonitorDefinition *monitor)
{
	MemoryContext events =
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch events", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(events);
	const StreamDefinition *stream = linitial(monitor_streams(monitor));
	GmsPattern pattern = pattern_compile(&stream->spec).pattern;
	Answer answer = {.monitor = monitor->id, .as_of = GetCurrentTimestamp()};
	Collection collection = {0};
	double estimate;

	gms_matcher_init(&collection.matcher, &pattern);
	collection.matcher.automaton.pause = allow_cancel;
	fresh_sums(&(Sum){stream, &stream->spec, NULL, NULL}, 1,
			   &(Inquiry){.kind = REQUEST_READ, .read_rest = collect_events, .arg = &collection});
	answer.exact = gms_matcher_value(&collection.matcher);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(events);

	estimate = answer.exact.estimate;
	answer.interval = answer.exact.kind == GMS_VALUE_NULL
						  ? GMS_NULL_INTERVAL
						  : (GmsInterval){estimate, estimate, estimate};
	answer.nodes_current = answer.nodes_total = collection.nodes;
	return answer;
}

static Datum
numeric_from(const char *text)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(text), ObjectIdGetDatum(InvalidOid),
							   Int32GetDatum(-1));
}

static Datum
numeric_of_limbs(const uint64 *limbs)
{
	Datum base = numeric_from("18446744073709551616");
	Datum sum = numeric_from("0");

	for (int i = GMS_EXACT_LIMBS - 1; i >= 0; i--)
		sum = DirectFunctionCall2(numeric_add, DirectFunctionCall2(numeric_mul, sum, base),
								  numeric_from(psprintf(UINT64_FORMAT, limbs[i])));
	return sum;
}

static bool
is_too_long(Datum number)
{
	return DatumGetBool(
		DirectFunctionCall2(numeric_ge, number, numeric_from("1e" CppAsString2(MAX_EXACT_DIGITS))));
}

/* An average is divided as SQL would divide its sum by its count. */
static Datum
numeric_of_value(const GmsPatternValue *value, const char *monitor)
{
	Datum unit = numeric_from(psprintf("1e-%d", (int) value->decimals));
	Datum total = DirectFunctionCall1(
		numeric_trim_scale,
		DirectFunctionCall2(numeric_mul, numeric_of_limbs(value->numerator), unit));
	Datum divisor = numeric_of_limbs(value->denominator);

	if (value->kind == GMS_VALUE_HUGE || is_too_long(total) || is_too_long(divisor))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("the value of pattern \"%s\" takes numbers of more than %d digits", monitor,
					   MAX_EXACT_DIGITS),
				errdetail("Each event under + can double the number of matches."),
				errhint("Narrow the pattern with WITHIN or partition_by, or use estimate()."));
	if (value->sign < 0)
		total = DirectFunctionCall1(numeric_uminus, total);
	if (DatumGetBool(DirectFunctionCall2(numeric_eq, divisor, numeric_from("1"))))
		return total;
	return DirectFunctionCall1(numeric_trim_scale,
							   DirectFunctionCall2(numeric_div, total, divisor));
}

/* Until the worker has an answer of its own, the one that was last written down stands. */
static GmsPatternValue
current_value(const MonitorDefinition *monitor)
{
	PatternReport report;
	Answer answer;

	if (board_get_answer(monitor->id, &answer) && answer.exact.kind != GMS_VALUE_UNKNOWN)
		return answer.exact;
	return pattern_report_load(monitor->id, &report) ? report.value : (GmsPatternValue){0};
}

PG_FUNCTION_INFO_V1(gmsketch_pattern_value);
Datum
gmsketch_pattern_value(PG_FUNCTION_ARGS)
{
	const MonitorDefinition *monitor = pattern_to_read(fcinfo);
	bool fresh = DatumGetBool(required_argument(fcinfo, 1, "fresh"));
	GmsPatternValue value = fresh ? pattern_fresh_answer(monitor).exact : current_value(monitor);

	if (value.kind == GMS_VALUE_UNKNOWN || value.kind == GMS_VALUE_NULL)
		PG_RETURN_NULL();
	return numeric_of_value(&value, monitor->name);
}
