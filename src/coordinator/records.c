#include "coordinator/records.h"

#include "utils/timestamp.h"

#include "core/counter_codec.h"

bool
record_find(StoreScan *scan, StoreTable table, int64 id)
{
	store_begin_at(scan, table, Int64GetDatum(id));
	if (store_next(scan))
	{
		(void) row_get(&scan->row);
		return true;
	}
	store_end(scan);
	return false;
}

void
record_replace(StoreTable table, StoreRow *row)
{
	store_delete_at(table, row->values[0]);
	store_insert(table, row);
}

static SummaryState
get_state(StoreRow *row)
{
	const char *name = row_get_text(row);
	SummaryState state = STATE_READY;

	while (state < STATE_PAUSED && strcmp(state_name(state), name) != 0)
		state++;
	return state;
}

bool
answer_load(int64 monitor, Answer *answer)
{
	StoreScan scan;

	if (!record_find(&scan, TABLE_ANSWER, monitor))
		return false;
	answer->monitor = monitor;
	answer->interval = row_get_interval(&scan.row);
	answer->as_of = DatumGetTimestampTz(row_get(&scan.row));
	answer->nodes_current = DatumGetInt32(row_get(&scan.row));
	answer->nodes_total = DatumGetInt32(row_get(&scan.row));
	answer->state = get_state(&scan.row);
	store_end(&scan);
	return true;
}

void
answer_put(StoreRow *row, const Answer *answer)
{
	bool unknown = answer->as_of == 0;

	row_put_interval(row, unknown ? GMS_NULL_INTERVAL : answer->interval);
	row_put_nullable(row, TimestampTzGetDatum(answer->as_of), unknown);
	row_put(row, Int32GetDatum(answer->nodes_current));
	row_put(row, Int32GetDatum(answer->nodes_total));
}

void
answer_save(const Answer *answer)
{
	StoreRow row = {0};

	row_put(&row, Int64GetDatum(answer->monitor));
	answer_put(&row, answer);
	row_put_text(&row, state_name(answer->state));
	record_replace(TABLE_ANSWER, &row);
}

bool
stream_state_load(int64 part, int64 generation, SummaryStatus *status)
{
	StoreScan scan;
	bool current;

	if (!record_find(&scan, TABLE_STREAM_STATE, part))
		return false;
	current = DatumGetInt64(row_get(&scan.row)) == generation;
	if (current)
	{
		status->state = get_state(&scan.row);
		status->percent = DatumGetInt32(row_get(&scan.row));
		status->problem = row_get_text(&scan.row);
	}
	store_end(&scan);
	return current;
}

void
stream_state_save(int64 part, int64 generation, const SummaryStatus *status)
{
	StoreRow row = {0};

	row_put(&row, Int64GetDatum(part));
	row_put(&row, Int64GetDatum(generation));
	row_put_text(&row, state_name(status->state));
	row_put(&row, Int32GetDatum(status->percent));
	row_put_text(&row, status->problem);
	record_replace(TABLE_STREAM_STATE, &row);
}

bool
contribution_load(int64 part, uint64 pins, TimestampTz *as_of, int64 *counters, size_t count)
{
	StoreScan scan;
	GmsReader bytes;

	if (!record_find(&scan, TABLE_CONTRIBUTION, part))
		return false;
	*as_of = DatumGetTimestampTz(row_get(&scan.row));
	bytes = row_get_bytes(&scan.row);
	bytes.failed = gms_get_varint(&bytes) != pins;
	memset(counters, 0, count * sizeof *counters);
	gms_counters_decode_add(&bytes, counters, count);
	store_end(&scan);
	return gms_finished(&bytes);
}

void
contribution_save(int64 part, uint64 pins, TimestampTz as_of, const int64 *counters, size_t count)
{
	GmsBuffer bytes = {0};
	StoreRow row = {0};

	gms_put_varint(&bytes, pins);
	gms_counters_encode(&bytes, counters, count);
	row_put(&row, Int64GetDatum(part));
	row_put(&row, TimestampTzGetDatum(as_of));
	row_put_bytes(&row, bytes.data, bytes.length);
	record_replace(TABLE_CONTRIBUTION, &row);
	gms_buffer_free(&bytes);
}

static int
compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(int64));
}

void
records_delete_parts(StoreTable table, int64 whole, int parts)
{
	for (int part = 0; part < parts; part++)
		store_delete_at(table, Int64GetDatum(part_id(whole, part)));
}

void
records_keep_only(StoreTable table, int64 *ids, size_t count, void (*forget)(int64 id))
{
	StoreScan scan;

	qsort(ids, count, sizeof *ids, compare_ids);
	store_begin(&scan, table, NULL);
	while (store_next(&scan))
	{
		int64 id = DatumGetInt64(row_get(&scan.row));

		if (bsearch(&id, ids, count, sizeof *ids, compare_ids))
			continue;
		store_delete_current(&scan);
		if (forget)
			forget(id);
	}
	store_end(&scan);
}
