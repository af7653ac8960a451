/*
 * Weighted keys on the wire. A key that stands in a book, which is a key set that both ends hold,
 * is named by its slot there; any other is spelt out.
 */
#ifndef GMS_KEY_LIST_H
#define GMS_KEY_LIST_H

#include "core/protocol/coder.h"
#include "core/protocol/key_set.h"
#include "core/sketch.h"

#define GMS_MAX_BOOKS 3
#define GMS_SPELT_OUT GMS_MAX_BOOKS
#define GMS_KEY_CONTEXTS 4

/* The first slots of a dictionary keep their keys for good. */
#define GMS_LASTING_SLOTS 2048

typedef struct GmsNamedKey
{
	GmsUpdate update; /* its weight is not zero */
	int book;		  /* or GMS_SPELT_OUT */
	int slot;
} GmsNamedKey;

/* A zeroed list is empty. */
typedef struct GmsKeyList
{
	GmsNamedKey *keys;
	int count;
	int capacity;
} GmsKeyList;

typedef struct GmsBooks
{
	GmsKeySet *sets[GMS_MAX_BOOKS]; /* NULL where there is none */
} GmsBooks;

typedef struct GmsKeyModel
{
	GmsNumberModel counts[GMS_MAX_BOOKS + 1];
	GmsNumberModel gaps[GMS_KEY_CONTEXTS];
	GmsNumberModel weights[GMS_KEY_CONTEXTS + 1];
} GmsKeyModel;

/* The keys that a link has carried, as many as a bound allows. It is book 0. Zeroed, it is empty.
 */
typedef struct GmsDictionary
{
	GmsKeySet set;
	int replaced; /* the turn among the slots that do not last */
} GmsDictionary;

extern void gms_key_list_append(GmsKeyList *list, GmsNamedKey key);
extern void gms_key_list_free(GmsKeyList *list);
/* Names a key by the first book that has it. */
extern GmsNamedKey gms_name_key(const GmsBooks *books, GmsUpdate update);

/* Writing sorts the list, whose keys must differ. Reading fills an empty one, in the same order. */
extern void gms_code_keys(GmsCoder *coder, GmsKeyModel *model, const GmsBooks *books,
						  GmsKeyList *list, uint64_t most_weight);

/* Both ends call this for each list that the link has carried. */
extern void gms_dictionary_learn(GmsDictionary *dictionary, const GmsKeyList *list);

#endif
