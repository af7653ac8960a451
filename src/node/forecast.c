/*
 * A forecast is the number of baskets, and then the id, size and count of each listed itemset. It
 * is empty if the table cannot be read in a moment.
 */
#include "node/forecast.h"

#include "miscadmin.h"
#include "utils/hsearch.h"

#include "catalog/wire.h"
#include "node/basket_copy.h"

#define READING_MS 1000
#define MINING_MS 250
#define SLOTS_PER_CLOCK_READING 32
#define MAX_LISTED_ITEMSETS 20000

typedef struct Pooled
{
	uint64 id;
	int size;
	int64 baskets;
} Pooled;

static void
put_itemset(GmsBuffer *out, uint64 id, int size, uint32 baskets)
{
	gms_put_fixed(out, id, sizeof id);
	gms_put_varint(out, size);
	gms_put_varint(out, baskets);
}

/* A count that the time cuts short is still a lower bound. */
static void
mine_alone(GmsMiner *miner)
{
	Milliseconds deadline = clock_now() + MINING_MS;

	do
	{
		while (gms_miner_read(miner, SLOTS_PER_CLOCK_READING) && clock_now() < deadline)
			CHECK_FOR_INTERRUPTS();
	} while (gms_miner_vote(miner) == GMS_VOTING && clock_now() < deadline);
}

static void
put_frequent_itemsets(GmsBuffer *out, const GmsMiner *miner)
{
	const GmsQuorum *support = &miner->voter->quorums[GMS_SUPPORT];
	int room = MAX_LISTED_ITEMSETS;

	gms_put_varint(out, miner->baskets);
	for (const GmsItem *item = miner->items; item < miner->items + miner->item_count; item++)
		if (gms_carries(support, (GmsBallots){item->baskets, miner->baskets}) && room-- > 0)
			put_itemset(out, item->id, 1, item->baskets);
	for (uint32 i = 0; i < miner->candidates.itemset_count; i++)
	{
		const GmsItemset *set = &miner->candidates.itemsets[i];

		if (set->size > 1 && set->frequent && room-- > 0)
			put_itemset(out, set->id, set->size, set->baskets);
	}
}

void
forecast_put(GmsBuffer *out, GmsReader *request, bool is_local)
{
	Summary *summary = summary_get(request, is_local, &(uint64){0});
	const Poll *poll = poll_get(request, summary->author);
	const Survey *survey = survey_strictly(summary);
	GmsVoter voter = poll_voter(poll);
	BasketCopy *copy;
	ErrorData *error;

	wire_put_text(out, survey->expression->family);
	if (summary->spec->kind != SUMMARY_SKETCH)
		return;
	copy = basket_copy_create(&voter, summary->spec->shape);

	/* With its first lap behind it, the miner counts items as they arrive. */
	(void) gms_miner_read(basket_copy_miner(copy), 0);
	error = basket_copy_refresh(copy, survey, NULL, clock_now() + READING_MS);
	if (error && error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		ReThrowError(error);
	if (error || !basket_copy_is_loaded(copy))
		return;
	mine_alone(basket_copy_miner(copy));
	put_frequent_itemsets(out, basket_copy_miner(copy));
}

void
report_too_many_candidates(const Poll *poll)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("rule set \"%s\" needs more than %d candidate itemsets and rules", poll->name,
				   GMS_MAX_CANDIDATES),
			errhint("Use a min_support above %g.", poll->quorum));
}

/* Returns the forecast's number of baskets. */
static int64
pool_forecast(HTAB *pool, GmsReader forecast)
{
	int64 baskets = (int64) gms_get_bounded(&forecast, PG_UINT32_MAX);

	while (!forecast.failed && gms_remaining(&forecast) > 0)
	{
		uint64 id = gms_get_fixed(&forecast, sizeof id);
		bool found;
		Pooled *set = hash_search(pool, &id, HASH_ENTER, &found);

		set->size = (int) gms_get_bounded(&forecast, GMS_MAX_ITEMSET_SIZE);
		set->baskets = (found ? set->baskets : 0) + (int64) gms_get_bounded(&forecast, baskets);
		CHECK_FOR_INTERRUPTS();
	}
	wire_check_finished(&forecast);
	return baskets;
}

void
forecasts_check(const Poll *poll, const List *forecasts)
{
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(Pooled), .hcxt = CurrentMemoryContext};
	HTAB *pool =
		hash_create("gmsketch forecast", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	GmsQuorum support = poll_voter(poll).quorums[GMS_SUPPORT];
	int64 baskets = 0;
	int64 items = 0;
	int64 others = 0;
	HASH_SEQ_STATUS scan;
	const Pooled *set;
	ListCell *cell;

	foreach(cell, forecasts)
	{
		if (gms_remaining(lfirst(cell)) == 0)
			return;
		baskets += pool_forecast(pool, *(GmsReader *) lfirst(cell));
	}
	hash_seq_init(&scan, pool);
	while ((set = hash_seq_search(&scan)) != NULL)
		if (gms_carries(&support, (GmsBallots){set->baskets, baskets}))
		{
			items += set->size == 1;
			/* Its rules; and itself, unless it is counted among the items and their pairs. */
			others += (INT64_C(1) << set->size) - 2 + (set->size > 2);
		}
	if (items * (items + 1) / 2 + others > GMS_MAX_CANDIDATES)
		report_too_many_candidates(poll);
}
