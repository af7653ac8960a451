/* Values of the SQL type `sketch`. */
#ifndef GMSKETCH_SKETCH_VALUE_H
#define GMSKETCH_SKETCH_VALUE_H

#include "postgres.h"

#include "fmgr.h"

#include "core/sketch_format.h"

/* A value whose counters are still encoded. It points into the detoasted datum. */
typedef struct StoredSketch
{
	GmsSketchHeader header;
	GmsReader counters;
} StoredSketch;

/* Raises an error for dimensions past the limits. */
extern GmsShape sketch_checked_shape(int depth, int width);

extern Datum sketch_from_counters(GmsShape shape, int64 seed, const char *family,
								  const int64 *counters);

/* Raises an error if a counter has overflowed. The sketch keeps its value. */
extern Datum sketch_from_state(GmsSketch *sketch);

/* A buffer for a stored form to be appended to, and the value that it then makes. */
extern GmsBuffer sketch_begin_value(void);
extern Datum sketch_finish_value(GmsBuffer *buffer);

extern StoredSketch sketch_open(Datum value);
extern GmsSketch sketch_read(StoredSketch stored);

/* Adds `sign` (1 or -1) times a sketch that the caller knows to be compatible. */
extern void sketch_add_stored(GmsSketch *sketch, StoredSketch stored, int sign);

/* The header's family as a string in the current memory context. */
extern char *sketch_family(const GmsSketchHeader *header);

/* `action` is the verb for the error, such as "join". */
extern void sketch_check_compatible(const GmsSketchHeader *left, const GmsSketchHeader *right,
									const char *action);
extern void sketch_check_overflow(bool overflowed);

#endif
