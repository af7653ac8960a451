#include "core/pairs/pair_site.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/memory.h"

#define MAX_BASKETS (INT64_C(1) << 52)
#define NO_ITEM UINT32_MAX

/* An item's turn to be the first of its pairs. Turns go by falling frequency, then by item. */
typedef struct Turn
{
	int64_t frequency;
	uint32_t item;
	uint32_t commoner; /* one of the rarest items that are commoner than this, or NO_ITEM */
} Turn;

struct GmsPairSite
{
	GmsBaskets *baskets;
	GmsPairQuestion question; /* min_support is 0 until it has been asked */
	uint32_t *items_listed;	  /* by number in the baskets: the question's item, or NO_ITEM */
	Turn *turns;
	uint32_t next_turn; /* to give candidates */
};

/* From a pair's local support and its first item's frequencies, to a support on all nodes. */
typedef int64_t (*Projection)(int64_t support, int64_t here, int64_t everywhere);

GmsPairSite *
gms_pair_site_create(GmsBaskets *baskets)
{
	GmsPairSite *site = gms_alloc(sizeof *site);

	site->baskets = baskets;
	site->question.items = gms_alloc(baskets->item_count * sizeof(GmsPairItem));
	site->turns = gms_alloc(baskets->item_count * sizeof(Turn));
	site->items_listed = gms_alloc(baskets->item_count * sizeof(uint32_t));
	for (uint32_t listed = 0; listed < baskets->item_count; listed++)
		site->items_listed[listed] = NO_ITEM;
	return site;
}

void
gms_pair_site_free(GmsPairSite *site)
{
	gms_free(site->question.items);
	gms_free(site->turns);
	gms_free(site->items_listed);
	gms_free(site);
}

/*
 * The share of the first item's baskets that hold the second is, over all nodes, a weighted mean of
 * the nodes' own shares. So some node's share is no lower, and there this is an upper bound.
 */
static int64_t
upper_bound(int64_t support, int64_t here, int64_t everywhere)
{
	double scaled = (double) support * (double) everywhere / (double) here;

	return (int64_t) fmin(scaled * (1 + 4 * DBL_EPSILON), (double) everywhere);
}

/* Discounts the share, or else chance meetings of items that are rare here would look best. */
static int64_t
cautious_guess(int64_t support, int64_t here, int64_t everywhere)
{
	double share = (double) (support - 1) / (double) (here + 1);

	return support + (int64_t) (share * (double) (everywhere - here));
}

/* No score rises with a partner's frequency, so the rarest partners dominate all the others. */
static bool
some_partner_could_pass(const GmsPairSite *site, const Turn *turn, int64_t support,
						const GmsPair *bar)
{
	const GmsPairQuestion *question = &site->question;
	const Turn *next = turn + 1;
	GmsPair best;

	if (support < question->min_support)
		return false;
	if (next < site->turns + question->item_count && next->frequency == turn->frequency)
	{
		best = gms_pair_scored(question, turn->item, next->item, support);
		if (gms_pair_outranks(&best, bar))
			return true;
	}
	if (turn->commoner == NO_ITEM)
		return false;

	/* It stands for every commoner item, so it must win any tie that one of them would. */
	best = gms_pair_scored(question, turn->item, turn->commoner, support);
	best.second = 0;
	return gms_pair_outranks(&best, bar);
}

/* Offers the pairs that begin with this turn's item. Its baskets are not read if none can pass. */
static void
take_turn(GmsPairSite *site, const Turn *turn, Projection project, GmsLeaders *leaders)
{
	const GmsPairQuestion *question = &site->question;
	GmsBaskets *baskets = site->baskets;
	uint32_t listed = question->items[turn->item].listed;
	int64_t here = baskets->frequencies[listed];
	int64_t least_support = 1;

	for (int64_t enough = here + 1; least_support < enough;)
	{
		int64_t middle = (least_support + enough) / 2;

		if (some_partner_could_pass(site, turn, project(middle, here, turn->frequency),
									&leaders->bar))
			enough = middle;
		else
			least_support = middle + 1;
	}
	if (least_support > here)
		return;

	gms_baskets_count_partners(baskets, listed);
	for (uint32_t i = 0; i < baskets->partner_count; i++)
	{
		int64_t support = baskets->supports[baskets->partners[i]];
		uint32_t partner = site->items_listed[baskets->partners[i]];

		if (support >= least_support && partner != NO_ITEM &&
			gms_item_comes_first(question, turn->item, partner))
			gms_leaders_offer(leaders, gms_pair_scored(question, turn->item, partner,
													   project(support, here, turn->frequency)));
	}
}

static int
compare_turns(const void *left_turn, const void *right_turn)
{
	const Turn *left = left_turn;
	const Turn *right = right_turn;

	if (left->frequency != right->frequency)
		return left->frequency > right->frequency ? -1 : 1;
	return (left->item > right->item) - (left->item < right->item);
}

static void
order_turns(GmsPairSite *site)
{
	const GmsPairQuestion *question = &site->question;
	Turn *turns = site->turns;

	for (uint32_t item = 0; item < question->item_count; item++)
		turns[item] = (Turn){question->items[item].frequency, item, NO_ITEM};
	qsort(turns, question->item_count, sizeof *turns, compare_turns);
	for (uint32_t i = 1; i < question->item_count; i++)
		turns[i].commoner =
			turns[i - 1].frequency > turns[i].frequency ? turns[i - 1].item : turns[i - 1].commoner;
}

static bool
read_question(GmsPairSite *site, GmsReader *in)
{
	GmsPairQuestion *question = &site->question;

	question->score = (GmsScore) gms_get_bounded(in, GMS_SCORE_COSINE);
	question->min_support = 1 + (int64_t) gms_get_bounded(in, INT64_MAX - 1);
	question->baskets = (int64_t) gms_get_bounded(in, MAX_BASKETS);
	while (!in->failed && gms_remaining(in) > 0)
	{
		uint64_t listed = gms_get_varint(in);
		int64_t frequency = (int64_t) gms_get_bounded(in, MAX_BASKETS);

		if (listed >= site->baskets->item_count || site->items_listed[listed] != NO_ITEM ||
			frequency < site->baskets->frequencies[listed] ||
			!gms_item_is_eligible(question, frequency))
			return false;
		site->items_listed[listed] = question->item_count;
		question->items[question->item_count++] = (GmsPairItem){(uint32_t) listed, frequency};
	}
	order_turns(site);
	return !in->failed;
}

static void
put_and_free(GmsBuffer *reply, GmsLeaders *leaders)
{
	for (size_t i = 0; i < leaders->count; i++)
		gms_pair_put(reply, &leaders->pairs[i]);
	gms_free(leaders->pairs);
}

static bool
put_contenders(GmsPairSite *site, GmsReader *request, GmsBuffer *reply)
{
	GmsLeaders contenders = gms_leaders_create(gms_get_bounded(request, UINT32_MAX));

	if (contenders.k == 0 || !read_question(site, request))
		return false;
	for (uint32_t i = 0; i < site->question.item_count; i++)
		take_turn(site, &site->turns[i], cautious_guess, &contenders);
	gms_leaders_settle(&contenders);
	put_and_free(reply, &contenders);
	return true;
}

static bool
put_supports(GmsPairSite *site, GmsReader *request, GmsBuffer *reply)
{
	const GmsPairItem *items = site->question.items;
	uint32_t counted = NO_ITEM;

	while (gms_remaining(request) > 0)
	{
		GmsPair pair = gms_pair_get(request, &site->question);

		if (request->failed)
			return false;
		if (pair.first != counted)
			gms_baskets_count_partners(site->baskets, items[pair.first].listed);
		counted = pair.first;
		gms_put_varint(reply, site->baskets->supports[items[pair.second].listed]);
	}
	return true;
}

/* A batch ends with a turn, so it can be longer than was asked for by one item's pairs. */
static bool
put_candidates(GmsPairSite *site, GmsReader *request, GmsBuffer *reply)
{
	const GmsPairQuestion *question = &site->question;
	GmsLeaders candidates = gms_leaders_create(SIZE_MAX);
	uint64_t batch = gms_get_varint(request);

	if (gms_remaining(request) > 0)
	{
		GmsPair bar = gms_pair_get(request, question);
		int64_t support = (int64_t) gms_get_bounded(request, question->baskets);

		if (!request->failed)
			candidates.bar = gms_pair_scored(question, bar.first, bar.second, support);
	}
	if (!gms_finished(request))
		return false;
	while (site->next_turn < question->item_count && candidates.count < batch)
		take_turn(site, &site->turns[site->next_turn++], upper_bound, &candidates);
	gms_put_varint(reply, site->next_turn < question->item_count);
	put_and_free(reply, &candidates);
	return true;
}

bool
gms_pair_site_answer(GmsPairSite *site, GmsReader *request, GmsBuffer *reply)
{
	GmsPairRequest kind = (GmsPairRequest) gms_get_bounded(request, GMS_PAIRS_CANDIDATES);

	if (request->failed || (kind == GMS_PAIRS_CONTENDERS) != (site->question.min_support == 0))
		return false;
	if (kind == GMS_PAIRS_CONTENDERS)
		return put_contenders(site, request, reply);
	return kind == GMS_PAIRS_SUPPORTS ? put_supports(site, request, reply)
									  : put_candidates(site, request, reply);
}
