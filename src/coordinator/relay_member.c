#include "coordinator/relay_member.h"

#include "coordinator/records.h"
#include "coordinator/relay_rules.h"
#include "support/locks.h"

/* The first refusals may only mean that a node has yet to notice the end of an older link. */
#define TWIN_REFUSALS 3

static void
keep_shares(Member *member, GmsReader shares)
{
	MemoryContext caller = MemoryContextSwitchTo(member->link->context);

	gms_buffer_free(&member->stored);
	member->stored = (GmsBuffer){0};
	if (gms_remaining(&shares) > 0)
		gms_put_bytes(&member->stored, shares.next, gms_remaining(&shares));
	MemoryContextSwitchTo(caller);
}

/* Passing the instance on lets every database of the tree refuse a second link from its root. */
Member *
member_create(const NodeDefinition *node, Claimant claimant, uint64 instance)
{
	Link *link = link_create(node, instance);
	Member *member = MemoryContextAllocZero(link->context, sizeof *member);
	StoreScan scan;

	member->link = link;
	link->claimant = claimant;
	if (!node->server)
		return member;

	link->claimant.coordinator = relayed_coordinator(claimant.coordinator, node->id);
	if (!relay_may_use(node))
		member->denial = MemoryContextStrdup(link->context, relay_denial(node));
	else if (record_find(&scan, TABLE_RELAYED_SHARES, (int64) link->claimant.coordinator))
	{
		(void) row_get(&scan.row);
		keep_shares(member, row_get_bytes(&scan.row));
		store_end(&scan);
	}
	return member;
}

bool
member_is_twin(const Member *member)
{
	return member->link->failures >= TWIN_REFUSALS &&
		   strcmp(member->link->health.last_error, ALREADY_A_NODE) == 0;
}

SummaryStatus
member_status(const Member *member, uint64 handle)
{
	if (member->denial || member_is_twin(member))
		return (SummaryStatus){.state = STATE_BROKEN,
							   .problem = member->denial ? member->denial : ALREADY_A_NODE};
	return link_status(member->link, handle);
}

void
stored_share_put(GmsBuffer *shares, const StoredShare *share)
{
	GmsBuffer body = {0};

	gms_put_varint(&body, share->size);
	gms_put_signed(&body, share->as_of);
	gms_put_varint(&body, share->nodes);
	gms_put_bytes(&body, share->counters.next, gms_remaining(&share->counters));
	wire_put_message(shares, share->handle, &body);
	gms_buffer_free(&body);
}

bool
member_find_share(const Member *member, uint64 handle, size_t size, StoredShare *share)
{
	GmsReader shares = gms_reader(member->stored.data, member->stored.length);

	while (wire_next_message(&shares, &share->handle, &share->counters))
	{
		share->size = gms_get_varint(&share->counters);
		share->as_of = gms_get_signed(&share->counters);
		share->nodes = (int) gms_get_bounded(&share->counters, MAX_TREE_NODES);
		if (share->handle == handle && (size == 0 || share->size == size))
			return true;
	}
	return false;
}

/* A restored copy of the coordinator has the same ids, so the writers of the table take turns. */
void
shares_forget(uint64 relayed_coordinator)
{
	lock_take(LOCK_RELAYED_SHARES, 0);
	store_delete_at(TABLE_RELAYED_SHARES, UInt64GetDatum(relayed_coordinator));
}

void
member_store_shares(Member *member, const GmsBuffer *shares)
{
	StoreRow row = {0};

	if (!member->link->node.server || wire_buffers_equal(shares, &member->stored))
		return;
	keep_shares(member, gms_reader(shares->data, shares->length));
	shares_forget(member->link->claimant.coordinator);
	if (shares->length == 0)
		return;
	row_put(&row, UInt64GetDatum(member->link->claimant.coordinator));
	row_put(&row, Int64GetDatum(member->link->node.id));
	row_put_bytes(&row, shares->data, shares->length);
	store_insert(TABLE_RELAYED_SHARES, &row);
}

void
shares_keep_only(const List *nodes)
{
	StoreScan scan;

	lock_take(LOCK_RELAYED_SHARES, 0);
	store_begin(&scan, TABLE_RELAYED_SHARES, NULL);
	while (store_next(&scan))
	{
		bool is_listed = false;
		ListCell *cell;

		foreach(cell, nodes)
			is_listed |= ((NodeDefinition *) lfirst(cell))->id == DatumGetInt64(scan.row.values[1]);
		if (!is_listed)
			store_delete_current(&scan);
	}
	store_end(&scan);
}
