/* The value that a protocol monitors, from the summed counters in exact integers. */
#ifndef GMS_BRUTE_FORCE_H
#define GMS_BRUTE_FORCE_H

#include "core/protocol/protocol.h"

typedef struct TrueValue
{
	double value;
	double rounding; /* how far doubles may blur it */
} TrueValue;

/* `sums` holds one input after the other. */
extern TrueValue brute_force_value(const GmsProblem *problem, const int64_t *sums);
/* The same from each node's counters for each input. */
extern TrueValue brute_force_sum(const GmsProblem *problem,
								 const int64_t *counters[][GMS_MAX_INPUTS], int nodes);
extern bool answer_is_right(const GmsProblem *problem, GmsAnswer answer, TrueValue truth);

#endif
