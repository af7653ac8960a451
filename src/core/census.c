#include "core/census.h"

#include <stdlib.h>

#include "core/memory.h"

GmsCensus
gms_census_create(size_t capacity)
{
	return (GmsCensus){.entries = gms_alloc(2 * capacity * sizeof(GmsCensusEntry)),
					   .capacity = capacity};
}

/* The key's entry, or the empty one where it belongs. */
static GmsCensusEntry *
find_entry(const GmsCensus *census, uint64_t hash)
{
	size_t mask = 2 * census->capacity - 1;
	size_t at = hash & mask;

	while (census->entries[at].place != 0 && census->entries[at].hash != hash)
		at = (at + 1) & mask;
	return &census->entries[at];
}

static void
close_gaps(GmsCensus *census)
{
	size_t used = 0;

	for (size_t at = 0; at < 2 * census->capacity; at++)
		if (census->entries[at].place != 0)
			census->entries[used++] = census->entries[at];
}

/* The reach of the entry that sorting by falling reach would put at `rank`. */
static int64_t
reach_at_rank(const GmsCensusEntry *entries, size_t count, size_t rank)
{
	int64_t low = INT64_MAX;
	int64_t high = 0;

	for (size_t i = 0; i < count; i++)
	{
		int64_t reach = gms_census_reach(&entries[i]);

		low = reach < low ? reach : low;
		high = reach > high ? reach : high;
	}
	while (low < high)
	{
		int64_t middle = low + (high - low) / 2;
		size_t above = 0;

		for (size_t i = 0; i < count; i++)
			above += gms_census_reach(&entries[i]) > middle;
		if (above > rank)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Keys whose weights have cancelled can bring the median below the floor. */
static void
raise_floor(GmsCensus *census, int64_t reach)
{
	if (reach > census->floor)
		census->floor = reach;
}

static void
drop_lighter_half(GmsCensus *census)
{
	GmsCensusEntry *old = census->entries;

	close_gaps(census);
	raise_floor(census, reach_at_rank(old, census->capacity, census->capacity / 2));
	census->entries = gms_census_create(census->capacity).entries;
	census->used = 0;
	for (size_t i = 0; i < census->capacity; i++)
		if (gms_census_reach(&old[i]) > census->floor)
		{
			*find_entry(census, old[i].hash) = old[i];
			census->used++;
		}
	gms_free(old);
}

void
gms_census_add(GmsCensus *census, GmsUpdate update, uint64_t place)
{
	GmsCensusEntry *entry = find_entry(census, update.hash);

	if (entry->place == 0)
	{
		*entry = (GmsCensusEntry){update.hash, 0, census->floor, place};
		census->used++;
	}
	entry->counted += update.weight;
	census->mass += llabs(update.weight);
	census->has_negatives |= update.weight < 0;
	if (census->used == census->capacity)
		drop_lighter_half(census);
}

static int
compare_falling_reach(const void *left_entry, const void *right_entry)
{
	const GmsCensusEntry *left = left_entry;
	const GmsCensusEntry *right = right_entry;

	if (gms_census_reach(left) != gms_census_reach(right))
		return gms_census_reach(left) > gms_census_reach(right) ? -1 : 1;
	return (left->hash > right->hash) - (left->hash < right->hash);
}

void
gms_census_rank(GmsCensus *census, size_t most)
{
	close_gaps(census);
	qsort(census->entries, census->used, sizeof(GmsCensusEntry), compare_falling_reach);
	if (census->used > most)
	{
		raise_floor(census, gms_census_reach(&census->entries[most]));
		census->used = most;
	}
}

GmsCountBounds
gms_census_bounds(const GmsCensus *census, const GmsCensusEntry *entry)
{
	int64_t counted = entry ? entry->counted : 0;
	int64_t missed = entry ? entry->missed : census->floor;

	return (GmsCountBounds){census->has_negatives ? counted - missed : counted, counted + missed};
}
