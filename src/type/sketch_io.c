/* Text and binary I/O of sketches, and the type's modifier. */
#include "type/sketch_value.h"

#include "libpq/pqformat.h"
#include "utils/array.h"

/* A typmod is depth * TYPMOD_BASE + width. */
#define TYPMOD_BASE (2 * GMS_MAX_WIDTH)

static GmsShape
typmod_shape(int32 typmod)
{
	return (GmsShape){typmod / TYPMOD_BASE, typmod % TYPMOD_BASE, 0};
}

static Datum
checked_against_typmod(Datum value, int32 typmod)
{
	GmsShape expected = typmod_shape(typmod);
	GmsShape actual;

	if (typmod < 0)
		return value;
	actual = sketch_open(value).header.shape;
	if (actual.depth != expected.depth || actual.width != expected.width)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a sketch of depth %d and width %d does not fit type sketch(%d,%d)",
					   actual.depth, actual.width, expected.depth, expected.width),
				errhint("Give sketch_agg the same depth and width."));
	return value;
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_in);
Datum
gmsketch_sketch_in(PG_FUNCTION_ARGS)
{
	GmsBuffer buffer = sketch_begin_value();
	const char *problem = gms_sketch_parse_text(&buffer, PG_GETARG_CSTRING(0));

	if (problem)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid input syntax for type sketch"), errdetail_internal("%s", problem));
	return checked_against_typmod(sketch_finish_value(&buffer), PG_GETARG_INT32(2));
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_out);
Datum
gmsketch_sketch_out(PG_FUNCTION_ARGS)
{
	StoredSketch stored = sketch_open(PG_GETARG_DATUM(0));
	GmsBuffer buffer = {0};

	gms_sketch_print(&buffer, &stored.header, stored.counters);
	PG_RETURN_CSTRING((char *) buffer.data);
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_recv);
Datum
gmsketch_sketch_recv(PG_FUNCTION_ARGS)
{
	StringInfo message = (StringInfo) PG_GETARG_POINTER(0);
	int size = message->len - message->cursor;
	GmsBuffer buffer = sketch_begin_value();
	const char *problem = gms_sketch_parse_binary(&buffer, pq_getmsgbytes(message, size), size);

	if (problem)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("invalid binary value for type sketch"), errdetail_internal("%s", problem));
	return checked_against_typmod(sketch_finish_value(&buffer), PG_GETARG_INT32(2));
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_send);
Datum
gmsketch_sketch_send(PG_FUNCTION_ARGS)
{
	PG_RETURN_BYTEA_P(PG_GETARG_BYTEA_P_COPY(0));
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_typmod_in);
Datum
gmsketch_sketch_typmod_in(PG_FUNCTION_ARGS)
{
	int count;
	int32 *modifiers = ArrayGetIntegerTypmods(PG_GETARG_ARRAYTYPE_P(0), &count);
	GmsShape shape;

	if (count != 2)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("type sketch takes a depth and a width"),
			errhint("The default shape is sketch(%d,%d).", GMS_DEFAULT_DEPTH, GMS_DEFAULT_WIDTH));
	shape = sketch_checked_shape(modifiers[0], modifiers[1]);
	PG_RETURN_INT32(shape.depth * TYPMOD_BASE + shape.width);
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_typmod_out);
Datum
gmsketch_sketch_typmod_out(PG_FUNCTION_ARGS)
{
	GmsShape shape = typmod_shape(PG_GETARG_INT32(0));

	PG_RETURN_CSTRING(psprintf("(%d,%d)", shape.depth, shape.width));
}

PG_FUNCTION_INFO_V1(gmsketch_sketch_coerce);
Datum
gmsketch_sketch_coerce(PG_FUNCTION_ARGS)
{
	return checked_against_typmod(PointerGetDatum(PG_GETARG_VARLENA_PP(0)), PG_GETARG_INT32(1));
}
