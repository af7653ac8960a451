#include "core/protocol/wire.h"

#include <stdckdint.h>
#include <string.h>

#include "core/memory.h"
#include "core/protocol/key_list.h"

#define MOST_DRIFT (INT64_C(1) << 54)
#define MOST_PENDING_KEYS (1 << 16)

/* What both ends of a link have learnt from the drifts that it has carried. */
typedef struct Learnt
{
	GmsDictionary dictionary;
	GmsKeyModel keys;
	GmsBitModel is_keys;
} Learnt;

struct GmsDriftSender
{
	GmsShape shape;
	Learnt learnt;
	int64_t *sent;
	bool keys_are_unknown; /* if not, the pending keys and their weights make up the drift */
	GmsKeySet pending;
	int64_t *weights;
	int weights_capacity;
};

struct GmsDriftReceiver
{
	GmsShape shape;
	Learnt learnt;
};

/* Each value that is not zero follows the run of zeros before it. A last run reaches the end. */
static void
code_vector(GmsCoder *coder, const int64_t *source, int64_t *target, size_t count, int64_t most)
{
	GmsNumberModel runs = {0};
	GmsNumberModel values = {0};
	size_t place = 0;
	bool is_zero;

	while (source && place < count && source[place] == 0)
		place++;
	is_zero = gms_code_raw(coder, place == count, 1);
	for (place = 0; !is_zero && place < count && !gms_coder_failed(coder); place++)
	{
		size_t end = place;
		int64_t value;

		while (source && end < count && source[end] == 0)
			end++;
		place += gms_code_number(coder, &runs, end - place, count - place);
		if (place == count)
			break;
		value = gms_code_nonzero(coder, &values, source ? source[place] : 0, GMS_MAX_WIRE_VALUE);
		gms_coder_require(coder, gms_magnitude(value) <= (uint64_t) most);
		if (target && !gms_coder_failed(coder))
			target[place] = value;
	}
}

void
gms_write_vector(GmsCoder *coder, const int64_t *values, size_t count)
{
	code_vector(coder, values, NULL, count, GMS_MAX_WIRE_VALUE);
}

void
gms_read_vector(GmsCoder *coder, int64_t *values, size_t count, int64_t most)
{
	memset(values, 0, count * sizeof(int64_t));
	code_vector(coder, NULL, values, count, most);
}

void
gms_put_vector(GmsBuffer *out, const int64_t *values, size_t count)
{
	GmsCoder coder = gms_coder_writing(out);

	gms_write_vector(&coder, values, count);
	gms_coder_finish(&coder);
}

void
gms_get_vector(GmsReader *in, int64_t *values, size_t count, int64_t most)
{
	GmsCoder coder = gms_coder_reading(in);

	gms_read_vector(&coder, values, count, most);
	gms_coder_finish(&coder);
}

GmsDriftSender *
gms_drift_sender_create(GmsShape shape)
{
	GmsDriftSender *sender = gms_alloc(sizeof(GmsDriftSender));

	sender->shape = shape;
	sender->sent = gms_alloc(gms_shape_counters(shape) * sizeof(int64_t));
	return sender;
}

void
gms_drift_sender_destroy(GmsDriftSender *sender)
{
	gms_key_set_clear(&sender->learnt.dictionary.set);
	gms_key_set_clear(&sender->pending);
	gms_free(sender->weights);
	gms_free(sender->sent);
	gms_free(sender);
}

void
gms_drift_note_key(GmsDriftSender *sender, GmsUpdate update)
{
	int new_slot = sender->pending.count;
	int slot;

	if (sender->keys_are_unknown)
		return;
	slot = gms_key_set_include(&sender->pending, update.hash);
	if (slot == sender->weights_capacity)
	{
		sender->weights_capacity = sender->pending.capacity;
		sender->weights =
			gms_realloc(sender->weights, (size_t) sender->weights_capacity * sizeof(int64_t));
	}
	if (slot == new_slot)
		sender->weights[slot] = 0;
	if (ckd_add(&sender->weights[slot], sender->weights[slot], update.weight) ||
		gms_magnitude(sender->weights[slot]) > MOST_DRIFT || slot == MOST_PENDING_KEYS)
		gms_drift_note_vector(sender);
}

void
gms_drift_note_vector(GmsDriftSender *sender)
{
	sender->keys_are_unknown = true;
	gms_key_set_clear(&sender->pending);
}

const int64_t *
gms_drift_sent(const GmsDriftSender *sender)
{
	return sender->sent;
}

static GmsKeyList
name_pending_keys(GmsDriftSender *sender)
{
	GmsBooks books = {{&sender->learnt.dictionary.set}};
	GmsKeyList list = {0};

	for (int slot = 0; slot < sender->pending.count; slot++)
	{
		GmsUpdate update = {sender->pending.hashes[slot], sender->weights[slot]};

		if (update.weight != 0)
			gms_key_list_append(&list, gms_name_key(&books, update));
	}
	return list;
}

static void
put_as_keys(GmsBuffer *out, Learnt *learnt, GmsKeyList *list)
{
	GmsCoder coder = gms_coder_writing(out);
	GmsBooks books = {{&learnt->dictionary.set}};

	gms_code_bit(&coder, &learnt->is_keys, true);
	gms_code_keys(&coder, &learnt->keys, &books, list, MOST_DRIFT);
	gms_coder_finish(&coder);
}

static void
put_as_vector(GmsBuffer *out, GmsDriftSender *sender, Learnt *learnt, const int64_t *counters)
{
	size_t count = gms_shape_counters(sender->shape);
	int64_t *drift = gms_alloc(count * sizeof(int64_t));
	GmsCoder coder = gms_coder_writing(out);

	for (size_t i = 0; i < count; i++)
		drift[i] = counters[i] - sender->sent[i];
	gms_code_bit(&coder, &learnt->is_keys, false);
	gms_write_vector(&coder, drift, count);
	gms_coder_finish(&coder);
	gms_free(drift);
}

/* A new key that has come twice will probably come again, and repay most of its spelling. */
static size_t
likely_repaid_bytes(const GmsKeyList *list)
{
	size_t bytes = 0;

	for (int i = 0; i < list->count; i++)
		if (list->keys[i].book == GMS_SPELT_OUT && gms_magnitude(list->keys[i].update.weight) > 1)
			bytes += 5;
	return bytes;
}

/* About the least that a vector can take, to spare a pass over the counters: places and signs. */
static size_t
least_vector_bytes(GmsShape shape, int keys)
{
	int cells = keys < shape.width ? keys : shape.width;
	int bits = cells ? gms_bit_length((uint64_t) (shape.width / cells)) + 1 : 0;

	return 1 + (size_t) shape.depth * (size_t) cells * (size_t) bits / 8;
}

/* Writes the keys, and takes them back if the vector is shorter. */
static void
put_shorter(GmsBuffer *out, GmsDriftSender *sender, const int64_t *counters, GmsKeyList *list)
{
	Learnt before = sender->learnt;
	size_t start = out->length;
	GmsBuffer vector = {0};
	size_t repaid = likely_repaid_bytes(list);
	bool keys_win;

	put_as_keys(out, &sender->learnt, list);
	keys_win = out->length - start <= least_vector_bytes(sender->shape, list->count) + repaid;
	if (!keys_win)
	{
		put_as_vector(&vector, sender, &before, counters);
		keys_win = out->length - start <= vector.length + repaid;
	}
	if (keys_win)
		gms_dictionary_learn(&sender->learnt.dictionary, list);
	else
	{
		sender->learnt = before;
		out->length = start;
		gms_put_bytes(out, vector.data, vector.length);
	}
	gms_buffer_free(&vector);
}

void
gms_put_drift(GmsBuffer *out, GmsDriftSender *sender, const int64_t *counters)
{
	GmsKeyList list = name_pending_keys(sender);

	if (sender->keys_are_unknown)
	{
		put_as_vector(out, sender, &sender->learnt, counters);
		memcpy(sender->sent, counters, gms_shape_counters(sender->shape) * sizeof(int64_t));
	}
	else
		put_shorter(out, sender, counters, &list);
	for (int i = 0; i < list.count; i++)
		gms_sketch_update(sender->sent, sender->shape, &list.keys[i].update, 1);
	gms_key_list_free(&list);
	gms_key_set_clear(&sender->pending);
	sender->keys_are_unknown = false;
}

GmsDriftReceiver *
gms_drift_receiver_create(GmsShape shape)
{
	GmsDriftReceiver *receiver = gms_alloc(sizeof(GmsDriftReceiver));

	receiver->shape = shape;
	return receiver;
}

void
gms_drift_receiver_destroy(GmsDriftReceiver *receiver)
{
	if (receiver)
		gms_key_set_clear(&receiver->learnt.dictionary.set);
	gms_free(receiver);
}

bool
gms_get_drift_or_keys(GmsReader *in, GmsDriftReceiver *receiver, int64_t *drift, GmsKeyList *keys)
{
	GmsCoder coder = gms_coder_reading(in);
	Learnt *learnt = &receiver->learnt;
	GmsBooks books = {{&learnt->dictionary.set}};
	bool is_keys = gms_code_bit(&coder, &learnt->is_keys, false);

	keys->count = 0;
	if (is_keys)
		gms_code_keys(&coder, &learnt->keys, &books, keys, MOST_DRIFT);
	else
		gms_read_vector(&coder, drift, gms_shape_counters(receiver->shape), MOST_DRIFT);
	if (!gms_coder_finish(&coder))
		keys->count = 0;
	gms_dictionary_learn(&learnt->dictionary, keys);
	return is_keys;
}

static bool
key_cells_are_in_range(const int64_t *drift, GmsShape shape, uint64_t hash)
{
	for (int row = 0; row < shape.depth; row++, drift += shape.width)
		if (gms_magnitude(drift[gms_cell(hash, row, shape.width).column]) > MOST_DRIFT)
			return false;
	return true;
}

void
gms_get_drift(GmsReader *in, GmsDriftReceiver *receiver, int64_t *drift)
{
	size_t size = gms_shape_counters(receiver->shape) * sizeof(int64_t);
	GmsKeyList list = {0};

	if (gms_get_drift_or_keys(in, receiver, drift, &list))
		memset(drift, 0, size);
	for (int i = 0; i < list.count; i++)
		gms_sketch_update(drift, receiver->shape, &list.keys[i].update, 1);
	for (int i = 0; i < list.count; i++)
		in->failed |= !key_cells_are_in_range(drift, receiver->shape, list.keys[i].update.hash);
	if (in->failed)
		memset(drift, 0, size);
	gms_key_list_free(&list);
}
