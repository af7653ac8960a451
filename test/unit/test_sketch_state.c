/* Whichever form a sketch takes in memory, it equals a plain array updated one cell at a time. */
#include "unit_test.h"

#include "core/estimate.h"
#include "core/sketch_format.h"

#define TRIALS 400
#define MOST_KEYS 3000

typedef struct Pair
{
	GmsSketch sketch;
	int64_t *model;
} Pair;

static GmsSketchHeader
draw_header(uint64_t *random)
{
	static const int widths[] = {1, 3, 64, 100, 256, 1000, GMS_DEFAULT_WIDTH};
	GmsShape shape = {1 + (int) (draw_bits(random) % 8), 0, 0};

	shape.width = widths[draw_bits(random) % LENGTH_OF(widths)];
	return (GmsSketchHeader){shape, 0, "text", 4};
}

static void
add_to_model(int64_t *model, GmsShape shape, GmsUpdate update)
{
	for (int row = 0; row < shape.depth; row++)
	{
		GmsCell cell = gms_cell(update.hash, row, shape.width);

		assert_in_range(cell.column, 0, shape.width - 1);
		model[row * shape.width + cell.column] += cell.sign * update.weight;
	}
}

/* Keys repeat and cancel, and some have the hash 0, which marks a free slot. */
static void
add_random_keys(uint64_t *random, Pair *pair)
{
	size_t count = draw_bits(random) % (MOST_KEYS >> draw_bits(random) % 10);
	uint64_t distinct = 1 + draw_bits(random) % MOST_KEYS;
	int64_t spread = (int64_t[]){0, 0, 2, 1000}[draw_bits(random) % 4];

	for (size_t i = 0; i < count; i++)
	{
		uint64_t key = draw_bits(random) % distinct;
		GmsUpdate update = {key ? draw_bits(&key) : 0,
							1 - (int64_t) (draw_bits(random) % (uint64_t) (spread + 1))};

		if (update.weight != 1 || !gms_sketch_try_queue(&pair->sketch, update.hash))
			gms_sketch_add_key(&pair->sketch, update.hash, update.weight);
		add_to_model(pair->model, pair->sketch.header.shape, update);
	}
}

static Pair
draw_pair(uint64_t *random, GmsSketchHeader header)
{
	Pair pair = {gms_sketch_empty(header),
				 test_calloc(gms_shape_counters(header.shape), sizeof(int64_t))};

	add_random_keys(random, &pair);
	return pair;
}

static void
free_pair(Pair *pair)
{
	gms_sketch_free(&pair->sketch);
	test_free(pair->model);
}

static GmsBuffer
encoded(Pair *pair)
{
	GmsBuffer buffer = {0};

	assert_true(gms_sketch_write_counters(&buffer, &pair->sketch));
	return buffer;
}

static void
assert_matches_model(Pair *pair)
{
	GmsBuffer actual = encoded(pair);
	GmsBuffer expected = {0};

	gms_counters_encode(&expected, pair->model, pair->sketch.counters.count);
	assert_int_equal(actual.length, expected.length);
	assert_memory_equal(actual.data, expected.data, actual.length);
	gms_buffer_free(&actual);
	gms_buffer_free(&expected);
}

static void
add_encoded(GmsSketch *sketch, GmsBuffer buffer, int sign)
{
	GmsReader in = gms_reader(buffer.data, buffer.length);

	assert_null(gms_sketch_read_counters(&in, sketch, sign));
}

static void
keys_and_sums_match_the_model(void **state)
{
	uint64_t random = 0;

	for (int trial = 0; trial < TRIALS; trial++)
	{
		GmsSketchHeader header = draw_header(&random);
		Pair sum = draw_pair(&random, header);
		Pair term = draw_pair(&random, header);
		GmsBuffer bytes = encoded(&term);
		int sign = trial % 2 ? 1 : -1;

		assert_matches_model(&sum);
		add_random_keys(&random, &sum);
		add_encoded(&sum.sketch, bytes, sign);
		for (size_t i = 0; i < sum.sketch.counters.count; i++)
			sum.model[i] += sign * term.model[i];
		add_random_keys(&random, &sum);
		assert_matches_model(&sum);
		gms_buffer_free(&bytes);
		free_pair(&sum);
		free_pair(&term);
	}
}

static int
compare_doubles(const void *left, const void *right)
{
	return (*(const double *) left > *(const double *) right) -
		   (*(const double *) left < *(const double *) right);
}

static double
model_join_size(const int64_t *left, const int64_t *right, GmsShape shape)
{
	double products[GMS_MAX_DEPTH] = {0};

	for (int i = 0; i < shape.depth * shape.width; i++)
		products[i / shape.width] += (double) (left[i] * right[i]);
	qsort(products, shape.depth, sizeof(double), compare_doubles);
	return (products[(shape.depth - 1) / 2] + products[shape.depth / 2]) / 2;
}

static void
every_way_to_a_join_size_matches_the_model(void **state)
{
	uint64_t random = 1000000;
	int packed_joins = 0;

	for (int trial = 0; trial < TRIALS; trial++)
	{
		GmsSketchHeader header = draw_header(&random);
		Pair pairs[2] = {draw_pair(&random, header), draw_pair(&random, header)};
		GmsBuffer bytes[2] = {encoded(&pairs[0]), encoded(&pairs[1])};
		GmsSketch read[2] = {gms_sketch_empty(header), gms_sketch_empty(header)};
		double expected = model_join_size(pairs[0].model, pairs[1].model, header.shape);
		double packed;

		add_encoded(&read[0], bytes[0], 1);
		add_encoded(&read[1], bytes[1], 1);
		assert_true(gms_sketch_join_size(&read[0], &read[1]) == expected);
		assert_true(gms_join_size(pairs[0].model, pairs[1].model, header.shape) == expected);
		if (gms_packed_join_size(gms_reader(bytes[0].data, bytes[0].length),
								 gms_reader(bytes[1].data, bytes[1].length), header.shape, &packed))
		{
			assert_true(packed == expected);
			packed_joins++;
		}
		for (int side = 0; side < 2; side++)
		{
			gms_sketch_free(&read[side]);
			gms_buffer_free(&bytes[side]);
			free_pair(&pairs[side]);
		}
	}
	assert_true(packed_joins > 0);
}

static void
a_batch_equals_its_updates_one_by_one(void **state)
{
	uint64_t random = 2000000;

	for (int trial = 0; trial < TRIALS; trial++)
	{
		GmsShape shape = draw_header(&random).shape;
		size_t size = gms_shape_counters(shape) * sizeof(int64_t);
		int64_t *actual = test_calloc(size, 1);
		int64_t *expected = test_calloc(size, 1);
		GmsUpdate updates[50];
		size_t count = draw_bits(&random) % LENGTH_OF(updates);

		for (size_t i = 0; i < count; i++)
		{
			updates[i].hash = draw_bits(&random);
			updates[i].weight = (int32_t) draw_bits(&random);
			add_to_model(expected, shape, updates[i]);
		}
		gms_sketch_update(actual, shape, updates, count);
		assert_memory_equal(actual, expected, size);
		test_free(actual);
		test_free(expected);
	}
}

/* The last weights wait in the queue, or in the table of keys, until the sketch is written. */
static void
overflow_is_noticed_in_every_form(void **state)
{
	for (int width = 1; width <= GMS_DEFAULT_WIDTH; width *= 64)
	{
		GmsSketch sketch = gms_sketch_empty((GmsSketchHeader){{3, width, 0}, 0, "text", 4});
		GmsBuffer out = {0};

		gms_sketch_add_key(&sketch, 42, INT64_MAX);
		assert_true(gms_sketch_write_counters(&out, &sketch));
		gms_sketch_add_key(&sketch, 42, 1);
		gms_sketch_add_key(&sketch, 42, 1);
		assert_false(gms_sketch_write_counters(&out, &sketch));
		gms_buffer_free(&out);
		gms_sketch_free(&sketch);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keys_and_sums_match_the_model),
		cmocka_unit_test(every_way_to_a_join_size_matches_the_model),
		cmocka_unit_test(a_batch_equals_its_updates_one_by_one),
		cmocka_unit_test(overflow_is_noticed_in_every_form),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
