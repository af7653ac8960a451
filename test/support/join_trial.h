/* One seed's estimate of a join, by the steps that the nodes and the coordinator take. */
#ifndef GMS_JOIN_TRIAL_H
#define GMS_JOIN_TRIAL_H

#include "core/answer.h"

#define TRIAL_CONFIDENCE 0.95

typedef struct KeyCount
{
	int64_t key;
	int64_t count;
	int node;
} KeyCount;

typedef struct JoinSide
{
	KeyCount *keys;
	size_t count;
} JoinSide;

typedef struct Join
{
	GmsFunction function; /* a self-join has only the first side */
	int nodes;
	JoinSide sides[GMS_MAX_INPUTS];
} Join;

/* A fresh answer once any pins have settled. Gives the shape of the vectors that it came from. */
extern GmsInterval trial_with_pins(const Join *join, GmsShape plain, int seed, GmsShape *used);

/* The answer of a plain sketch that takes no less memory than `shape` and its pins' hashes. */
extern GmsInterval trial_in_same_memory(const Join *join, GmsShape shape, int seed);

#endif
