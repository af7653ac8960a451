/* Keys that are arrays, ranges or multiranges of other keys. */
#include "type/key_part.h"

#include "access/htup_details.h"
#include "catalog/pg_am.h"
#include "catalog/pg_range.h"
#include "commands/defrem.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/multirangetypes.h"
#include "utils/rangetypes.h"
#include "utils/syscache.h"

#include "core/hash.h"

typedef struct CollectionPart
{
	KeyPart part;
	KeyPart *member;
	ArrayMetaState layout; /* of an array's elements */
} CollectionPart;

static CollectionPart *
collection_part(KeyPartHash hash, Oid type, KeyPart *member, const char *family)
{
	CollectionPart *collection =
		key_part_allocate(sizeof(CollectionPart), (KeyPart){hash, member->context, family, type});

	collection->member = member;
	return collection;
}

/* Equal arrays have the same bounds as well as the same elements. */
static uint64
hash_elements(KeyPart *part, Datum value)
{
	CollectionPart *collection = (CollectionPart *) part;
	ArrayType *array = DatumGetArrayTypeP(value);
	ArrayIterator iterator = array_create_iterator(array, 0, &collection->layout);
	uint64 seed = part->context->seed;
	uint64 hash = gms_hash_word(ARR_NDIM(array), seed);
	Datum element;
	bool is_null;

	for (int i = 0; i < ARR_NDIM(array); i++)
		hash = gms_hash_pair(hash, (uint64) ARR_LBOUND(array)[i] << 32 | ARR_DIMS(array)[i], seed);
	while (array_iterate(iterator, &element, &is_null))
		hash = gms_hash_pair(hash, key_hash_nullable(collection->member, element, is_null), seed);
	array_free_iterator(iterator);
	return hash;
}

KeyPart *
key_array_part(KeyContext *context, KeyType type)
{
	Oid element = get_element_type(type.type);
	KeyPart *member =
		key_part_create(context, (KeyType){element, type.typmod, type.collation, NULL});
	CollectionPart *array =
		collection_part(hash_elements, type.type, member, psprintf("%s[]", member->family));

	array->layout.element_type = element;
	get_typlenbyvalalign(element, &array->layout.typlen, &array->layout.typbyval,
						 &array->layout.typalign);
	return &array->part;
}

static uint64
hash_bound(KeyPart *member, const RangeBound *bound)
{
	return gms_hash_pair(key_hash_nullable(member, bound->val, bound->infinite), bound->inclusive,
						 member->context->seed);
}

static uint64
hash_bounds(KeyPart *part, Datum value)
{
	KeyPart *member = ((CollectionPart *) part)->member;
	RangeBound lower;
	RangeBound upper;
	bool empty;

	range_deserialize(lookup_type_cache(part->type, TYPECACHE_RANGE_INFO),
					  DatumGetRangeTypeP(value), &lower, &upper, &empty);
	if (empty)
		return gms_hash_word(0, part->context->seed);
	return gms_hash_pair(hash_bound(member, &lower), hash_bound(member, &upper),
						 part->context->seed);
}

/* A range compares its bounds by an operator class of its own choice. */
static void
check_range_order(Oid type)
{
	HeapTuple tuple = SearchSysCache1(RANGETYPE, ObjectIdGetDatum(type));
	FormData_pg_range range;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for range type %u", type);
	range = *(Form_pg_range) GETSTRUCT(tuple);
	ReleaseSysCache(tuple);
	if (range.rngsubopc != GetDefaultOpClass(range.rngsubtype, BTREE_AM_OID))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot use range type %s in a sketch's key", format_type_be(type)),
				errdetail("It does not compare its bounds by their type's default operators."),
				errhint("Use its bounds as the key."));
}

KeyPart *
key_range_part(KeyContext *context, Oid type)
{
	KeyPart *member = key_part_create(
		context, (KeyType){get_range_subtype(type), -1, get_range_collation(type), NULL});

	check_range_order(type);
	return &collection_part(hash_bounds, type, member, psprintf("range<%s>", member->family))->part;
}

static uint64
hash_ranges(KeyPart *part, Datum value)
{
	KeyPart *member = ((CollectionPart *) part)->member;
	TypeCacheEntry *range_type = lookup_type_cache(member->type, TYPECACHE_RANGE_INFO);
	MultirangeType *ranges = DatumGetMultirangeTypeP(value);
	uint64 hash = gms_hash_word(ranges->rangeCount, part->context->seed);

	for (int i = 0; i < (int) ranges->rangeCount; i++)
	{
		Datum range = RangeTypePGetDatum(multirange_get_range(range_type, ranges, i));

		hash = gms_hash_pair(hash, hash_bounds(member, range), part->context->seed);
	}
	return hash;
}

KeyPart *
key_multirange_part(KeyContext *context, Oid type)
{
	KeyPart *member = key_range_part(context, get_multirange_range(type));

	return &collection_part(hash_ranges, type, member, psprintf("multi%s", member->family))->part;
}
