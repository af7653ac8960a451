/*
 * Runs generated events through the shipped sites and coordinator.
 *
 *   patterns bytes|speed|changes PATTERN RATES [SETTING=NUMBER...]
 *
 * RATES are the types' relative rates, such as 2,1,1000,1,2. After a slash come other rates, which
 * alternate with the first. Times and the pattern's window are in microseconds.
 */
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/hash.h"
#include "core/pattern/matcher.h"
#include "simulated_pattern.h"

/* A node reports what has committed this often. */
#define PULSE 20000

#define CHANGES 200

typedef struct Workload
{
	GmsPattern pattern;
	double rates[2][GMS_MAX_POSITIONS];
	double events;
	double nodes;
	double per_second;
	double phases; /* how many times the rates alternate */
	double keys;   /* each has a node of its own */
	double home;   /* the share of events that arise on the first node, besides its fair share */
	double loaded; /* 1 if the events are there before the monitor */
	uint64_t seed;
	double clock;
} Workload;

static double
uniform(Workload *workload)
{
	return ((double) (gms_hash_word(workload->seed++, 0) >> 11) + 0.5) * 0x1p-53;
}

static GmsEvent
next_event(Workload *workload, double number)
{
	const double *rates = workload->rates[(int) (number * workload->phases / workload->events) % 2];
	GmsEvent event = {.count = 1};
	double total = 0;

	for (int type = 0; type < workload->pattern.type_count; type++)
		total += rates[type];
	for (total *= uniform(workload); total > rates[event.type]; event.type++)
		total -= rates[event.type];
	workload->clock -= log(uniform(workload)) * 1e6 / workload->per_second;
	event.time = (int64_t) workload->clock;
	event.key = (uint64_t) (uniform(workload) * workload->keys);
	event.site = (uint16_t) (workload->keys > 1 ? fmod((double) event.key, workload->nodes)
												: uniform(workload) * workload->nodes);
	if (uniform(workload) < workload->home)
		event.site = 0;
	event.has_amount = workload->pattern.aggregate != GMS_AGGREGATE_COUNT &&
					   event.type == workload->pattern.measured_type;
	if (event.has_amount)
		event.amount = (GmsAmount) 10000000000000000 * (int) (uniform(workload) * 10000);
	return event;
}

static GmsEvents
generate(Workload *workload)
{
	GmsEvents events = {0};

	for (size_t number = 0; number < (size_t) workload->events; number++)
		*GMS_APPEND(events) = next_event(workload, (double) number);
	return events;
}

static double
seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

static double
heap_bytes(void)
{
	struct mallinfo2 heap = mallinfo2();

	return (double) (heap.uordblks + heap.hblkhd);
}

static void
end_pulse(PatternFleet *fleet, GmsEvents *batches)
{
	for (int node = 0; node < fleet->size; node++)
	{
		gms_events_normalize(&batches[node]);
		if (!fleet->nodes[node].site)
			pattern_fleet_connect(fleet, node, &batches[node]);
		else if (batches[node].count > 0)
			pattern_fleet_commit(fleet, node, &batches[node]);
		batches[node].count = 0;
	}
	pattern_fleet_settle(fleet);
}

/* The answer is brought up to date after every pulse. */
static PatternFleet
replay(const Workload *workload, const GmsEvents *events, bool is_central)
{
	PatternFleet fleet = pattern_fleet_create(&workload->pattern, (int) workload->nodes);
	GmsEvents *batches = gms_alloc((size_t) fleet.size * sizeof *batches);

	if (is_central)
		gms_pattern_impose(fleet.coordinator, &(GmsEpoch){.start = GMS_BEGINNING});
	for (size_t i = 0; i < events->count; i++)
	{
		GmsEvent event = events->items[i];

		if (!workload->loaded &&
			(i == 0 || event.time / PULSE != events->items[i - 1].time / PULSE))
			end_pulse(&fleet, batches);
		event.site = 0;
		*GMS_APPEND(batches[events->items[i].site]) = event;
	}
	end_pulse(&fleet, batches);
	for (int node = 0; node < fleet.size; node++)
		gms_events_free(&batches[node]);
	gms_free(batches);
	return fleet;
}

static void
check_same(const GmsPatternValue *left, const GmsPatternValue *right)
{
	if (left->kind == right->kind && left->sign == right->sign &&
		memcmp(left->numerator, right->numerator, sizeof left->numerator) == 0)
		return;
	fprintf(stderr, "the answers differ: %g and %g\n", left->estimate, right->estimate);
	exit(1);
}

static const char *
describe(const GmsPatternValue *value)
{
	static char text[32];
	int64_t exponent;
	GmsPatternValue copy = *value;
	GmsNumber number = gms_number_view(copy.numerator, GMS_EXACT_LIMBS);
	double top = (double) gms_number_approximate(&number, &exponent);

	if (value->kind != GMS_VALUE_EXACT)
		return value->kind == GMS_VALUE_HUGE ? "huge" : "none";
	snprintf(text, sizeof text, "%.0f-digits",
			 1 + floor(log10(fmax(top, 1)) + (double) exponent * log10(2)) -
				 (double) value->decimals);
	return text;
}

/* Prints the bytes for each event, planned and central, their ratio, the plans and the answer. */
static void
measure_bytes(const Workload *workload, const GmsEvents *events)
{
	PatternFleet planned = replay(workload, events, false);
	PatternFleet central = replay(workload, events, true);

	check_same(gms_pattern_value(planned.coordinator), gms_pattern_value(central.coordinator));
	printf("%.2f %.2f %.3f %d %s\n", planned.bytes / workload->events,
		   central.bytes / workload->events, planned.bytes / central.bytes,
		   (int) gms_pattern_explanation(planned.coordinator)->plans,
		   describe(gms_pattern_value(planned.coordinator)));
	pattern_fleet_free(&planned);
	pattern_fleet_free(&central);
}

/* Prints millions of events a second, with all the sites and the coordinator on one core. */
static void
measure_speed(const Workload *workload, const GmsEvents *events)
{
	double start = seconds();
	PatternFleet fleet = replay(workload, events, false);

	printf("%.1f %s\n", workload->events / (seconds() - start) / 1e6,
		   describe(gms_pattern_value(fleet.coordinator)));
	pattern_fleet_free(&fleet);
}

/* Returns the microseconds to an answer after one event comes, or goes again. */
static double
time_changes(Workload *workload, GmsMatcher *matcher, bool are_late)
{
	double span = workload->clock;
	double start = seconds();

	for (int change = 0; change < CHANGES; change++)
	{
		GmsEvent event = next_event(workload, 0);

		event.time = are_late ? (int64_t) (uniform(workload) * span) : event.time;
		for (event.count = 1; event.count >= -1; event.count -= 2)
		{
			gms_matcher_add_events(matcher, &event, 1);
			(void) gms_matcher_value(matcher);
		}
	}
	return (seconds() - start) * 1e6 / (2 * CHANGES);
}

/* One matcher holds all. Prints M events a second, bytes an event, and the time of a change. */
static void
measure_changes(Workload *workload, const GmsEvents *events)
{
	double heap = heap_bytes();
	double start = seconds();
	GmsMatcher matcher;

	gms_matcher_init(&matcher, &workload->pattern);
	gms_matcher_add_events(&matcher, events->items, events->count);
	(void) gms_matcher_value(&matcher);
	printf("%.1f ", workload->events / (seconds() - start) / 1e6);
	printf("%.0f ", (heap_bytes() - heap) / workload->events);
	printf("%.0f ", time_changes(workload, &matcher, false));
	printf("%.0f\n", time_changes(workload, &matcher, true));
	gms_matcher_free(&matcher);
}

static void
read_rates(Workload *workload, char *text)
{
	for (int phase = 0; phase < 2 && *text; phase++)
		for (int type = 0; type < workload->pattern.type_count; type++)
		{
			workload->rates[1][type] = workload->rates[phase][type] = strtod(text, &text);
			text += *text != '\0';
		}
}

static bool
read_setting(Workload *workload, const char *text)
{
	static const char *const names[] = {
		"events=", "nodes=", "per_second=", "phases=", "keys=", "home=", "loaded="};
	double *values[] = {&workload->events, &workload->nodes, &workload->per_second,
						&workload->phases, &workload->keys,	 &workload->home,
						&workload->loaded};

	for (size_t i = 0; i < sizeof names / sizeof *names; i++)
		if (strncmp(text, names[i], strlen(names[i])) == 0)
		{
			*values[i] = strtod(text + strlen(names[i]), NULL);
			return true;
		}
	return false;
}

int
main(int argc, char **argv)
{
	Workload workload = {.events = 300000, .nodes = 20, .per_second = 1000, .phases = 2, .keys = 1};
	bool is_sound = argc >= 4;
	GmsEvents events;

	for (int i = 4; i < argc; i++)
		is_sound &= read_setting(&workload, argv[i]);
	if (!is_sound)
	{
		fprintf(stderr, "usage: %s bytes|speed|changes PATTERN RATES [SETTING=NUMBER...]\n",
				argv[0]);
		return 2;
	}
	workload.pattern = pattern_of_text(argv[2]);
	workload.pattern.partitioned = workload.keys > 1;
	read_rates(&workload, argv[3]);
	events = generate(&workload);
	if (strcmp(argv[1], "bytes") == 0)
		measure_bytes(&workload, &events);
	else if (strcmp(argv[1], "speed") == 0)
		measure_speed(&workload, &events);
	else
		measure_changes(&workload, &events);
	gms_events_free(&events);
	return 0;
}
