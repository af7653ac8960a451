/* Reading the value of a stream's time_column as a moment. */
#ifndef GMSKETCH_ROW_TIME_H
#define GMSKETCH_ROW_TIME_H

#include "postgres.h"

#include "datatype/timestamp.h"
#include "pgtime.h"

typedef struct TimeReader
{
	Oid type;
	pg_tz *zone; /* for the types that have none */
} TimeReader;

/* Takes the session's time zone. Raises an error for a type that is no moment. */
extern TimeReader time_reader_create(Oid type);

/* Never fails. Returns false for a time that no clock reaches, such as an infinite one. */
extern bool time_reader_read(const TimeReader *reader, Datum value, TimestampTz *time);

#endif
