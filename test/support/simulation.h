/*
 * A seeded schedule of writes, delays, lost links and restarts for one protocol. The seed also
 * picks the function, shape, tolerance and workload. Whenever the network is quiet, the answer is
 * compared with the value that brute force gives.
 */
#ifndef GMS_SIMULATION_H
#define GMS_SIMULATION_H

#include "simulated_network.h"

#define SIMULATION_MOST_NODES 12
#define SIMULATION_MOST_ROWS 2048

typedef struct SimulatedRow
{
	int node;
	int input;
	GmsUpdate update;
} SimulatedRow;

typedef struct Workload
{
	int keys;
	int first_key;	 /* the commonest, which moves now and then */
	int skew;		 /* 1 for uniform keys */
	int weight_bits; /* 0 for weights of 1 */
	int most_batch;	 /* rows in one write */
	int deletes;	 /* in a hundred changes */
	bool has_negative_weights;
	bool has_faults;
	int haste; /* of a hundred events, how many let the network settle */
} Workload;

typedef struct Simulation
{
	uint64_t random;
	SimulatedNetwork network;
	int64_t *constant;
	Workload workload;
	int row_count; /* those that may yet be deleted */
	SimulatedRow rows[SIMULATION_MOST_ROWS];
	/* What the coordinator was told to assume of each node whose link is down, or NULL. */
	int64_t *assumed[SIMULATION_MOST_NODES];
	bool is_tampered; /* if so, answers go unchecked until simulation_recover */
	uint64_t checks;
	char failure[200]; /* the first, or empty */
} Simulation;

extern Simulation *simulation_create(const GmsProtocol *protocol, uint64_t seed);
extern void simulation_destroy(Simulation *simulation);

/* A number below `bound`. */
extern int simulation_draw(Simulation *simulation, int bound);
/* Stops at a failure. */
extern void simulation_run(Simulation *simulation, int events);
/* Settles the network, and checks that the answer is settled and right. */
extern void simulation_check(Simulation *simulation);

/*
 * Waits for a message, then hands it over with `noise` laid over it by exclusive or from `offset`
 * on, and `growth` bytes longer.
 */
extern void simulation_tamper(Simulation *simulation, Direction direction, const uint8_t *noise,
							  size_t noise_length, size_t offset, int growth);
/* Renews every link, after which nothing that was tampered with may show in the answer. */
extern void simulation_recover(Simulation *simulation);

#endif
