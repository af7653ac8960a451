/* Reading a pattern monitor's answer. */
#ifndef GMSKETCH_PATTERN_ANSWERS_H
#define GMSKETCH_PATTERN_ANSWERS_H

#include "catalog/definitions.h"
#include "coordinator/board.h"

/* The monitor that the first argument names, if it is a pattern that the caller may read. */
extern MonitorDefinition *pattern_to_read(FunctionCallInfo fcinfo);

/* Collects all the events, each node's at one snapshot, and counts their matches here. */
extern Answer pattern_fresh_answer(const MonitorDefinition *monitor);

#endif
