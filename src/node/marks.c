#include "node/marks.h"

#include "miscadmin.h"

#define LEVELS 48

/* Like the digits of a binary counter: a level is empty, or stands for 2^level batches. */
struct Collector
{
	KeyPart intake;
	MemoryContext context;
	Marks batch;
	Marks levels[LEVELS];
};

#define ST_SORT sort_marks
#define ST_ELEMENT_TYPE Mark
#define ST_COMPARE_ARG_TYPE const KeyOrder
#define ST_COMPARE(left, right, order) ordered_compare(order, (left)->key, (right)->key)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* The mark's key is not below the list's last. */
static void
append(Marks *list, Mark mark)
{
	if (list->count > 0 &&
		ordered_compare(list->order, list->marks[list->count - 1].key, mark.key) == 0)
	{
		list->marks[list->count - 1].rows += mark.rows;
		ordered_free(list->order, mark.key);
	}
	else
		list->marks[list->count++] = mark;
}

void
marks_sort(Marks *list)
{
	int count = list->count;

	sort_marks(list->marks, count, list->order);
	list->count = 0;
	for (int i = 0; i < count; i++)
		append(list, list->marks[i]);
}

int64
marks_rows(const Marks *list)
{
	int64 rows = 0;

	for (int i = 0; i < list->count; i++)
		rows += list->marks[i].rows;
	return rows;
}

void
marks_thin(Marks *list, int limit)
{
	int64 quota = marks_rows(list) / (limit - 2) + 1;
	int64 carried = 0;
	int64 most_carried = 0;
	int kept = 1;

	if (list->count <= limit)
		return;
	for (int i = 1; i < list->count; i++)
	{
		Mark mark = list->marks[i];

		if (carried + mark.rows < quota && i < list->count - 1)
		{
			carried += mark.rows;
			ordered_free(list->order, mark.key);
			continue;
		}
		list->marks[kept++] = (Mark){mark.key, carried + mark.rows};
		most_carried = Max(most_carried, carried);
		carried = 0;
	}
	list->count = kept;
	list->slack += most_carried;
}

static Marks
blank_list(const KeyOrder *order, int capacity)
{
	return (Marks){.order = order, .marks = palloc(capacity * sizeof(Mark))};
}

/* Empties `other` into the list. */
static void
merge(Marks *list, Marks *other)
{
	Marks both = blank_list(list->order, list->count + other->count);
	int i = 0;
	int j = 0;

	while (i < list->count || j < other->count)
	{
		bool is_own = j == other->count ||
					  (i < list->count &&
					   ordered_compare(list->order, list->marks[i].key, other->marks[j].key) <= 0);

		append(&both, is_own ? list->marks[i++] : other->marks[j++]);
	}
	both.slack = list->slack + other->slack;
	pfree(list->marks);
	pfree(other->marks);
	*list = both;
	*other = (Marks){0};
}

static void
carry_batch(Collector *collector)
{
	Marks carry = collector->batch;
	Marks *level = collector->levels;

	collector->batch = blank_list(carry.order, COLLECTOR_MARKS);
	marks_sort(&carry);
	for (; level->marks; level++)
	{
		merge(&carry, level);
		marks_thin(&carry, COLLECTOR_MARKS);
	}
	*level = carry;
}

static uint64
take_key(KeyPart *part, Datum value)
{
	Collector *collector = (Collector *) part;
	Marks *batch = &collector->batch;
	OrderedKey key = ordered_from_datum(batch->order, value);
	MemoryContext caller = MemoryContextSwitchTo(collector->context);

	if (batch->count == COLLECTOR_MARKS)
		carry_batch(collector);
	key = ordered_copy(batch->order, key);
	batch->marks[batch->count++] = (Mark){key, 1};
	MemoryContextSwitchTo(caller);
	return 0;
}

Collector *
collector_create(const KeyOrder *order)
{
	Collector *collector = palloc0(sizeof *collector);

	collector->intake.hash = take_key;
	collector->context = CurrentMemoryContext;
	collector->batch = blank_list(order, COLLECTOR_MARKS);
	return collector;
}

KeyPart *
collector_intake(Collector *collector)
{
	return &collector->intake;
}

Marks
collector_finish(Collector *collector)
{
	Marks all = collector->batch;

	marks_sort(&all);
	for (int i = 0; i < LEVELS; i++)
		if (collector->levels[i].marks)
			merge(&all, &collector->levels[i]);
	return all;
}
