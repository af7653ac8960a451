/* Rows for a simulated network that watches a statistic. */
#ifndef GMS_SIMULATED_STATISTIC_H
#define GMS_SIMULATED_STATISTIC_H

#include "core/statistic/value.h"
#include "simulated_network.h"

/* In a sample of decimals, x and y must be whole. */
typedef struct StatisticRow
{
	int node;
	int sample;
	double x;
	double y;
} StatisticRow;

extern GmsProblem statistic_problem(const GmsFormula *formula, const char *protocol,
									double tolerance);

/* Adds `sign` times the row to the counters and, unless that is NULL, to the row's node. */
extern void count_statistic_row(const GmsFormula *formula, StatisticRow row, int sign,
								int64_t *counters, SimulatedNetwork *network);

/* Does a settled answer keep the problem's promises about this value? */
extern bool statistic_answer_is_right(const GmsProblem *problem, GmsAnswer answer, GmsValue value);

#endif
