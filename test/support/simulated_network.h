/* Sites, a coordinator and the queues between them. Nothing moves until it is told to. */
#ifndef GMS_SIMULATED_NETWORK_H
#define GMS_SIMULATED_NETWORK_H

#include "core/protocol/protocol.h"

typedef enum Direction
{
	TO_COORDINATOR,
	TO_SITE,
	DIRECTIONS
} Direction;

/* Each message stands behind its length. */
typedef struct Queue
{
	GmsBuffer bytes;
	size_t taken;
} Queue;

typedef struct Node
{
	int64_t *counters[GMS_MAX_INPUTS]; /* the node's data, which outlasts its sites */
	GmsSite *site;					   /* NULL while the link is down */
	bool send_is_due;
	Queue queues[DIRECTIONS];
} Node;

typedef struct SimulatedNetwork
{
	GmsProblem problem;
	int inputs;
	size_t counters; /* in each input */
	int node_count;
	Node *nodes;
	GmsCoordinator *coordinator;
	bool step_is_due;
	GmsAnswer answer;
	uint64_t messages;
	uint64_t bytes;
	uint64_t refusals;
} SimulatedNetwork;

/* All links start down. */
extern SimulatedNetwork network_create(const GmsProblem *problem, int node_count);
extern void network_destroy(SimulatedNetwork *network);

extern void network_update(SimulatedNetwork *network, int node, int input, GmsUpdate update);
extern void network_set(SimulatedNetwork *network, int node, int input, const int64_t *counters);

/* Both drop what is in flight on the link. */
extern void network_connect(SimulatedNetwork *network, int node);
extern void network_disconnect(SimulatedNetwork *network, int node);
/* Takes all links down. The new coordinator knows nothing. */
extern void network_restart_coordinator(SimulatedNetwork *network);

extern void network_run_site(SimulatedNetwork *network, int node);
extern void network_run_coordinator(SimulatedNetwork *network);
/* Takes the oldest message off a queue, into a buffer of just its size; empty if there is none. */
extern GmsBuffer network_intercept(SimulatedNetwork *network, int node, Direction direction);
/* Frees the message. A refusal takes the link down. */
extern void network_hand_over(SimulatedNetwork *network, int node, Direction direction,
							  GmsBuffer message);
extern void network_deliver(SimulatedNetwork *network, int node, Direction direction);

/* The value of all the nodes' data, by brute force. */
extern double network_true_value(const SimulatedNetwork *network);

/* Is nothing in flight, and nothing due? */
extern bool network_is_quiet(const SimulatedNetwork *network);
/* Runs until it is quiet. Returns false if the exchange does not end. */
extern bool network_settle(SimulatedNetwork *network);

#endif
