/* Scores of pairs of items that share baskets, and the order in which pairs rank. */
#ifndef GMS_PAIR_RANKING_H
#define GMS_PAIR_RANKING_H

#include "core/bytes.h"

/* Each rises with a pair's support, and none rises with the frequency of either item. */
typedef enum GmsScore
{
	GMS_SCORE_CORRELATION,
	GMS_SCORE_SUPPORT,
	GMS_SCORE_LIFT,
	GMS_SCORE_COSINE
} GmsScore;

typedef struct GmsPairItem
{
	uint32_t listed;   /* its number in the nodes' baskets */
	int64_t frequency; /* how many baskets hold it, on all nodes */
} GmsPairItem;

typedef struct GmsPairQuestion
{
	GmsScore score;
	int64_t min_support;
	int64_t baskets;	/* on all nodes */
	GmsPairItem *items; /* the eligible ones, in the order that breaks ties */
	uint32_t item_count;
} GmsPairQuestion;

/* Both are indexes of the question's items; see gms_item_comes_first. */
typedef struct GmsPair
{
	uint32_t first;
	uint32_t second;
	int64_t support;
	double score;
} GmsPair;

/* The best k of the pairs that were offered, among others until they are settled. */
typedef struct GmsLeaders
{
	size_t k;
	GmsPair bar; /* whatever does not outrank this is not among them */
	GmsPair *pairs;
	size_t count;
	size_t capacity;
} GmsLeaders;

/* An item that is in every basket has no correlation with any other. */
extern bool gms_item_is_eligible(const GmsPairQuestion *question, int64_t frequency);

/* The rarer item of a pair is its first. */
static inline bool
gms_item_comes_first(const GmsPairQuestion *question, uint32_t item, uint32_t other)
{
	int64_t excess = question->items[item].frequency - question->items[other].frequency;

	return excess < 0 || (excess == 0 && item < other);
}

extern GmsPair gms_pair_scored(const GmsPairQuestion *question, uint32_t first, uint32_t second,
							   int64_t support);

/* By falling score, then falling support, then the earlier item, then the later. */
extern bool gms_pair_outranks(const GmsPair *pair, const GmsPair *other);

/* Only the two items are sent. After a failure, the pair that is read must not be used. */
extern void gms_pair_put(GmsBuffer *out, const GmsPair *pair);
extern GmsPair gms_pair_get(GmsReader *in, const GmsPairQuestion *question);

/* k is at least 1. With SIZE_MAX, every pair that outranks the bar is kept. */
extern GmsLeaders gms_leaders_create(size_t k);
extern void gms_leaders_offer(GmsLeaders *leaders, GmsPair pair);

/* Leaves at most k pairs, the best first, and none twice. */
extern void gms_leaders_settle(GmsLeaders *leaders);

#endif
