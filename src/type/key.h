/* Hashing keys so that those equal under SQL's = hash alike, on every platform and version. */
#ifndef GMSKETCH_KEY_H
#define GMSKETCH_KEY_H

#include "postgres.h"

#include "nodes/nodes.h"

typedef struct KeyHasher KeyHasher;

/*
 * Several fields hash as the row of them does. Allocates in the current memory context, and raises
 * an error for a type or collation whose equality cannot be honoured.
 */
extern KeyHasher *key_hasher_create(int fields, const Oid *types, const int32 *typmods,
									const Oid *collations, int64 seed);

/*
 * For a key to look up among those of `family`. As in a comparison, an untyped literal takes the
 * type of the other side, and a number may stand for a float; so hashing can raise an input error.
 * The caller still has to compare the families.
 */
extern KeyHasher *key_hasher_create_probe(Oid type, int32 typmod, Oid collation, int64 seed,
										  const char *family);

/* Like exprTypmod, but it also identifies the anonymous row type of a ROW() expression. */
extern int32 key_expression_typmod(Node *expression);

/*
 * Returns false for a key that joins nothing because it, or one of its fields, is NULL. A NULL
 * deeper down, in an array or an inner row, is a value like any other, as it is to SQL's =.
 * A key with a NULL field gets a hash all the same, in which NULL is such a value.
 * No value of an accepted type raises an error. May leave garbage in the current memory context.
 */
extern bool key_hash(KeyHasher *hasher, const Datum *values, const bool *nulls, uint64 *hash);

/* Keys can be joined only if these names are equal. */
extern const char *key_hasher_family(const KeyHasher *hasher);

/* Digests what the hashes owe to the catalogs (enum labels, fields of rows); 0 if nothing. */
extern uint64 key_hasher_catalog_digest(const KeyHasher *hasher);

#endif
