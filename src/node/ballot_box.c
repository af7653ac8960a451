#include "node/ballot_box.h"

#include "mb/pg_wchar.h"

#include "node/basket_copy.h"
#include "support/pulse.h"

#define VOTE_ID 0

/* A rule set works in slices, so that its process goes on serving the links. */
#define SLICE_MS 25
#define SLOTS_PER_CLOCK_READING 32

/* Once the table has been loaded, reading it again takes at most a fifth of the time. */
#define REST_PER_WORK 4
#define REST_AFTER_ERROR_MS 1000

struct BallotBox
{
	MemoryContext context;
	const Poll *poll;
	GmsVoter *voter;
	GmsStanding standing; /* of the rows alone */
	char problem[512];
	GmsBuffer outcome;

	GmsBallots ballots; /* a vote's */

	BasketCopy *copy; /* a rule set's */
	Milliseconds rest_until;
	uint64 outcome_castings;
};

BallotBox *
ballot_box_create(const Poll *poll, GmsVoter *voter)
{
	BallotBox *box = palloc(sizeof *box);

	*box = (BallotBox){CurrentMemoryContext, poll, voter, .standing = GMS_BUILDING};
	if (!poll_is_vote(poll))
		box->copy = basket_copy_create(voter, spec_sketch_shape(linitial(poll_specs(poll))));
	return box;
}

static void
stand(BallotBox *box, GmsStanding standing, const char *problem)
{
	const char *text = problem ? problem : "";

	box->standing = standing;
	strlcpy(box->problem, text,
			pg_mbcliplen(text, (int) strlen(text), sizeof box->problem - 1) + 1);
}

static void
note_failure(BallotBox *box, const ErrorData *error)
{
	/* Other messages might quote a row. */
	bool is_ours = error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
				   error->sqlerrcode == ERRCODE_FEATURE_NOT_SUPPORTED;

	if (error->sqlerrcode == ERRCODE_OBJECT_IN_USE)
	{
		stand(box, GMS_BUILDING, "the table is being altered");
		return;
	}
	stand(box, GMS_BROKEN,
		  is_ours ? error->message
				  : psprintf("the baskets cannot be read (SQLSTATE %s)",
							 unpack_sql_state(error->sqlerrcode)));
	box->rest_until = clock_now() + REST_AFTER_ERROR_MS;
}

static void
refresh_copy(BallotBox *box, Count *count)
{
	const int64 *checksum = delta_vector(&count->sum);
	Milliseconds began = clock_now();
	ErrorData *error = NULL;
	bool may_read = began >= box->rest_until;

	if (may_read && !basket_copy_matches(box->copy, checksum))
	{
		error = basket_copy_refresh(box->copy, count->survey, checksum, began + SLICE_MS);
		if (basket_copy_is_loaded(box->copy))
			box->rest_until = clock_now() + REST_PER_WORK * (clock_now() - began);
	}
	if (error)
		note_failure(box, error);
	else if (basket_copy_matches(box->copy, checksum))
		stand(box, GMS_SETTLED, NULL);
	else if (may_read || box->standing == GMS_SETTLED)
		stand(box, basket_copy_is_loaded(box->copy) ? GMS_READING : GMS_BUILDING, NULL);
	if (box->standing == GMS_READING || box->standing == GMS_BUILDING)
		pulse_hurry();
}

void
ballot_box_fill(BallotBox *box, const List *counts, bool has_nodes)
{
	Count *first = linitial(counts);
	Count *last = llast(counts);
	SummaryStatus status = count_status(first);
	const char *family = box->poll->family;

	if (status.state == STATE_READY)
		status = count_status(last);
	if (has_nodes && survey_lacks_table(first->survey))
		stand(box, GMS_SETTLED, NULL);
	else if (status.state != STATE_READY)
		stand(box, status.state == STATE_BUILDING ? GMS_BUILDING : GMS_BROKEN, status.problem);
	else if (family && strcmp(status.family, family) != 0)
		stand(box, GMS_BROKEN,
			  psprintf("the basket and item are %s here, but the rule set was made for %s",
					   status.family, family));
	else if (box->copy)
		refresh_copy(box, first);
	else
	{
		box->ballots = (GmsBallots){*delta_vector(&first->sum), *delta_vector(&last->sum)};
		stand(box, GMS_SETTLED, NULL);
	}
}

static GmsStanding
mine(GmsMiner *miner)
{
	Milliseconds deadline = clock_now() + SLICE_MS;
	GmsStanding standing;

	while (gms_miner_read(miner, SLOTS_PER_CLOCK_READING) && clock_now() < deadline)
		continue;
	standing = gms_miner_vote(miner);
	if (gms_miner_has_work(miner))
		pulse_hurry();
	return standing;
}

void
ballot_box_cast(BallotBox *box)
{
	MemoryContext caller = MemoryContextSwitchTo(box->context);
	GmsStanding standing = GMS_SETTLED;

	if (box->copy)
		standing = mine(basket_copy_miner(box->copy));
	else
		gms_voter_cast(box->voter, VOTE_ID, box->ballots, NULL);
	gms_voter_set_standing(box->voter, Max(standing, box->standing));
	MemoryContextSwitchTo(caller);
}

const char *
ballot_box_problem(const BallotBox *box)
{
	return box->problem[0] ? box->problem : NULL;
}

/* The names are in UTF-8 already, so this is what wire_put_text would write. */
static void
put_items(GmsBuffer *out, const GmsMiner *miner, const uint32 *items, int count)
{
	gms_put_varint(out, count);
	for (int i = 0; i < count; i++)
	{
		const char *name = miner->items[items[i]].name;

		gms_put_varint(out, strlen(name) + 1);
		gms_put_bytes(out, name, strlen(name));
	}
}

static void
put_rule(GmsBuffer *out, const GmsMiner *miner, const GmsRule *rule)
{
	uint32 antecedent[GMS_MAX_ITEMSET_SIZE];
	uint32 consequent[GMS_MAX_ITEMSET_SIZE];
	int count = gms_candidates_sides(&miner->candidates, rule, antecedent, consequent);

	put_items(out, miner, antecedent, count);
	put_items(out, miner, consequent, miner->candidates.itemsets[rule->whole].size - count);
}

const GmsBuffer *
ballot_box_outcome(BallotBox *box)
{
	const GmsMiner *miner = box->copy ? basket_copy_miner(box->copy) : NULL;
	MemoryContext caller;

	if (miner && miner->castings == box->outcome_castings)
		return &box->outcome;
	caller = MemoryContextSwitchTo(box->context);
	box->outcome.length = 0;
	if (miner)
		box->outcome_castings = miner->castings;
	else
		gms_put_byte(&box->outcome, gms_voter_outcome(box->voter, VOTE_ID));
	for (uint32 i = 0; miner && i < miner->candidates.rule_count; i++)
		if (gms_miner_believes(miner, &miner->candidates.rules[i]))
			put_rule(&box->outcome, miner, &miner->candidates.rules[i]);
	MemoryContextSwitchTo(caller);
	return &box->outcome;
}
