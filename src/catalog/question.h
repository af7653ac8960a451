/* What a monitor asks of its inputs' vectors. Both ends derive the protocol's problem from it. */
#ifndef GMSKETCH_QUESTION_H
#define GMSKETCH_QUESTION_H

#include "catalog/spec.h"
#include "core/estimate.h"
#include "core/pattern/pattern.h"
#include "core/protocol/protocol.h"

/* A range that is answered from a sketch is a join with every integer in it. */
#define MAX_SKETCHED_RANGE 10000000

/* Of every interval about streams. */
#define CONFIDENCE 0.95

/* Stands in for a tolerance of NULL in the nodes' first reports, and while there is no alert. */
#define COARSE_TOLERANCE 0.5

typedef struct Question
{
	const char *protocol;
	GmsFunction function;
	const char *program; /* for GMS_STATISTIC */
	GmsPattern pattern;	 /* for GMS_PATTERN */
	double tolerance;
	GmsShape shape;
	int64 seed;
	int64 low; /* these two are for GMS_LINEAR */
	int64 high;
	bool only_alerts; /* the coordinator drops the tolerance while there are any; not sent */
} Question;

extern void question_put(GmsBuffer *out, const Question *question);
extern Question question_get(GmsReader *in);

/* Raises an error for a question that cannot be asked. */
extern void question_check(const Question *question);
extern GmsProblem question_problem(const Question *question);

/* The key family that a range must have, to be answered from a sketch. */
extern const char *sketched_range_family(void);

/* The self-join size of the problem's constant, or zero. */
extern double problem_constant_size(const GmsProblem *problem);

/* Widens a protocol's answer by the sketch's own error, to a 95% interval. */
extern GmsInterval problem_interval(const GmsProblem *problem, const GmsAnswer *answer,
									double constant_size, bool has_weights);

/* The answer from the inputs themselves, which also tell more of its error. */
extern GmsInterval problem_fresh_interval(const GmsProblem *problem, const int64 *const *inputs,
										  bool has_weights);

#endif
