/* Hashing keys so that those equal under SQL's = hash alike, on every platform and version. */
#ifndef GMSKETCH_KEY_H
#define GMSKETCH_KEY_H

#include "postgres.h"

typedef struct KeyHasher KeyHasher;

/*
 * Several fields hash as the row of them does. Allocates in the current memory context, and raises
 * an error for a type or collation whose equality cannot be honoured.
 */
extern KeyHasher *key_hasher_create(int fields, const Oid *types, const int32 *typmods,
									const Oid *collations, int64 seed);

/*
 * Returns false for a key that joins nothing because it is or holds a NULL. No value of an accepted
 * type raises an error. May leave garbage in the current memory context.
 */
extern bool key_hash(KeyHasher *hasher, const Datum *values, const bool *nulls, uint64 *hash);

/* Keys can be joined only if these names are equal. */
extern const char *key_hasher_family(const KeyHasher *hasher);

/* Digests what the hashes owe to the catalogs (enum labels, fields of rows); 0 if nothing. */
extern uint64 key_hasher_catalog_digest(const KeyHasher *hasher);

#endif
