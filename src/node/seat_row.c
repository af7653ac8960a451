#include "node/seat_row.h"

#include "capture/summary.h"

#define SUMMARY_COLUMN 1

/* Stops before the outcome. */
static SeatRow *
read_seat(StoreRow *row)
{
	SeatRow *seat = palloc0(sizeof *seat);
	GmsReader terms;
	Oid author;

	(void) row_get(row);
	seat->summary = DatumGetUInt64(row_get(row));
	author = DatumGetObjectId(row_get(row));
	seat->inherited = DatumGetBool(row_get(row));
	seat->session = DatumGetUInt64(row_get(row));
	terms = row_get_bytes(row);
	seat->poll = poll_get(&terms, author);
	seat->standing = (GmsStanding) DatumGetInt32(row_get(row));
	seat->problem = row_get_text(row);
	seat->messages = DatumGetInt64(row_get(row));
	return seat;
}

List *
seat_rows_load(void)
{
	List *seats = NIL;
	StoreScan scan;

	store_begin(&scan, TABLE_SEAT, NULL);
	while (store_next(&scan))
		seats = lappend(seats, read_seat(&scan.row));
	store_end(&scan);
	return seats;
}

SeatRow *
seat_row_find(int64 poll)
{
	SeatRow *seat = NULL;
	StoreScan scan;

	store_begin_at(&scan, TABLE_SEAT, Int64GetDatum(poll));
	if (store_next(&scan))
	{
		seat = read_seat(&scan.row);
		seat->outcome = bytea_reader(PointerGetDatum(DatumGetByteaPCopy(row_get(&scan.row))));
	}
	store_end(&scan);
	return seat;
}

void
seat_row_store(const SeatRow *seat)
{
	StoreRow row = {0};
	GmsBuffer terms = {0};

	poll_put(&terms, seat->poll);
	row_put(&row, Int64GetDatum(seat->poll->id));
	row_put(&row, UInt64GetDatum(seat->summary));
	row_put(&row, ObjectIdGetDatum(seat->poll->owner));
	row_put(&row, BoolGetDatum(seat->inherited));
	row_put(&row, UInt64GetDatum(seat->session));
	row_put_bytes(&row, terms.data, terms.length);
	row_put(&row, Int32GetDatum(seat->standing));
	row_put_text(&row, seat->problem);
	row_put(&row, Int64GetDatum(seat->messages));
	row_put_bytes(&row, seat->outcome.next, gms_remaining(&seat->outcome));
	store_delete_at(TABLE_SEAT, row.values[0]);
	store_insert(TABLE_SEAT, &row);
}

void
seat_rows_forget(const List *summaries)
{
	StoreScan scan;

	store_begin(&scan, TABLE_SEAT, NULL);
	while (store_next(&scan))
		if (summaries_find(summaries, DatumGetUInt64(scan.row.values[SUMMARY_COLUMN])))
			store_delete_current(&scan);
	store_end(&scan);
}
