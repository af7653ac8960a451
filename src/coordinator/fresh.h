/* Answers that come straight from the nodes. */
#ifndef GMSKETCH_FRESH_H
#define GMSKETCH_FRESH_H

#include "catalog/definitions.h"
#include "coordinator/board.h"

extern Answer fresh_answer(const MonitorDefinition *monitor);

#endif
