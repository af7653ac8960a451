#include "core/pairs/pair_search.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/pairs/pair_site.h"

/* Nodes often name the same contenders, and guess some wrongly, so each names more than k. */
#define SPARE_CONTENDERS 20

static GmsReader *
ask(GmsPairSearch *search, GmsBuffer *request)
{
	GmsReader *replies = search->ask(search->arg, request);

	gms_buffer_free(request);
	return replies;
}

static int
compare_first_items(const void *left_pair, const void *right_pair)
{
	const GmsPair *left = left_pair;
	const GmsPair *right = right_pair;

	return (left->first > right->first) - (left->first < right->first);
}

static bool
read_named(const GmsPairSearch *search, GmsReader *replies, size_t most, GmsLeaders *named)
{
	for (GmsReader *reply = replies; reply < replies + search->node_count; reply++)
	{
		for (size_t i = 0; i < most && !reply->failed && gms_remaining(reply) > 0; i++)
			gms_leaders_offer(named, gms_pair_get(reply, &search->question));
		if (!gms_finished(reply))
			return false;
	}
	gms_leaders_settle(named);
	return true;
}

/* A site reads an item's baskets once for each run of pairs that begin with it. */
static bool
count_everywhere(GmsPairSearch *search, GmsPair *pairs, size_t count)
{
	const GmsPairQuestion *question = &search->question;
	GmsBuffer request = {0};
	GmsReader *replies;

	qsort(pairs, count, sizeof *pairs, compare_first_items);
	gms_put_varint(&request, GMS_PAIRS_SUPPORTS);
	for (size_t i = 0; i < count; i++)
		gms_pair_put(&request, &pairs[i]);
	replies = ask(search, &request);
	for (GmsReader *reply = replies; reply < replies + search->node_count; reply++)
	{
		for (GmsPair *pair = pairs; pair < pairs + count; pair++)
			pair->support += (int64_t) gms_get_bounded(
				reply, question->items[pair->first].frequency - pair->support);
		if (!gms_finished(reply))
			return false;
	}

	for (GmsPair *pair = pairs; pair < pairs + count; pair++)
		if (pair->support >= question->min_support)
			gms_leaders_offer(&search->leaders,
							  gms_pair_scored(question, pair->first, pair->second, pair->support));
	gms_leaders_settle(&search->leaders);
	search->pairs_counted += count;
	return true;
}

/* The rest of each reply names at most `most` pairs. */
static bool
weigh_named(GmsPairSearch *search, GmsReader *replies, size_t most)
{
	GmsLeaders named = gms_leaders_create(SIZE_MAX);
	bool sound = read_named(search, replies, most, &named) &&
				 (named.count == 0 || count_everywhere(search, named.pairs, named.count));

	gms_free(named.pairs);
	return sound;
}

static bool
set_bar(GmsPairSearch *search)
{
	const GmsPairQuestion *question = &search->question;
	size_t contenders = search->leaders.k + SPARE_CONTENDERS;
	GmsBuffer request = {0};

	if (contenders > search->batch)
		contenders = search->batch;
	gms_put_varint(&request, GMS_PAIRS_CONTENDERS);
	gms_put_varint(&request, contenders);
	gms_put_varint(&request, question->score);
	gms_put_varint(&request, question->min_support - 1);
	gms_put_varint(&request, question->baskets);
	for (uint32_t i = 0; i < question->item_count; i++)
	{
		gms_put_varint(&request, question->items[i].listed);
		gms_put_varint(&request, question->items[i].frequency);
	}
	return weigh_named(search, ask(search, &request), contenders);
}

static bool
weigh_next_batch(GmsPairSearch *search, bool *more)
{
	const GmsLeaders *leaders = &search->leaders;
	GmsBuffer request = {0};
	GmsReader *replies;

	gms_put_varint(&request, GMS_PAIRS_CANDIDATES);
	gms_put_varint(&request, search->batch);
	if (leaders->count == leaders->k)
	{
		gms_pair_put(&request, &leaders->bar);
		gms_put_varint(&request, leaders->bar.support);
	}
	replies = ask(search, &request);
	*more = false;
	for (int node = 0; node < search->node_count; node++)
		*more |= gms_get_bounded(&replies[node], 1) != 0;
	return weigh_named(search, replies, search->batch + search->question.item_count);
}

bool
gms_pair_search_run(GmsPairSearch *search)
{
	bool more = search->question.item_count > 1;

	if (more && !set_bar(search))
		return false;

	/* Every batch gets through at least one item. */
	for (uint32_t batches = 0; more; batches++)
		if (batches == search->question.item_count || !weigh_next_batch(search, &more))
			return false;
	return true;
}
