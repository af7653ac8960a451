#include "coordinator/item_census.h"

#include "miscadmin.h"

#include "coordinator/checks.h"
#include "core/pairs/baskets.h"
#include "node/pair_requests.h"

/* The list of items is the one thing that cannot spill, so a small work_mem does not bind it. */
#define LEAST_ALLOWANCE (64 * 1024 * 1024)

/* About what an item takes on either end, besides its text. */
#define BYTES_PER_ITEM 128

/* Counts beyond this could not be summed over all nodes and still be exact as doubles. */
#define LARGEST_COUNT (INT64_C(1) << 43)

#define NO_FREQUENCY (-1)

static_assert(MAX_ITEM_LIST_BYTES / BYTES_PER_ITEM <= GMS_MAX_ITEMS, "every item needs a number");

typedef struct Census
{
	Conversation *conversation;
	Size allowance;
	List *texts;		/* sorted, and none twice */
	int64 *frequencies; /* NO_FREQUENCY once the item has a place in the question */
	int *first_equals;
} Census;

/* A text is held for each node, in its message and in libpq's buffer. */
static Size
copies_of_a_text(const Census *census)
{
	return 2 * (Size) list_length(census->conversation->nodes) + 1;
}

static void
report_too_many_items(const Census *census)
{
	ereport(ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			errmsg("too many items may reach min_support"),
			errdetail("The list of them would take more than %zu kB of memory.",
					  census->allowance / 1024),
			census->allowance < MAX_ITEM_LIST_BYTES ? errhint("Raise min_support or work_mem.")
													: errhint("Raise min_support."));
}

static int
compare_texts(const ListCell *left, const ListCell *right)
{
	CHECK_FOR_INTERRUPTS();
	return strcmp(lfirst(left), lfirst(right));
}

static void
merge_texts(Census *census, GmsReader *reply)
{
	List *texts = census->texts;
	Size needed = 0;
	int kept = 0;

	for (Size count = 0; gms_remaining(reply) > 0; count++)
	{
		if (count > census->allowance / BYTES_PER_ITEM)
			report_too_many_items(census);
		texts = lappend(texts, wire_get_required_text(reply));
	}
	list_sort(texts, compare_texts);
	for (int i = 0; i < list_length(texts); i++)
	{
		char *text = list_nth(texts, i);

		if (kept > 0 && strcmp(text, list_nth(texts, kept - 1)) == 0)
		{
			pfree(text);
			continue;
		}
		lfirst(list_nth_cell(texts, kept++)) = text;
		needed += BYTES_PER_ITEM + strlen(text) * copies_of_a_text(census);
	}
	if (needed > census->allowance)
		report_too_many_items(census);
	census->texts = list_truncate(texts, kept);
}

/* An item that reaches min_support has at least its share of that on one of the nodes. */
static void
collect_texts(Census *census, const StreamDefinition *source, const char *basket, int64 min_support)
{
	List *calls = calls_about(source, &source->spec, REQUEST_ITEMS);
	Size most_bytes = census->allowance / copies_of_a_text(census);
	const char *first_type = NULL;
	ListCell *cell;

	foreach(cell, calls)
	{
		GmsBuffer *request = &((Call *) lfirst(cell))->request;

		gms_put_varint(request, work_mem);
		wire_put_text(request, basket);
		gms_put_varint(request, (min_support - 1) / list_length(calls) + 1);
		gms_put_varint(request, most_bytes);
	}
	conversation_ask(census->conversation, calls);

	/* A node stops short only once it is past the limit. */
	foreach(cell, calls)
		if (gms_remaining(&((Call *) lfirst(cell))->reply) > most_bytes)
			report_too_many_items(census);
	check_distinct(calls);
	foreach(cell, calls)
	{
		Call *call = lfirst(cell);
		const char *type = wire_get_required_text(&call->reply);

		first_type = first_type ? first_type : type;
		if (strcmp(type, first_type) != 0)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("the item is %s on node \"%s\", but %s on node \"%s\"", first_type,
						   ((Call *) linitial(calls))->node->name, type, call->node->name),
					errhint("Cast it to one type."));
		merge_texts(census, &call->reply);
	}
}

static List *
ask_for_frequencies(Census *census)
{
	GmsBuffer list = {0};
	List *calls;
	ListCell *cell;

	gms_put_varint(&list, list_length(census->texts));
	foreach(cell, census->texts)
		wire_put_text(&list, lfirst(cell));
	calls = conversation_prepare(census->conversation, REQUEST_PAIRS, &list);
	gms_buffer_free(&list);
	foreach(cell, calls)
		gms_put_varint(&((Call *) lfirst(cell))->request, foreach_current_index(cell) == 0);
	conversation_ask(census->conversation, calls);
	return calls;
}

/* Returns the number of the node's baskets. */
static int64
add_frequencies(Census *census, Call *call, const Call *first_call)
{
	GmsReader *reply = &call->reply;
	int64 baskets = (int64) gms_get_bounded(reply, LARGEST_COUNT);

	for (int i = 0; i < list_length(census->texts); i++)
	{
		uint64 entry = gms_get_varint(reply);
		bool is_repeat = entry % 2;
		uint64 number = entry / 2;
		int first_equal = is_repeat ? (int) number : i;

		if (reply->failed || number >= (uint64) (is_repeat ? i : baskets + 1))
			wire_report_malformed();
		if (call != first_call && first_equal != census->first_equals[i])
			ereport(ERROR, errcode(ERRCODE_COLLATION_MISMATCH),
					errmsg("nodes \"%s\" and \"%s\" disagree on which items are equal",
						   first_call->node->name, call->node->name),
					errhint("Give the item the same collation on every node."));
		census->first_equals[i] = first_equal;
		if (!is_repeat)
			census->frequencies[i] += (int64) number;
	}
	return baskets;
}

static void
list_eligible(Census *census, GmsReader *order, GmsPairQuestion *question)
{
	int count = list_length(census->texts);

	question->items = palloc(count * sizeof(GmsPairItem));
	for (int i = 0; i < count; i++)
	{
		uint32 listed = (uint32) gms_get_bounded(order, count - 1);
		int64 frequency = census->frequencies[listed];

		if (frequency == NO_FREQUENCY)
			wire_report_malformed();
		if (gms_item_is_eligible(question, frequency))
			question->items[question->item_count++] = (GmsPairItem){listed, frequency};
		census->frequencies[listed] = NO_FREQUENCY;
	}
}

List *
take_item_census(Conversation *conversation, const StreamDefinition *source, const char *basket,
				 GmsPairQuestion *question)
{
	Size wanted = Max(work_mem * (Size) 1024, LEAST_ALLOWANCE);
	Census census = {.conversation = conversation, .allowance = Min(wanted, MAX_ITEM_LIST_BYTES)};
	List *calls;
	ListCell *cell;

	collect_texts(&census, source, basket, question->min_support);
	if (list_length(census.texts) < 2)
		return census.texts;
	calls = ask_for_frequencies(&census);
	census.frequencies = palloc0(list_length(census.texts) * sizeof(int64));
	census.first_equals = palloc(list_length(census.texts) * sizeof(int));
	foreach(cell, calls)
		question->baskets += add_frequencies(&census, lfirst(cell), linitial(calls));
	list_eligible(&census, &((Call *) linitial(calls))->reply, question);
	foreach(cell, calls)
		wire_check_finished(&((Call *) lfirst(cell))->reply);
	return census.texts;
}
