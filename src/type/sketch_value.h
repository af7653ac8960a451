/* Values of the SQL type `sketch`. */
#ifndef GMSKETCH_SKETCH_VALUE_H
#define GMSKETCH_SKETCH_VALUE_H

#include "postgres.h"

#include "core/sketch.h"

/* Raises an error for dimensions past the limits. */
extern GmsShape sketch_checked_shape(int depth, int width);

extern Datum sketch_from_counters(GmsShape shape, int64 seed, const char *family,
								  const int64 *counters);

#endif
