/* Finding the heaviest keys of a series of rows, in one pass and in bounded memory. */
#ifndef GMS_CENSUS_H
#define GMS_CENSUS_H

#include "core/sketch.h"

/* That of a node's census of its rows. */
#define GMS_CENSUS_CAPACITY 16384

/* Bounds on a key's total weight that hold for certain. */
typedef struct GmsCountBounds
{
	int64_t low;
	int64_t high;
} GmsCountBounds;

typedef struct GmsCensusEntry
{
	uint64_t hash;
	int64_t counted; /* since the key got this entry */
	int64_t missed;	 /* the most, either way, that it can have had before */
	uint64_t place;	 /* the caller's name for one of its rows; never 0 */
} GmsCensusEntry;

/*
 * When the entries run out, the lighter half is dropped and `floor` rises to their median. No key
 * without an entry is beyond `floor` either way, and `floor` is at most 2 * mass / capacity.
 */
typedef struct GmsCensus
{
	GmsCensusEntry *entries; /* a hash table of twice the capacity, until it is ranked */
	size_t capacity;
	size_t used;
	int64_t floor;
	int64_t mass; /* the sum of the absolute weights, which must not overflow */
	bool has_negatives;
} GmsCensus;

/* The capacity is a power of two. */
extern GmsCensus gms_census_create(size_t capacity);
extern void gms_census_add(GmsCensus *census, GmsUpdate update, uint64_t place);

/* Ends the census: keeps at most `most` entries, as entries[0] to [used - 1], heaviest first. */
extern void gms_census_rank(GmsCensus *census, size_t most);

/* With a NULL entry, the bounds of every key that has none. */
extern GmsCountBounds gms_census_bounds(const GmsCensus *census, const GmsCensusEntry *entry);

/* The most that the key's total weight can be, either way. */
static inline int64_t
gms_census_reach(const GmsCensusEntry *entry)
{
	return (entry->counted < 0 ? -entry->counted : entry->counted) + entry->missed;
}

#endif
