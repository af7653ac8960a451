#include "coordinator/calls.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "catalog/shards.h"
#include "coordinator/bundle.h"
#include "coordinator/pool.h"
#include "node/requests.h"
#include "support/guard.h"

/* A node that is busy counting says so every second. */
#define SILENCE_MS 10000
#define CHECK_INTERVAL_MS 100

typedef struct Exchange
{
	Call *call;
	Connection *connection;
	bool reused; /* so a failure may only mean that the kept connection had died */
	bool sent;
	bool answered;
	bool finished;
	Milliseconds heard_at;
} Exchange;

Call *
call_create(const NodeDefinition *node, RequestKind kind)
{
	Call *call = palloc0(sizeof *call);

	if (node->relay)
		elog(ERROR, "cannot call node \"%s\" apart from the rest of its subtree", node->name);
	call->node = node;
	gms_put_varint(&call->request, WIRE_VERSION);
	gms_put_varint(&call->request, kind);
	return call;
}

void
call_add_spec(Call *call, const StreamDefinition *stream, const Spec *spec)
{
	if (!stream_may_use(stream, call->node))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for node \"%s\"", call->node->name),
			OidIsValid(call->node->borrower)
				? errdetail("The node connects with the user mapping of the role that added it.")
				: 0,
			errhint("Grant USAGE on the foreign server \"%s\" to role \"%s\".", call->node->server,
					GetUserNameFromId(stream->owner, false)));
	spec_put_authored(&call->request, spec_on_node(stream, spec, call->node),
					  stream_author_on(stream, call->node));
}

List *
calls_about(const StreamDefinition *stream, const Spec *spec, RequestKind kind)
{
	List *calls = NIL;
	ListCell *cell;

	foreach(cell, nodes_load())
		if (stream_covers(stream, lfirst(cell)))
		{
			calls = lappend(calls, call_create(lfirst(cell), kind));
			call_add_spec(llast(calls), stream, spec);
		}
	return calls;
}

char *
call_text(Call *call)
{
	char *text = wire_get_text(&call->reply);

	wire_check_finished(&call->reply);
	return text;
}

void
call_raise_error(const Call *call)
{
	const ErrorData *error = call->error;

	ereport(ERROR, errcode(error->sqlerrcode),
			errmsg("node \"%s\": %s", call->node->name, error->message),
			error->detail ? errdetail("%s", error->detail) : 0,
			error->hint ? errhint("%s", error->hint) : 0);
}

static void
send_request(Exchange *exchange)
{
	const GmsBuffer *request = &exchange->call->request;
	const char *command = exchange->call->command;
	const GmsBuffer *route = &exchange->call->route;
	const char *values[] = {(char *) request->data, route->data ? (char *) route->data : ""};

	if (!PQsendQueryParams(exchange->connection->pg,
						   command ? command : "SELECT gmsketch.node_request($1, $2)",
						   command ? 0 : 2, (Oid[]){BYTEAOID, BYTEAOID}, values,
						   (int[]){(int) request->length, (int) route->length}, (int[]){1, 1}, 1))
		connection_report_failure(exchange->connection);
	exchange->sent = true;
	exchange->heard_at = clock_now();
}

static void
receive_reply(Exchange *exchange)
{
	const PGresult *result = connection_result(exchange->connection);
	int length;

	exchange->answered = result && exchange->call->command;
	if (!result || exchange->answered)
		return;
	if (PQresultStatus(result) != PGRES_TUPLES_OK || PQntuples(result) != 1 ||
		PQnfields(result) != 1)
		wire_report_malformed();
	length = PQgetlength(result, 0, 0);
	exchange->call->reply =
		gms_reader(memcpy(palloc(length), PQgetvalue(result, 0, 0), length), length);
	exchange->answered = true;
}

/* The request has committed only once the node is ready for the next. */
static void
await_commit(Exchange *exchange)
{
	PGconn *pg = exchange->connection->pg;
	PGresult *extra;

	if (PQisBusy(pg))
		return;
	extra = PQgetResult(pg);
	PQclear(extra);
	if (extra)
		connection_report_failure(exchange->connection);
	exchange->finished = true;
}

static void
advance(void *arg)
{
	Exchange *exchange = arg;

	if (!exchange->connection)
	{
		exchange->connection = pool_connection(exchange->call->node);
		exchange->reused = exchange->connection->established && !exchange->call->continues;
	}
	if (!connection_establish(exchange->connection))
		return;
	if (!exchange->sent)
		send_request(exchange);
	if (connection_pump(exchange->connection))
		exchange->heard_at = clock_now();
	if (!exchange->answered)
		receive_reply(exchange);
	if (exchange->answered)
		await_commit(exchange);
	if (!exchange->finished && !exchange->call->continues &&
		clock_now() - exchange->heard_at > SILENCE_MS)
	{
		exchange->reused = false;
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("no answer for %d seconds", SILENCE_MS / 1000));
	}
}

static void
advance_guarded(Exchange *exchange)
{
	ErrorData *error;

	while ((error = run_guarded(advance, exchange)) != NULL)
	{
		bool again = exchange->reused && error->sqlerrcode == ERRCODE_CONNECTION_FAILURE;

		if (exchange->connection)
			pool_discard(exchange->connection);
		*exchange = (Exchange){.call = exchange->call, .finished = !again};
		if (!again)
		{
			exchange->call->error = error;
			return;
		}
	}
}

static void
answer_locally(void *arg)
{
	Call *call = arg;
	GmsBuffer reply = node_answer(gms_reader(call->request.data, call->request.length), true);

	call->reply = gms_reader(reply.data, reply.length);
}

/* Returns the connections that are still awaited. */
static List *
advance_remote(Exchange *exchanges, int count, bool stop_at_error)
{
	List *awaited = NIL;

	for (Exchange *exchange = exchanges; exchange < exchanges + count; exchange++)
	{
		if (exchange->call->node->server && !exchange->finished)
			advance_guarded(exchange);
		if (exchange->call->error && stop_at_error)
			call_raise_error(exchange->call);
		if (exchange->connection && !exchange->finished)
			awaited = lappend(awaited, exchange->connection);
	}
	return awaited;
}

/* The local node answers last: the others would time out while it waited for a count. */
static void
run_exchanges(Exchange *exchanges, int count, bool stop_at_error)
{
	List *awaited;

	while ((awaited = advance_remote(exchanges, count, stop_at_error)) != NIL)
	{
		connections_wait(awaited, CHECK_INTERVAL_MS);
		list_free(awaited);
		if (exchanges->call->route.length > 0)
			tell_client_to_wait(InvalidOid, 0);
	}
	for (int i = 0; i < count; i++)
	{
		Call *call = exchanges[i].call;

		if (!call->node->server)
			call->error = run_guarded(answer_locally, call);
		if (call->error && stop_at_error)
			call_raise_error(call);
	}
}

Call *
first_failed_call(const List *calls)
{
	ListCell *cell;

	foreach(cell, calls)
		if (((Call *) lfirst(cell))->error)
			return lfirst(cell);
	return NULL;
}

static void
run_calls(List *calls, bool stop_at_error)
{
	Exchange *exchanges = palloc0(list_length(calls) * sizeof *exchanges);

	for (int i = 0; i < list_length(calls); i++)
		exchanges[i].call = list_nth(calls, i);
	pool_begin();
	PG_TRY();
	{
		run_exchanges(exchanges, list_length(calls), stop_at_error);
	}
	PG_CATCH();
	{
		pool_close_all();
		PG_RE_THROW();
	}
	PG_END_TRY();
	pool_end();
	bundles_open(calls);
	if (stop_at_error && first_failed_call(calls))
		call_raise_error(first_failed_call(calls));
}

void
calls_make(List *calls)
{
	run_calls(calls, true);
}

void
calls_attempt(List *calls)
{
	run_calls(calls, false);
}
