#include "node/claims.h"

#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"

#include "catalog/access.h"
#include "node/seat_row.h"
#include "catalog/store.h"
#include "support/locks.h"
#include "support/workers.h"

typedef struct Claim
{
	Claimant claimant;
	uint64 summary;
} Claim;

static Claim
read_claim(StoreRow *row)
{
	Claim claim;

	claim.claimant.coordinator = DatumGetUInt64(row_get(row));
	claim.claimant.link = DatumGetUInt64(row_get(row));
	claim.summary = DatumGetUInt64(row_get(row));
	return claim;
}

static void
write_claim(Claimant claimant, const Summary *summary)
{
	StoreRow row = {0};

	row_put(&row, UInt64GetDatum(claimant.coordinator));
	row_put(&row, UInt64GetDatum(claimant.link));
	row_put(&row, UInt64GetDatum(summary->id));
	store_insert(TABLE_CLAIM, &row);
}

bool
claims_replace(Claimant claimant, const List *summaries)
{
	List *unclaimed = list_copy(summaries);
	List *stored;
	List *unwanted;
	bool rivalled = false;
	StoreScan scan;
	ListCell *cell;

	lock_take(LOCK_SUMMARIES, 0);
	stored = summaries_load();
	unwanted = list_copy(stored);
	store_begin(&scan, TABLE_CLAIM, NULL);
	while (store_next(&scan))
	{
		Claim claim = read_claim(&scan.row);
		Summary *summary = summaries_find(stored, claim.summary);
		Summary *wanted = summaries_find(unclaimed, claim.summary);
		bool own = claim.claimant.link == claimant.link;
		bool kept = claim.claimant.coordinator != claimant.coordinator ||
					(summary && !has_privs_of_role(GetUserId(), summary->author));

		if (!kept && !own && lock_is_held_by_another(LOCK_LINK, claim.claimant.link))
			kept = rivalled = true;
		if (own && wanted)
			unclaimed = list_delete_ptr(unclaimed, wanted);
		else if (kept)
			unwanted = list_delete_ptr(unwanted, summary);
		else
			store_delete_current(&scan);
	}
	store_end(&scan);

	foreach(cell, summaries)
	{
		Summary *summary = summaries_find(stored, ((Summary *) lfirst(cell))->id);

		if (summary)
			unwanted = list_delete_ptr(unwanted, summary);
		else
		{
			summary_store(lfirst(cell));
			stored = lappend(stored, lfirst(cell));
		}
	}
	foreach(cell, unclaimed)
		write_claim(claimant, lfirst(cell));
	foreach(cell, unwanted)
		summary_delete(((Summary *) lfirst(cell))->id);
	seat_rows_forget(unwanted);
	if (unwanted != NIL)
		worker_wake(WORKER_JANITOR);
	return rivalled;
}

/* One row for each claim, for the view `coordinators`. */
PG_FUNCTION_INFO_V1(gmsketch_list_claims);
Datum
gmsketch_list_claims(PG_FUNCTION_ARGS)
{
	List *summaries = summaries_load();
	StoreScan scan;

	InitMaterializedSRF(fcinfo, 0);
	store_begin(&scan, TABLE_CLAIM, NULL);
	while (store_next(&scan))
	{
		Claim claim = read_claim(&scan.row);
		const Summary *summary = summaries_find(summaries, claim.summary);
		StoreRow row = {0};

		if (!summary || claim.claimant.coordinator == 0 || !may_monitor(summary->author))
			continue;
		row_put(&row, UInt64GetDatum(claim.claimant.coordinator));
		row_put(&row, ObjectIdGetDatum(summary->author));
		row_put(&row, BoolGetDatum(lock_is_held_by_another(LOCK_LINK, claim.claimant.link)));
		row_put_text(&row, summary->spec->relation);
		row_return_next(&row, fcinfo);
	}
	store_end(&scan);
	return 0;
}

static int
count_claims(uint64 coordinator)
{
	int count = 0;
	StoreScan scan;

	store_begin(&scan, TABLE_CLAIM, NULL);
	while (store_next(&scan))
		count += read_claim(&scan.row).claimant.coordinator == coordinator;
	store_end(&scan);
	return count;
}

PG_FUNCTION_INFO_V1(gmsketch_forget_coordinator);
Datum
gmsketch_forget_coordinator(PG_FUNCTION_ARGS)
{
	Claimant claimant = {.coordinator = DatumGetUInt64(PG_GETARG_DATUM(0))};

	begin_change("forget_coordinator()");
	if (claimant.coordinator == 0 || count_claims(claimant.coordinator) == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("no coordinator with id " INT64_FORMAT " watches this database",
					   PG_GETARG_INT64(0)));
	if (claims_replace(claimant, NIL))
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE), errmsg("that coordinator is connected"),
				errhint("Call remove_node on the coordinator instead."));
	if (count_claims(claimant.coordinator) > 0)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must have the privileges of the role that the coordinator connected as"));
	PG_RETURN_VOID();
}
