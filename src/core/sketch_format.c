#include "core/sketch_format.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_LABEL_BYTES 96
#define SPACES " \t\r\n"

static const char bad_version[] = "The format version is not one that this release reads.";
static const char bad_shape[] = "The depth or width is out of range.";

void
gms_sketch_write_header(GmsBuffer *out, const GmsSketchHeader *header)
{
	gms_put_varint(out, GMS_SKETCH_VERSION);
	gms_put_varint(out, (uint64_t) header->shape.depth);
	gms_put_varint(out, (uint64_t) header->shape.width);
	gms_put_signed(out, header->seed);
	gms_put_varint(out, header->family_length);
	gms_put_bytes(out, header->family, header->family_length);
}

static bool
family_is_valid(const char *family, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if ((family[i] < 'a' || family[i] > 'z') &&
			(family[i] == '\0' || !strchr("0123456789_,()[]<>", family[i])))
			return false;
	return length >= 1 && length <= GMS_MAX_FAMILY_LENGTH;
}

static bool
set_shape(GmsShape *shape, uint64_t depth, uint64_t width)
{
	*shape = (GmsShape){(int) depth, (int) width, 0};
	return depth <= GMS_MAX_DEPTH && width <= GMS_MAX_WIDTH && gms_shape_is_valid(*shape);
}

const char *
gms_sketch_read_header(GmsReader *in, GmsSketchHeader *header)
{
	uint64_t depth;
	uint64_t width;

	if (gms_get_varint(in) != GMS_SKETCH_VERSION)
		return bad_version;
	depth = gms_get_varint(in);
	width = gms_get_varint(in);
	header->seed = gms_get_signed(in);
	header->family_length = gms_get_bounded(in, SIZE_MAX);
	header->family = (const char *) gms_get_bytes(in, header->family_length);
	if (in->failed)
		return "The header is incomplete.";
	if (!set_shape(&header->shape, depth, width))
		return bad_shape;
	if (!family_is_valid(header->family, header->family_length))
		return "The key family is malformed.";
	return NULL;
}

const char *
gms_sketch_read_counters(GmsReader *in, GmsSketch *sketch, int sign)
{
	sketch->weighted = true;
	gms_counters_read(&sketch->counters, in, sign);
	if (in->failed)
		return "The counters are malformed or incomplete.";
	return gms_finished(in) ? NULL : "There is data after the last counter.";
}

/* Writing the sketch anew, and not copying it, gives every spelling of a value the same bytes. */
const char *
gms_sketch_parse_binary(GmsBuffer *out, const void *bytes, size_t size)
{
	GmsReader in = gms_reader(bytes, size);
	GmsSketchHeader header;
	GmsSketch sketch;
	const char *problem = gms_sketch_read_header(&in, &header);

	if (problem)
		return problem;
	sketch = gms_sketch_empty(header);
	problem = gms_sketch_read_counters(&in, &sketch, 1);
	if (!problem)
	{
		gms_buffer_reserve(out, size);
		gms_sketch_write_header(out, &header);
		gms_sketch_write_counters(out, &sketch);
	}
	gms_sketch_free(&sketch);
	return problem;
}

static bool
take_label(const char **text, const char *label)
{
	*text += strspn(*text, SPACES);
	if (strncmp(*text, label, strlen(label)) != 0)
		return false;
	*text += strlen(label);
	return true;
}

static bool
take_integer(const char **text, const char *label, int64_t *value)
{
	char *end;

	if (!take_label(text, label))
		return false;
	errno = 0;
	*value = strtoll(*text, &end, 10);
	if (errno != 0 || end == *text || strspn(end, SPACES) == 0)
		return false;
	*text = end;
	return true;
}

static const char *
take_header(const char **text, GmsSketchHeader *header)
{
	static const char bad_syntax[] =
		"The form is \"v1 depth=D width=W seed=S keys=FAMILY counters=HEX\".";
	int64_t version;
	int64_t depth;
	int64_t width;

	if (!take_integer(text, "v", &version))
		return bad_syntax;
	if (version != GMS_SKETCH_VERSION)
		return bad_version;
	if (!take_integer(text, "depth=", &depth) || !take_integer(text, "width=", &width) ||
		!take_integer(text, "seed=", &header->seed) || !take_label(text, "keys="))
		return bad_syntax;
	header->family = *text;
	header->family_length = strcspn(*text, SPACES);
	*text += header->family_length;
	if (!take_label(text, "counters="))
		return bad_syntax;
	return set_shape(&header->shape, (uint64_t) depth, (uint64_t) width) ? NULL : bad_shape;
}

static bool
put_from_hex(GmsBuffer *out, const char *text)
{
	/* A digit's value, under a bit that marks it as a digit. */
	static const uint8_t digits[256] = {['0'] = 16, 17, 18,			19, 20, 21, 22, 23,
										24,			25, ['A'] = 26, 27, 28, 29, 30, 31,
										['a'] = 26, 27, 28,			29, 30, 31};
	size_t most = strlen(text) / 2;
	uint8_t *bytes = gms_buffer_reserve(out, most);
	size_t size = 0;

	for (; size < most; size++, text += 2)
	{
		unsigned high = digits[(uint8_t) text[0]];
		unsigned low = digits[(uint8_t) text[1]];

		if (!(high & low & 16))
			break;
		bytes[size] = (uint8_t) (high << 4 | (low & 15));
	}
	out->length += size;
	return text[strspn(text, SPACES)] == '\0';
}

const char *
gms_sketch_parse_text(GmsBuffer *out, const char *text)
{
	GmsSketchHeader header;
	GmsBuffer binary = {0};
	const char *problem = take_header(&text, &header);

	if (problem)
		return problem;
	gms_sketch_write_header(&binary, &header);
	if (put_from_hex(&binary, text))
		problem = gms_sketch_parse_binary(out, binary.data, binary.length);
	else
		problem = "The counters are not pairs of hexadecimal digits.";
	gms_buffer_free(&binary);
	return problem;
}

void
gms_sketch_print(GmsBuffer *out, const GmsSketchHeader *header, GmsReader counters)
{
	static const char digits[] = "0123456789abcdef";
	size_t most = MOST_LABEL_BYTES + header->family_length + 2 * gms_remaining(&counters);
	char *text = (char *) gms_buffer_reserve(out, most);

	text += snprintf(text, most, "v%d depth=%d width=%d seed=%" PRId64 " keys=%.*s counters=",
					 GMS_SKETCH_VERSION, header->shape.depth, header->shape.width, header->seed,
					 (int) header->family_length, header->family);
	for (const uint8_t *next = counters.next; next < counters.end; next++)
	{
		uint8_t byte = *next;

		*text++ = digits[byte >> 4];
		*text++ = digits[byte & 15];
	}
	*text++ = '\0';
	out->length = (size_t) ((uint8_t *) text - out->data);
}
