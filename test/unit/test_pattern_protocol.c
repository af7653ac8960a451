/* Patterns across sites against enumeration: random patterns, windows, ties, placements and faults.
 */
#include "unit_test.h"

#include <math.h>
#include <stdio.h>

#include "core/pattern/tuning.h"
#include "simulated_pattern.h"

#define MOST_SITES 4
#define MOST_ROWS 14
#define LONGEST 5
#define ONE ((GmsAmount) 1000000000000000000)

/* One trial's table, and its pattern as it was written: the parser's rewriting is on trial too. */
typedef struct World
{
	uint64_t seed;
	char text[128];
	int length;
	char letters[LONGEST];
	bool repeats[LONGEST];
	GmsPattern pattern;
	int span;
	int keys;
	GmsEvent rows[MOST_ROWS];
	int row_count;
	PatternFleet fleet;
	GmsMask ever_kept;
} World;

typedef struct Totals
{
	int64_t matches;
	int64_t terms;
	int64_t sum;
	int64_t least;
	int64_t greatest;
} Totals;

/* What the trials have reached, so that a test cannot pass by missing its point. */
static struct
{
	int with_matches;
	int repeated_on_several_sinks;
	int adjacent_on_one_sink;
} coverage;

static int
draw(World *world, int limit)
{
	return (int) (draw_bits(&world->seed) % (uint64_t) limit);
}

static void
draw_pattern(World *world)
{
	static const char *const aggregates[] = {"COUNT", "COUNT", "COUNT", "SUM", "AVG", "MIN", "MAX"};
	const char *aggregate = aggregates[draw(world, LENGTH_OF(aggregates))];
	bool distinct = draw(world, 2);
	char *end = world->text + sprintf(world->text, "SEQ(");

	world->length = 1 + draw(world, LONGEST);
	for (int i = 0; i < world->length; i++)
	{
		world->letters[i] = (char) ('A' + (distinct ? i : draw(world, 3)));
		world->repeats[i] = draw(world, 3) == 0;
		end +=
			sprintf(end, "%s%c%s", i ? "," : "", world->letters[i], world->repeats[i] ? "+" : "");
	}
	end += sprintf(end, ") ");
	if (draw(world, 2))
		end += sprintf(end, "WITHIN %d ", 1 + draw(world, world->span));
	end += sprintf(end, "%s", aggregate);
	if (aggregate[0] != 'C')
		sprintf(end, "(%c.x)", world->letters[draw(world, world->length)]);
	world->pattern = pattern_of_text(world->text);
	world->pattern.partitioned = world->keys > 1;
}

static void
add_match(Totals *totals, const GmsEvent **chain, int length)
{
	totals->matches++;
	for (int i = 0; i < length; i++)
	{
		int64_t amount = (int64_t) (chain[i]->amount / ONE);

		if (!chain[i]->has_amount)
			continue;
		totals->least = totals->terms && totals->least < amount ? totals->least : amount;
		totals->greatest = totals->terms && totals->greatest > amount ? totals->greatest : amount;
		totals->terms++;
		totals->sum += amount;
	}
}

/* Visits each subsequence once. `fits` has a bit for each number of places that it can fill. */
static void
enumerate(const World *world, const GmsEvent **chain, int length, unsigned fits, Totals *totals)
{
	if (fits >> world->length)
		add_match(totals, chain, length);
	for (const GmsEvent *row = world->rows; row < world->rows + world->row_count; row++)
	{
		unsigned next = 0;

		if (length > 0 &&
			(row->key != chain[0]->key || row->time <= chain[length - 1]->time ||
			 (world->pattern.window && row->time - chain[0]->time > world->pattern.window)))
			continue;
		for (int i = 0; i < world->length; i++)
			if (world->pattern.type[i + 1] == row->type &&
				((fits >> i & 1) || (world->repeats[i] && (fits >> (i + 1) & 1))))
				next |= 2U << i;
		chain[length] = row;
		if (next)
			enumerate(world, chain, length + 1, next, totals);
	}
}

static void
check_value(const World *world, const GmsPatternValue *value)
{
	const GmsEvent *chain[MOST_ROWS + 1];
	GmsAggregate aggregate = world->pattern.aggregate;
	Totals totals = {0};
	GmsAmount numerator = (GmsAmount) value->numerator[1] << 64 | value->numerator[0];

	enumerate(world, chain, 0, 1, &totals);
	coverage.with_matches += totals.matches > 0;
	if (aggregate != GMS_AGGREGATE_COUNT && totals.terms == 0)
		assert_int_equal(value->kind, GMS_VALUE_NULL);
	else
	{
		int64_t wanted[] = {totals.matches, totals.sum, totals.sum, totals.least, totals.greatest};
		int64_t divisor = aggregate == GMS_AGGREGATE_AVG ? totals.terms : 1;

		if (value->kind != GMS_VALUE_EXACT || value->denominator[0] != (uint64_t) divisor ||
			value->sign * numerator != wanted[aggregate] * (aggregate ? ONE : 1) ||
			fabs(value->estimate - (double) wanted[aggregate] / (double) divisor) > 1e-12)
			fail_msg("%s gives %g, not %g", world->text, value->estimate,
					 (double) wanted[aggregate] / (double) divisor);
	}
}

/* Most rows come about in the pattern's order, so that long patterns have matches too. */
static GmsEvent
draw_row(World *world)
{
	int place = draw(world, world->length);
	GmsEvent row = {.key = (uint64_t) draw(world, world->keys),
					.time = draw(world, world->span) - 5,
					.count = 1,
					.type = world->pattern.type[place + 1],
					.site = (uint16_t) draw(world, world->fleet.size)};

	if (draw(world, 2))
		row.time = (place * world->span + draw(world, 2 * world->span)) / world->length - 5;
	row.has_amount = world->pattern.aggregate != GMS_AGGREGATE_COUNT &&
					 row.type == world->pattern.measured_type && draw(world, 5) > 0;
	row.amount = row.has_amount ? ONE * (draw(world, 200) - 80) : 0;
	return row;
}

static void
add_change(GmsEvents *changes, GmsEvent row, int count)
{
	row.count = count;
	row.site = 0;
	*GMS_APPEND(*changes) = row;
}

static void
commit_something(World *world, int site)
{
	GmsEvents changes = {0};

	for (int left = 1 + draw(world, 4); left > 0; left--)
	{
		GmsEvent *victim = world->row_count ? &world->rows[draw(world, world->row_count)] : NULL;

		if (victim && victim->site == site && draw(world, 2))
		{
			add_change(&changes, *victim, -1);
			*victim = world->rows[--world->row_count];
		}
		else if (world->row_count < MOST_ROWS)
		{
			world->rows[world->row_count] = draw_row(world);
			world->rows[world->row_count].site = (uint16_t) site;
			add_change(&changes, world->rows[world->row_count++], 1);
		}
	}
	pattern_fleet_commit(&world->fleet, site, &changes);
	gms_events_free(&changes);
}

static void
reload(World *world, int site, bool reconnect)
{
	GmsEvents events = {0};

	for (int i = 0; i < world->row_count; i++)
		if (world->rows[i].site == site)
			add_change(&events, world->rows[i], 1);
	if (reconnect || !world->fleet.nodes[site].site)
		pattern_fleet_connect(&world->fleet, site, &events);
	else
	{
		gms_pattern_site_set(world->fleet.nodes[site].site, &events);
		pattern_fleet_commit(&world->fleet, site, &(GmsEvents){0});
	}
	gms_events_free(&events);
}

static void
note_coverage(const World *world, const GmsPlan *plan)
{
	for (GmsPart part = {0}; gms_plan_next_part(&world->pattern, plan, &part);)
		if (gms_part_is_kept(&world->pattern, plan, part) && world->fleet.size > 1)
		{
			coverage.repeated_on_several_sinks += gms_part_risks_ties(&world->pattern, plan, part);
			coverage.adjacent_on_one_sink += part.last > part.first;
		}
}

static void
impose_random_plan(World *world, int64_t start)
{
	GmsPlanning planning = {&world->pattern, world->fleet.size, NULL, world->ever_kept, true};
	GmsEpoch epoch = {.start = start};

	do
	{
		epoch.plan = (GmsPlan){0};
		for (int type = 0; type < world->pattern.type_count; type++)
		{
			int placement = draw(world, 3);

			epoch.plan.kept |= placement > 0 ? GMS_BIT(type) : 0;
			epoch.plan.everywhere |= placement == 2 ? GMS_BIT(type) : 0;
			epoch.plan.sink[type] =
				(uint16_t) (placement == 1 ? draw(world, world->fleet.size) : 0);
		}
	} while (!gms_plan_is_allowed(&planning, &epoch.plan));
	world->ever_kept |= epoch.plan.kept;
	note_coverage(world, &epoch.plan);
	gms_pattern_impose(world->fleet.coordinator, &epoch);
}

static void
settle_and_check(World *world)
{
	for (int site = 0; site < world->fleet.size; site++)
		if (!world->fleet.nodes[site].site)
			reload(world, site, true);
	pattern_fleet_settle(&world->fleet);
	assert_true(world->fleet.answer.complete && world->fleet.answer.settled);
	for (int site = 0; site < world->fleet.size; site++)
		assert_true(gms_coordinator_is_tracking(world->fleet.coordinator, site));
	check_value(world, gms_pattern_value(world->fleet.coordinator));
}

static void
do_something(World *world, bool imposes)
{
	int site = draw(world, world->fleet.size);
	int choice = draw(world, 100);

	if (choice < 20)
		commit_something(world, site);
	else if (choice < 45)
		pattern_fleet_deliver_up(&world->fleet, site);
	else if (choice < 70)
		pattern_fleet_deliver_down(&world->fleet, site);
	else if (choice < 88)
		pattern_fleet_step(&world->fleet);
	else if (choice < 90)
		reload(world, site, choice % 2);
	else if (choice < 91)
		pattern_fleet_disconnect(&world->fleet, site);
	else if (choice < 92 && imposes)
		impose_random_plan(world, draw(world, 8) ? draw(world, world->span) : GMS_BEGINNING);
	else
		settle_and_check(world);
}

static void
run_trial(uint64_t seed)
{
	World world = {.seed = seed << 32};
	bool imposes = seed % 8 != 0;

	gms_pattern_tuning = (GmsPatternTuning){.leaf_items = 2 + (size_t) draw(&world, 6),
											.offered_events = 2 + (size_t) draw(&world, 8),
											.message_events = 1 + (size_t) draw(&world, 8)};
	world.span = draw(&world, 2) ? 8 : 40;
	world.keys = draw(&world, 4) ? 1 : 2;
	draw_pattern(&world);
	world.fleet = pattern_fleet_create(&world.pattern, 1 + draw(&world, MOST_SITES));
	for (int left = draw(&world, MOST_ROWS); left > 0; left--)
		world.rows[world.row_count++] = draw_row(&world);
	if (imposes)
		impose_random_plan(&world, GMS_BEGINNING);
	settle_and_check(&world);
	for (int left = 120; left > 0; left--)
		do_something(&world, imposes);
	settle_and_check(&world);
	pattern_fleet_free(&world.fleet);
}

static void
test_any_placement_equals_enumeration(void **state)
{
	const char *setting = getenv("GMSKETCH_PATTERN_TRIALS");
	uint64_t trials = setting ? strtoull(setting, NULL, 10) : 600;

	for (uint64_t seed = 0; seed < trials; seed++)
		run_trial(seed);
	assert_true(coverage.with_matches > 4 * (int) trials);
	assert_true(coverage.repeated_on_several_sinks > (int) trials / 20);
	assert_true(coverage.adjacent_on_one_sink > (int) trials / 20);
}

static void
damage(World *world, GmsBuffer *message)
{
	if (draw(world, 4) == 0)
		message->length = (size_t) draw(world, (int) message->length);
	else
		message->data[draw(world, (int) message->length)] = (uint8_t) draw(world, 256);
}

/* A damaged message may be taken for a sound one. Once the link is made again, nothing is left of
 * it. */
static void
test_damaged_messages_leave_no_trace(void **state)
{
	for (uint64_t seed = 0; seed < 600; seed++)
	{
		World world = {.seed = seed << 40, .span = 20, .keys = 2};
		PatternNode *node;
		GmsBuffer *message;

		draw_pattern(&world);
		world.fleet = pattern_fleet_create(&world.pattern, 2);
		node = &world.fleet.nodes[0];
		impose_random_plan(&world, GMS_BEGINNING);
		pattern_fleet_step(&world.fleet);
		while (!node->site || (seed % 2 ? node->up.count : node->down.count) == 0 ||
			   draw(&world, 2) > 0)
			do_something(&world, true);
		message = seed % 2 ? node->up.items : node->down.items;
		damage(&world, message);
		if (seed % 2)
			gms_coordinator_receive(world.fleet.coordinator, 0, message->data, message->length);
		else if (gms_site_receive(node->site, message->data, message->length))
			pattern_fleet_commit(&world.fleet, 0, &(GmsEvents){0});
		pattern_fleet_disconnect(&world.fleet, 0);
		pattern_fleet_step(&world.fleet);
		settle_and_check(&world);
		pattern_fleet_free(&world.fleet);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(test_any_placement_equals_enumeration),
									   cmocka_unit_test(test_damaged_messages_leave_no_trace)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
