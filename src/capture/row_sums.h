/* What one row adds to a statistic's sums. */
#ifndef GMSKETCH_ROW_SUMS_H
#define GMSKETCH_ROW_SUMS_H

#include "capture/expression.h"
#include "capture/timeline.h"

typedef struct RowSums RowSums;

/* It keeps no pointer into the expression. */
extern RowSums *row_sums_create(const Expression *expression);

/* Takes the row's keys. They count in the delta or, if that is NULL, in the timeline's pane. */
extern void row_sums_add(const RowSums *sums, const Datum *keys, const bool *nulls, int sign,
						 Delta *delta, Timeline *timeline, Pane pane);

#endif
