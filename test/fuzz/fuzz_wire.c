/*
 * Lays the fuzzer's bytes over the messages of a simulated schedule, so that they reach every
 * protocol's decoders in states that only a long exchange leads to.
 *
 * The input is a protocol and a seed, then any number of: how long to run and which way the message
 * goes, the change to its length, an offset, a length, and that many bytes of noise.
 */
#include <stdio.h>
#include <stdlib.h>

#include "simulation.h"

#define MOST_TAMPERINGS 8

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const GmsProtocol *
read_protocol(GmsReader *in)
{
	const char *name = gms_protocol_name(gms_get_byte(in) % 16);

	return gms_protocol_find(name ? name : gms_protocol_name(0));
}

static void
run_and_tamper(Simulation *simulation, GmsReader *in)
{
	uint8_t pace = gms_get_byte(in);
	int growth = gms_get_byte(in) - 128;
	size_t offset = gms_get_byte(in);
	size_t length = gms_get_byte(in);

	if (length > gms_remaining(in))
		length = gms_remaining(in);
	simulation_run(simulation, pace / 8);
	simulation_tamper(simulation, (Direction) (pace % DIRECTIONS), gms_get_bytes(in, length),
					  length, offset, pace & 2 ? growth : 0);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	GmsReader in = gms_reader(data, size);
	const GmsProtocol *protocol = read_protocol(&in);
	Simulation *simulation = simulation_create(protocol, gms_get_fixed(&in, 2));

	for (int i = 0; i < MOST_TAMPERINGS && !in.failed && gms_remaining(&in) > 0; i++)
		run_and_tamper(simulation, &in);
	simulation_check(simulation);
	simulation_recover(simulation);
	if (simulation->failure[0])
	{
		(void) fprintf(stderr, "%s\n", simulation->failure);
		abort();
	}
	simulation_destroy(simulation);
	return 0;
}
