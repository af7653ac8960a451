/* What the triggers' conditions do. Both return false. */
#ifndef GMSKETCH_TRIGGER_H
#define GMSKETCH_TRIGGER_H

#include "postgres.h"

#include "executor/tuptable.h"

extern Datum capture_row(TupleTableSlot *row, int sign);
extern Datum capture_change(TupleTableSlot *before, TupleTableSlot *after);

#endif
