/*
 * Transactions in several databases could each add one edge of a cycle, and none see the others'.
 * So each first takes a lock, and then looks below the new node until it finds no such lock and no
 * change. The last of them to take its lock cannot miss the others.
 */
#include "coordinator/cycles.h"

#include "coordinator/calls.h"
#include "support/clock.h"
#include "support/locks.h"
#include "support/workers.h"

#define PATIENCE_MS 5000
#define RETRY_MS 50

/* Leaves the reply after the identity that begins it. */
static char *
read_identity(Call *call)
{
	const char *database = wire_get_required_text(&call->reply);

	return psprintf("%s %s", database, wire_get_required_text(&call->reply));
}

/* Returns how many databases the subtree has, and in `busy` the name of one that is adding a node.
 */
static int
look_below(const NodeDefinition *node, const char **busy)
{
	List *calls = list_make2(call_create(linitial(nodes_load()), REQUEST_GROWTH),
							 call_create(node, REQUEST_GROWTH));
	const char *own;
	ListCell *cell;

	calls_make(calls);
	own = read_identity(linitial(calls));
	*busy = NULL;
	for_each_from(cell, calls, 1)
	{
		Call *call = lfirst(cell);
		bool is_here = strcmp(read_identity(call), own) == 0;

		/* That the node is this very database is for add_node to say. */
		if (is_here && foreach_current_index(cell) == 1)
			break;
		if (is_here)
			ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
					errmsg("adding node \"%s\" would form a cycle", node->name),
					errdetail("Its node \"%s\" is this database.", call->node->name));
		if (gms_get_bounded(&call->reply, 1))
			*busy = call->node->name;
		wire_check_finished(&call->reply);
	}
	return list_length(calls);
}

void
check_no_cycle(const NodeDefinition *node)
{
	Milliseconds give_up_at = clock_now() + PATIENCE_MS;
	int quiet_size = 0;

	lock_take(LOCK_NODE_ADDITION, 0);
	for (;;)
	{
		const char *busy;
		int size = look_below(node, &busy);

		if (!busy && size == quiet_size)
			return;
		quiet_size = busy ? 0 : size;
		if (busy && clock_now() > give_up_at)
			ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
					errmsg("another transaction is adding a node to node \"%s\"", busy),
					errhint("Try again once it has ended."));
		if (busy)
			nap(RETRY_MS, WAIT_NODE_REPLY);
	}
}
