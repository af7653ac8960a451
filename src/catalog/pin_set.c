#include "catalog/pin_set.h"

#include "funcapi.h"

#include "catalog/access.h"

static GmsPins
get_pins(StoreRow *row, GmsShape shape)
{
	GmsReader bytes = row_get_bytes(row);

	return gms_pins_get(&bytes, shape);
}

void
pin_set_load(StreamDefinition *stream)
{
	StoreScan scan;

	store_begin_at(&scan, TABLE_PIN_SET, Int64GetDatum(stream->id));
	if (store_next(&scan))
	{
		(void) row_get(&scan.row);
		stream->spec.pins = get_pins(&scan.row, stream->spec.shape);
		stream->next_pins = get_pins(&scan.row, stream->spec.shape);
	}
	store_end(&scan);
}

static void
put_pins(StoreRow *row, GmsPins pins)
{
	GmsBuffer bytes = {0};

	gms_pins_put(&bytes, pins);
	row_put_bytes(row, bytes.data, bytes.length);
}

void
pin_set_store(int64 stream, GmsPins pins, GmsPins next)
{
	StoreRow row = {0};

	row_put(&row, Int64GetDatum(stream));
	put_pins(&row, pins);
	put_pins(&row, next);
	store_delete_at(TABLE_PIN_SET, Int64GetDatum(stream));
	store_insert(TABLE_PIN_SET, &row);
	store_announce_change(TABLE_PIN_SET);
}

Spec *
stream_next_spec(const StreamDefinition *stream)
{
	Spec *spec;

	if (stream->next_pins.count == 0)
		return NULL;
	spec = palloc(sizeof *spec);
	*spec = stream->spec;
	spec->pins = stream->next_pins;
	return spec;
}

/* The published protocols stay as they were published. */
static bool
can_use_pins(const MonitorDefinition *monitor)
{
	return (monitor->kind == MONITOR_SELF_JOIN || monitor->kind == MONITOR_JOIN) &&
		   strcmp(monitor->protocol, gms_protocol_name(0)) == 0;
}

/* Pins reach every node of every stream that shares them, so they stay with one owner. */
bool
monitor_wants_pins(const MonitorDefinition *monitor, const List *streams)
{
	const StreamDefinition *left = linitial(streams);
	const StreamDefinition *right = llast(streams);

	return can_use_pins(monitor) && left->owner == right->owner && !left->paused && !right->paused;
}

GmsPins
monitor_pins(const MonitorDefinition *monitor, const List *streams)
{
	GmsPins left = ((StreamDefinition *) linitial(streams))->spec.pins;
	GmsPins right = ((StreamDefinition *) llast(streams))->spec.pins;

	return can_use_pins(monitor) && gms_pins_equal(left, right) ? left : (GmsPins){0};
}

PG_FUNCTION_INFO_V1(gmsketch_list_pins);
Datum
gmsketch_list_pins(PG_FUNCTION_ARGS)
{
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	foreach(cell, streams_load())
	{
		const StreamDefinition *stream = lfirst(cell);
		StoreRow row = {0};

		if (!may_monitor(stream->owner))
			continue;
		row_put_text(&row, stream->name);
		row_put(&row, Int32GetDatum(stream->spec.pins.count));
		row_put_nullable(&row, Int32GetDatum(stream->next_pins.count),
						 stream->next_pins.count == 0);
		row_return_next(&row, fcinfo);
	}
	return 0;
}
