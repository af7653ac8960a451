/* add_node, add_nodes_from and remove_node. */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "catalog/access.h"
#include "catalog/shards.h"
#include "coordinator/board.h"
#include "coordinator/bundle.h"
#include "coordinator/checks.h"
#include "coordinator/cycles.h"
#include "coordinator/server.h"
#include "support/locks.h"
#include "support/random_id.h"

static bool
may_hold_twin(const NodeDefinition *node, const List *identities)
{
	NodeHealth health;

	return !node->server || node->was_relay || names_include(identities, node->identity) ||
		   (board_get_health(node->id, &health) && health.subtree_contact != 0);
}

/* A twin that cannot be reached now is caught later, when both links are up. */
static void
identify_node(NodeDefinition *node)
{
	List *newcomers = list_make1(call_create(node, REQUEST_IDENTIFY));
	List *identities = NIL;
	List *suspects = NIL;
	int others = 0;
	ListCell *cell;

	calls_make(newcomers);
	foreach(cell, newcomers)
	{
		GmsReader reply = ((Call *) lfirst(cell))->reply;

		identities = lappend(identities, wire_get_required_text(&reply));
		node->identity = linitial(identities);
	}
	node->was_relay = list_length(newcomers) > 1;
	foreach(cell, nodes_load())
	{
		if (may_hold_twin(lfirst(cell), identities))
			suspects = lappend(suspects, call_create(lfirst(cell), REQUEST_IDENTIFY));
		else
			others++;
	}

	calls_attempt(suspects);
	check_tree_size(others + list_length(suspects) + list_length(newcomers));
	check_distinct(list_concat(suspects, newcomers));
}

static void
check_streams_on(const NodeDefinition *node)
{
	ListCell *cell;

	foreach(cell, streams_load())
	{
		const StreamDefinition *stream = lfirst(cell);
		Call *call = call_create(node, REQUEST_CHECK);
		List *calls = list_make1(call);

		if (!stream_covers(stream, node) || !stream_may_use(stream, node))
			continue;
		call_add_spec(call, stream, &stream->spec);
		calls_attempt(calls);
		call = first_failed_call(calls);
		if (call)
		{
			call->error->detail =
				psprintf("The stream \"%s\" covers every node that is added.", stream->name);
			call_raise_error(call);
		}
		check_same_family(stream->family, psprintf("stream \"%s\"", stream->name),
						  agreed_family(calls, stream->name), psprintf("node \"%s\"", node->name));
	}
}

static void
admit_node(NodeDefinition *node)
{
	check_no_cycle(node);
	identify_node(node);
	node_store(node);
	check_streams_on(node);
}

PG_FUNCTION_INFO_V1(gmsketch_add_node);
Datum
gmsketch_add_node(PG_FUNCTION_ARGS)
{
	NodeDefinition node = {.name = required_text(fcinfo, 0, "name"), .id = random_id()};
	const char *conninfo = required_text(fcinfo, 1, "conninfo");

	definitions_lock("add_node()");
	check_new_name(TABLE_NODE, node.name);
	node.server = server_create(node.name, node.id, conninfo);
	admit_node(&node);
	PG_RETURN_VOID();
}

static const char *
borrow_server(const ForeignServer *server)
{
	NodeDefinition node = {.name = server->servername,
						   .id = random_id(),
						   .server = server->servername,
						   .borrower = GetUserId()};

	server_check_borrowing(server);
	check_new_name(TABLE_NODE, node.name);
	admit_node(&node);
	return node.name;
}

PG_FUNCTION_INFO_V1(gmsketch_add_nodes_from);
Datum
gmsketch_add_nodes_from(PG_FUNCTION_ARGS)
{
	Oid table = DatumGetObjectId(required_argument(fcinfo, 0, "relation"));
	ListCell *cell;

	definitions_lock("add_nodes_from()");
	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	foreach(cell, servers_of_shards(table))
	{
		const ForeignServer *server = lfirst(cell);
		StoreRow row = {0};

		if (node_borrowing(nodes_load(), server))
			continue;
		row_put_text(&row, borrow_server(server));
		row_return_next(&row, fcinfo);
	}
	return 0;
}

static void
leave_streams(const char *name)
{
	ListCell *cell;

	foreach(cell, streams_load())
	{
		StreamDefinition *stream = lfirst(cell);
		ListCell *listed;

		if (!names_include(stream->nodes, name))
			continue;
		foreach(listed, stream->nodes)
			if (strcmp(lfirst(listed), name) == 0)
				stream->nodes = foreach_delete_current(stream->nodes, listed);
		stream_store(stream);
	}
}

/* A live link says its own goodbye once this commits; the request is for the claims of dead ones.
 */
static void
release_node(const NodeDefinition *node, bool force)
{
	Call *call = call_create(node, REQUEST_FORGET);
	List *calls = list_make1(call);

	lock_take(LOCK_NODE_REMOVAL, node->id);
	gms_put_fixed(&call->request, node->id, sizeof node->id);
	calls_attempt(calls);
	call = first_failed_call(calls);
	if (call && !force)
	{
		call->error->hint = "Use force => true to remove the node without cleaning it up.";
		call_raise_error(call);
	}
	if (call)
		ereport(
			WARNING,
			errmsg("could not clean up node \"%s\": %s", call->node->name, call->error->message),
			call->node->relay
				? errhint("If it returns, call gmsketch.forget_coordinator there, with the id "
						  "that the view gmsketch.coordinators shows.")
				: errhint("If it returns, run SELECT gmsketch.forget_coordinator(" INT64_FORMAT
						  ") there.",
						  node->id));
}

PG_FUNCTION_INFO_V1(gmsketch_remove_node);
Datum
gmsketch_remove_node(PG_FUNCTION_ARGS)
{
	const char *name = required_text(fcinfo, 0, "name");
	bool force = DatumGetBool(required_argument(fcinfo, 1, "force"));
	const NodeDefinition *node;

	definitions_lock("remove_node()");
	node = node_named(name);
	if (!node->server)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the node \"%s\" cannot be removed", name));
	server_check_ownership(node);
	release_node(node, force);
	leave_streams(name);
	server_drop(node);
	definition_delete(TABLE_NODE, name);
	PG_RETURN_VOID();
}
