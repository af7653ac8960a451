#include "stream.h"

#include "core/memory.h"

void
stream_append(Stream *stream, Change change)
{
	if (stream->count == stream->capacity)
	{
		stream->capacity = 2 * stream->capacity + 1024;
		stream->changes = gms_realloc(stream->changes, stream->capacity * sizeof(Change));
	}
	stream->changes[stream->count++] = change;
}

/* A count's stream passes through its filter before any protocol sees it. */
static bool
is_seen(const Cell *cell, GmsFunction function, Change change)
{
	return function != GMS_COUNT ||
		   ((double) change.key >= cell->low && (double) change.key <= cell->high);
}

Stream
stream_build(const Cell *cell)
{
	GmsFunction function = cell_problem(cell).function;
	Stream rows = {0};
	Stream stream = {.salt = scramble((uint64_t) cell->seed + 1)};

	if (cell->keys)
		read_rows(&rows, cell);
	else
		generate_rows(&rows, cell);

	size_t window = (size_t) (cell->window * (double) rows.count);

	for (size_t i = 0; i < rows.count; i++)
	{
		if (is_seen(cell, function, rows.changes[i]))
			stream_append(&stream, rows.changes[i]);
		if (window > 0 && i >= window && is_seen(cell, function, rows.changes[i - window]))
		{
			Change expiry = rows.changes[i - window];

			expiry.weight = -1;
			stream_append(&stream, expiry);
		}
	}
	gms_free(rows.changes);
	return stream;
}
