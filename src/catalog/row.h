/* Rows of the extension's tables and of its functions' results. */
#ifndef GMSKETCH_ROW_H
#define GMSKETCH_ROW_H

#include "postgres.h"

#include "fmgr.h"
#include "nodes/pg_list.h"

#include "core/bytes.h"
#include "core/null_interval.h"

#define STORE_MAX_COLUMNS 24

/* A row being read or built, one column after another. */
typedef struct StoreRow
{
	int column;
	Datum values[STORE_MAX_COLUMNS];
	bool nulls[STORE_MAX_COLUMNS];
} StoreRow;

extern void row_put(StoreRow *row, Datum value);
extern void row_put_nullable(StoreRow *row, Datum value, bool isnull);
/* An invalid one is NULL. */
extern void row_put_oid(StoreRow *row, Oid value);
extern void row_put_text(StoreRow *row, const char *value);
extern void row_put_bytes(StoreRow *row, const void *bytes, size_t size);
/* Three columns: estimate, low and high. */
extern void row_put_interval(StoreRow *row, GmsInterval interval);
/* An array of strings, or of OIDs. */
extern void row_put_list(StoreRow *row, const List *list, Oid element_type);

/* NULL reads as zero, a NULL pointer or an empty list. */
extern bool row_next_is_null(const StoreRow *row);
extern Datum row_get(StoreRow *row);
extern GmsInterval row_get_interval(StoreRow *row);
extern char *row_get_text(StoreRow *row);
extern GmsReader row_get_bytes(StoreRow *row);
extern List *row_get_list(StoreRow *row);

extern Datum bytea_datum(const void *bytes, size_t size);
extern GmsReader bytea_reader(Datum value);

/* Gives the row as the result of a function, or as one more row of a materialized result. */
extern Datum row_return(StoreRow *row, FunctionCallInfo fcinfo);
extern void row_return_next(StoreRow *row, FunctionCallInfo fcinfo);

#endif
