/*
 * Changes to a tally, in memory and as stored records.
 *
 * A tally is what one summary counts in one leaf, that is, one table with storage. At any snapshot
 * it is the sum of the visible records, in the checkpoint and the change log alike. All sums are
 * modulo 2^64, so records can be added in any order and taken back exactly.
 */
#ifndef GMSKETCH_DELTA_H
#define GMSKETCH_DELTA_H

#include "postgres.h"

#include "catalog/window.h"
#include "core/bytes.h"
#include "core/pattern/events.h"
#include "core/sketch.h"

#define MAX_RECORD_BYTES 7900

/* With one row's weight and the mass within these limits, no counter has wrapped. */
#define MAX_TOTAL_WEIGHT (INT64_C(1) << 52)
#define MASS_SHIFT 16

typedef struct TallyKey
{
	uint64 summary;
	Oid leaf;
} TallyKey;

/*
 * Sums kept beside the sketch. Each change carries the stamp of its leaf as the writer saw it, so
 * the sums alone tell whether every change was made under today's stamp; see tally_is_valid.
 */
typedef enum Total
{
	TOTAL_RECOUNTS, /* 1 once the rows that were already there have been counted */
	TOTAL_CHANGES,
	TOTAL_STAMPS,
	TOTAL_WEIGHT,
	TOTAL_MASS,		/* absolute weights, shifted right by MASS_SHIFT */
	TOTAL_FAILURES, /* rows for which the key, filter or weight raises an error */
	TOTALS
} Total;

/* The sketch's change is `keys` plus, once those grew too many, `dense`. */
typedef struct Delta
{
	MemoryContext context;
	GmsShape shape;
	uint64 totals[TOTALS];
	int key_count;
	int key_capacity;
	GmsUpdate *keys;
	int64 *dense;
	GmsEvents events; /* of a pattern; see capture/delta_events.h */
	size_t tidy_events;
} Delta;

typedef enum PlaceKind
{
	PLACE_NONE, /* the record holds at any time */
	PLACE_PANE,
	PLACE_GAP_BEHIND, /* rows before the pane are left out */
	PLACE_GAP_AHEAD	  /* rows in the pane or after it are left out */
} PlaceKind;

/* Where in time a record belongs; see capture/timeline.h. */
typedef struct Place
{
	PlaceKind kind;
	Pane pane;
} Place;

typedef struct Record
{
	TallyKey key;
	Place place;
	uint64 totals[TOTALS];
	GmsReader body;
} Record;

extern Delta delta_empty(GmsShape shape);
extern void delta_clear(Delta *delta);
extern bool delta_is_zero(Delta *delta);
extern void delta_add(Delta *delta, const Delta *other);
extern void delta_subtract(Delta *delta, const Delta *other);
extern void delta_add_record(Delta *delta, const Record *record, int sign);

/* Makes room for one more key, and returns the keys. */
extern GmsUpdate *delta_make_room(Delta *delta) __attribute__((returns_nonnull));

/* Moves the keys into the dense counters, and returns those. */
extern int64 *delta_densify(Delta *delta);

/* Appends records of at most MAX_RECORD_BYTES each. */
extern void delta_encode(GmsBuffer *out, TallyKey key, Delta *delta);
extern void delta_encode_at(GmsBuffer *out, TallyKey key, Place place, Delta *delta);

/* Returns false at the end, and raises an error for damaged bytes. */
extern bool record_next(GmsReader *in, Record *record);

static inline bool
delta_is_full(const Delta *delta)
{
	return delta->key_count == delta->key_capacity;
}

static inline void
delta_add_key(Delta *delta, uint64 hash, int64 weight)
{
	if (delta->key_count > 0 && delta->keys[delta->key_count - 1].hash == hash)
	{
		GmsUpdate *last = &delta->keys[delta->key_count - 1];

		last->weight = (int64) ((uint64) last->weight + (uint64) weight);
		delta->key_count -= last->weight == 0;
	}
	else
	{
		GmsUpdate *keys = unlikely(delta_is_full(delta)) ? delta_make_room(delta) : delta->keys;

		keys[delta->key_count++] = (GmsUpdate) {hash, weight};
	}
}

static inline Size
delta_footprint(const Delta *delta)
{
	return delta->key_capacity * sizeof(GmsUpdate) + delta->events.capacity * sizeof(GmsEvent) +
		   (delta->dense ? gms_shape_counters(delta->shape) * sizeof(int64) : 0);
}

static inline void
totals_add(uint64 *totals, const uint64 *other, int sign)
{
	for (int i = 0; i < TOTALS; i++)
		totals[i] += other[i] * (uint64) sign;
}

static inline bool
tally_is_valid(const uint64 *totals, uint32 stamp)
{
	return totals[TOTAL_RECOUNTS] == 1 && totals[TOTAL_STAMPS] == totals[TOTAL_CHANGES] * stamp;
}

#endif
