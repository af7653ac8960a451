#include "node/pinned_counts.h"

#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "core/profile.h"
#include "node/heavy_keys.h"
#include "support/clock.h"
#include "support/locks.h"

#define OBSERVATION_MS 20

typedef struct Profiling
{
	const Reading *reading;
	GmsBuffer *reply;
} Profiling;

/* Of the profile that is being taken. */
static const List *scanned_tables;
static ScanObserver tell_client;

static void
give_way_or_keep_alive(Oid leaf, float done)
{
	static Milliseconds due;
	bool wanted;
	ListCell *cell;

	if (!clock_is_due(&due, OBSERVATION_MS))
		return;
	wanted = database_demand() != DATABASE_UNWANTED;
	foreach(cell, scanned_tables)
		wanted |= relation_has_exclusive_waiter(lfirst_oid(cell));
	if (wanted)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("gave way to a command that needs the table"));
	tell_client(leaf, done);
}

static void
take_profile(KeyScan *scan, void *arg)
{
	const Profiling *work = arg;
	int64 unseen;
	GmsCensus census = sample_keys(scan, work->reading, &unseen);
	GmsProfile profile =
		gms_profile_create(&census, 1 + (double) unseen / (double) Max(census.mass, 1),
						   work->reading->vector, work->reading->survey->summary->spec->shape);

	gms_profile_put(work->reply, &profile);
}

void
put_profile(GmsBuffer *reply, Summary *summary, ScanObserver keep_alive)
{
	const Reading *reading;
	Snapshot snapshot;

	/* Else this session might still be waiting for a lock when the scout has long given up. */
	set_config_option("lock_timeout", "500ms", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true,
					  0, false);
	scanned_tables = survey_strictly(summary)->tables;
	tell_client = keep_alive;
	reading = read_sketches_with_rows(list_make1(summary), give_way_or_keep_alive, &snapshot);
	key_scan_run(reading, snapshot, give_way_or_keep_alive, take_profile,
				 &(Profiling){reading, reply});
	UnregisterSnapshot(snapshot);
}

void
site_set_unpinned(GmsSite *site, int input, Count *count)
{
	const Spec *spec = count->survey->summary->spec;
	int64 *sketch = gms_vector_unpin(delta_vector(&count->sum), spec->shape, spec->pins);

	gms_site_set(site, input, sketch);
	pfree(sketch);
}

void
site_update_unpinned(GmsSite *site, int input, const Count *count)
{
	for (int i = 0; i < count->news.key_count; i++)
	{
		GmsUpdate update = count->news.keys[i];

		update.hash = gms_pin_hash(count->survey->summary->spec->pins, update.hash);
		gms_site_update(site, input, &update, 1);
	}
}
