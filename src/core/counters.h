/* Counters whose memory follows the nonzero ones: a list while they are few, then an array. */
#ifndef GMS_COUNTERS_H
#define GMS_COUNTERS_H

#include <stdckdint.h>

#include "core/counter_codec.h"

/* Setting `count` in a zeroed struct gives that many zeros. */
typedef struct GmsCounters
{
	int64_t *dense;	   /* all of the counters, or NULL while they are a list */
	GmsEntry *entries; /* changes in any order, but tidy up to `tidy` */
	uint32_t count;
	uint32_t used;
	uint32_t tidy;
	uint32_t capacity;
	bool overflowed; /* stays set; the values are then meaningless */
} GmsCounters;

extern void gms_counters_free(GmsCounters *counters);
extern void gms_counters_make_dense(GmsCounters *counters);

/* Leaves one entry for each nonzero counter, in order. No counter changes its value. */
extern void gms_counters_tidy(GmsCounters *counters);

/* Prepares for this many calls of gms_counters_add. */
extern void gms_counters_reserve(GmsCounters *counters, size_t changes);

static inline void
gms_counters_add(GmsCounters *counters, size_t index, int64_t value, int sign)
{
	counters->overflowed |= ckd_mul(&value, value, (int64_t) sign);
	if (counters->dense)
		counters->overflowed |= !gms_counter_add(&counters->dense[index], value, 1);
	else
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): room was reserved */
		counters->entries[counters->used++] = (GmsEntry) {index, value};
}

extern void gms_counters_add_all(GmsCounters *counters, const GmsCounters *source);

/* Adds `sign` (1 or -1) times the encoded counters. Bad input fails the reader. */
extern void gms_counters_read(GmsCounters *counters, GmsReader *in, int sign);
extern void gms_counters_write(GmsBuffer *out, GmsCounters *counters);

/* These need tidy counters. */
extern int64_t gms_counters_get(const GmsCounters *counters, size_t index);
extern double gms_counters_dot(const GmsCounters *left, const GmsCounters *right, size_t start,
							   size_t length);

#endif
