/* gmsketch.tree: the nodes, and the nodes of those that are relays, as they answer now. */
#include "postgres.h"

#include "funcapi.h"

#include "coordinator/calls.h"
#include "coordinator/server.h"
#include "support/guard.h"

PG_FUNCTION_INFO_V1(gmsketch_tree);
Datum
gmsketch_tree(PG_FUNCTION_ARGS)
{
	List *nodes = nodes_load();
	List *calls = NIL;
	ListCell *cell;

	InitMaterializedSRF(fcinfo, 0);
	for_each_from(cell, nodes, 1) if (server_is_visible(lfirst(cell))) calls =
		lappend(calls, call_create(lfirst(cell), REQUEST_IDENTIFY));
	calls_attempt(calls);
	foreach(cell, calls)
	{
		const Call *call = lfirst(cell);
		StoreRow row = {0};

		row_put_text(&row, call->node->name);
		row_put(&row, BoolGetDatum(call->error == NULL));
		row_put_text(&row, call->error ? error_summary(call->error) : NULL);
		row_return_next(&row, fcinfo);
	}
	return 0;
}
