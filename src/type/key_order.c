#include "type/key_order.h"

#include <math.h>

#include "common/int.h"
#include "lib/stringinfo.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/float.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/sortsupport.h"
#include "utils/timestamp.h"
#include "utils/typcache.h"

#include "compat.h"

/* Within a family, the wider type comes later. */
static const KeyOrder orders[] = {
	{INT2OID, "number", PG_INT16_MIN, PG_INT16_MAX},
	{INT4OID, "number", PG_INT32_MIN, PG_INT32_MAX},
	{INT8OID, "number", PG_INT64_MIN, PG_INT64_MAX},
	{NUMERICOID, "number", 0, 0},
	{FLOAT4OID, "float", 0, 0},
	{FLOAT8OID, "float", 0, 0},
	{DATEOID, "timestamp", DATETIME_MIN_JULIAN - POSTGRES_EPOCH_JDATE,
	 DATE_END_JULIAN - POSTGRES_EPOCH_JDATE - 1},
	{TIMESTAMPOID, "timestamp", MIN_TIMESTAMP, END_TIMESTAMP - 1},
	{TIMESTAMPTZOID, "timestamptz", MIN_TIMESTAMP, END_TIMESTAMP - 1}};

const KeyOrder *
key_order_find(Oid base_type)
{
	for (size_t i = 0; i < lengthof(orders); i++)
		if (orders[i].type == base_type)
			return &orders[i];
	return NULL;
}

const KeyOrder *
key_order_of(Oid type)
{
	const KeyOrder *order = key_order_find(getBaseType(type));

	if (order)
		return order;
	if (!OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("could not identify an ordering operator for type %s", format_type_be(type)),
				errhint("Ranges need a key that is a number, a date or a timestamp."));
	ereport(
		ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		errmsg("ranges need a key that is a number, a date or a timestamp, not %s",
			   format_type_be(type)),
		errhint("monitor_range counts a range of any ordered key, if it is declared in advance."));
}

const KeyOrder *
key_order_wider(const KeyOrder *left, const KeyOrder *right)
{
	return Max(left, right);
}

static SortSupport
numeric_sorting(void)
{
	static SortSupportData sorting;

	if (unlikely(!sorting.abbrev_converter))
	{
		sorting = (SortSupportData){.ssup_cxt = TopMemoryContext, .abbreviate = true};
		DirectFunctionCall1(numeric_sortsupport, PointerGetDatum(&sorting));
	}
	return &sorting;
}

static OrderedKey
ordered_of_numeric(Numeric value)
{
	SortSupport sorting = numeric_sorting();

	return (OrderedKey){(int64) sorting->abbrev_converter(NumericGetDatum(value), sorting), value};
}

OrderedKey
ordered_widen(const KeyOrder *from, const KeyOrder *to, OrderedKey key)
{
	if (from != to && key_order_is_numeric(to))
		return ordered_of_numeric(int64_to_numeric(key.ordinal));
	if (from != to && from->type == DATEOID)
		return ordered_from_datum(to,
								  DirectFunctionCall1(date_timestamp, ordered_to_datum(from, key)));
	return key;
}

/* SQL has one zero, and one NaN that is above all else. */
static OrderedKey
ordered_of_double(double value)
{
	double magnitude = fabs(value);
	int64 bits;

	if (isnan(value))
		return (OrderedKey){.ordinal = PG_INT64_MAX};
	memcpy(&bits, &magnitude, sizeof bits);
	return (OrderedKey){.ordinal = value < 0 ? -bits : bits};
}

static double
double_of_ordered(OrderedKey key)
{
	uint64 bits = key.ordinal < 0 ? 0 - (uint64) key.ordinal : (uint64) key.ordinal;
	double magnitude;

	memcpy(&magnitude, &bits, sizeof magnitude);
	return key.ordinal < 0 ? -magnitude : magnitude;
}

OrderedKey
ordered_from_datum(const KeyOrder *order, Datum value)
{
	switch (order->type)
	{
		case INT2OID:
			return (OrderedKey){.ordinal = DatumGetInt16(value)};
		case INT4OID:
		case DATEOID:
			return (OrderedKey){.ordinal = DatumGetInt32(value)};
		case FLOAT4OID:
			return ordered_of_double(DatumGetFloat4(value));
		case FLOAT8OID:
			return ordered_of_double(DatumGetFloat8(value));
		case NUMERICOID:
			return ordered_of_numeric(DatumGetNumeric(value));
		default:
			return (OrderedKey){.ordinal = DatumGetInt64(value)};
	}
}

Datum
ordered_to_datum(const KeyOrder *order, OrderedKey key)
{
	switch (order->type)
	{
		case INT2OID:
			return Int16GetDatum((int16) key.ordinal);
		case INT4OID:
		case DATEOID:
			return Int32GetDatum((int32) key.ordinal);
		case FLOAT4OID:
			return Float4GetDatum((float4) double_of_ordered(key));
		case FLOAT8OID:
			return Float8GetDatum(double_of_ordered(key));
		case NUMERICOID:
			return NumericGetDatum(key.numeric);
		default:
			return Int64GetDatum(key.ordinal);
	}
}

OrderedKey
ordered_copy(const KeyOrder *order, OrderedKey key)
{
	if (key_order_is_numeric(order))
		key.numeric = DatumGetNumericCopy(NumericGetDatum(key.numeric));
	return key;
}

void
ordered_free(const KeyOrder *order, OrderedKey key)
{
	if (key_order_is_numeric(order))
		pfree(key.numeric);
}

int
ordered_compare_numerics(OrderedKey left, OrderedKey right)
{
	SortSupport sorting = numeric_sorting();

	if (left.ordinal != right.ordinal)
		return sorting->comparator((Datum) left.ordinal, (Datum) right.ordinal, sorting);
	return sorting->abbrev_full_comparator(NumericGetDatum(left.numeric),
										   NumericGetDatum(right.numeric), sorting);
}

static bool
is_finite_integer(const KeyOrder *order, int64 ordinal)
{
	return order->least <= ordinal && ordinal <= order->most;
}

static bool
is_value(const KeyOrder *order, int64 ordinal)
{
	if (key_order_is_float(order) || is_finite_integer(order, ordinal))
		return true;
	if (order->type == DATEOID)
		return DATE_NOT_FINITE(ordinal);
	return (order->type == TIMESTAMPOID || order->type == TIMESTAMPTZOID) &&
		   TIMESTAMP_NOT_FINITE(ordinal);
}

void
ordered_put(GmsBuffer *out, const KeyOrder *order, OrderedKey key)
{
	bytea *bytes;

	if (!key_order_is_numeric(order))
	{
		gms_put_signed(out, key.ordinal);
		return;
	}
	bytes = DatumGetByteaP(DirectFunctionCall1(numeric_send, NumericGetDatum(key.numeric)));
	gms_put_varint(out, VARSIZE(bytes) - VARHDRSZ);
	gms_put_bytes(out, VARDATA(bytes), VARSIZE(bytes) - VARHDRSZ);
	pfree(bytes);
}

static Numeric
get_numeric(GmsReader *in)
{
	int length = (int) gms_get_bounded(in, PG_INT32_MAX);
	StringInfoData bytes = {.data = (char *) gms_get_bytes(in, length), .len = length};

	if (in->failed)
		return int64_to_numeric(0);
	return DatumGetNumeric(DirectFunctionCall3(numeric_recv, PointerGetDatum(&bytes),
											   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

OrderedKey
ordered_get(GmsReader *in, const KeyOrder *order)
{
	int64 ordinal;

	if (key_order_is_numeric(order))
		return ordered_of_numeric(get_numeric(in));
	ordinal = gms_get_signed(in);
	in->failed |= !is_value(order, ordinal);
	return (OrderedKey){.ordinal = ordinal};
}

/* Infinite if it is too large for a double. */
static double
approximate(Numeric value)
{
	return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(value)));
}

double
ordered_distance(const KeyOrder *order, OrderedKey from, OrderedKey to)
{
	int64 difference;

	if (key_order_is_float(order))
		return double_of_ordered(to) - double_of_ordered(from);
	if (key_order_is_numeric(order))
	{
		if (!isfinite(approximate(from.numeric)) || !isfinite(approximate(to.numeric)))
			return get_float8_infinity();
		return approximate(DatumGetNumeric(DirectFunctionCall2(
			numeric_sub, NumericGetDatum(to.numeric), NumericGetDatum(from.numeric))));
	}
	if (!is_finite_integer(order, from.ordinal) || !is_finite_integer(order, to.ordinal))
		return get_float8_infinity();
	if (pg_sub_s64_overflow(to.ordinal, from.ordinal, &difference))
		return (double) to.ordinal - (double) from.ordinal;
	return (double) difference;
}

bool
ordered_shift(const KeyOrder *order, OrderedKey from, double distance, OrderedKey *to)
{
	if (!isfinite(distance) || !isfinite(ordered_distance(order, from, from)))
		return false;
	if (key_order_is_float(order))
	{
		double sum = double_of_ordered(from) + distance;

		*to = ordered_of_double(order->type == FLOAT4OID ? (float4) sum : sum);
		return isfinite(double_of_ordered(*to));
	}
	if (key_order_is_numeric(order))
	{
		*to = ordered_of_numeric(DatumGetNumeric(
			DirectFunctionCall2(numeric_add, NumericGetDatum(from.numeric),
								DirectFunctionCall1(float8_numeric, Float8GetDatum(distance)))));
		return true;
	}
	distance = rint(distance);
	return FLOAT8_FITS_IN_INT64(distance) &&
		   !pg_add_s64_overflow(from.ordinal, (int64) distance, &to->ordinal) &&
		   is_finite_integer(order, to->ordinal);
}
