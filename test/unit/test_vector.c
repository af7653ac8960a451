/* Every vector path gives the bits that one-at-a-time arithmetic gives. */
#include "unit_test.h"

#include "core/vector.h"

#define MOST 300
#define TRIALS 2000

typedef struct Sample
{
	size_t count;
	int64_t left[MOST];
	int64_t right[MOST];
} Sample;

static void
check_sums(const Sample *sample, int sign)
{
	int64_t expected[MOST];
	int64_t dense[MOST];
	int64_t unpacked[MOST];
	bool exact = true;
	GmsBuffer packed = {0};
	GmsReader reader;

	for (size_t i = 0; i < sample->count; i++)
	{
		__int128 sum = (__int128) sample->left[i] + (__int128) sign * sample->right[i];

		expected[i] = (int64_t) sum;
		exact &= expected[i] == sum;
	}
	memcpy(dense, sample->left, sizeof dense);
	assert_int_equal(
		(sign > 0 ? gms_vector_add : gms_vector_subtract)(dense, sample->right, sample->count),
		exact);
	assert_memory_equal(dense, expected, sample->count * sizeof(int64_t));

	memcpy(unpacked, sample->left, sizeof unpacked);
	gms_vector_pack(&packed, sample->right, sample->count);
	reader = gms_reader(packed.data, packed.length);
	assert_int_equal(gms_vector_add_packed(unpacked, &reader, sample->count, sign), exact);
	assert_true(gms_finished(&reader));
	assert_memory_equal(unpacked, expected, sample->count * sizeof(int64_t));

	reader = gms_reader(packed.data, packed.length);
	gms_vector_unpack(unpacked, &reader, sample->count);
	assert_true(gms_finished(&reader));
	assert_memory_equal(unpacked, sample->right, sample->count * sizeof(int64_t));
	gms_buffer_free(&packed);
}

/* Sixteen running sums, then the tail. Being volatile keeps the compiler to scalar instructions. */
static void
check_dot(const Sample *sample)
{
	volatile double lanes[16] = {0};
	size_t whole = sample->count / 16 * 16;
	double expected = 0;
	double actual = gms_vector_dot(sample->left, sample->right, sample->count);

	for (size_t i = 0; i < whole; i++)
		lanes[i % 16] += (double) sample->left[i] * (double) sample->right[i];
	for (size_t lane = 0; lane < 16; lane++)
		expected += lanes[lane];
	for (size_t i = whole; i < sample->count; i++)
		expected += (double) sample->left[i] * (double) sample->right[i];
	assert_memory_equal(&actual, &expected, sizeof actual);
}

static void
check_packed_bytes_and_zeros(const Sample *sample, GmsVectorPath path)
{
	GmsBuffer portable = {0};
	GmsBuffer actual = {0};
	size_t nonzero = 0;

	gms_vector_use(GMS_VECTOR_PORTABLE);
	gms_vector_pack(&portable, sample->left, sample->count);
	gms_vector_use(path);
	gms_vector_pack(&actual, sample->left, sample->count);
	assert_int_equal(actual.length, portable.length);
	assert_memory_equal(actual.data, portable.data, actual.length);
	gms_buffer_free(&portable);
	gms_buffer_free(&actual);

	for (size_t i = 0; i < sample->count; i++)
		nonzero += sample->left[i] ? 1 : 0;
	assert_int_equal(gms_vector_count_nonzero(sample->left, sample->count), nonzero);
}

static void
path_matches_scalar_arithmetic(void **state)
{
	GmsVectorPath path = *(GmsVectorPath *) *state;
	uint64_t random = 0;
	Sample sample = {0};

	if (!gms_vector_use(path))
		skip();
	for (int trial = 0; trial < TRIALS; trial++)
	{
		int bits = trial % 3 ? 1 + trial % 64 : 64;
		unsigned percent = trial % 5 ? 90 : 1;

		sample.count = draw_bits(&random) % MOST;
		draw_counters(&random, sample.left, sample.count, bits, percent);
		draw_counters(&random, sample.right, sample.count, 1 + trial / 3 % 64, percent);
		check_sums(&sample, 1);
		check_sums(&sample, -1);
		check_dot(&sample);
		check_packed_bytes_and_zeros(&sample, path);
	}
}

int
main(void)
{
	GmsVectorPath paths[] = {GMS_VECTOR_PORTABLE, GMS_VECTOR_AVX2, GMS_VECTOR_AVX512};
	const struct CMUnitTest tests[] = {
		{"portable", path_matches_scalar_arithmetic, NULL, NULL, &paths[0]},
		{"avx2", path_matches_scalar_arithmetic, NULL, NULL, &paths[1]},
		{"avx512", path_matches_scalar_arithmetic, NULL, NULL, &paths[2]},
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
