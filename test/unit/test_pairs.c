/* The search for the best pairs, over simulated nodes, against counting every pair. */
#include "unit_test.h"

#include <math.h>

#include "core/pairs/pair_search.h"
#include "core/pairs/pair_site.h"

#define MOST_NODES 5
#define ITEMS 40
#define MOST_BASKETS 120

typedef struct Node
{
	GmsShelf shelf;
	uint64_t words[MOST_BASKETS * ITEMS];
	size_t word_count;
	size_t reads;
	GmsBaskets baskets;
	GmsPairSite *site;
	GmsBuffer reply;
} Node;

typedef struct World
{
	uint64_t random;
	Node nodes[MOST_NODES];
	GmsReader replies[MOST_NODES];
	int64_t together[ITEMS][ITEMS]; /* the diagonal holds the frequencies */
	GmsPairItem items[ITEMS];
	GmsPairSearch search;
	int damage_odds; /* one message in so many has a byte changed; 0 for none */
} World;

static void
append_word(GmsShelf *shelf, uint64_t word)
{
	Node *node = (Node *) shelf;

	node->words[node->word_count++] = word;
}

/* Short runs, so that baskets straddle them. */
static size_t
read_words(GmsShelf *shelf, uint64_t position, const uint64_t **words)
{
	Node *node = (Node *) shelf;
	size_t run = 1 + node->reads++ % 7;

	assert_true(position < node->word_count);
	*words = node->words + position;
	return run < node->word_count - position ? run : node->word_count - position;
}

static unsigned
draw(World *world, unsigned below)
{
	return (unsigned) (draw_bits(&world->random) % below);
}

static void
maybe_damage(World *world, GmsBuffer *message)
{
	if (world->damage_odds && message->length > 0 && draw(world, world->damage_odds) == 0)
		message->data[draw(world, message->length)] = draw(world, 2) ? draw(world, 256) : 0;
}

static GmsReader *
ask(void *arg, const GmsBuffer *request)
{
	World *world = arg;

	for (int i = 0; i < world->search.node_count; i++)
	{
		Node *node = &world->nodes[i];
		GmsBuffer sent = {0};
		GmsReader in;
		bool answered;

		gms_put_bytes(&sent, request->data, request->length);
		maybe_damage(world, &sent);
		in = gms_reader(sent.data, sent.length);
		node->reply.length = 0;
		answered = gms_pair_site_answer(node->site, &in, &node->reply);
		maybe_damage(world, &node->reply);
		world->replies[i] = gms_reader(node->reply.data, node->reply.length);
		world->replies[i].failed = !answered;
		gms_buffer_free(&sent);
	}
	return world->replies;
}

static World *
create_world(uint64_t seed, int node_count)
{
	World *world = calloc(1, sizeof *world);

	world->random = seed << 32;
	world->search = (GmsPairSearch){.node_count = node_count, .ask = ask, .arg = world};
	for (Node *node = world->nodes; node < world->nodes + node_count; node++)
	{
		node->shelf = (GmsShelf){append_word, read_words};
		node->baskets = gms_baskets_create(ITEMS, &node->shelf);
		node->site = gms_pair_site_create(&node->baskets);
	}
	return world;
}

static void
free_world(World *world)
{
	for (Node *node = world->nodes; node < world->nodes + world->search.node_count; node++)
	{
		gms_pair_site_free(node->site);
		gms_baskets_free(&node->baskets);
		gms_buffer_free(&node->reply);
	}
	free(world->search.leaders.pairs);
	free(world);
}

/* A bit for each item. Each is added twice. */
static void
add_basket(World *world, int node, uint64_t held)
{
	gms_baskets_begin_next(&world->nodes[node].baskets);
	world->search.question.baskets++;
	for (int i = 0; i < 2 * ITEMS; i++)
		if (held >> (i % ITEMS) & 1)
			gms_baskets_add(&world->nodes[node].baskets, i % ITEMS);
	for (int a = 0; a < ITEMS; a++)
		for (int b = 0; (held >> a & 1) && b < ITEMS; b++)
			world->together[a][b] += (int64_t) (held >> b & 1);
}

/* Each node favours other items, and ties other pairs of them together. Some worlds are tiny. */
static World *
draw_world(uint64_t seed)
{
	World *world = create_world(seed, 1 + (int) (seed % MOST_NODES));
	unsigned most_baskets = draw(world, 3) ? MOST_BASKETS : 4;
	uint64_t everywhere = draw(world, 4) == 0;

	for (int node = 0; node < world->search.node_count; node++)
	{
		unsigned shift = draw(world, 2) * draw(world, ITEMS);
		unsigned gap = 1 + draw(world, 2);

		for (unsigned baskets = draw(world, most_baskets); baskets > 0; baskets--)
		{
			uint64_t held = everywhere;

			for (unsigned size = draw(world, 9); size > 0; size--)
			{
				unsigned item = shift + draw(world, 1 + draw(world, ITEMS));

				held |= UINT64_C(1) << item % ITEMS;
				held |= (uint64_t) (item % 3 == 0 && draw(world, 4) > 0) << (item + gap) % ITEMS;
			}
			add_basket(world, node, held);
		}
	}
	return world;
}

static bool
search(World *world, GmsScore score, size_t k, int64_t min_support, size_t batch)
{
	GmsPairQuestion *question = &world->search.question;

	question->score = score;
	question->min_support = min_support;
	question->items = world->items;
	for (uint32_t listed = ITEMS; listed-- > 0;)
		if (gms_item_is_eligible(question, world->together[listed][listed]))
			world->items[question->item_count++] =
				(GmsPairItem){listed, world->together[listed][listed]};
	world->search.leaders = gms_leaders_create(k);
	world->search.batch = batch;
	return gms_pair_search_run(&world->search);
}

static bool
search_at_random(World *world)
{
	GmsScore score = (GmsScore) draw(world, 4);
	size_t k = 1 + draw(world, draw(world, 4) ? 8 : 900);
	int64_t min_support = 1 + draw(world, 2) * draw(world, 12);

	return search(world, score, k, min_support, 1 + draw(world, 2) * draw(world, 60));
}

/* Each pair must either stand among the leaders, in its place, or rank below all k of them. */
static void
check_against_every_pair(const World *world)
{
	const GmsPairQuestion *question = &world->search.question;
	const GmsLeaders *leaders = &world->search.leaders;
	size_t found = 0;

	for (uint32_t a = 0; a < question->item_count; a++)
		for (uint32_t b = 0; b < question->item_count; b++)
		{
			GmsPair pair = gms_pair_scored(
				question, a, b, world->together[world->items[a].listed][world->items[b].listed]);
			size_t place = 0;

			if (!gms_item_comes_first(question, a, b) || pair.support < question->min_support)
				continue;
			while (place < leaders->count && gms_pair_outranks(&leaders->pairs[place], &pair))
				place++;
			if (place == leaders->k)
				continue;
			assert_true(place < leaders->count);
			assert_memory_equal(&leaders->pairs[place], &pair, sizeof pair);
			found++;
		}
	assert_int_equal(found, leaders->count);
}

static void
the_leaders_are_the_best_of_all_pairs(void **state)
{
	for (uint64_t seed = 0; seed < 1000; seed++)
	{
		World *world = draw_world(seed);

		assert_true(search_at_random(world));
		check_against_every_pair(world);
		free_world(world);
	}
}

static void
scores_follow_their_definitions(void **state)
{
	GmsPairItem items[] = {{0, 400}, {1, 500}};
	const double expected[] = {[GMS_SCORE_CORRELATION] = (0.1 - 0.2 * 0.25) / sqrt(0.16 * 0.1875),
							   [GMS_SCORE_SUPPORT] = 200,
							   [GMS_SCORE_LIFT] = 0.1 / (0.2 * 0.25),
							   [GMS_SCORE_COSINE] = 0.1 / sqrt(0.2 * 0.25)};

	for (size_t score = 0; score < LENGTH_OF(expected); score++)
	{
		GmsPairQuestion question = {(GmsScore) score, 1, 2000, items, 2};

		assert_true(fabs(gms_pair_scored(&question, 0, 1, 200).score - expected[score]) < 1e-12);
	}
}

/* Items 0 and 1 are in every basket, and the others in one each. */
static void
dominated_items_are_not_read(void **state)
{
	World *world = create_world(0, 1);
	size_t reads;

	for (int item = 2; item < ITEMS; item++)
		add_basket(world, 0, 3 | UINT64_C(1) << item);
	gms_baskets_count_partners(&world->nodes[0].baskets, 0);
	reads = world->nodes[0].reads;
	assert_true(search(world, GMS_SCORE_SUPPORT, 1, 1, 1));
	check_against_every_pair(world);
	assert_int_equal(world->search.pairs_counted, 1);

	/* Item 0's baskets twice, and a few more before the first bar is set. */
	assert_in_range(world->nodes[0].reads - reads, 1, 2 * reads + ITEMS / 2);
	free_world(world);
}

static void
damaged_messages_do_no_harm(void **state)
{
	int refused = 0;

	for (uint64_t seed = 0; seed < 500; seed++)
	{
		World *world = draw_world(seed);

		world->damage_odds = 8;
		refused += !search_at_random(world);
		free_world(world);
	}
	assert_in_range(refused, 100, 500);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {cmocka_unit_test(the_leaders_are_the_best_of_all_pairs),
									   cmocka_unit_test(scores_follow_their_definitions),
									   cmocka_unit_test(dominated_items_are_not_read),
									   cmocka_unit_test(damaged_messages_do_no_harm)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
