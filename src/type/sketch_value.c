#include "type/sketch_value.h"

#include "access/htup_details.h"

GmsShape
sketch_checked_shape(int depth, int width)
{
	GmsShape shape = {depth, width, 0};

	if (!gms_shape_is_valid(shape))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("a sketch cannot have depth %d and width %d", depth, width),
			errdetail("Depth is from 1 to %d, width from 1 to %d, and their product at most %d.",
					  GMS_MAX_DEPTH, GMS_MAX_WIDTH, GMS_MAX_COUNTERS));
	return shape;
}

void
sketch_check_overflow(bool overflowed)
{
	if (unlikely(overflowed))
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("sketch counter out of range"),
				errdetail("A counter, which is a sum of weights, must fit in a bigint."),
				errhint("Scale the weights down."));
}

GmsBuffer
sketch_begin_value(void)
{
	GmsBuffer buffer = {0};

	gms_put_fixed(&buffer, 0, VARHDRSZ);
	return buffer;
}

Datum
sketch_finish_value(GmsBuffer *buffer)
{
	SET_VARSIZE(buffer->data, buffer->length);
	return PointerGetDatum(buffer->data);
}

Datum
sketch_from_counters(GmsShape shape, int64 seed, const char *family, const int64 *counters)
{
	GmsBuffer buffer = sketch_begin_value();

	gms_sketch_write_header(&buffer, &(GmsSketchHeader){shape, seed, family, strlen(family)});
	gms_counters_encode(&buffer, (const int64_t *) counters, gms_shape_counters(shape));
	return sketch_finish_value(&buffer);
}

Datum
sketch_from_state(GmsSketch *sketch)
{
	GmsBuffer buffer = sketch_begin_value();

	gms_sketch_write_header(&buffer, &sketch->header);
	sketch_check_overflow(!gms_sketch_write_counters(&buffer, sketch));
	return sketch_finish_value(&buffer);
}

static void
check_stored(const char *problem)
{
	if (problem)
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("cannot read a stored sketch"),
				errdetail_internal("%s", problem));
}

StoredSketch
sketch_open(Datum value)
{
	struct varlena *bytes = PG_DETOAST_DATUM_PACKED(value);
	StoredSketch stored = {.counters = gms_reader(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes))};

	check_stored(gms_sketch_read_header(&stored.counters, &stored.header));
	return stored;
}

void
sketch_add_stored(GmsSketch *sketch, StoredSketch stored, int sign)
{
	check_stored(gms_sketch_read_counters(&stored.counters, sketch, sign));
	sketch_check_overflow(sketch->counters.overflowed);
}

GmsSketch
sketch_read(StoredSketch stored)
{
	GmsSketch sketch = gms_sketch_empty(stored.header);

	sketch_add_stored(&sketch, stored, 1);
	return sketch;
}

char *
sketch_family(const GmsSketchHeader *header)
{
	return pnstrdup(header->family, header->family_length);
}

static void
check_same(const char *action, const char *property, int64 left, int64 right)
{
	if (left != right)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot %s sketches of different %ss", action, property),
				errdetail("The left sketch has %s %lld and the right has %s %lld.", property,
						  (long long) left, property, (long long) right),
				errhint("Build both with the same depth, width and seed."));
}

void
sketch_check_compatible(const GmsSketchHeader *left, const GmsSketchHeader *right,
						const char *action)
{
	check_same(action, "depth", left->shape.depth, right->shape.depth);
	check_same(action, "width", left->shape.width, right->shape.width);
	check_same(action, "seed", left->seed, right->seed);
	if (left->family_length != right->family_length ||
		memcmp(left->family, right->family, left->family_length) != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot %s sketches of different key families", action),
				errdetail("The left sketch has %s keys and the right has %s keys.",
						  sketch_family(left), sketch_family(right)),
				errhint("Cast both keys to one type."));
}
