#include "core/pairs/pair_ranking.h"

#include <math.h>
#include <stdlib.h>

#include "core/memory.h"

bool
gms_item_is_eligible(const GmsPairQuestion *question, int64_t frequency)
{
	return frequency >= question->min_support &&
		   frequency <= question->baskets - (question->score == GMS_SCORE_CORRELATION);
}

/* Of n baskets, a hold one item, b the other, and `both` hold both. */
static double
score_of(GmsScore score, double n, double a, double b, double both)
{
	switch (score)
	{
		case GMS_SCORE_CORRELATION:
			/* The numerator is n * both - a * b, in terms that cannot exceed the denominator. */
			return (both * (n - a - b + both) - (a - both) * (b - both)) /
				   sqrt((a * (n - a)) * (b * (n - b)));
		case GMS_SCORE_LIFT:
			return n * both / (a * b);
		case GMS_SCORE_COSINE:
			return both / sqrt(a * b);
		case GMS_SCORE_SUPPORT:
			break;
	}
	return both;
}

GmsPair
gms_pair_scored(const GmsPairQuestion *question, uint32_t first, uint32_t second, int64_t support)
{
	return (GmsPair){first, second, support,
					 score_of(question->score, (double) question->baskets,
							  (double) question->items[first].frequency,
							  (double) question->items[second].frequency, (double) support)};
}

static uint64_t
place_among_ties(const GmsPair *pair)
{
	return pair->first < pair->second ? (uint64_t) pair->first << 32 | pair->second
									  : (uint64_t) pair->second << 32 | pair->first;
}

bool
gms_pair_outranks(const GmsPair *pair, const GmsPair *other)
{
	if (pair->score != other->score)
		return pair->score > other->score;
	if (pair->support != other->support)
		return pair->support > other->support;
	return place_among_ties(pair) < place_among_ties(other);
}

void
gms_pair_put(GmsBuffer *out, const GmsPair *pair)
{
	gms_put_varint(out, pair->first);
	gms_put_varint(out, pair->second);
}

GmsPair
gms_pair_get(GmsReader *in, const GmsPairQuestion *question)
{
	uint64_t first = gms_get_varint(in);
	uint64_t second = gms_get_varint(in);

	if (first >= question->item_count || second >= question->item_count ||
		!gms_item_comes_first(question, (uint32_t) first, (uint32_t) second))
		gms_reader_fail(in);
	return (GmsPair){.first = (uint32_t) first, .second = (uint32_t) second};
}

GmsLeaders
gms_leaders_create(size_t k)
{
	return (GmsLeaders){.k = k, .bar.score = -INFINITY};
}

void
gms_leaders_offer(GmsLeaders *leaders, GmsPair pair)
{
	if (!gms_pair_outranks(&pair, &leaders->bar))
		return;
	if (leaders->count == leaders->capacity)
	{
		leaders->capacity += leaders->capacity / 2 + 16;
		leaders->pairs = gms_realloc(leaders->pairs, leaders->capacity * sizeof pair);
	}
	leaders->pairs[leaders->count++] = pair;
	if (leaders->count / 2 >= leaders->k)
		gms_leaders_settle(leaders);
}

static int
compare_ranks(const void *left, const void *right)
{
	return gms_pair_outranks(right, left) - gms_pair_outranks(left, right);
}

void
gms_leaders_settle(GmsLeaders *leaders)
{
	GmsPair *pairs = leaders->pairs;
	size_t kept = 1;

	if (leaders->count == 0)
		return;
	qsort(pairs, leaders->count, sizeof *pairs, compare_ranks);
	for (size_t i = 1; i < leaders->count && kept < leaders->k; i++)
		if (gms_pair_outranks(&pairs[kept - 1], &pairs[i]))
			pairs[kept++] = pairs[i];
	leaders->count = kept;
	if (kept == leaders->k)
		leaders->bar = pairs[kept - 1];
}
