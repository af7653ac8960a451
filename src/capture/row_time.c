#include "capture/row_time.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/lsyscache.h"

TimeReader
time_reader_create(Oid type)
{
	Oid base = getBaseType(type);

	if (base != TIMESTAMPTZOID && base != TIMESTAMPOID && base != DATEOID)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the time_column must be of type timestamptz, timestamp or date, not %s",
					   format_type_be(type)),
				errhint("For seconds since 1970, write to_timestamp(column)."));
	return (TimeReader){base, session_timezone};
}

bool
time_reader_read(const TimeReader *reader, Datum value, TimestampTz *time)
{
	struct pg_tm fields;
	fsec_t fraction;
	int overflow;

	*time = reader->type == DATEOID ? date2timestamp_opt_overflow(DatumGetDateADT(value), &overflow)
									: DatumGetTimestamp(value);
	if (TIMESTAMP_NOT_FINITE(*time))
		return false;
	if (reader->type == TIMESTAMPTZOID)
		return true;
	if (timestamp2tm(*time, NULL, &fields, &fraction, NULL, NULL) != 0)
		return false;
	*time += DetermineTimeZoneOffset(&fields, reader->zone) * USECS_PER_SEC;
	return true;
}
