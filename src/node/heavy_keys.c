/*
 * A key with 1% of a stream's rows has 1% of the N rows of some node, so there it is in at least
 * N / 100 / MaxHeapTuplesPerPage blocks, however its rows are clustered. Each block is taken with
 * the chance SAMPLE_ROWS / N, so the sample is expected to hold FULL_BLOCKS blocks' worth of the
 * key. By Chernoff's bound it holds less than a tenth of that, which is 0.1% of SAMPLE_ROWS, with a
 * chance below exp(-0.669 * FULL_BLOCKS), or 10^-9. Otherwise the key is listed with its text.
 */
#include "node/heavy_keys.h"

#include "access/htup_details.h"
#include "utils/snapmgr.h"

#define FULL_BLOCKS 32
#define SAMPLE_ROWS (100.0 * FULL_BLOCKS * MaxHeapTuplesPerPage)

typedef struct Search
{
	const Reading *reading;
	int k;
	GmsBuffer *reply;
} Search;

static void
add_to_census(void *census, GmsUpdate update, uint64 place)
{
	gms_census_add(census, update, place);
}

static void
put_bounds(GmsBuffer *out, GmsCountBounds bounds, int64 unseen)
{
	gms_put_signed(out, bounds.low);
	gms_put_signed(out, bounds.high + unseen);
}

GmsCensus
sample_keys(KeyScan *scan, const Reading *reading, int64 *unseen)
{
	int64 total = reading->total_weight;
	GmsCensus census = gms_census_create(GMS_CENSUS_CAPACITY);

	/* Any one row may hold most of the weight, so a weighted stream cannot be sampled. */
	bool weighted = reading->survey->expression->weight != NULL;

	if (weighted || total > 0)
		key_scan_visit(scan, weighted ? 1 : SAMPLE_ROWS / (double) total, ROW_COUNTED,
					   add_to_census, &census);
	*unseen = weighted ? 0 : Max(total - census.mass, 0);
	return census;
}

static void
list_keys(KeyScan *scan, void *arg)
{
	const Search *search = arg;
	int64 unseen;
	GmsCensus census = sample_keys(scan, search->reading, &unseen);

	gms_census_rank(&census, MAX_LISTED_KEYS);
	put_bounds(search->reply, gms_census_bounds(&census, NULL), unseen);
	gms_put_varint(search->reply, census.used);
	for (int i = 0; i < (int) census.used; i++)
	{
		const GmsCensusEntry *entry = &census.entries[i];
		bool notable = gms_census_reach(entry) >= census.mass / MAX_LISTED_KEYS;

		gms_put_fixed(search->reply, entry->hash, sizeof(uint64));
		put_bounds(search->reply, gms_census_bounds(&census, entry), unseen);
		if (search->k > 0 && (i < search->k || notable || census.has_negatives))
			key_scan_put_key(scan, entry->place, search->reply);
		else
			wire_put_text(search->reply, NULL);
	}
}

void
put_heavy_keys(GmsBuffer *reply, Summary *summary, int k, ScanObserver keep_alive)
{
	Snapshot snapshot;
	const Reading *reading = read_sketches_with_rows(list_make1(summary), keep_alive, &snapshot);

	reading_put(reply, reading);
	gms_put_signed(reply, reading->total_weight);
	key_scan_run(reading, snapshot, keep_alive, list_keys, &(Search){reading, k, reply});
	UnregisterSnapshot(snapshot);
}
