/* Wide integers agree with the compiler's 128-bit ones, and go on where those end. */
#include "unit_test.h"

#include <math.h>

#include "core/protocol/wide.h"

#define COUNT 16

static void
assert_wide_is(GmsWide wide, __int128 expected)
{
	assert_int_equal(wide.limbs[0], (uint64_t) expected);
	assert_int_equal(wide.limbs[1], (uint64_t) (expected >> 64));
	assert_int_equal(wide.limbs[2], expected < 0 ? UINT64_MAX : 0);
	assert_true(gms_wide_to_double(wide) == (double) expected);
}

static void
products_and_their_changes_are_exact(void **state)
{
	uint64_t seed = 1;

	for (int trial = 0; trial < 20000; trial++)
	{
		int64_t values[4];
		__int128 now;

		draw_counters(&seed, values, LENGTH_OF(values), 1 + trial % 64, 90);
		now = (__int128) values[0] * values[1];
		assert_wide_is(gms_wide_product(values[0], values[1]), now);
		assert_wide_is(gms_wide_product_change(values[0], values[1], values[2], values[3]),
					   now - (__int128) values[2] * values[3]);
		assert_wide_is(gms_wide_shift(gms_wide(values[0]), trial % 63),
					   values[0] * ((__int128) 1 << trial % 63));
	}
}

static void
inner_products_are_exact(void **state)
{
	uint64_t seed = 2;

	for (int trial = 0; trial < 5000; trial++)
	{
		int64_t left[COUNT];
		int64_t right[COUNT];
		__int128 expected = 0;

		draw_counters(&seed, left, COUNT, 1 + trial % 64, 90);
		draw_counters(&seed, right, COUNT, 1 + trial % 59, 90);
		for (int i = 0; i < COUNT; i++)
			expected += (__int128) left[i] * right[i];
		assert_wide_is(gms_wide_dot(left, right, COUNT), expected);
	}
}

static void
sums_go_past_128_bits(void **state)
{
	int64_t least[COUNT];

	for (int i = 0; i < COUNT; i++)
		least[i] = INT64_MIN;
	assert_true(gms_wide_to_double(gms_wide_dot(least, least, COUNT)) == ldexp(COUNT, 126));
	assert_true(gms_wide_to_double(gms_wide_shift(gms_wide(-3), 180)) == ldexp(-3, 180));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(products_and_their_changes_are_exact),
		cmocka_unit_test(inner_products_are_exact),
		cmocka_unit_test(sums_go_past_128_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
