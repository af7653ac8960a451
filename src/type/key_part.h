/* A key's type as a tree of parts, each of which hashes the values of one type. */
#ifndef GMSKETCH_KEY_PART_H
#define GMSKETCH_KEY_PART_H

#include "postgres.h"

#include "fmgr.h"

#include "type/key.h"

/* What the parts of one key share. */
typedef struct KeyContext
{
	uint64 seed;
	uint64 catalog_digest;
	MemoryContext memory;
	Oid to_utf8; /* the conversion that text needs, if any */
} KeyContext;

typedef struct KeyPart KeyPart;
typedef uint64 (*KeyPartHash)(KeyPart *part, Datum value);

/* A part that needs more than this embeds it as its first member. */
struct KeyPart
{
	KeyPartHash hash;
	KeyContext *context;
	const char *family;
	Oid type;
};

typedef struct KeyType
{
	Oid type;
	int32 typmod;
	Oid collation;
	const char *wanted_family; /* for a probe, or NULL */
} KeyType;

/* key.c */
/* The part that hashes any value of the key but NULL, or NULL if the key has fields. */
extern KeyPart *key_hasher_plain_part(const KeyHasher *hasher);
/* A hasher that is nothing but this part. */
extern KeyHasher *key_hasher_of_part(KeyPart *part);
extern KeyPart *key_part_create(KeyContext *context, KeyType type);
extern void *key_part_allocate(Size size, KeyPart part);
extern void key_note_catalog_fact(KeyContext *context, const char *fact);

/* key_scalar.c. Returns NULL for a type that it does not know. */
extern KeyPart *key_scalar_part(KeyContext *context, Oid type);
/* A type that holds any literal of the family, or InvalidOid. */
extern Oid key_scalar_literal_type(const char *family);
extern uint64 key_hash_string(const KeyContext *context, const char *string, size_t length);
extern uint64 key_hash_numeric(KeyPart *part, Datum value);

/* key_jsonb.c */
extern uint64 key_hash_jsonb(KeyPart *part, Datum value);

/* key_collection.c */
extern KeyPart *key_array_part(KeyContext *context, KeyType type);
extern KeyPart *key_range_part(KeyContext *context, Oid type);
extern KeyPart *key_multirange_part(KeyContext *context, Oid type);

/* key_row.c. Both hash functions return false if a field is NULL, and set the hash regardless. */
extern KeyPart *key_row_part(KeyContext *context, KeyType type);
extern bool key_hash_row(KeyPart *part, Datum value, uint64 *hash);
extern KeyPart *key_fields_part(KeyContext *context, int count, const KeyType *types);
extern bool key_hash_fields(KeyPart *part, const Datum *values, const bool *nulls, uint64 *hash);
/* A typmod for the row's type that identifies the anonymous rows inside it too. */
extern int32 key_row_typmod(Datum value);

static inline uint64
key_hash_nullable(KeyPart *part, Datum value, bool is_null)
{
	return is_null ? 0 : part->hash(part, value);
}

#endif
