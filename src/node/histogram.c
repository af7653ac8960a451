#include "node/histogram.h"

Histogram
histogram_of_marks(const Marks *list)
{
	Edges edges = {list->order, list->count, palloc(list->count * sizeof(OrderedKey))};
	int64 *buckets = palloc0((2 * list->count + 1) * sizeof(int64));

	for (int i = 0; i < list->count; i++)
	{
		edges.values[i] = list->marks[i].key;
		buckets[2 * i + 1] = list->marks[i].rows;
	}
	return (Histogram){edges, buckets, marks_rows(list), list->slack};
}

/* An edge that some row has as its key makes the better answer. */
static int
edge_for_gap(const Histogram *histogram, int gap)
{
	const int64 *buckets = histogram->buckets;

	if (gap == 0 ||
		(gap < histogram->edges.count && buckets[2 * gap - 1] == 0 && buckets[2 * gap + 1] > 0))
		return gap;
	return gap - 1;
}

Marks
histogram_marks(const Histogram *histogram)
{
	const Edges *edges = &histogram->edges;
	Marks list = {edges->order, edges->count, palloc(edges->count * sizeof(Mark)), 0};

	for (int i = 0; i < edges->count; i++)
		list.marks[i] = (Mark){edges->values[i], histogram->buckets[2 * i + 1]};
	for (int gap = 0; edges->count > 0 && gap <= edges->count; gap++)
		list.marks[edge_for_gap(histogram, gap)].rows += histogram->buckets[2 * gap];
	return list;
}

int
fullest_gap(const int64 *buckets)
{
	int fullest = 0;

	for (int bucket = 2; bucket < HISTOGRAM_WIDTH; bucket += 2)
		if (buckets[bucket] > buckets[fullest])
			fullest = bucket;
	return fullest;
}

int64
rows_before(const int64 *buckets, int bucket)
{
	int64 rows = 0;

	for (int i = 0; i < bucket; i++)
		rows += buckets[i];
	return rows;
}
