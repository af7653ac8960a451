/* `difference`: sketches are linear, so that of the rows that differ is one less the other. */
#include "postgres.h"

#include <math.h>

#include "coordinator/checks.h"
#include "coordinator/fresh.h"
#include "core/vector.h"
#include "type/sketch_value.h"

static void
mention_long_scan(void *arg, const Sum *sum, Call *call)
{
	if (gms_get_bounded(&call->reply, 1))
		ereport(NOTICE,
				errmsg("node \"%s\" scanned the table of stream \"%s\" for keys with a NULL field",
					   call->node->name, sum->stream->name),
				errhint("To avoid the scan, wrap the key of both streams once more, as in "
						"ROW(tablename) or ROW(ROW(a, b)), or declare its columns NOT NULL."));
}

PG_FUNCTION_INFO_V1(gmsketch_difference);
Datum
gmsketch_difference(PG_FUNCTION_ARGS)
{
	const StreamDefinition *left = stream_to_read(fcinfo, 0);
	const StreamDefinition *right = stream_to_read(fcinfo, 1);
	Sum sums[] = {{left, &left->spec, NULL, NULL}, {right, &right->spec, NULL, NULL}};
	GmsShape shape = left->spec.shape;
	GmsInterval interval = {0};
	StoreRow row = {0};
	int64 *counters;
	bool identical;

	check_same_sketch(left, right, "compare");
	fresh_sums(sums, lengthof(sums),
			   &(Inquiry){.kind = REQUEST_COMPARE, .read_rest = mention_long_scan});
	counters = sums[0].counters;
	sketch_check_overflow(
		!gms_vector_subtract(counters, sums[1].counters, gms_shape_counters(shape)));
	identical = gms_vector_count_nonzero(counters, gms_shape_counters(shape)) == 0;

	/* Most rows of the sketch may cancel by chance, but one that does not proves a difference. */
	if (!identical)
	{
		interval = gms_self_join_interval(fmax(gms_join_size(counters, counters, shape), 1), shape,
										  CONFIDENCE);
		interval =
			gms_interval_given_mean(interval, gms_mean_join_size(counters, counters, shape), shape);
		interval.low = fmin(ceil(interval.low), interval.estimate);
		interval.high = fmax(floor(interval.high), interval.estimate);
	}
	row_put(&row, BoolGetDatum(identical));
	row_put_interval(&row, interval);
	return row_return(&row, fcinfo);
}
