/* The exact value of a problem, kept in integers by code that no protocol shares. */
#ifndef REPLAY_TRUTH_H
#define REPLAY_TRUTH_H

#include "stream.h"

typedef struct Truth
{
	GmsProblem problem;
	bool takes_mean;
	int64_t *sums[GMS_MAX_INPUTS];
	int64_t rows[GMS_MAX_DEPTH]; /* what each row contributes */
} Truth;

extern Truth truth_create(const GmsProblem *problem);
extern void truth_destroy(Truth *truth);
extern void truth_update(Truth *truth, int input, GmsUpdate update);
extern double truth_value(const Truth *truth);

/* The answer over the rows themselves at the stream's end, with no sketch. */
extern double unsketched_value(const Cell *cell, const Stream *stream);

#endif
