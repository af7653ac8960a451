/* What other commands share with those that create monitors. */
#ifndef GMSKETCH_MONITOR_COMMANDS_H
#define GMSKETCH_MONITOR_COMMANDS_H

#include "postgres.h"

#include "fmgr.h"

#include "catalog/spec.h"

/* An end of a range, from an argument of any type. */
extern Bound read_bound(FunctionCallInfo fcinfo, int argument);

#endif
