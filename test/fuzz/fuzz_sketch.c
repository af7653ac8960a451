/* Whatever the sketch parsers accept is canonical, survives both round trips, and can be used. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sketch_format.h"

/* A valid start, so that the fuzzer spends its time on the counters too. */
static const char text_header[] = "v1 depth=3 width=30 seed=0 keys=text counters=";

static void
require(bool condition)
{
	if (!condition)
		abort();
}

static void
require_same(const GmsBuffer *expected, GmsBuffer *actual)
{
	require(actual->length == expected->length);
	require(memcmp(actual->data, expected->data, expected->length) == 0);
	gms_buffer_free(actual);
}

static void
check_arithmetic(GmsSketchHeader header, GmsReader counters)
{
	GmsSketch sketch = gms_sketch_empty(header);
	GmsReader again = counters;

	require(!gms_sketch_read_counters(&counters, &sketch, 1));
	require(!sketch.counters.overflowed);
	require(gms_sketch_join_size(&sketch, &sketch) >= 0);
	require(isfinite(gms_sketch_frequency(&sketch, (uint64_t) header.seed)));

	require(!gms_sketch_read_counters(&again, &sketch, -1));
	gms_counters_tidy(&sketch.counters);
	require(!sketch.counters.overflowed);
	require(gms_sketch_join_size(&sketch, &sketch) == 0);
	gms_sketch_free(&sketch);
}

static void
check_accepted(const GmsBuffer *stored)
{
	GmsReader in = gms_reader(stored->data, stored->length);
	GmsSketchHeader header;
	GmsBuffer text = {0};
	GmsBuffer again = {0};

	require(!gms_sketch_parse_binary(&again, stored->data, stored->length));
	require_same(stored, &again);

	require(!gms_sketch_read_header(&in, &header));
	gms_sketch_print(&text, &header, in);
	require(!gms_sketch_parse_text(&again, (const char *) text.data));
	require_same(stored, &again);
	gms_buffer_free(&text);

	check_arithmetic(header, in);
}

static void
try_binary(const uint8_t *data, size_t size)
{
	GmsBuffer stored = {0};

	if (!gms_sketch_parse_binary(&stored, data, size))
		check_accepted(&stored);
	gms_buffer_free(&stored);
}

/* The text gets an allocation of its exact size, so that reading past its end is caught. */
static void
try_text(const char *prefix, const uint8_t *data, size_t size)
{
	size_t start = strlen(prefix);
	char *text = calloc(start + size + 1, 1);
	GmsBuffer stored = {0};

	memcpy(text, prefix, start + 1);
	memcpy(text + start, data, size);
	if (!gms_sketch_parse_text(&stored, text))
		check_accepted(&stored);
	gms_buffer_free(&stored);
	free(text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	try_binary(data, size);
	try_text("", data, size);
	try_text(text_header, data, size);
	return 0;
}
