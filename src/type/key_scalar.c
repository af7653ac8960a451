/*
 * The canonical bytes of scalar keys. Two types share a family only if SQL's = between them is an
 * equivalence that no setting affects: hence numbers apart from floats, which = would round them
 * to; timestamp apart from timestamptz; and char(n), whose padding = ignores in a varchar but not
 * in a text, apart from both.
 */
#include "type/key_part.h"

#include <math.h>
#include <sys/socket.h>

#include "access/htup_details.h"
#include "catalog/dependency.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "commands/extension.h"
#include "common/int.h"
#include "mb/pg_wchar.h"
#include "port/pg_bswap.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/date.h"
#include "utils/formatting.h"
#include "utils/inet.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"
#include "utils/uuid.h"
#include "utils/varbit.h"

#include "core/hash.h"

#define NUMERIC_BASE 10000
#define NUMERIC_SENT_NEGATIVE 0x4000
#define CANONICAL_NAN UINT64CONST(0x7ff8000000000000)

/* The binary form of a numeric, big-endian. Its digits have no leading or trailing zeros. */
typedef struct SentNumeric
{
	uint16 digit_count;
	uint16 weight;
	uint16 sign;
	uint16 display_scale;
	uint16 digits[FLEXIBLE_ARRAY_MEMBER];
} SentNumeric;

typedef struct ScalarType
{
	Oid type;
	const char *family;
	KeyPartHash hash;
} ScalarType;

static uint64
hash_int16(KeyPart *part, Datum value)
{
	return gms_hash_word((uint64) DatumGetInt16(value), part->context->seed);
}

static uint64
hash_int32(KeyPart *part, Datum value)
{
	return gms_hash_word((uint64) DatumGetInt32(value), part->context->seed);
}

static uint64
hash_int64(KeyPart *part, Datum value)
{
	return gms_hash_word((uint64) DatumGetInt64(value), part->context->seed);
}

static uint64
hash_byte(KeyPart *part, Datum value)
{
	return gms_hash_word(DatumGetUInt8(value), part->context->seed);
}

static bool
numeric_is_bigint(const SentNumeric *number, int64 *integer)
{
	int digit_count = pg_ntoh16(number->digit_count);
	int weight = (int16) pg_ntoh16(number->weight);
	int sign = pg_ntoh16(number->sign);

	*integer = 0;
	if ((sign != 0 && sign != NUMERIC_SENT_NEGATIVE) || digit_count > weight + 1)
		return false;
	for (int i = 0; i <= weight; i++)
	{
		int64 digit = i < digit_count ? pg_ntoh16(number->digits[i]) : 0;

		if (pg_mul_s64_overflow(*integer, NUMERIC_BASE, integer) ||
			pg_add_s64_overflow(*integer, sign ? -digit : digit, integer))
			return false;
	}
	return true;
}

uint64
key_hash_numeric(KeyPart *part, Datum value)
{
	bytea *sent = DatumGetByteaP(DirectFunctionCall1(numeric_send, value));
	SentNumeric *number = (SentNumeric *) VARDATA(sent);
	int64 integer;
	uint64 hash;

	number->display_scale = 0;
	if (numeric_is_bigint(number, &integer))
		hash = gms_hash_word((uint64) integer, part->context->seed);
	else
		hash = gms_hash_bytes(number, VARSIZE(sent) - VARHDRSZ, ~part->context->seed);
	pfree(sent);
	return hash;
}

static uint64
hash_double(KeyPart *part, double value)
{
	uint64 bits = 0;

	if (isnan(value))
		bits = CANONICAL_NAN;
	else if (value != 0)
		memcpy(&bits, &value, sizeof bits);
	return gms_hash_word(bits, part->context->seed);
}

static uint64
hash_float4(KeyPart *part, Datum value)
{
	return hash_double(part, DatumGetFloat4(value));
}

static uint64
hash_float8(KeyPart *part, Datum value)
{
	return hash_double(part, DatumGetFloat8(value));
}

/* A string that Unicode cannot express equals none that it can, so its own bytes will do. */
static pg_noinline uint64
hash_as_utf8(const KeyContext *context, const char *string, size_t length)
{
	size_t ascii = 0;
	size_t room = length * MAX_CONVERSION_GROWTH + 1;
	char *utf8;
	uint64 hash;

	while (ascii < length && !IS_HIGHBIT_SET(string[ascii]))
		ascii++;
	if (ascii == length || room > INT_MAX)
		return gms_hash_bytes(string, length, context->seed);
	utf8 = palloc_extended(room, MCXT_ALLOC_HUGE);
	if (pg_do_encoding_conversion_buf(context->to_utf8, GetDatabaseEncoding(), PG_UTF8,
									  (unsigned char *) string, (int) length,
									  (unsigned char *) utf8, (int) room, true) == (int) length)
		hash = gms_hash_bytes(utf8, strlen(utf8), context->seed);
	else
		hash = gms_hash_bytes(string, length, ~context->seed);
	pfree(utf8);
	return hash;
}

uint64
key_hash_string(const KeyContext *context, const char *string, size_t length)
{
	if (OidIsValid(context->to_utf8))
		return hash_as_utf8(context, string, length);
	return gms_hash_bytes(string, length, context->seed);
}

static uint64
hash_cstring(KeyPart *part, const char *string)
{
	return key_hash_string(part->context, string, strlen(string));
}

/* Saves a call for the usual value, which is neither compressed nor out of line. */
static inline struct varlena *
detoasted(Datum value)
{
	struct varlena *stored = (struct varlena *) DatumGetPointer(value);

	return VARATT_IS_COMPRESSED(stored) || VARATT_IS_EXTERNAL(stored)
			   ? pg_detoast_datum_packed(stored)
			   : stored;
}

static __attribute__((flatten)) uint64
hash_text(KeyPart *part, Datum value)
{
	text *string = detoasted(value);

	return key_hash_string(part->context, VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string));
}

static uint64
hash_padded(KeyPart *part, Datum value)
{
	text *string = detoasted(value);

	return key_hash_string(part->context, VARDATA_ANY(string),
						   bpchartruelen(VARDATA_ANY(string), (int) VARSIZE_ANY_EXHDR(string)));
}

static uint64
hash_name(KeyPart *part, Datum value)
{
	return hash_cstring(part, NameStr(*DatumGetName(value)));
}

/* citext folds case by the database's collation, whatever the column's is. */
static uint64
hash_citext(KeyPart *part, Datum value)
{
	text *string = detoasted(value);

	return hash_cstring(
		part, str_tolower(VARDATA_ANY(string), VARSIZE_ANY_EXHDR(string), DEFAULT_COLLATION_OID));
}

/* For types that print equal values alike, under any settings. */
static uint64
hash_printed(KeyPart *part, Datum value)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(part->type, &output, &is_varlena);
	return hash_cstring(part, OidOutputFunctionCall(output, value));
}

static const char *
enum_label(HeapTuple tuple)
{
	return NameStr(((Form_pg_enum) GETSTRUCT(tuple))->enumlabel);
}

static uint64
hash_enum(KeyPart *part, Datum value)
{
	HeapTuple tuple = SearchSysCache1(ENUMOID, value);
	uint64 hash;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for enum value %u", DatumGetObjectId(value));
	hash = hash_cstring(part, enum_label(tuple));
	ReleaseSysCache(tuple);
	return hash;
}

static uint64
hash_bytea(KeyPart *part, Datum value)
{
	bytea *bytes = detoasted(value);

	return gms_hash_bytes(VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes), part->context->seed);
}

static uint64
hash_bits(KeyPart *part, Datum value)
{
	VarBit *bits = DatumGetVarBitP(value);
	uint64 seed = part->context->seed;

	return gms_hash_pair(gms_hash_bytes(VARBITS(bits), VARBITBYTES(bits), seed), VARBITLEN(bits),
						 seed);
}

static uint64
hash_uuid(KeyPart *part, Datum value)
{
	return gms_hash_bytes(DatumGetUUIDP(value)->data, UUID_LEN, part->context->seed);
}

static uint64
hash_macaddr(KeyPart *part, Datum value)
{
	return gms_hash_bytes(DatumGetPointer(value),
						  part->type == MACADDROID ? sizeof(macaddr) : sizeof(macaddr8),
						  part->context->seed);
}

static uint64
hash_inet(KeyPart *part, Datum value)
{
	inet *address = DatumGetInetPP(value);
	uint64 seed = part->context->seed;

	return gms_hash_pair(gms_hash_bytes(ip_addr(address), ip_addrsize(address), seed),
						 ip_bits(address), seed);
}

/* A date equals its midnight, and dates go on after the last timestamp. */
static uint64
hash_date(KeyPart *part, Datum value)
{
	DateADT date = DatumGetDateADT(value);
	int64 midnight;

	if (DATE_NOT_FINITE(date))
		midnight = DATE_IS_NOBEGIN(date) ? DT_NOBEGIN : DT_NOEND;
	else if (pg_mul_s64_overflow(date, USECS_PER_DAY, &midnight))
		return gms_hash_word((uint64) date, ~part->context->seed);
	return gms_hash_word((uint64) midnight, part->context->seed);
}

static uint64
hash_timetz(KeyPart *part, Datum value)
{
	TimeTzADT *time = DatumGetTimeTzADTP(value);

	return gms_hash_pair((uint64) time->time, (uint64) time->zone, part->context->seed);
}

/* To =, a month is 30 days and a day is 24 hours. */
static uint64
hash_interval(KeyPart *part, Datum value)
{
	Interval *span = DatumGetIntervalP(value);
	int64 days = (int64) span->month * DAYS_PER_MONTH + span->day + span->time / USECS_PER_DAY;
	int64 rest = span->time % USECS_PER_DAY;

	if (rest < 0)
	{
		rest += USECS_PER_DAY;
		days--;
	}
	return gms_hash_pair((uint64) days, (uint64) rest, part->context->seed);
}

/* The first type of a family can hold any of the family's literals. */
static const ScalarType built_in_types[] = {
	{NUMERICOID, "number", key_hash_numeric},
	{INT2OID, "number", hash_int16},
	{INT4OID, "number", hash_int32},
	{INT8OID, "number", hash_int64},
	{FLOAT8OID, "float", hash_float8},
	{FLOAT4OID, "float", hash_float4},
	{TEXTOID, "text", hash_text},
	{VARCHAROID, "text", hash_text},
	{NAMEOID, "text", hash_name},
	{BPCHAROID, "character", hash_padded},
	{TIMESTAMPOID, "timestamp", hash_int64},
	{DATEOID, "timestamp", hash_date},
	{TIMESTAMPTZOID, "timestamptz", hash_int64},
	{TIMEOID, "time", hash_int64},
	{TIMETZOID, "timetz", hash_timetz},
	{INTERVALOID, "interval", hash_interval},
	{INETOID, "inet", hash_inet},
	{CIDROID, "inet", hash_inet},
	{MACADDROID, "macaddr", hash_macaddr},
	{MACADDR8OID, "macaddr8", hash_macaddr},
	{VARBITOID, "bit", hash_bits},
	{BITOID, "bit", hash_bits},
	{BOOLOID, "boolean", hash_byte},
	{CHAROID, "byte", hash_byte},
	{BYTEAOID, "bytea", hash_bytea},
	{UUIDOID, "uuid", hash_uuid},
	{MONEYOID, "money", hash_int64},
	{OIDOID, "oid", hash_int32},
	{XID8OID, "xid8", hash_int64},
	{PG_LSNOID, "pg_lsn", hash_int64},
	{JSONBOID, "jsonb", key_hash_jsonb},
	{TSVECTOROID, "tsvector", hash_printed},
};

/* Each of these has the name of its extension, and of its family. */
static const ScalarType contributed_types[] = {
	{InvalidOid, "citext", hash_citext},
	{InvalidOid, "hstore", hash_printed},
	{InvalidOid, "ltree", hash_printed},
};

static Oid
contributed_type_oid(const char *name)
{
	Oid extension = get_extension_oid(name, true);
	CatCList *namesakes;
	Oid found = InvalidOid;

	if (!OidIsValid(extension))
		return InvalidOid;
	namesakes = SearchSysCacheList1(TYPENAMENSP, CStringGetDatum(name));
	for (int i = 0; i < namesakes->n_members; i++)
	{
		Oid type = ((Form_pg_type) GETSTRUCT(&namesakes->members[i]->tuple))->oid;

		if (getExtensionOfObject(TypeRelationId, type) == extension)
			found = type;
	}
	ReleaseSysCacheList(namesakes);
	return found;
}

static int
compare_enum_order(const ListCell *left, const ListCell *right)
{
	float4 left_order = ((Form_pg_enum) GETSTRUCT((HeapTuple) lfirst(left)))->enumsortorder;
	float4 right_order = ((Form_pg_enum) GETSTRUCT((HeapTuple) lfirst(right)))->enumsortorder;

	return (left_order > right_order) - (left_order < right_order);
}

/* In their declared order, so that swapping two labels shows and a dump and restore does not. */
static void
note_enum_labels(KeyContext *context, Oid type)
{
	CatCList *values = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
	List *ordered = NIL;
	ListCell *cell;

	for (int i = 0; i < values->n_members; i++)
		ordered = lappend(ordered, &values->members[i]->tuple);
	list_sort(ordered, compare_enum_order);
	foreach(cell, ordered)
		key_note_catalog_fact(context, enum_label(lfirst(cell)));
	ReleaseSysCacheList(values);
}

static const ScalarType *
find_scalar_type(Oid type)
{
	static const ScalarType any_enum = {ANYENUMOID, "enum", hash_enum};

	for (size_t i = 0; i < lengthof(built_in_types); i++)
		if (built_in_types[i].type == type)
			return &built_in_types[i];
	if (type_is_enum(type))
		return &any_enum;
	for (size_t i = 0; i < lengthof(contributed_types); i++)
		if (contributed_type_oid(contributed_types[i].family) == type)
			return &contributed_types[i];
	return NULL;
}

KeyPart *
key_scalar_part(KeyContext *context, Oid type)
{
	const ScalarType *scalar = find_scalar_type(type);

	if (!scalar)
		return NULL;
	if (scalar->type == ANYENUMOID)
		note_enum_labels(context, type);
	return key_part_allocate(sizeof(KeyPart),
							 (KeyPart){scalar->hash, context, scalar->family, type});
}

Oid
key_scalar_literal_type(const char *family)
{
	for (size_t i = 0; i < lengthof(built_in_types); i++)
		if (strcmp(built_in_types[i].family, family) == 0)
			return built_in_types[i].type;
	for (size_t i = 0; i < lengthof(contributed_types); i++)
		if (strcmp(contributed_types[i].family, family) == 0)
			return contributed_type_oid(family);
	return strcmp(family, "enum") == 0 ? TEXTOID : InvalidOid;
}
