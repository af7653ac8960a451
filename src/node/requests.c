#include "node/requests.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "catalog/store.h"
#include "core/protocol/protocol.h"
#include "node/claims.h"
#include "node/comparison.h"
#include "node/forecast.h"
#include "node/heavy_keys.h"
#include "node/pair_requests.h"
#include "node/range_answers.h"
#include "node/pinned_counts.h"
#include "node/reading.h"
#include "support/clock.h"
#include "support/locks.h"
#include "support/workers.h"

#define KEEP_ALIVE_MS 1000

/* A message of level INFO reaches the client whatever its settings. */
void
tell_client_to_wait(Oid leaf, float done)
{
	static Milliseconds due;

	if (clock_is_due(&due, KEEP_ALIVE_MS))
		ereport(INFO, errmsg("gmsketch is still counting"));
}

static void
keep_quiet(Oid leaf, float done)
{
}

/* A physical copy of a database has its identity, but not its server's start time. */
static void
identify(GmsBuffer *reply)
{
	wire_put_text(reply, psprintf(UINT64_FORMAT "/%u", GetSystemIdentifier(), MyDatabaseId));
	wire_put_text(reply, psprintf(INT64_FORMAT, PgStartTime));
}

static void
read_vectors(const List *summaries, ScanObserver keep_alive, GmsBuffer *reply)
{
	Reading *readings = read_summaries(summaries, keep_alive);

	for (int i = 0; i < list_length(summaries); i++)
		reading_put(reply, &readings[i]);
}

static void
forget(uint64 coordinator)
{
	if (coordinator == 0)
		wire_report_malformed();
	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION), errmsg("the node is a standby"));
	claims_replace((Claimant){.coordinator = coordinator}, NIL);
}

static List *
get_summaries(GmsReader *request, bool is_local, int most)
{
	List *summaries = NIL;
	uint64 handle;

	do
		summaries = lappend(summaries, summary_get(request, is_local, &handle));
	while (gms_remaining(request) > 0 && list_length(summaries) < most);
	wire_check_finished(request);
	return summaries;
}

/* Equal copies are equal only if their windows end at one moment, so the coordinator names it. */
static List *
get_summaries_to_compare(GmsReader *request, bool is_local)
{
	TimestampTz moment = gms_get_signed(request);
	List *summaries = get_summaries(request, is_local, GMS_MAX_INPUTS);
	ListCell *cell;

	if (!IS_VALID_TIMESTAMP(moment))
		wire_report_malformed();
	foreach(cell, summaries)
		((Summary *) lfirst(cell))->moment = moment;
	return summaries;
}

GmsBuffer
node_answer(GmsReader request, bool is_local)
{
	ScanObserver keep_alive = is_local ? keep_quiet : tell_client_to_wait;
	GmsBuffer reply = {0};
	int k;

	wire_check_version(gms_get_varint(&request));
	store_check_version();
	switch ((RequestKind) gms_get_bounded(&request, REQUEST_FORGET))
	{
		case REQUEST_IDENTIFY:
			identify(&reply);
			break;
		case REQUEST_CHECK:
			wire_put_text(&reply, survey_strictly(linitial(get_summaries(&request, is_local, 1)))
									  ->expression->family);
			break;
		case REQUEST_READ:
			identify(&reply);
			read_vectors(get_summaries(&request, is_local, GMS_MAX_INPUTS), keep_alive, &reply);
			break;
		case REQUEST_VERIFY:
			wire_put_text(
				&reply, verify_summary(linitial(get_summaries(&request, is_local, 1)), keep_alive));
			break;
		case REQUEST_KEYS:
			identify(&reply);
			k = (int) gms_get_bounded(&request, MAX_HEAVY_KEYS);
			put_heavy_keys(&reply, linitial(get_summaries(&request, is_local, 1)), k, keep_alive);
			break;
		case REQUEST_COMPARE:
			identify(&reply);
			put_comparable(&reply, get_summaries_to_compare(&request, is_local), keep_alive);
			break;
		case REQUEST_RANGE:
			identify(&reply);
			put_range_count(&reply, &request, is_local, keep_alive);
			break;
		case REQUEST_RANKS:
			identify(&reply);
			put_ranks(&reply, linitial(get_summaries(&request, is_local, 1)), keep_alive);
			break;
		case REQUEST_ITEMS:
			identify(&reply);
			pair_requests_begin(&request, is_local, &reply);
			break;
		case REQUEST_PAIRS:
			pair_requests_continue(&request, &reply);
			break;
		case REQUEST_PROFILE:
			put_profile(&reply, linitial(get_summaries(&request, is_local, 1)), keep_alive);
			break;
		case REQUEST_POLL:
			identify(&reply);
			forecast_put(&reply, &request, is_local);
			break;
		case REQUEST_GROWTH:
			identify(&reply);
			gms_put_byte(&reply, lock_is_held_by_another(LOCK_NODE_ADDITION, 0));
			break;
		case REQUEST_FORGET:
			forget(gms_get_fixed(&request, sizeof(uint64)));
			break;
	}
	wire_check_finished(&request);
	return reply;
}
