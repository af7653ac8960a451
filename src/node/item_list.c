#include "node/item_list.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "catalog/wire.h"
#include "core/pairs/baskets.h"

/* A type that can be hashed is looked up by its hash, and any other by its order. */
struct ItemList
{
	TypeCacheEntry *operations;
	Oid collation;
	int length;
	Datum *values;
	int *first_equals;
	int *in_order; /* NULL until it is needed */
	struct slots_hash *slots;
};

typedef struct Slot
{
	Datum value;
	uint32 hash;
	int number;
	char status;
} Slot;

static uint32
hash_value(const ItemList *list, Datum value)
{
	return DatumGetUInt32(
		FunctionCall1Coll(&list->operations->hash_proc_finfo, list->collation, value));
}

static bool
values_equal(const ItemList *list, Datum left, Datum right)
{
	return DatumGetBool(
		FunctionCall2Coll(&list->operations->eq_opr_finfo, list->collation, left, right));
}

static int
compare_values(const ItemList *list, Datum left, Datum right)
{
	return DatumGetInt32(
		FunctionCall2Coll(&list->operations->cmp_proc_finfo, list->collation, left, right));
}

#define SH_PREFIX slots
#define SH_ELEMENT_TYPE Slot
#define SH_KEY_TYPE Datum
#define SH_KEY value
#define SH_HASH_KEY(table, key) hash_value((table)->private_data, key)
#define SH_EQUAL(table, left, right) values_equal((table)->private_data, left, right)
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) (slot)->hash
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static int
compare_numbers(const void *left_number, const void *right_number, void *arg)
{
	const ItemList *list = arg;
	int left = *(const int *) left_number;
	int right = *(const int *) right_number;
	int order = compare_values(list, list->values[left], list->values[right]);

	CHECK_FOR_INTERRUPTS();
	return order != 0 ? order : left - right;
}

const int *
item_list_in_order(ItemList *list)
{
	if (list->in_order)
		return list->in_order;
	list->in_order = palloc(list->length * sizeof(int));
	for (int i = 0; i < list->length; i++)
		list->in_order[i] = i;
	if (OidIsValid(list->operations->cmp_proc))
		qsort_arg(list->in_order, list->length, sizeof(int), compare_numbers, list);
	return list->in_order;
}

static int
find_in_order(const ItemList *list, Datum value)
{
	int found = -1;

	for (int low = 0, high = list->length; low < high;)
	{
		int middle = (low + high) / 2;
		int order = compare_values(list, list->values[list->in_order[middle]], value);

		if (order == 0)
			found = list->in_order[middle];
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return found;
}

int
item_list_find(ItemList *list, Datum value)
{
	const Slot *slot;

	if (!list->slots)
		return find_in_order(list, value);
	slot = slots_lookup(list->slots, value);
	return slot ? slot->number : -1;
}

static int
enter_slot(ItemList *list, int number)
{
	bool found;
	Slot *slot = slots_insert(list->slots, list->values[number], &found);

	if (!found)
		slot->number = number;
	return slot->number;
}

static void
index_values(ItemList *list)
{
	if (OidIsValid(list->operations->hash_proc))
		list->slots = slots_create(CurrentMemoryContext, list->length, list);
	else
		(void) item_list_in_order(list);
	list->first_equals = palloc(list->length * sizeof(int));
	for (int i = 0; i < list->length; i++)
	{
		list->first_equals[i] =
			list->slots ? enter_slot(list, i) : find_in_order(list, list->values[i]);
		CHECK_FOR_INTERRUPTS();
	}
}

/* Input functions leave garbage, so each value is made elsewhere and copied. */
static void
read_values(ItemList *list, GmsReader *in, ItemType type)
{
	MemoryContext garbage =
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch item", ALLOCSET_DEFAULT_SIZES);
	FmgrInfo input;
	Oid function;
	Oid parameter;

	getTypeInputInfo(type.type, &function, &parameter);
	fmgr_info(function, &input);
	list->values = palloc(list->length * sizeof(Datum));
	for (int i = 0; i < list->length; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(garbage);
		Datum value = InputFunctionCall(&input, wire_get_required_text(in), parameter, type.typmod);

		MemoryContextSwitchTo(caller);
		list->values[i] = datumCopy(value, list->operations->typbyval, list->operations->typlen);
		MemoryContextReset(garbage);
		CHECK_FOR_INTERRUPTS();
	}
	MemoryContextDelete(garbage);
}

ItemList *
item_list_read(GmsReader *in, ItemType type)
{
	ItemList *list = palloc0(sizeof *list);

	list->operations = lookup_type_cache(
		type.type, TYPECACHE_EQ_OPR_FINFO | TYPECACHE_HASH_PROC_FINFO | TYPECACHE_CMP_PROC_FINFO);
	list->collation = type.collation;
	list->length = (int) gms_get_bounded(in, Min(GMS_MAX_ITEMS, gms_remaining(in)));
	read_values(list, in, type);
	index_values(list);
	return list;
}

int
item_list_length(const ItemList *list)
{
	return list->length;
}

int
item_list_first_equal(ItemList *list, int number)
{
	return list->first_equals[number];
}
