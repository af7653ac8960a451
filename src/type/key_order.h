/* The key types whose values lie along a line: numbers, dates and timestamps. */
#ifndef GMSKETCH_KEY_ORDER_H
#define GMSKETCH_KEY_ORDER_H

#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/numeric.h"

#include "core/bytes.h"

typedef struct KeyOrder
{
	Oid type;
	const char *family; /* as key_hasher_family has it */
	int64 least;		/* the ordinals of the finite values of a type that is an integer inside */
	int64 most;
} KeyOrder;

/*
 * A key. Any but a numeric is mapped to an integer that sorts as SQL sorts the key. A numeric's
 * ordinal is its abbreviation, which settles most comparisons.
 */
typedef struct OrderedKey
{
	int64 ordinal;
	Numeric numeric;
} OrderedKey;

/* The first raises an error for any other type, and the second returns NULL. */
extern const KeyOrder *key_order_of(Oid type);
extern const KeyOrder *key_order_find(Oid base_type);

/* Of two orders of one family, the one that holds the values of both. */
extern const KeyOrder *key_order_wider(const KeyOrder *left, const KeyOrder *right);
extern OrderedKey ordered_widen(const KeyOrder *from, const KeyOrder *to, OrderedKey key);

/* The key may share memory with the datum, or leave garbage. */
extern OrderedKey ordered_from_datum(const KeyOrder *order, Datum value);
extern Datum ordered_to_datum(const KeyOrder *order, OrderedKey key);

extern OrderedKey ordered_copy(const KeyOrder *order, OrderedKey key);
extern void ordered_free(const KeyOrder *order, OrderedKey key);

/* Reading fails the reader, or raises an error, for what is no value of the type. */
extern void ordered_put(GmsBuffer *out, const KeyOrder *order, OrderedKey key);
extern OrderedKey ordered_get(GmsReader *in, const KeyOrder *order);

/*
 * Both are approximate, so they may guide a choice but bound nothing. The distance is not finite
 * if either value is not. The shift returns false if it would leave the finite values.
 */
extern double ordered_distance(const KeyOrder *order, OrderedKey from, OrderedKey to);
extern bool ordered_shift(const KeyOrder *order, OrderedKey from, double distance, OrderedKey *to);

extern int ordered_compare_numerics(OrderedKey left, OrderedKey right);

static inline bool
key_order_is_numeric(const KeyOrder *order)
{
	return order->type == NUMERICOID;
}

static inline bool
key_order_is_float(const KeyOrder *order)
{
	return order->type == FLOAT4OID || order->type == FLOAT8OID;
}

static inline int
ordered_compare(const KeyOrder *order, OrderedKey left, OrderedKey right)
{
	if (key_order_is_numeric(order))
		return ordered_compare_numerics(left, right);
	return (left.ordinal > right.ordinal) - (left.ordinal < right.ordinal);
}

#endif
