#include "core/protocol/key_list.h"

#include <stdlib.h>

#include "core/memory.h"

#define DICTIONARY_SLOTS 8192
#define MOST_SPELT_KEYS (1 << 22)

void
gms_key_list_append(GmsKeyList *list, GmsNamedKey key)
{
	if (list->count == list->capacity)
	{
		list->capacity = 2 * list->capacity + 16;
		list->keys = gms_realloc(list->keys, (size_t) list->capacity * sizeof(GmsNamedKey));
	}
	list->keys[list->count++] = key;
}

void
gms_key_list_free(GmsKeyList *list)
{
	gms_free(list->keys);
	*list = (GmsKeyList){0};
}

GmsNamedKey
gms_name_key(const GmsBooks *books, GmsUpdate update)
{
	for (int book = 0; book < GMS_MAX_BOOKS; book++)
	{
		int slot = books->sets[book] ? gms_key_set_find(books->sets[book], update.hash) : -1;

		if (slot >= 0)
			return (GmsNamedKey){update, book, slot};
	}
	return (GmsNamedKey){update, GMS_SPELT_OUT, 0};
}

static int
compare_names(const void *left_pointer, const void *right_pointer)
{
	const GmsNamedKey *left = left_pointer;
	const GmsNamedKey *right = right_pointer;

	if (left->book != right->book)
		return left->book - right->book;
	if (left->slot != right->slot)
		return left->slot - right->slot;
	return (left->update.hash > right->update.hash) - (left->update.hash < right->update.hash);
}

/* The keys of one book, which stand together in the list from `first` on. */
typedef struct Section
{
	GmsCoder *coder;
	GmsKeyModel *model;
	GmsKeyList *list;
	uint64_t most_weight;
	int book;
	int first;
	int count;
} Section;

static int
context_of(int size)
{
	return size < GMS_KEY_CONTEXTS ? size : GMS_KEY_CONTEXTS - 1;
}

static void
code_count(Section *section, int most)
{
	const GmsKeyList *list = section->list;
	int end = section->first;

	while (end < list->count && list->keys[end].book == section->book)
		end++;
	section->count = (int) gms_code_number(section->coder, &section->model->counts[section->book],
										   (uint64_t) (end - section->first), (uint64_t) most);
}

static GmsNamedKey *
key_to_code(Section *section, int place)
{
	if (section->coder->in)
		gms_key_list_append(section->list, (GmsNamedKey){.book = section->book});
	return &section->list->keys[section->first + place];
}

static void
code_slots(Section *section, const GmsKeySet *book)
{
	GmsNumberModel *gaps = &section->model->gaps[context_of(gms_bit_length(section->count) / 2)];
	int next = 0;
	int context = 0;

	for (int i = 0; i < section->count && !gms_coder_failed(section->coder); i++)
	{
		GmsNamedKey *key = key_to_code(section, i);
		int spare = book->count - next - (section->count - i);

		key->slot = next + (int) gms_code_number(section->coder, gaps,
												 (uint64_t) (key->slot - next), (uint64_t) spare);
		key->update.hash = book->hashes[key->slot];
		key->update.weight = gms_code_nonzero(section->coder, &section->model->weights[context],
											  key->update.weight, section->most_weight);
		context = context_of(gms_bit_length(gms_magnitude(key->update.weight)) - 1);
		next = key->slot + 1;
	}
}

/* The hashes are sorted, so their top bits cost little as gaps. */
static void
code_hashes(Section *section)
{
	int top_bits = gms_bit_length((uint64_t) section->count / 4);
	uint64_t top = 0;
	GmsNumberModel gaps = {0};

	for (int i = 0; i < section->count && !gms_coder_failed(section->coder); i++)
	{
		GmsUpdate *update = &key_to_code(section, i)->update;

		top += gms_code_number(section->coder, &gaps, (update->hash >> 1 >> (63 - top_bits)) - top,
							   (UINT64_C(1) << top_bits) - 1 - top);
		update->hash =
			top << 1 << (63 - top_bits) | gms_code_raw(section->coder, update->hash, 64 - top_bits);
		update->weight =
			gms_code_nonzero(section->coder, &section->model->weights[GMS_KEY_CONTEXTS],
							 update->weight, section->most_weight);
	}
}

void
gms_code_keys(GmsCoder *coder, GmsKeyModel *model, const GmsBooks *books, GmsKeyList *list,
			  uint64_t most_weight)
{
	Section section = {coder, model, list, most_weight, 0, 0, 0};

	if (list->count > 1)
		qsort(list->keys, (size_t) list->count, sizeof(GmsNamedKey), compare_names);
	for (; section.book < GMS_MAX_BOOKS; section.book++)
	{
		const GmsKeySet *book = books->sets[section.book];

		if (!book)
			continue;
		code_count(&section, book->count);
		code_slots(&section, book);
		section.first += section.count;
	}
	code_count(&section, MOST_SPELT_KEYS);
	code_hashes(&section);
}

void
gms_dictionary_learn(GmsDictionary *dictionary, const GmsKeyList *list)
{
	for (int i = 0; i < list->count; i++)
	{
		int slot = dictionary->set.count;

		if (list->keys[i].book == 0)
			continue;
		if (slot == DICTIONARY_SLOTS)
		{
			slot = GMS_LASTING_SLOTS + dictionary->replaced;
			dictionary->replaced =
				(dictionary->replaced + 1) % (DICTIONARY_SLOTS - GMS_LASTING_SLOTS);
		}
		gms_key_set_put(&dictionary->set, slot, list->keys[i].update.hash);
	}
}
