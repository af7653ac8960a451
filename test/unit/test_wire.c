/* The shared encoder gives back what it was given, is short, and survives any input. */
#include "unit_test.h"

#include <math.h>

#include "core/protocol/wire.h"

#define MOST 600

typedef struct Link
{
	GmsShape shape;
	size_t count;
	GmsDriftSender *sender;
	GmsDriftReceiver *receiver;
	int64_t *counters;
	int64_t *received;
	int64_t *drift;
} Link;

static Link
open_link(GmsShape shape)
{
	size_t count = gms_shape_counters(shape);

	return (Link){shape,
				  count,
				  gms_drift_sender_create(shape),
				  gms_drift_receiver_create(shape),
				  calloc(count, sizeof(int64_t)),
				  calloc(count, sizeof(int64_t)),
				  calloc(count, sizeof(int64_t))};
}

static void
close_link(Link *link)
{
	gms_drift_sender_destroy(link->sender);
	gms_drift_receiver_destroy(link->receiver);
	free(link->counters);
	free(link->received);
	free(link->drift);
}

static void
change_key(Link *link, uint64_t key, int64_t weight)
{
	GmsUpdate update = {draw_bits(&key), weight};

	gms_sketch_update(link->counters, link->shape, &update, 1);
	gms_drift_note_key(link->sender, update);
}

/* Returns the bytes that it took to make both ends agree. */
static size_t
carry_drift(Link *link)
{
	GmsBuffer message = {0};
	GmsReader in;
	size_t length;

	gms_put_drift(&message, link->sender, link->counters);
	length = message.length;
	in = gms_reader(message.data, length);
	gms_get_drift(&in, link->receiver, link->drift);
	assert_true(gms_finished(&in));
	for (size_t i = 0; i < link->count; i++)
		link->received[i] += link->drift[i];
	assert_int_equal(memcmp(link->received, link->counters, link->count * sizeof(int64_t)), 0);
	assert_int_equal(
		memcmp(gms_drift_sent(link->sender), link->counters, link->count * sizeof(int64_t)), 0);
	gms_buffer_free(&message);
	return length;
}

static void
vectors_come_back_whatever_follows(void **state)
{
	uint64_t seed = 1;

	for (int trial = 0; trial < 3000; trial++)
	{
		int64_t values[MOST];
		int64_t decoded[MOST];
		size_t count = 1 + draw_bits(&seed) % MOST;
		uint64_t sequel = draw_bits(&seed);
		GmsBuffer message = {0};
		GmsReader in;

		draw_counters(&seed, values, count, 1 + trial % 63, draw_bits(&seed) % 101);
		gms_put_vector(&message, values, count);
		gms_put_fixed(&message, sequel, 8);
		in = gms_reader(message.data, message.length);
		gms_get_vector(&in, decoded, count, GMS_MAX_WIRE_VALUE);
		assert_memory_equal(decoded, values, count * sizeof(int64_t));
		assert_int_equal(gms_get_fixed(&in, 8), sequel);
		assert_true(gms_finished(&in));

		in = gms_reader(message.data, message.length - 9);
		gms_get_vector(&in, decoded, count, GMS_MAX_WIRE_VALUE);
		assert_true(in.failed || memcmp(decoded, values, count * sizeof(int64_t)) != 0);
		gms_buffer_free(&message);
	}
}

static void
vectors_take_little_more_than_their_entropy(void **state)
{
	static int64_t values[50000];
	static const double densities[] = {0, 0.01, 0.2, 0.7};
	uint64_t seed = 2;

	for (size_t i = 0; i < LENGTH_OF(densities); i++)
	{
		double p = densities[i];
		double bits = p > 0 ? p - p * log2(p) - (1 - p) * log2(1 - p) : 0;
		GmsBuffer message = {0};

		for (size_t j = 0; j < LENGTH_OF(values); j++)
			values[j] = ldexp((double) draw_bits(&seed), -64) < p ? 1 - (int) (j & 2) : 0;
		gms_put_vector(&message, values, LENGTH_OF(values));
		assert_true((double) message.length <= 1 + 1.08 * bits * 50000 / 8);
		gms_buffer_free(&message);
	}
}

static void
a_value_past_the_bound_is_refused(void **state)
{
	int64_t values[] = {3, -101, 0};
	GmsBuffer message = {0};

	gms_put_vector(&message, values, LENGTH_OF(values));
	for (int most = 100; most <= 101; most++)
	{
		GmsReader in = gms_reader(message.data, message.length);

		gms_get_vector(&in, values, LENGTH_OF(values), most);
		assert_int_equal(gms_finished(&in), most == 101);
	}
	gms_buffer_free(&message);
}

static void
drifts_come_back(void **state)
{
	static const GmsShape shapes[] = {
		{1, 1, 0}, {1, 500, 0}, {4, 16, 0}, {7, 256, 0}, {31, 2048, 0}};
	uint64_t seed = 3;

	for (size_t i = 0; i < LENGTH_OF(shapes); i++)
	{
		Link link = open_link(shapes[i]);

		for (int round = 0; round < 150; round++)
		{
			uint64_t domain = UINT64_C(1) << (draw_bits(&seed) % 18);

			for (uint64_t n = draw_bits(&seed) % 1000 >> (round % 3 * 4); n > 0; n--)
				change_key(&link, draw_bits(&seed) % domain, (int64_t) (draw_bits(&seed) % 7) - 2);
			if (round % 40 == 39)
			{
				draw_counters(&seed, link.counters, link.count, 53, 30);
				gms_drift_note_vector(link.sender);
			}
			carry_drift(&link);
		}
		close_link(&link);
	}
}

static void
a_drift_takes_the_shorter_form(void **state)
{
	Link deep = open_link((GmsShape){7, 4096, 0});
	Link flat = open_link((GmsShape){1, 4096, 0});

	for (uint64_t key = 0; key < 20; key++)
		change_key(&deep, key, 1);
	assert_in_range(carry_drift(&deep), 150, 20 * 8 + 4);
	change_key(&deep, 7, 1);
	assert_in_range(carry_drift(&deep), 1, 3);
	change_key(&flat, 7, 1);
	assert_in_range(carry_drift(&flat), 1, 7);
	close_link(&deep);
	close_link(&flat);
}

static void
random_bytes_never_give_a_drift_out_of_range(void **state)
{
	uint64_t seed = 4;
	int accepted = 0;

	for (int trial = 0; trial < 300; trial++)
	{
		Link link = open_link((GmsShape){1 + trial % 5, 1 + trial % 40, 0});

		for (int round = 0; round < 100; round++)
		{
			uint64_t words[6];
			GmsReader in = gms_reader(words, draw_bits(&seed) % sizeof words);

			for (size_t i = 0; i < LENGTH_OF(words); i++)
				words[i] = draw_bits(&seed);
			gms_get_drift(&in, link.receiver, link.drift);
			accepted += !in.failed;
			for (size_t i = 0; i < link.count; i++)
				assert_true(gms_magnitude(link.drift[i]) <= UINT64_C(1) << 54);
		}
		close_link(&link);
	}
	assert_in_range(accepted, 1, 29999);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(vectors_come_back_whatever_follows),
		cmocka_unit_test(vectors_take_little_more_than_their_entropy),
		cmocka_unit_test(a_value_past_the_bound_is_refused),
		cmocka_unit_test(drifts_come_back),
		cmocka_unit_test(a_drift_takes_the_shorter_form),
		cmocka_unit_test(random_bytes_never_give_a_drift_out_of_range),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
