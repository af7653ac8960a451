#include "simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "brute_force.h"
#include "core/memory.h"

#define PICK(simulation, array)                                                                    \
	((array)[simulation_draw(simulation, sizeof(array) / sizeof((array)[0]))])

#define MOST_WRITES_FOR_A_MESSAGE 20

static uint64_t
hash_of(uint64_t number)
{
	return XXH64(&number, sizeof number, 0);
}

static uint64_t
draw_word(Simulation *simulation)
{
	return hash_of(simulation->random++);
}

int
simulation_draw(Simulation *simulation, int bound)
{
	return (int) (draw_word(simulation) % (uint64_t) bound);
}

static int
draw_node(Simulation *simulation)
{
	return simulation_draw(simulation, simulation->network.node_count);
}

static Workload
draw_workload(Simulation *simulation)
{
	static const int keys[] = {1, 3, 20, 200, 20000};
	static const int skews[] = {1, 2, 4, 12};
	static const int weight_bits[] = {0, 0, 0, 0, 4, 12, 30, 48};
	static const int batches[] = {1, 4, 16, 64};
	static const int deletes[] = {0, 0, 20, 50};
	static const int hastes[] = {1, 8, 40};
	Workload workload = {0};

	workload.keys = PICK(simulation, keys);
	workload.skew = PICK(simulation, skews);
	workload.weight_bits = PICK(simulation, weight_bits);
	workload.most_batch = PICK(simulation, batches);
	workload.deletes = PICK(simulation, deletes);
	workload.has_negative_weights = simulation_draw(simulation, 5) == 0;
	workload.has_faults = simulation_draw(simulation, 4) != 0;
	workload.haste = PICK(simulation, hastes);
	return workload;
}

static GmsProblem
draw_problem(Simulation *simulation, const GmsProtocol *protocol)
{
	static const GmsFunction functions[] = {GMS_SELF_JOIN, GMS_SELF_JOIN, GMS_SELF_JOIN, GMS_JOIN,
											GMS_JOIN,	   GMS_JOIN,	  GMS_LINEAR,	 GMS_COUNT};
	static const int depths[] = {1, 2, 3, 4, 5, 7};
	static const int widths[] = {1, 2, 7, 16, 32, 96};
	static const double tolerances[] = {0, 0.001, 0.01, 0.05, 0.05, 0.1, 0.2, 0.2, 0.5, 0.9};
	GmsProblem problem = {.protocol = protocol, .shape = {1, 1, 0}};

	problem.function = PICK(simulation, functions);
	problem.tolerance = PICK(simulation, tolerances);
	if (problem.function != GMS_COUNT)
	{
		problem.shape.depth = PICK(simulation, depths);
		problem.shape.width = PICK(simulation, widths);
	}
	return problem;
}

static int64_t *
draw_range(Simulation *simulation, GmsShape shape)
{
	int64_t *constant = gms_alloc(gms_shape_counters(shape) * sizeof(int64_t));

	for (int key = simulation_draw(simulation, 3), left = simulation_draw(simulation, 50); left > 0;
		 key++, left--)
		gms_sketch_update(constant, shape, &(GmsUpdate){hash_of((uint64_t) key), 1}, 1);
	return constant;
}

Simulation *
simulation_create(const GmsProtocol *protocol, uint64_t seed)
{
	static const int node_counts[] = {1, 2, 2, 3, 4, 5, SIMULATION_MOST_NODES};
	Simulation *simulation = gms_alloc(sizeof(Simulation));
	GmsProblem problem;

	simulation->random = hash_of(seed);
	simulation->workload = draw_workload(simulation);
	problem = draw_problem(simulation, protocol);
	if (problem.function == GMS_LINEAR)
		problem.constant = simulation->constant = draw_range(simulation, problem.shape);
	simulation->network = network_create(&problem, PICK(simulation, node_counts));
	return simulation;
}

static void
forget_assumption(Simulation *simulation, int node)
{
	gms_free(simulation->assumed[node]);
	simulation->assumed[node] = NULL;
}

void
simulation_destroy(Simulation *simulation)
{
	for (int node = 0; node < simulation->network.node_count; node++)
		forget_assumption(simulation, node);
	network_destroy(&simulation->network);
	gms_free(simulation->constant);
	gms_free(simulation);
}

static void
note_failure(Simulation *simulation, const char *failure)
{
	if (!simulation->failure[0])
		(void) snprintf(simulation->failure, sizeof simulation->failure, "%s", failure);
}

static SimulatedRow
draw_row(Simulation *simulation, int node)
{
	const Workload *workload = &simulation->workload;
	SimulatedRow row = {node, simulation_draw(simulation, simulation->network.inputs), {0, 1}};
	int rank = workload->keys;

	for (int i = 0; i < workload->skew && rank > 1; i++)
		rank = 1 + simulation_draw(simulation, rank);
	row.update.hash = hash_of((uint64_t) workload->first_key + (uint64_t) rank - 1);
	if (workload->weight_bits > 0)
		row.update.weight = (int64_t) (draw_word(simulation) >> (64 - workload->weight_bits));
	if (workload->has_negative_weights && simulation_draw(simulation, 2))
		row.update.weight = -row.update.weight;
	return row;
}

/* Like the host, it lets no counter past the limit. */
static void
apply_row(Simulation *simulation, SimulatedRow row)
{
	SimulatedNetwork *network = &simulation->network;
	GmsShape shape = network->problem.shape;
	const int64_t *counters = network->nodes[row.node].counters[row.input];

	for (int each = 0; each < shape.depth; each++, counters += shape.width)
		if (!gms_is_site_counter(
				llabs(counters[gms_cell(row.update.hash, each, shape.width).column]) +
				llabs(row.update.weight)))
			return;
	network_update(network, row.node, row.input, row.update);
}

static void
delete_row(Simulation *simulation)
{
	SimulatedRow *place = &simulation->rows[simulation_draw(simulation, simulation->row_count)];
	SimulatedRow row = *place;

	*place = simulation->rows[--simulation->row_count];
	row.update.weight = -row.update.weight;
	apply_row(simulation, row);
}

static void
write_rows(Simulation *simulation)
{
	int node = draw_node(simulation);

	for (int left = simulation_draw(simulation, simulation->workload.most_batch); left >= 0; left--)
		if (simulation->row_count > 0 &&
			simulation_draw(simulation, 100) < simulation->workload.deletes)
			delete_row(simulation);
		else
		{
			SimulatedRow row = draw_row(simulation, node);

			if (simulation->row_count < SIMULATION_MOST_ROWS)
				simulation->rows[simulation->row_count++] = row;
			apply_row(simulation, row);
		}
}

static void
delete_most_rows(Simulation *simulation)
{
	for (int kept = simulation_draw(simulation, 3); simulation->row_count > kept;)
		delete_row(simulation);
}

/* A table is emptied, or loaded whole with counters of a like size, at times the largest. */
static void
replace_counters(Simulation *simulation)
{
	SimulatedNetwork *network = &simulation->network;
	int64_t *counters = gms_alloc(network->counters * sizeof(int64_t));
	int64_t most = INT64_C(1) << (simulation->workload.weight_bits + 5);
	int kind = simulation_draw(simulation, 3);
	int node = draw_node(simulation);

	for (size_t i = 0; kind > 0 && i < network->counters; i++)
		counters[i] = kind == 1 ? (int64_t) draw_word(simulation) % most : most;
	network_set(network, node, simulation_draw(simulation, network->inputs), counters);
	gms_free(counters);
}

static void
connect_node(Simulation *simulation, int node)
{
	forget_assumption(simulation, node);
	network_connect(&simulation->network, node);
}

static void
restart_coordinator(Simulation *simulation)
{
	network_restart_coordinator(&simulation->network);
	for (int node = 0; node < simulation->network.node_count; node++)
		forget_assumption(simulation, node);
}

static void
cause_surprise(Simulation *simulation)
{
	int choice = simulation_draw(simulation, simulation->workload.has_faults ? 16 : 4);

	if (choice < 2)
		simulation->workload.first_key += 1 + simulation_draw(simulation, 4);
	else if (choice < 3)
		delete_most_rows(simulation);
	else if (choice < 4)
		simulation->workload.deletes = simulation_draw(simulation, 70);
	else if (choice < 6)
		replace_counters(simulation);
	else if (choice < 7)
		restart_coordinator(simulation);
	else if (choice < 10)
		connect_node(simulation, draw_node(simulation));
	else
		network_disconnect(&simulation->network, draw_node(simulation));
}

/* Fixes what a node that is down counts as: what the coordinator recalls, or else its own data. */
static void
assume_node(Simulation *simulation, int node)
{
	SimulatedNetwork *network = &simulation->network;

	simulation->assumed[node] =
		gms_alloc((size_t) network->inputs * network->counters * sizeof(int64_t));
	for (int input = 0; input < network->inputs; input++)
	{
		int64_t *counters = simulation->assumed[node] + (size_t) input * network->counters;

		if (!gms_coordinator_recall(network->coordinator, node, input, counters))
			memcpy(counters, network->nodes[node].counters[input],
				   network->counters * sizeof(int64_t));
		for (size_t i = 0; i < network->counters; i++)
			if (!gms_is_site_counter(counters[i]))
				note_failure(simulation, "a recalled counter is out of range");
		gms_coordinator_assume(network->coordinator, node, input, counters);
	}
	network->step_is_due = true;
}

static TrueValue
true_value(const Simulation *simulation)
{
	const SimulatedNetwork *network = &simulation->network;
	const int64_t *counters[SIMULATION_MOST_NODES][GMS_MAX_INPUTS];

	for (int node = 0; node < network->node_count; node++)
		for (size_t input = 0; input < (size_t) network->inputs; input++)
			counters[node][input] = simulation->assumed[node]
										? simulation->assumed[node] + input * network->counters
										: network->nodes[node].counters[input];
	return brute_force_sum(&network->problem, counters, network->node_count);
}

static void
check_answer(Simulation *simulation)
{
	GmsAnswer answer = simulation->network.answer;
	TrueValue truth = true_value(simulation);
	char failure[sizeof simulation->failure];

	simulation->checks++;
	if (answer_is_right(&simulation->network.problem, answer, truth))
		return;
	(void) snprintf(failure, sizeof failure,
					"the value is %.17g, the answer %.17g in [%.17g, %.17g]%s", truth.value,
					answer.estimate, answer.low, answer.high,
					answer.complete && answer.settled ? "" : ", and unsettled");
	note_failure(simulation, failure);
}

void
simulation_check(Simulation *simulation)
{
	SimulatedNetwork *network = &simulation->network;

	for (int node = 0; node < network->node_count; node++)
		if (!network->nodes[node].site && !simulation->assumed[node])
			assume_node(simulation, node);
	if (!network_settle(network))
		note_failure(simulation, "the exchange does not end");
	if (simulation->is_tampered)
		return;
	if (network->refusals > 0)
		note_failure(simulation, "a sound message was refused");
	check_answer(simulation);
}

/* Each queue moves at its own pace, so messages are late by any amount but stay in order. */
static void
advance_network(Simulation *simulation)
{
	SimulatedNetwork *network = &simulation->network;
	int node = draw_node(simulation);
	int choice = simulation_draw(simulation, 4);

	if (!network->nodes[node].site && simulation_draw(simulation, 4) == 0)
		connect_node(simulation, node);
	else if (choice < DIRECTIONS)
		network_deliver(network, node, (Direction) choice);
	else if (choice == DIRECTIONS)
		network_run_site(network, node);
	else
		network_run_coordinator(network);
}

static void
run_event(Simulation *simulation)
{
	if (simulation_draw(simulation, 40) == 0)
		cause_surprise(simulation);
	else
		write_rows(simulation);
	for (int moves = simulation_draw(simulation, 4 * simulation->network.node_count); moves >= 0;
		 moves--)
		advance_network(simulation);
	if (network_is_quiet(&simulation->network) ||
		simulation_draw(simulation, 100) < simulation->workload.haste)
		simulation_check(simulation);
}

void
simulation_run(Simulation *simulation, int events)
{
	for (; events > 0 && !simulation->failure[0]; events--)
		run_event(simulation);
}

static GmsBuffer
await_message(Simulation *simulation, Direction direction, int *node)
{
	SimulatedNetwork *network = &simulation->network;

	for (int writes = 0; writes < MOST_WRITES_FOR_A_MESSAGE; writes++)
	{
		for (*node = 0; *node < network->node_count; ++*node)
		{
			GmsBuffer message = network_intercept(network, *node, direction);

			if (message.length > 0)
				return message;
			network_deliver(network, *node, direction == TO_SITE ? TO_COORDINATOR : TO_SITE);
			network_run_site(network, *node);
		}
		network_run_coordinator(network);
		write_rows(simulation);
	}
	*node = draw_node(simulation);
	return (GmsBuffer){0};
}

void
simulation_tamper(Simulation *simulation, Direction direction, const uint8_t *noise,
				  size_t noise_length, size_t offset, int growth)
{
	int node;
	GmsBuffer sound = await_message(simulation, direction, &node);
	size_t length = (int) sound.length + growth > 0 ? (size_t) ((int) sound.length + growth) : 0;
	GmsBuffer forged = {gms_alloc(length), length, length};

	offset %= length + 1;
	for (size_t i = 0; i < length; i++)
		forged.data[i] =
			(uint8_t) ((i < sound.length ? sound.data[i] : 0) ^
					   (i >= offset && i - offset < noise_length ? noise[i - offset] : 0));
	gms_buffer_free(&sound);
	simulation->is_tampered = true;
	network_hand_over(&simulation->network, node, direction, forged);
}

void
simulation_recover(Simulation *simulation)
{
	for (int node = 0; node < simulation->network.node_count; node++)
		connect_node(simulation, node);
	simulation->is_tampered = false;
	simulation->network.refusals = 0;
	simulation_check(simulation);
}
