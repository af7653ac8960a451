#include "core/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "core/skim.h"

/* A key is heavy if it has this part of a column's mean share of the self-join size. */
#define LEAST_COLUMN_SHARE 0.5

#define NOTABLE_SHARE 0.125

/* Beyond what the same memory would gain as a wider sketch. */
#define LEAST_GAIN 1.5

/* With fewer keys than this part of the width's square root, the median is all but always exact. */
#define FEWEST_KEYS 0.5

/* Above any count that a node accepts, yet small enough to be summed over every node. */
#define LARGEST_COUNT (INT64_C(1) << 53)

typedef struct ScoredKey
{
	uint64_t hash;
	double score;
} ScoredKey;

static double
square(int64_t count)
{
	return (double) count * (double) count;
}

/* For any type that begins with a hash. */
static int
compare_hashes(const void *left, const void *right)
{
	return (*(const uint64_t *) left > *(const uint64_t *) right) -
		   (*(const uint64_t *) left < *(const uint64_t *) right);
}

/* Rows that are clustered by key make a sample overstate it, so the sketch has a say. */
static int64_t
weigh_entry(const GmsCensusEntry *entry, double scale, const GmsResidue *sketch)
{
	GmsCandidate candidate = {.hash = entry->hash, .bounds = {entry->counted, entry->counted}};

	if (scale <= 1)
		return entry->counted;
	candidate.bounds.high = (int64_t) (scale * (double) entry->counted);
	return (int64_t) gms_skimmed_estimate(sketch, &candidate);
}

GmsProfile
gms_profile_create(GmsCensus *census, double scale, const int64_t *sketch, GmsShape plain)
{
	size_t size = gms_shape_counters(plain) * sizeof(int64_t);
	int64_t *others = memcpy(gms_alloc(size), sketch, size);
	GmsResidue whole = {sketch, plain, gms_join_size(sketch, sketch, plain)};
	GmsProfile profile = {.distinct = census->used};

	/* A key that occurs once is no heavier than any that may come. */
	double least = fmax(LEAST_COLUMN_SHARE * whole.self_join / plain.width, 2);

	gms_census_rank(census, (size_t) gms_most_pins(plain));
	profile.keys = gms_alloc((census->used + 1) * sizeof(GmsUpdate));
	for (size_t i = 0; i < census->used; i++)
	{
		GmsUpdate key = {census->entries[i].hash, weigh_entry(&census->entries[i], scale, &whole)};

		if (square(key.weight) < least)
			continue;
		profile.keys[profile.count++] = key;
		gms_sketch_update(others, plain, &(GmsUpdate){key.hash, -key.weight}, 1);
	}
	qsort(profile.keys, profile.count, sizeof(GmsUpdate), compare_hashes);
	profile.rest = gms_join_size(others, others, plain);
	gms_free(others);
	return profile;
}

void
gms_profile_free(GmsProfile *profile)
{
	gms_free(profile->keys);
	*profile = (GmsProfile){0};
}

/* Light keys that the nodes share would make the rest larger, which at worst pins in vain. */
void
gms_profile_add(GmsProfile *sum, const GmsProfile *other)
{
	GmsUpdate *keys = gms_alloc((sum->count + other->count + 1) * sizeof *keys);
	size_t distinct = sum->distinct > other->distinct ? sum->distinct : other->distinct;
	size_t count = 0;

	for (size_t own = 0, added = 0; own < sum->count || added < other->count;)
	{
		bool takes_own = added == other->count ||
						 (own < sum->count && sum->keys[own].hash < other->keys[added].hash);
		GmsUpdate key = takes_own ? sum->keys[own++] : other->keys[added++];

		if (count > 0 && keys[count - 1].hash == key.hash)
			keys[count - 1].weight += key.weight;
		else
			keys[count++] = key;
	}
	gms_free(sum->keys);
	*sum = (GmsProfile){keys, count, sum->rest + other->rest, distinct > count ? distinct : count};
}

void
gms_profile_put(GmsBuffer *out, const GmsProfile *profile)
{
	gms_put_double(out, profile->rest);
	gms_put_varint(out, profile->distinct);
	gms_put_varint(out, profile->count);
	for (size_t i = 0; i < profile->count; i++)
	{
		gms_put_fixed(out, profile->keys[i].hash, sizeof(uint64_t));
		gms_put_signed(out, profile->keys[i].weight);
	}
}

GmsProfile
gms_profile_get(GmsReader *in)
{
	GmsProfile profile = {0};

	profile.rest = gms_get_double(in);
	in->failed |= !(profile.rest >= 0 && profile.rest <= 4 * square(LARGEST_COUNT));
	profile.distinct = gms_get_bounded(in, UINT32_MAX);
	profile.count = gms_get_bounded(in, GMS_MAX_PINS);
	profile.keys = gms_alloc((profile.count + 1) * sizeof(GmsUpdate));
	for (GmsUpdate *key = profile.keys; key < profile.keys + profile.count; key++)
	{
		key->hash = gms_get_fixed(in, sizeof key->hash);
		key->weight = gms_get_signed(in);
		in->failed |= key->weight < -LARGEST_COUNT || key->weight > LARGEST_COUNT ||
					  (key > profile.keys && key->hash <= key[-1].hash);
	}
	return profile;
}

static double
unpinned_self_join(const GmsProfile *profile, GmsPins pins)
{
	double sum = profile->rest;
	int pin = 0;

	for (size_t i = 0; i < profile->count; i++)
	{
		while (pin < pins.count && pins.hashes[pin] < profile->keys[i].hash)
			pin++;
		if (pin == pins.count || pins.hashes[pin] != profile->keys[i].hash)
			sum += square(profile->keys[i].weight);
	}
	return sum;
}

/* A key's score is the sum of its shares of the streams' self-join sizes. */
static ScoredKey *
score_keys(const GmsProfile *profiles, int count, size_t *distinct)
{
	size_t listed = 0;
	ScoredKey *keys;

	for (int i = 0; i < count; i++)
		listed += profiles[i].count;
	keys = gms_alloc((listed + 1) * sizeof *keys);
	listed = 0;
	for (const GmsProfile *profile = profiles; profile < profiles + count; profile++)
	{
		double whole = fmax(unpinned_self_join(profile, (GmsPins){0}), 1);

		for (const GmsUpdate *key = profile->keys; key < profile->keys + profile->count; key++)
			keys[listed++] = (ScoredKey){key->hash, square(key->weight) / whole};
	}
	qsort(keys, listed, sizeof *keys, compare_hashes);
	*distinct = 0;
	for (size_t i = 0; i < listed; i++)
		if (*distinct > 0 && keys[*distinct - 1].hash == keys[i].hash)
			keys[*distinct - 1].score += keys[i].score;
		else
			keys[(*distinct)++] = keys[i];
	return keys;
}

static int
compare_falling_score(const void *left_key, const void *right_key)
{
	const ScoredKey *left = left_key;
	const ScoredKey *right = right_key;

	if (left->score != right->score)
		return left->score > right->score ? -1 : 1;
	return compare_hashes(left, right);
}

GmsPins
gms_pins_choose(const GmsProfile *profiles, int count, GmsShape plain)
{
	size_t distinct;
	ScoredKey *keys = score_keys(profiles, count, &distinct);
	size_t most = (size_t) gms_most_pins(plain);
	uint64_t *hashes = gms_alloc((most + 1) * sizeof *hashes);
	size_t chosen = 0;

	qsort(keys, distinct, sizeof *keys, compare_falling_score);
	for (; chosen < distinct && chosen < most; chosen++)
	{
		if (keys[chosen].score < LEAST_COLUMN_SHARE / plain.width)
			break;
		hashes[chosen] = keys[chosen].hash;
	}
	gms_free(keys);
	qsort(hashes, chosen, sizeof *hashes, compare_hashes);
	return (GmsPins){hashes, (int) chosen};
}

bool
gms_pins_leave_much(double unpinned, double whole)
{
	return unpinned > NOTABLE_SHARE * whole;
}

static double
error_scale(const GmsProfile *left, const GmsProfile *right, GmsPins pins)
{
	return sqrt(unpinned_self_join(left, pins) * unpinned_self_join(right, pins));
}

bool
gms_pins_pay(const GmsProfile *left, const GmsProfile *right, GmsShape plain, GmsPins present,
			 GmsPins proposed)
{
	double error = error_scale(left, right, present);
	double by_widening = sqrt(1 + (double) proposed.count / plain.width);

	return fmax((double) left->distinct, (double) right->distinct) >=
			   FEWEST_KEYS * sqrt(plain.width) &&
		   gms_pins_leave_much(error, error_scale(left, right, (GmsPins){0})) &&
		   error >= LEAST_GAIN * by_widening * error_scale(left, right, proposed);
}
