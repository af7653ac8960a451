#include "coordinator/pattern_report.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"

#include "coordinator/records.h"

void
pattern_report_save(const Answer *answer, const GmsCoordinator *coordinator, SiteNamer name_of,
					const void *arg, uint64 *digest)
{
	const GmsExplanation *explanation = gms_pattern_explanation(coordinator);
	uint64 current = hash_bytes_extended(
		(const unsigned char *) explanation, sizeof *explanation,
		hash_bytes_extended((const unsigned char *) &answer->exact, sizeof answer->exact, 0));
	List *sinks = NIL;
	StoreRow row = {0};

	if (current == *digest)
		return;
	*digest = current;
	for (int i = 0; i < explanation->part_count; i++)
		sinks = lappend(sinks, (char *) name_of(arg, explanation->parts[i].sink));
	row_put(&row, Int64GetDatum(answer->monitor));
	row_put_bytes(&row, &answer->exact, sizeof answer->exact);
	row_put_bytes(&row, explanation, sizeof *explanation);
	row_put_list(&row, sinks, TEXTOID);
	record_replace(TABLE_PATTERN_REPORT, &row);
}

/* Bytes of another size were written by another version, and count as none. */
static bool
get_struct(StoreRow *row, void *target, size_t size)
{
	GmsReader bytes = row_get_bytes(row);

	if (gms_remaining(&bytes) != size)
		return false;
	memcpy(target, bytes.next, size);
	return true;
}

bool
pattern_report_load(int64 monitor, PatternReport *report)
{
	StoreScan scan;
	bool is_sound;

	if (!record_find(&scan, TABLE_PATTERN_REPORT, monitor))
		return false;
	is_sound = get_struct(&scan.row, &report->value, sizeof report->value) &&
			   get_struct(&scan.row, &report->explanation, sizeof report->explanation);
	report->sinks = is_sound ? row_get_list(&scan.row) : NIL;
	store_end(&scan);
	return is_sound;
}
