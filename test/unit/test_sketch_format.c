/* The sketch parsers accept what is written, refuse what is cut short, and survive any damage. */
#include "unit_test.h"

#include "core/sketch_format.h"

#define TRIALS 500
#define MOST_WIDTH 150
#define MOST_DEPTH 3

static GmsBuffer
draw_stored(uint64_t *random)
{
	static const char family[] = "(number,text[])";
	int64_t counters[MOST_DEPTH * MOST_WIDTH];
	GmsSketchHeader header = {.family = family, .family_length = strlen(family)};
	int bits = 1 + (int) (draw_bits(random) % 64);
	unsigned percent = draw_bits(random) % 60;
	GmsBuffer stored = {0};

	header.shape.depth = 1 + (int) (draw_bits(random) % MOST_DEPTH);
	header.shape.width = 1 + (int) (draw_bits(random) % MOST_WIDTH);
	draw_counters(random, &header.seed, 1, 64, 90);
	draw_counters(random, counters, gms_shape_counters(header.shape), bits, percent);
	gms_sketch_write_header(&stored, &header);
	gms_counters_encode(&stored, counters, gms_shape_counters(header.shape));
	return stored;
}

static GmsBuffer
printed(GmsBuffer stored)
{
	GmsReader in = gms_reader(stored.data, stored.length);
	GmsSketchHeader header;
	GmsBuffer text = {0};

	assert_null(gms_sketch_read_header(&in, &header));
	gms_sketch_print(&text, &header, in);
	return text;
}

/* Parses a copy of exactly this size, so that the sanitizer sees any read past its end. */
static bool
parse(GmsBuffer *out, const uint8_t *bytes, size_t size, bool is_text)
{
	char *copy = calloc(size + is_text + (size == 0), 1);
	const char *problem;

	memcpy(copy, bytes, size);
	out->length = 0;
	problem = is_text ? gms_sketch_parse_text(out, copy) : gms_sketch_parse_binary(out, copy, size);
	free(copy);
	return !problem;
}

static void
assert_round_trips(GmsBuffer stored)
{
	GmsBuffer forms[2] = {stored, printed(stored)};
	GmsBuffer parsed = {0};

	for (int is_text = 0; is_text < 2; is_text++)
	{
		assert_true(parse(&parsed, forms[is_text].data, forms[is_text].length, is_text));
		assert_int_equal(parsed.length, stored.length);
		assert_memory_equal(parsed.data, stored.data, stored.length);
	}
	gms_buffer_free(&parsed);
	gms_buffer_free(&forms[1]);
}

static void
assert_only_the_whole_is_accepted(uint64_t *random, GmsBuffer *form, bool is_text)
{
	GmsBuffer parsed = {0};

	form->length -= is_text;
	assert_false(parse(&parsed, form->data, form->length - 1, is_text));
	for (int cut = 0; cut < 20; cut++)
		assert_false(parse(&parsed, form->data, draw_bits(random) % form->length, is_text));
	gms_put_bytes(form, "00", 2);
	assert_false(parse(&parsed, form->data, form->length, is_text));
	gms_buffer_free(&parsed);
	gms_buffer_free(form);
}

static void
whole_values_round_trip_and_parts_are_refused(void **state)
{
	uint64_t random = 0;

	for (int trial = 0; trial < TRIALS; trial++)
	{
		GmsBuffer stored = draw_stored(&random);
		GmsBuffer text = printed(stored);

		assert_round_trips(stored);
		assert_only_the_whole_is_accepted(&random, &stored, false);
		assert_only_the_whole_is_accepted(&random, &text, true);
	}
}

static void
damage_is_refused_or_gives_a_sound_value(void **state)
{
	uint64_t random = 1000000;
	int accepted = 0;

	for (int trial = 0; trial < 10 * TRIALS; trial++)
	{
		bool is_text = trial % 2;
		GmsBuffer forms[2] = {draw_stored(&random)};
		GmsBuffer parsed = {0};
		GmsBuffer *form = &forms[is_text];
		size_t place;

		forms[1] = printed(forms[0]);
		/* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): no form is empty */
		place = draw_bits(&random) % form->length;
		form->data[place] ^= 1 << draw_bits(&random) % 8;
		if (parse(&parsed, form->data, form->length, is_text))
		{
			assert_round_trips(parsed);
			accepted++;
		}
		gms_buffer_free(&forms[0]);
		gms_buffer_free(&forms[1]);
		gms_buffer_free(&parsed);
	}
	assert_in_range(accepted, TRIALS, 9 * TRIALS);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(whole_values_round_trip_and_parts_are_refused),
		cmocka_unit_test(damage_is_refused_or_gives_a_sound_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
