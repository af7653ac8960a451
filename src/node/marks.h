/* Many keys in bounded memory: a few of them, each standing for the rows at or just below it. */
#ifndef GMSKETCH_MARKS_H
#define GMSKETCH_MARKS_H

#include "type/key_order.h"
#include "type/key_part.h"

typedef struct Mark
{
	OrderedKey key;
	int64 rows;
} Mark;

/*
 * The keys are distinct and rising, and belong to the list. At or below any value there are at
 * least as many rows as the marks there stand for, and at most `slack` more.
 */
typedef struct Marks
{
	const KeyOrder *order;
	int count;
	Mark *marks;
	int64 slack;
} Marks;

/* Makes a list's keys distinct and rising. */
extern void marks_sort(Marks *list);

/* Leaves at most `limit`: among them the first, the last, and any that stands for many rows. */
extern void marks_thin(Marks *list, int limit);

extern int64 marks_rows(const Marks *list);

/*
 * Takes keys in one pass, in any order, and keeps them in the memory context that it was made in.
 * Up to COLLECTOR_MARKS distinct keys leave no slack. Otherwise each doubling of the rows beyond
 * that number adds at most one part in it, as in Munro and Paterson's selection.
 */
#define COLLECTOR_MARKS 32768

typedef struct Collector Collector;

extern Collector *collector_create(const KeyOrder *order);

/* Stands in for a key's hash function; see counter_divert. */
extern KeyPart *collector_intake(Collector *collector);

extern Marks collector_finish(Collector *collector);

#endif
