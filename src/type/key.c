/* Choosing how a key's type is hashed. */
#include "type/key.h"

#include "catalog/pg_conversion.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/hash.h"
#include "type/key_part.h"

typedef enum KeyForm
{
	KEY_VALUE,
	KEY_ROW,
	KEY_FIELDS
} KeyForm;

struct KeyHasher
{
	KeyContext context;
	KeyForm form;
	KeyPart *root;
};

/* Hashes a value as the value of another type that has the same text. */
typedef struct ConvertedPart
{
	KeyPart part;
	KeyPart *target;
	FmgrInfo output;
	FmgrInfo input;
	Oid input_parameter;
} ConvertedPart;

void *
key_part_allocate(Size size, KeyPart part)
{
	KeyPart *allocated = palloc0(size);

	*allocated = part;
	return allocated;
}

void
key_note_catalog_fact(KeyContext *context, const char *fact)
{
	context->catalog_digest = gms_hash_bytes(fact, strlen(fact), context->catalog_digest);
}

static uint64
hash_converted(KeyPart *part, Datum value)
{
	ConvertedPart *converted = (ConvertedPart *) part;
	char *literal = OutputFunctionCall(&converted->output, value);

	return converted->target->hash(
		converted->target,
		InputFunctionCall(&converted->input, literal, converted->input_parameter, -1));
}

static KeyPart *
converted_part(KeyContext *context, Oid source, Oid target, const char *family)
{
	ConvertedPart *converted = key_part_allocate(
		sizeof(ConvertedPart), (KeyPart){hash_converted, context, pstrdup(family), source});
	Oid function;
	bool is_varlena;

	converted->target = key_part_create(context, (KeyType){.type = target, .typmod = -1});
	getTypeOutputInfo(source, &function, &is_varlena);
	fmgr_info(function, &converted->output);
	getTypeInputInfo(target, &function, &converted->input_parameter);
	fmgr_info(function, &converted->input);
	return &converted->part;
}

static Oid
literal_type(const char *family)
{
	size_t length = strlen(family);
	Oid element;

	if (length < 2 || strcmp(family + length - 2, "[]") != 0)
		return key_scalar_literal_type(family);
	element = key_scalar_literal_type(pnstrdup(family, length - 2));
	return OidIsValid(element) ? get_array_type(element) : InvalidOid;
}

static KeyPart *
literal_part(KeyContext *context, const char *wanted_family)
{
	Oid type = wanted_family ? literal_type(wanted_family) : InvalidOid;

	return OidIsValid(type) ? converted_part(context, UNKNOWNOID, type, wanted_family)
							: converted_part(context, UNKNOWNOID, TEXTOID, "text");
}

static KeyPart *
scalar_part(KeyContext *context, KeyType type)
{
	KeyPart *part = key_scalar_part(context, type.type);

	if (!part)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot use type %s in a sketch's key", format_type_be(type.type)),
				errdetail("The type has no equality that is known to hold alike on every server."),
				errhint("Cast it to a supported type, such as text or jsonb."));
	if (type.wanted_family && strcmp(type.wanted_family, "float") == 0 &&
		strcmp(part->family, "number") == 0)
		return converted_part(context, type.type, FLOAT8OID, "float");
	return part;
}

static void
check_collation(Oid collation)
{
	if (OidIsValid(collation) && !get_collation_isdeterministic(collation))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot use nondeterministic collation \"%s\" in a sketch's key",
					   get_collation_name(collation)),
				errdetail("Strings that it calls equal would be counted as different keys."),
				errhint("Normalize the key, as in lower(key) COLLATE \"C\"."));
}

KeyPart *
key_part_create(KeyContext *context, KeyType type)
{
	check_stack_depth();
	check_collation(type.collation);
	type.type = getBaseTypeAndTypmod(type.type, &type.typmod);
	if (type.type == UNKNOWNOID)
		return literal_part(context, type.wanted_family);
	if (type_is_rowtype(type.type))
		return key_row_part(context, type);
	if (type_is_array(type.type))
		return key_array_part(context, type);
	if (type_is_range(type.type))
		return key_range_part(context, type.type);
	if (type_is_multirange(type.type))
		return key_multirange_part(context, type.type);
	return scalar_part(context, type);
}

static KeyHasher *
create_hasher(int fields, const KeyType *types, int64 seed)
{
	KeyHasher *hasher = palloc0(sizeof(KeyHasher));

	hasher->context.seed = gms_hash_seed(seed);
	hasher->context.memory = CurrentMemoryContext;
	if (GetDatabaseEncoding() != PG_UTF8)
		hasher->context.to_utf8 =
			FindDefaultConversion(PG_CATALOG_NAMESPACE, GetDatabaseEncoding(), PG_UTF8);
	if (fields == 1)
	{
		hasher->form = type_is_rowtype(types->type) ? KEY_ROW : KEY_VALUE;
		hasher->root = key_part_create(&hasher->context, *types);
	}
	else
	{
		hasher->form = KEY_FIELDS;
		hasher->root = key_fields_part(&hasher->context, fields, types);
	}
	return hasher;
}

KeyHasher *
key_hasher_create(int fields, const Oid *types, const int32 *typmods, const Oid *collations,
				  int64 seed)
{
	KeyType *key_types = palloc(fields * sizeof(KeyType));

	for (int i = 0; i < fields; i++)
		key_types[i] = (KeyType){types[i], typmods[i], collations[i], NULL};
	return create_hasher(fields, key_types, seed);
}

KeyHasher *
key_hasher_create_probe(Oid type, int32 typmod, Oid collation, int64 seed, const char *family)
{
	return create_hasher(1, &(KeyType){type, typmod, collation, family}, seed);
}

KeyHasher *
key_hasher_of_part(KeyPart *part)
{
	KeyHasher *hasher = palloc(sizeof(KeyHasher));

	*hasher = (KeyHasher){.form = KEY_VALUE, .root = part};
	return hasher;
}

bool
key_hash(KeyHasher *hasher, const Datum *values, const bool *nulls, uint64 *hash)
{
	if (hasher->form == KEY_FIELDS)
		return key_hash_fields(hasher->root, values, nulls, hash);
	if (nulls[0])
		return false;
	if (hasher->form == KEY_ROW)
		return key_hash_row(hasher->root, values[0], hash);
	*hash = hasher->root->hash(hasher->root, values[0]);
	return true;
}

KeyPart *
key_hasher_plain_part(const KeyHasher *hasher)
{
	return hasher->form == KEY_VALUE ? hasher->root : NULL;
}

const char *
key_hasher_family(const KeyHasher *hasher)
{
	return hasher->root->family;
}

uint64
key_hasher_catalog_digest(const KeyHasher *hasher)
{
	return hasher->context.catalog_digest;
}
