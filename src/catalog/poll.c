#include "catalog/poll.h"

#include "catalog/pg_type.h"

#include "catalog/wire.h"
#include "core/voting/candidates.h"

/* Two different sets of rows have the same sketch once in 2^56 times, at worst. */
#define CHECKSUM_SHAPE ((GmsShape){7, 128, 0})

void *
poll_read(StoreRow *row)
{
	Poll *poll = palloc(sizeof *poll);

	poll->name = row_get_text(row);
	poll->id = DatumGetInt64(row_get(row));
	poll->owner = DatumGetObjectId(row_get(row));
	poll->relation = row_get_text(row);
	poll->predicate = row_get_text(row);
	poll->basket = row_get_text(row);
	poll->item = row_get_text(row);
	poll->family = row_get_text(row);
	poll->settings = row_get_list(row);
	poll->quorum = DatumGetFloat8(row_get(row));
	poll->min_confidence = DatumGetFloat8(row_get(row));
	return poll;
}

void
poll_store(const Poll *poll)
{
	StoreRow row = {0};

	row_put_text(&row, poll->name);
	row_put(&row, Int64GetDatum(poll->id));
	row_put(&row, ObjectIdGetDatum(poll->owner));
	row_put_text(&row, poll->relation);
	row_put_text(&row, poll->predicate);
	row_put_text(&row, poll->basket);
	row_put_text(&row, poll->item);
	row_put_text(&row, poll->family);
	row_put_list(&row, poll->settings, TEXTOID);
	row_put(&row, Float8GetDatum(poll->quorum));
	row_put(&row, Float8GetDatum(poll->min_confidence));
	store_insert(TABLE_POLL, &row);
	store_announce_change(TABLE_POLL);
}

Poll *
poll_find(const char *name, bool is_vote)
{
	ListCell *cell;

	foreach(cell, polls_load())
		if (strcmp(((Poll *) lfirst(cell))->name, name) == 0 &&
			poll_is_vote(lfirst(cell)) == is_vote)
			return lfirst(cell);
	return NULL;
}

static void
require_share(bool in_range, const char *name, const char *range, double share)
{
	if (!in_range)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s must be %s, not %g", name, range, share),
				errhint("It is a share: 0.05 means 5%%."));
}

void
poll_check(const Poll *poll)
{
	if (poll_is_vote(poll))
		require_share(poll->quorum >= 0 && poll->quorum < 1, "quorum", "at least 0 and below 1",
					  poll->quorum);
	else
		require_share(poll->quorum > 0 && poll->quorum <= 1, "min_support", "above 0 and at most 1",
					  poll->quorum);
	require_share(poll->min_confidence >= 0 && poll->min_confidence <= 1, "min_confidence",
				  "from 0 to 1", poll->min_confidence);
}

void
poll_put(GmsBuffer *out, const Poll *poll)
{
	ListCell *cell;

	wire_put_text(out, poll->name);
	gms_put_fixed(out, poll->id, sizeof poll->id);
	wire_put_text(out, poll->relation);
	wire_put_text(out, poll->predicate);
	if (!poll_is_vote(poll))
	{
		wire_put_text(out, poll->basket);
		wire_put_text(out, poll->item);
		wire_put_text(out, poll->family);
	}
	foreach(cell, poll->settings)
		wire_put_text(out, lfirst(cell));
	gms_put_double(out, poll->quorum);
	gms_put_double(out, poll->min_confidence);
}

Poll *
poll_get(GmsReader *in, Oid owner)
{
	Poll *poll = palloc0(sizeof *poll);

	poll->owner = owner;
	poll->name = wire_get_required_text(in);
	poll->id = (int64) gms_get_fixed(in, sizeof poll->id);
	poll->relation = wire_get_required_text(in);
	poll->predicate = wire_get_text(in);
	if (!poll_is_vote(poll))
	{
		poll->basket = wire_get_required_text(in);
		poll->item = wire_get_required_text(in);
		poll->family = wire_get_text(in);
	}
	for (int left = list_length(spec_current_settings()); left > 0; left--)
		poll->settings = lappend(poll->settings, wire_get_required_text(in));
	poll->quorum = gms_get_double(in);
	poll->min_confidence = gms_get_double(in);
	if (in->failed)
		wire_report_malformed();
	poll_check(poll);
	return poll;
}

static Spec *
make_spec(const Poll *poll, SummaryKind kind, char *key, char *filter)
{
	Spec *spec = palloc(sizeof *spec);

	*spec = (Spec){.kind = kind,
				   .stream = poll->id,
				   .relation = poll->relation,
				   .key = key,
				   .filter = filter,
				   .settings = poll->settings,
				   .shape = CHECKSUM_SHAPE,
				   .seed = poll->id};
	return spec;
}

List *
poll_specs(const Poll *poll)
{
	if (poll_is_vote(poll))
		return list_make2(make_spec(poll, SUMMARY_RANGE, "true", poll->predicate),
						  make_spec(poll, SUMMARY_RANGE, "true", NULL));

	/* A line break ends any comment. */
	return list_make1(make_spec(poll, SUMMARY_SKETCH,
								psprintf("(%s\n), (%s\n)", poll->basket, poll->item), NULL));
}

GmsVoter
poll_voter(const Poll *poll)
{
	return (GmsVoter){.quorums = {[GMS_SUPPORT] = gms_quorum(poll->quorum, !poll_is_vote(poll)),
								  [GMS_CONFIDENCE] = gms_quorum(poll->min_confidence, true)},
					  .own_standing = GMS_SETTLED};
}

bool
poll_may_use(const Poll *poll, const NodeDefinition *node)
{
	return stream_may_use(&(StreamDefinition){.owner = poll->owner}, node);
}
