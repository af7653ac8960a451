/* From a problem's vectors, or from what a protocol knows of them, to an estimate and interval. */
#ifndef GMS_ANSWER_H
#define GMS_ANSWER_H

#include "core/estimate.h"
#include "core/protocol/protocol.h"

/* The answer that a protocol with no tolerance would give. */
extern GmsAnswer gms_exact_answer(const GmsProblem *problem, const int64_t *const *inputs);

/* Widens an answer by the sketch's own error. `constant_size` is the constant's self-join size. */
extern GmsInterval gms_answer_interval(const GmsProblem *problem, const GmsAnswer *answer,
									   double constant_size, double confidence);

#endif
