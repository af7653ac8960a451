/*
 * Every protocol keeps its tolerance under delays and faults, and survives damaged messages.
 *
 * GMS_SCHEDULES sets the number of schedules for each protocol and test, GMS_FIRST_SEED where they
 * start, and GMS_PROTOCOL a single protocol to run.
 */
#include "unit_test.h"

#include <inttypes.h>

#include "simulation.h"

#define QUICK_SCHEDULES 150
#define MOST_EVENTS 400
#define TAMPERINGS 8

typedef struct Tally
{
	uint64_t schedules;
	uint64_t checks;
	uint64_t messages;
	uint64_t refusals;
} Tally;

typedef void (*Schedule)(Simulation *simulation, Tally *tally);

static uint64_t
setting(const char *name, uint64_t otherwise)
{
	const char *text = getenv(name);

	return text ? strtoull(text, NULL, 10) : otherwise;
}

static Tally
run_schedules(const char *protocol, Schedule schedule)
{
	uint64_t seed = setting("GMS_FIRST_SEED", 0);
	Tally tally = {.schedules = setting("GMS_SCHEDULES", QUICK_SCHEDULES)};

	for (uint64_t end = seed + tally.schedules; seed < end; seed++)
	{
		Simulation *simulation = simulation_create(gms_protocol_find(protocol), seed);

		schedule(simulation, &tally);
		if (simulation->failure[0])
			fail_msg("%s, seed %" PRIu64 ": %s", protocol, seed, simulation->failure);
		tally.checks += simulation->checks;
		tally.messages += simulation->network.messages;
		simulation_destroy(simulation);
	}
	print_message("%s: %" PRIu64 " schedules, %" PRIu64 " answers checked, %" PRIu64
				  " messages, %" PRIu64 " refused\n",
				  protocol, tally.schedules, tally.checks, tally.messages, tally.refusals);
	return tally;
}

static void
run_protocols(Schedule schedule, bool expects_refusals)
{
	const char *only = getenv("GMS_PROTOCOL");

	assert_true(!only || gms_protocol_find(only));
	for (int i = 0; gms_protocol_name(i); i++)
		if (!only || strcmp(only, gms_protocol_name(i)) == 0)
		{
			Tally tally = run_schedules(gms_protocol_name(i), schedule);

			assert_true(tally.checks >= tally.schedules);
			assert_int_equal(tally.refusals > 0, expects_refusals);
		}
}

static void
run_sound_schedule(Simulation *simulation, Tally *tally)
{
	simulation_run(simulation, simulation_draw(simulation, MOST_EVENTS));
	simulation_check(simulation);
	tally->refusals += simulation->network.refusals;
}

/* Flips a bit, scrambles some bytes, or changes the length. */
static void
tamper_at_random(Simulation *simulation)
{
	uint8_t noise[16];
	size_t length = simulation_draw(simulation, 2) ? 1 : sizeof noise;
	int growth = simulation_draw(simulation, 3) ? 0 : simulation_draw(simulation, 20) - 4;
	size_t offset = (size_t) simulation_draw(simulation, 1000);

	for (size_t i = 0; i < length; i++)
		noise[i] = (uint8_t) (length == 1 ? 1 << simulation_draw(simulation, 8)
										  : simulation_draw(simulation, 256));
	simulation_tamper(simulation, (Direction) simulation_draw(simulation, DIRECTIONS), noise,
					  length, offset, growth);
}

static void
run_tampered_schedule(Simulation *simulation, Tally *tally)
{
	for (int i = 0; i < TAMPERINGS; i++)
	{
		simulation_run(simulation, simulation_draw(simulation, MOST_EVENTS / TAMPERINGS / 2));
		tamper_at_random(simulation);
	}
	simulation_check(simulation);
	tally->refusals += simulation->network.refusals;
	simulation_recover(simulation);
	simulation_run(simulation, MOST_EVENTS / TAMPERINGS / 2);
}

static void
the_tolerance_holds_at_every_quiet_point(void **state)
{
	run_protocols(run_sound_schedule, false);
}

static void
damaged_messages_leave_no_trace_once_links_are_renewed(void **state)
{
	run_protocols(run_tampered_schedule, true);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_tolerance_holds_at_every_quiet_point),
		cmocka_unit_test(damaged_messages_leave_no_trace_once_links_are_renewed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
