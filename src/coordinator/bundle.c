#include "coordinator/bundle.h"

#define MAX_BUNDLE_MEGABYTES 256
#define SQLSTATE_BITS 30

void
check_tree_size(int nodes)
{
	if (nodes > MAX_TREE_NODES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a tree can have at most %d nodes", MAX_TREE_NODES));
}

void
bundle_put_own(GmsBuffer *out, const GmsBuffer *reply)
{
	gms_put_varint(out, 0);
	gms_put_bytes(out, reply->data, reply->length);
}

static void
put_part(GmsBuffer *out, const Call *call)
{
	const ErrorData *error = call->error;

	wire_put_text(out, call->node->server ? call->node->name : NULL);
	wire_put_text(out, error ? error->message : NULL);
	if (error)
	{
		gms_put_varint(out, error->sqlerrcode);
		wire_put_text(out, error->detail);
		wire_put_text(out, error->hint);
		return;
	}
	gms_put_varint(out, gms_remaining(&call->reply));
	gms_put_bytes(out, call->reply.next, gms_remaining(&call->reply));
}

void
bundle_put(GmsBuffer *out, const List *calls)
{
	ListCell *cell;

	gms_put_varint(out, list_length(calls));
	foreach(cell, calls)
	{
		put_part(out, lfirst(cell));
		if (out->length > (size_t) MAX_BUNDLE_MEGABYTES << 20)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("the replies of a relay's nodes come to more than %d MB",
						   MAX_BUNDLE_MEGABYTES));
	}
}

static const NodeDefinition *
node_below(const NodeDefinition *relay, const char *path)
{
	NodeDefinition *node = palloc(sizeof *node);

	*node = *relay;
	node->name = path ? psprintf("%s/%s", relay->name, path) : relay->name;
	node->relay = relay;
	return node;
}

static ErrorData *
get_error(GmsReader *in, char *message)
{
	ErrorData *error = palloc0(sizeof *error);

	error->message = message;
	error->sqlerrcode = (int) gms_get_bounded(in, (1 << SQLSTATE_BITS) - 1);
	error->detail = wire_get_text(in);
	error->hint = wire_get_text(in);

	/* It is not this process that has been cancelled or shut down. */
	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_OPERATOR_INTERVENTION)
		error->sqlerrcode = ERRCODE_CONNECTION_FAILURE;
	return error;
}

static Call
get_part(GmsReader *in, const NodeDefinition *relay)
{
	Call part = {.node = node_below(relay, wire_get_text(in))};
	char *message = wire_get_text(in);

	if (message)
		part.error = get_error(in, message);
	else
	{
		size_t length = gms_get_varint(in);
		const uint8 *bytes = gms_get_bytes(in, length);

		part.reply = gms_reader(bytes, bytes ? length : 0);
	}
	if (in->failed)
		wire_report_malformed();
	return part;
}

/* Appends the call's parts to the list. */
static List *
open_bundle(List *parts, Call *call)
{
	const NodeDefinition *relay = call->node;
	int count = (int) gms_get_bounded(&call->reply, MAX_TREE_NODES);
	GmsReader in = call->reply;

	if (in.failed)
		wire_report_malformed();
	if (count == 0)
		return lappend(parts, call);
	check_tree_size(list_length(parts) + count);
	for (int i = 0; i < count; i++)
	{
		Call *part = i == 0 ? call : palloc(sizeof *part);

		*part = get_part(&in, relay);
		parts = lappend(parts, part);
	}
	wire_check_finished(&in);
	return parts;
}

void
bundles_open(List *calls)
{
	List *parts = NIL;
	ListCell *cell;

	foreach(cell, calls)
	{
		Call *call = lfirst(cell);

		parts = call->node->server && !call->error && call->reply.next ? open_bundle(parts, call)
																	   : lappend(parts, call);
	}

	/* A list that is not empty stays where it is as it grows, so the caller sees this. */
	foreach(cell, parts)
	{
		if (foreach_current_index(cell) < list_length(calls))
			lfirst(list_nth_cell(calls, foreach_current_index(cell))) = lfirst(cell);
		else
			calls = lappend(calls, lfirst(cell));
	}
}
