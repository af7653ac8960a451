#include "simulated_network.h"

#include <string.h>

#include "brute_force.h"
#include "core/memory.h"

#define MOST_ROUNDS 10000

SimulatedNetwork
network_create(const GmsProblem *problem, int node_count)
{
	SimulatedNetwork network = {.problem = *problem,
								.inputs = gms_function_inputs(problem->function),
								.counters = gms_shape_counters(problem->shape),
								.node_count = node_count,
								.nodes = gms_alloc((size_t) node_count * sizeof(Node)),
								.coordinator = gms_coordinator_create(problem, node_count),
								.step_is_due = true};

	for (int node = 0; node < node_count; node++)
		for (int input = 0; input < network.inputs; input++)
			network.nodes[node].counters[input] = gms_alloc(network.counters * sizeof(int64_t));
	return network;
}

void
network_destroy(SimulatedNetwork *network)
{
	for (int node = 0; node < network->node_count; node++)
	{
		network_disconnect(network, node);
		for (int input = 0; input < network->inputs; input++)
			gms_free(network->nodes[node].counters[input]);
	}
	gms_coordinator_destroy(network->coordinator);
	gms_free(network->nodes);
}

void
network_update(SimulatedNetwork *network, int node, int input, GmsUpdate update)
{
	Node *target = &network->nodes[node];

	if (network->problem.function == GMS_COUNT)
	{
		network_set(network, node, 0, &(int64_t){target->counters[0][0] + update.weight});
		return;
	}
	gms_sketch_update(target->counters[input], network->problem.shape, &update, 1);
	if (target->site)
		gms_site_update(target->site, input, &update, 1);
	target->send_is_due = target->site != NULL;
}

void
network_set(SimulatedNetwork *network, int node, int input, const int64_t *counters)
{
	Node *target = &network->nodes[node];

	memmove(target->counters[input], counters, network->counters * sizeof(int64_t));
	if (target->site)
		gms_site_set(target->site, input, counters);
	target->send_is_due = target->site != NULL;
}

void
network_connect(SimulatedNetwork *network, int node)
{
	network_disconnect(network, node);
	network->nodes[node].site = gms_site_create(&network->problem);
	for (int input = 0; input < network->inputs; input++)
		network_set(network, node, input, network->nodes[node].counters[input]);
	gms_coordinator_attach(network->coordinator, node);
}

void
network_disconnect(SimulatedNetwork *network, int node)
{
	Node *target = &network->nodes[node];

	if (target->site)
		gms_site_destroy(target->site);
	target->site = NULL;
	target->send_is_due = false;
	for (int direction = 0; direction < DIRECTIONS; direction++)
	{
		gms_buffer_free(&target->queues[direction].bytes);
		target->queues[direction] = (Queue){0};
	}
	gms_coordinator_detach(network->coordinator, node);
	network->step_is_due = true;
}

void
network_restart_coordinator(SimulatedNetwork *network)
{
	gms_coordinator_destroy(network->coordinator);
	network->coordinator = gms_coordinator_create(&network->problem, network->node_count);
	for (int node = 0; node < network->node_count; node++)
		network_disconnect(network, node);
}

static void
post(SimulatedNetwork *network, int node, Direction direction, GmsBuffer message)
{
	GmsBuffer *bytes = &network->nodes[node].queues[direction].bytes;

	if (message.length > 0)
	{
		gms_put_varint(bytes, message.length);
		gms_put_bytes(bytes, message.data, message.length);
		network->messages++;
		network->bytes += message.length;
	}
	gms_buffer_free(&message);
}

void
network_run_site(SimulatedNetwork *network, int node)
{
	GmsBuffer message = {0};

	if (!network->nodes[node].send_is_due)
		return;
	network->nodes[node].send_is_due = false;
	gms_site_send(network->nodes[node].site, &message);
	post(network, node, TO_COORDINATOR, message);
}

void
network_run_coordinator(SimulatedNetwork *network)
{
	network->step_is_due = false;
	network->answer = gms_coordinator_step(network->coordinator);
	for (int node = 0; node < network->node_count; node++)
	{
		GmsBuffer message = {0};

		gms_coordinator_send(network->coordinator, node, &message);
		post(network, node, TO_SITE, message);
	}
}

static bool
is_empty(const Queue *queue)
{
	return queue->taken == queue->bytes.length;
}

GmsBuffer
network_intercept(SimulatedNetwork *network, int node, Direction direction)
{
	Queue *queue = &network->nodes[node].queues[direction];
	GmsBuffer message = {0};
	GmsReader in;

	if (is_empty(queue))
		return message;
	in = gms_reader(queue->bytes.data + queue->taken, queue->bytes.length - queue->taken);
	message.length = message.capacity = gms_get_varint(&in);
	message.data = gms_alloc(message.length);
	memcpy(message.data, gms_get_bytes(&in, message.length), message.length);
	queue->taken = queue->bytes.length - gms_remaining(&in);
	if (is_empty(queue))
		queue->taken = queue->bytes.length = 0;
	return message;
}

void
network_hand_over(SimulatedNetwork *network, int node, Direction direction, GmsBuffer message)
{
	Node *target = &network->nodes[node];
	bool is_accepted = false;

	if (direction == TO_COORDINATOR)
	{
		is_accepted =
			gms_coordinator_receive(network->coordinator, node, message.data, message.length);
		network->step_is_due = true;
	}
	else if (target->site)
	{
		is_accepted = gms_site_receive(target->site, message.data, message.length);
		target->send_is_due = true;
	}
	if (!is_accepted)
	{
		network->refusals++;
		network_disconnect(network, node);
	}
	gms_buffer_free(&message);
}

void
network_deliver(SimulatedNetwork *network, int node, Direction direction)
{
	if (!is_empty(&network->nodes[node].queues[direction]))
		network_hand_over(network, node, direction, network_intercept(network, node, direction));
}

double
network_true_value(const SimulatedNetwork *network)
{
	int64_t *sums = gms_alloc((size_t) network->inputs * network->counters * sizeof(int64_t));
	double value;

	for (int node = 0; node < network->node_count; node++)
		for (int input = 0; input < network->inputs; input++)
			for (size_t i = 0; i < network->counters; i++)
				sums[(size_t) input * network->counters + i] +=
					network->nodes[node].counters[input][i];
	value = brute_force_value(&network->problem, sums).value;
	gms_free(sums);
	return value;
}

bool
network_is_quiet(const SimulatedNetwork *network)
{
	for (int node = 0; node < network->node_count; node++)
	{
		const Node *each = &network->nodes[node];

		if (each->send_is_due || !is_empty(&each->queues[TO_COORDINATOR]) ||
			!is_empty(&each->queues[TO_SITE]))
			return false;
	}
	return !network->step_is_due;
}

bool
network_settle(SimulatedNetwork *network)
{
	for (int round = 0; round < MOST_ROUNDS && !network_is_quiet(network); round++)
	{
		for (int node = 0; node < network->node_count; node++)
		{
			network_deliver(network, node, TO_SITE);
			network_run_site(network, node);
			network_deliver(network, node, TO_COORDINATOR);
		}
		if (network->step_is_due)
			network_run_coordinator(network);
	}
	return network_is_quiet(network);
}
