/* Counters survive their encoding, within its promised size, and bad bytes are refused. */
#include "unit_test.h"

#include "core/counter_codec.h"

#define MOST 500

static bool
decodes(const void *bytes, size_t size, int64_t *counters, size_t count)
{
	GmsReader reader = gms_reader(bytes, size);

	memset(counters, 0, count * sizeof(int64_t));
	gms_counters_decode_add(&reader, counters, count);
	return gms_finished(&reader);
}

static void
round_trip_is_exact_and_truncation_fails(void **state)
{
	uint64_t random = 0;
	int64_t counters[MOST];
	int64_t decoded[MOST];

	for (int trial = 0; trial < 3000; trial++)
	{
		size_t count = draw_bits(&random) % MOST;
		GmsBuffer out = {0};

		draw_counters(&random, counters, count, 1 + trial % 64, trial % 101);
		gms_counters_encode(&out, counters, count);
		assert_true(out.length <= 10 * count + 16);
		assert_true(decodes(out.data, out.length, decoded, count));
		assert_memory_equal(decoded, counters, count * sizeof(int64_t));
		assert_false(decodes(out.data, draw_bits(&random) % out.length, decoded, count));
		gms_buffer_free(&out);
	}
}

static void
zeros_cost_next_to_nothing(void **state)
{
	static int64_t counters[100000];
	GmsBuffer out = {0};

	counters[70000] = -3;
	gms_counters_encode(&out, counters, LENGTH_OF(counters));
	assert_int_equal(out.length, 5);
	gms_buffer_free(&out);
}

static void
bad_fields_fail_the_reader(void **state)
{
	int64_t counters[2];

	assert_true(decodes((uint8_t[]){2, 1, 2}, 3, counters, 2));
	assert_false(decodes((uint8_t[]){2, 2, 2}, 3, counters, 2));	   /* past the end */
	assert_false(decodes((uint8_t[]){2, 1, 0}, 3, counters, 2));	   /* a zero entry */
	assert_false(decodes((uint8_t[]){4, 0, 2, 0, 2}, 5, counters, 2)); /* too many entries */
	assert_false(decodes((uint8_t[]){0, 3, 1, 1, 1}, 5, counters, 1)); /* three-byte counters */
}

static void
overflow_is_reported(void **state)
{
	int64_t counters[8] = {INT64_MAX};
	GmsReader sparse = gms_reader((uint8_t[]){2, 0, 2}, 3);
	GmsReader packed = gms_reader((uint8_t[]){0, 1, 0xff}, 3);

	assert_false(gms_counters_decode_add(&sparse, counters, 8));
	assert_true(counters[0] == INT64_MIN);
	assert_false(gms_counters_decode_add(&packed, counters, 1));
	assert_true(counters[0] == INT64_MAX);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(round_trip_is_exact_and_truncation_fails),
		cmocka_unit_test(zeros_cost_next_to_nothing),
		cmocka_unit_test(bad_fields_fail_the_reader),
		cmocka_unit_test(overflow_is_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
