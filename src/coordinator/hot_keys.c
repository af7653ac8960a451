/* `heavy_keys` and `skew`: the nodes name candidates, and the summed sketch weighs them. */
#include "postgres.h"

#include <math.h>

#include "funcapi.h"
#include "utils/hsearch.h"

#include "catalog/access.h"
#include "coordinator/fresh.h"
#include "core/skim.h"

/* Above any count that a node accepts, yet small enough to be summed over every node. */
#define LARGEST_COUNT (INT64_C(1) << 53)

typedef struct ListedKey
{
	uint64 hash;
	GmsCountBounds excess; /* over the bounds that it would have if no node listed it */
	const char *text;
	const Call *last_listed_by;
	GmsInterval count;
	const GmsCandidate *candidate;
} ListedKey;

typedef struct KeyReport
{
	int64 total;
	GmsCountBounds unlisted;
	HTAB *by_hash;
	List *keys;
	GmsCandidate *candidates;
	GmsResidue residue;
} KeyReport;

static int64
get_count(GmsReader *in)
{
	int64 count = gms_get_signed(in);

	if (in->failed || count < -LARGEST_COUNT || count > LARGEST_COUNT)
		wire_report_malformed();
	return count;
}

static GmsCountBounds
get_bounds(GmsReader *in)
{
	GmsCountBounds bounds;

	bounds.low = get_count(in);
	bounds.high = get_count(in);
	if (bounds.low > bounds.high)
		wire_report_malformed();
	return bounds;
}

static void
read_key(KeyReport *report, Call *call, GmsCountBounds unlisted)
{
	uint64 hash = gms_get_fixed(&call->reply, sizeof(uint64));
	GmsCountBounds bounds = get_bounds(&call->reply);
	const char *text = wire_get_text(&call->reply);
	bool found;
	ListedKey *key = hash_search(report->by_hash, &hash, HASH_ENTER, &found);

	if (!found)
	{
		*key = (ListedKey){.hash = hash};
		report->keys = lappend(report->keys, key);
	}
	if (key->last_listed_by == call)
		wire_report_malformed();
	key->last_listed_by = call;
	key->excess.low += bounds.low - unlisted.low;
	key->excess.high += bounds.high - unlisted.high;
	if (!key->text)
		key->text = text;
}

static void
read_keys(void *arg, const Sum *sum, Call *call)
{
	KeyReport *report = arg;
	GmsCountBounds unlisted;

	report->total += get_count(&call->reply);
	unlisted = get_bounds(&call->reply);
	report->unlisted.low += unlisted.low;
	report->unlisted.high += unlisted.high;
	for (uint64 left = gms_get_bounded(&call->reply, MAX_LISTED_KEYS); left > 0; left--)
		read_key(report, call, unlisted);
}

static int
compare_falling_excess(const ListCell *left_cell, const ListCell *right_cell)
{
	int64 left = ((const ListedKey *) lfirst(left_cell))->excess.low;
	int64 right = ((const ListedKey *) lfirst(right_cell))->excess.low;

	return (left < right) - (left > right);
}

/* With k = 0, no key's value leaves its node. */
static KeyReport
ask_for_keys(const StreamDefinition *stream, int k)
{
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(ListedKey), .hcxt = CurrentMemoryContext};
	KeyReport report = {.by_hash = hash_create("gmsketch heavy keys", MAX_LISTED_KEYS, &control,
											   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
	Sum sum = {stream, &stream->spec, NULL, NULL};
	ListCell *cell;

	fresh_sums(&sum, 1, &(Inquiry){REQUEST_KEYS, k, read_keys, &report});
	list_sort(report.keys, compare_falling_excess);
	report.candidates = palloc(list_length(report.keys) * sizeof(GmsCandidate));
	foreach(cell, report.keys)
	{
		ListedKey *key = lfirst(cell);
		GmsCandidate *candidate = &report.candidates[foreach_current_index(cell)];

		*candidate = (GmsCandidate){.hash = key->hash,
									.bounds = {report.unlisted.low + key->excess.low,
											   report.unlisted.high + key->excess.high}};
		key->candidate = candidate;
	}
	report.residue =
		gms_skim(sum.counters, stream->spec.shape, report.candidates, list_length(report.keys));
	return report;
}

static int
compare_falling_count(const ListCell *left_cell, const ListCell *right_cell)
{
	const ListedKey *left = lfirst(left_cell);
	const ListedKey *right = lfirst(right_cell);

	if (left->count.estimate != right->count.estimate)
		return left->count.estimate > right->count.estimate ? -1 : 1;
	return strcmp(left->text, right->text);
}

/*
 * The keys with the highest estimates tend to be those that are overestimated. Dividing the chance
 * of a miss by the share of keys that are picked makes up for that (Benjamini and Yekutieli).
 */
static List *
pick_heaviest(const KeyReport *report, int k)
{
	List *named = NIL;
	double confidence;
	ListCell *cell;

	foreach(cell, report->keys)
		if (((ListedKey *) lfirst(cell))->text)
			named = lappend(named, lfirst(cell));
	confidence = 1 - (1 - CONFIDENCE) * k / Max(list_length(named), k);
	foreach(cell, named)
	{
		ListedKey *key = lfirst(cell);

		key->count = gms_skimmed_count(&report->residue, key->candidate, confidence);
	}
	list_sort(named, compare_falling_count);
	return list_truncate(named, k);
}

PG_FUNCTION_INFO_V1(gmsketch_heavy_keys);
Datum
gmsketch_heavy_keys(PG_FUNCTION_ARGS)
{
	const StreamDefinition *stream = stream_to_read(fcinfo, 0);
	int k = DatumGetInt32(required_argument(fcinfo, 1, "k"));
	KeyReport report;
	ListCell *cell;

	if (k < 0 || k > MAX_HEAVY_KEYS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("k must be between 0 and %d, not %d", MAX_HEAVY_KEYS, k));
	InitMaterializedSRF(fcinfo, 0);
	if (k == 0)
		return 0;
	report = ask_for_keys(stream, k);
	foreach(cell, pick_heaviest(&report, k))
	{
		const ListedKey *key = lfirst(cell);
		StoreRow row = {0};

		row_put_text(&row, key->text);
		row_put_interval(&row, key->count);
		row_return_next(&row, fcinfo);
	}
	return 0;
}

static double
top_count(const KeyReport *report)
{
	double top = -INFINITY;

	for (int i = 0; i < list_length(report->keys); i++)
		top = fmax(top, gms_skimmed_estimate(&report->residue, &report->candidates[i]));
	return top;
}

PG_FUNCTION_INFO_V1(gmsketch_skew);
Datum
gmsketch_skew(PG_FUNCTION_ARGS)
{
	const StreamDefinition *stream = stream_to_read(fcinfo, 0);
	KeyReport report = ask_for_keys(stream, 0);
	double total = (double) report.total;
	double self_join =
		gms_skimmed_self_join(&report.residue, report.candidates, list_length(report.keys));
	StoreRow row = {0};

	/* Every row joins itself, and none joins more than all. */
	if (!stream->spec.weight)
		self_join = fmin(fmax(self_join, total), total * total);
	row_put(&row, Int64GetDatum(report.total));
	row_put(&row, Float8GetDatum(self_join));
	row_put_nullable(&row, Float8GetDatum(total * total / fmax(self_join, 1)), total == 0);
	row_put_nullable(&row, Float8GetDatum(top_count(&report) / fmax(total, 1)),
					 total <= 0 || report.keys == NIL);
	return row_return(&row, fcinfo);
}
