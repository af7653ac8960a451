/* Rows of the real data sets: gzipped CSV files with a header, and no comma inside a field. */
#include "stream.h"

#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

#define MAX_LINE 4096
#define MAX_FIELDS 32

/* Cuts a line into its fields, less their quotes, and returns how many there are. */
static int
split_line(char *line, char **fields)
{
	int count = 0;

	while (line && count < MAX_FIELDS)
	{
		char *field = strsep(&line, ",");

		field += *field == '"';
		field[strcspn(field, "\"\r\n")] = '\0';
		fields[count++] = field;
	}
	return count;
}

static int
find_column(char **header, int count, const char *name)
{
	for (int i = 0; i < count; i++)
		if (strcasecmp(header[i], name) == 0)
			return i;
	fail("no such column", name);
}

/* An integer stands for itself, so that ranges apply to it. */
static int64_t
field_key(const char *field)
{
	char *end;
	int64_t number = strtoll(field, &end, 10);
	uint64_t hash = 0;

	if (!*end)
		return number;
	for (; *field; field++)
		hash = scramble(hash + (unsigned char) *field);
	return (int64_t) hash;
}

/* Reads the column named as SET/TABLE.COLUMN, skipping its nulls. */
static Stream
read_column(const Cell *cell, const char *name, int16_t input)
{
	const char *dot = strchr(name, '.');
	char line[MAX_LINE];
	char *fields[MAX_FIELDS];
	Stream rows = {0};

	if (!dot || !cell->data || !cell->split)
		fail("needs data=FOLDER, split=COLUMN and the form SET/TABLE.COLUMN", name);
	(void) snprintf(line, sizeof(line), "%s/%.*s.csv.gz", cell->data, (int) (dot - name), name);

	gzFile file = gzopen(line, "r");

	if (!file || !gzgets(file, line, sizeof(line)))
		fail("cannot read", line);

	int columns = split_line(line, fields);
	int key = find_column(fields, columns, dot + 1);
	int split = find_column(fields, columns, cell->split);

	while (gzgets(file, line, sizeof(line)))
	{
		if (split_line(line, fields) != columns)
			fail("a line has the wrong number of fields", name);

		uint64_t site = scramble((uint64_t) field_key(fields[split])) % (uint64_t) cell->nodes;

		if (*fields[key])
			stream_append(&rows, (Change){field_key(fields[key]), (int32_t) site, input, 1});
	}
	if (gzclose(file) != Z_OK)
		fail("cannot read", name);
	return rows;
}

/* The two sides of a join are interleaved so that they end together. */
void
read_rows(Stream *stream, const Cell *cell)
{
	Stream left = read_column(cell, cell->keys, 0);
	Stream right = cell->right_keys ? read_column(cell, cell->right_keys, 1) : (Stream){0};
	size_t taken = 0;

	for (size_t i = 0; i < left.count; i++)
	{
		stream_append(stream, left.changes[i]);
		while (taken < right.count && taken * left.count < (i + 1) * right.count)
			stream_append(stream, right.changes[taken++]);
	}
	gms_free(left.changes);
	gms_free(right.changes);
}
