/* The census's bounds hold for every key, listed or not, against exact counts. */
#include "unit_test.h"

#include "core/census.h"
#include "core/hash.h"

#define KEYS 500
#define ROWS 4000
#define CAPACITY 64

/* Sorted rows bring each key's rows together, with the heaviest key last. */
static int
draw_key(uint64_t *random, int row, bool sorted)
{
	if (sorted)
		return (KEYS - 1) / (1 + row / 40) % KEYS;
	return (int) (draw_bits(random) % (1 + draw_bits(random) % KEYS));
}

static const GmsCensusEntry *
entry_of(const GmsCensus *census, int key)
{
	for (size_t i = 0; i < census->used; i++)
		if (census->entries[i].hash == gms_hash_word(key, 0))
			return &census->entries[i];
	return NULL;
}

static void
check_census(uint64_t seed, bool sorted, int least_weight)
{
	GmsCensus census = gms_census_create(CAPACITY);
	uint64_t random = seed << 32;
	int64_t exact[KEYS] = {0};
	int64_t mass = 0;

	for (int row = 0; row < ROWS; row++)
	{
		int key = draw_key(&random, row, sorted && row % 2);
		int64_t weight = row % 997 ? least_weight + (int64_t) (draw_bits(&random) % 7) : 900;

		gms_census_add(&census, (GmsUpdate){gms_hash_word(key, 0), weight}, key + 1);
		exact[key] += weight;
		mass += llabs(weight);
	}
	assert_in_range(census.floor, 1, 2 * mass / CAPACITY);
	gms_census_rank(&census, seed % CAPACITY);
	assert_in_range(census.used, 0, seed % CAPACITY);
	for (int key = 0; key < KEYS; key++)
	{
		const GmsCensusEntry *entry = entry_of(&census, key);
		GmsCountBounds bounds = gms_census_bounds(&census, entry);

		assert_true(bounds.low <= exact[key] && exact[key] <= bounds.high);
		assert_true(!entry || entry->place == (uint64_t) key + 1);
	}
	free(census.entries);
}

static void
bounds_hold_for_every_key(void **state)
{
	for (uint64_t seed = 0; seed < 200; seed++)
		check_census(seed, seed % 2, seed % 3 ? 1 : -3);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(bounds_hold_for_every_key)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
