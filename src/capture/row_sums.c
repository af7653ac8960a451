#include "capture/row_sums.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"

#include "catalog/statistic.h"
#include "core/statistic/sums.h"

#define MAX_SAMPLE_WIDTH 2

struct RowSums
{
	GmsFormula *formula;
	int widths[GMS_MAX_SUMS];
	Oid types[GMS_MAX_SUMS * MAX_SAMPLE_WIDTH]; /* of the keys */
};

RowSums *
row_sums_create(const Expression *expression)
{
	RowSums *sums = palloc(sizeof *sums);

	sums->formula = statistic_compile(expression->family);
	for (int i = 0; i < list_length(expression->sample_widths); i++)
		sums->widths[i] = list_nth_int(expression->sample_widths, i);
	for (int i = 0; i < list_length(expression->keys); i++)
		sums->types[i] = exprType(list_nth(expression->keys, i));
	return sums;
}

static void
read_numeric(GmsAddend *addend, Datum value)
{
	char *text = DatumGetCString(DirectFunctionCall1(numeric_out, value));

	(void) gms_addend_of_decimal(addend, text);
	pfree(text);
}

/* A count's key is a boolean, whose value is of no use. */
static void
read_value(GmsAddend *addend, Oid type, Datum value)
{
	switch (type)
	{
		case INT2OID:
			gms_addend_of_integer(addend, DatumGetInt16(value));
			break;
		case INT4OID:
			gms_addend_of_integer(addend, DatumGetInt32(value));
			break;
		case INT8OID:
			gms_addend_of_integer(addend, DatumGetInt64(value));
			break;
		case FLOAT4OID:
			gms_addend_of_double(addend, DatumGetFloat4(value));
			break;
		case FLOAT8OID:
			gms_addend_of_double(addend, DatumGetFloat8(value));
			break;
		case NUMERICOID:
			read_numeric(addend, value);
			break;
		default:
			break;
	}
}

void
row_sums_add(const RowSums *sums, const Datum *keys, const bool *nulls, int sign, Delta *delta,
			 Timeline *timeline, Pane pane)
{
	GmsUpdate updates[GMS_MAX_ROW_UPDATES];
	GmsAddend values[MAX_SAMPLE_WIDTH];

	for (int sample = 0, key = 0; sample < sums->formula->sample_count;
		 key += sums->widths[sample++])
	{
		int count;

		if (nulls[key] || nulls[key + sums->widths[sample] - 1])
			continue;
		for (int i = 0; i < sums->widths[sample]; i++)
			read_value(&values[i], sums->types[key + i], keys[key + i]);
		count = gms_sums_of_row(sums->formula, sample, values, updates);
		for (int i = 0; i < count; i++)
		{
			updates[i].weight *= sign;
			if (delta)
				delta_add_key(delta, updates[i].hash, updates[i].weight);
			else
				timeline_add_row(timeline, pane, updates[i]);
		}
	}
}
