/*
 * The items that a coordinator lists, as text. They are read and compared by this node's own
 * functions for their type, so any type that GROUP BY takes will do, under any collation.
 */
#ifndef GMSKETCH_ITEM_LIST_H
#define GMSKETCH_ITEM_LIST_H

#include "postgres.h"

#include "core/bytes.h"

typedef struct ItemType
{
	Oid type; /* never a domain */
	int32 typmod;
	Oid collation;
} ItemType;

typedef struct ItemList ItemList;

/* Reads a count, and so many texts. */
extern ItemList *item_list_read(GmsReader *in, ItemType type);

extern int item_list_length(const ItemList *list);

/* The number of the first item that equals the value, or -1. It may leave garbage. */
extern int item_list_find(ItemList *list, Datum value);

/* The number of the first item that equals this one, as 1.0 does 1.00. */
extern int item_list_first_equal(ItemList *list, int number);

/* The items' numbers in the order of their values, or as listed if the type has no order. */
extern const int *item_list_in_order(ItemList *list);

#endif
