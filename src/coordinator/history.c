#include "coordinator/history.h"

#include "utils/timestamp.h"

#include "coordinator/records.h"
#include "core/thinning.h"

static HistoryPoint *
load_point(int64 monitor, int slot)
{
	HistoryPoint *point;
	StoreScan scan;

	if (!record_find(&scan, TABLE_HISTORY_POINT, part_id(monitor, slot)))
		return NULL;
	point = palloc(sizeof *point);
	point->at = DatumGetTimestampTz(row_get(&scan.row));
	point->interval = row_get_interval(&scan.row);
	store_end(&scan);
	return point;
}

void
history_put(StoreRow *row, const HistoryPoint *point)
{
	row_put(row, TimestampTzGetDatum(point->at));
	row_put_interval(row, point->interval);
}

static void
save_point(int64 monitor, int slot, const HistoryPoint *point)
{
	StoreRow row = {0};

	row_put(&row, Int64GetDatum(part_id(monitor, slot)));
	history_put(&row, point);
	record_replace(TABLE_HISTORY_POINT, &row);
}

void
history_record(const Answer *answer)
{
	const HistoryPoint *old = load_point(answer->monitor, GMS_NEWEST_SLOT);
	HistoryPoint next = {GetCurrentTimestamp(), answer->interval};
	int slots[GMS_RINGS];
	int count;

	if (answer->as_of == 0 || (old && gms_intervals_equal(old->interval, next.interval)))
		return;
	count = old ? gms_thinning_slots(old->at / USECS_PER_SEC, next.at / USECS_PER_SEC, slots) : 0;
	for (int i = 0; i < count; i++)
		save_point(answer->monitor, slots[i], old);
	save_point(answer->monitor, GMS_NEWEST_SLOT, &next);
}

void
history_forget(int64 monitor)
{
	records_delete_parts(TABLE_HISTORY_POINT, monitor, GMS_THINNING_SLOTS);
}

static int
compare_times(const ListCell *left, const ListCell *right)
{
	return timestamptz_cmp_internal(((HistoryPoint *) lfirst(left))->at,
									((HistoryPoint *) lfirst(right))->at);
}

List *
history_load(int64 monitor, TimestampTz start)
{
	List *stored = NIL;
	List *points = NIL;
	ListCell *cell;

	for (int slot = 0; slot < GMS_THINNING_SLOTS; slot++)
	{
		HistoryPoint *point = load_point(monitor, slot);

		if (point)
			stored = lappend(stored, point);
	}
	list_sort(stored, compare_times);

	/* Of the points that then share a time, as the copies in several rings do, the last stays. */
	foreach(cell, stored)
	{
		HistoryPoint *point = lfirst(cell);

		point->at = Max(point->at, start);
		if (points != NIL && ((HistoryPoint *) llast(points))->at == point->at)
			points = list_delete_last(points);
		points = lappend(points, point);
	}
	return points;
}
