#include "coordinator/connection.h"

#include "commands/defrem.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/fd.h"
#include "storage/latch.h"
#include "utils/memutils.h"

#include "catalog/wire.h"
#include "compat.h"
#include "support/waits.h"

#define DEFAULT_CONNECT_SECONDS 5
#define LOOKUP_POLL_MS 1
#define MAX_EVENTS (MAX_NODES + 1)

static uint64 last_serial;

static void
hang_up(Connection *connection)
{
	PQclear(connection->result);
	connection->result = NULL;
	if (connection->pg)
	{
		PQfinish(connection->pg);
		ReleaseExternalFD();
	}
	connection->pg = NULL;
}

static void
release(void *arg)
{
	Connection *connection = arg;

	hang_up(connection);
	addresses_release(connection->addresses);
}

Connection *
connection_open(const ServerOptions *server, MemoryContext parent)
{
	MemoryContext context =
		AllocSetContextCreate(parent, "gmsketch connection", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Connection *connection = palloc0(sizeof *connection);

	connection->context = context;
	connection->server = (ServerOptions){copyObject(server->options), server->trusted};
	connection->addresses = addresses_list(server);
	initStringInfo(&connection->failures);
	connection->closer = (MemoryContextCallback){.func = release, .arg = connection};
	MemoryContextRegisterResetCallback(context, &connection->closer);
	MemoryContextSwitchTo(caller);
	return connection;
}

void
connection_close(Connection *connection)
{
	MemoryContextDelete(connection->context);
}

bool
connection_has_options(const Connection *connection, const ServerOptions *server)
{
	return connection->server.trusted == server->trusted &&
		   equal(connection->server.options, server->options);
}

static void
ignore_notice(void *arg, const PGresult *notice)
{
}

typedef struct Parameters
{
	const char **keywords;
	const char **values;
	int count;
} Parameters;

static void
add_parameter(Parameters *parameters, const char *keyword, const char *value)
{
	parameters->keywords[parameters->count] = keyword;
	parameters->values[parameters->count++] = value;
}

static bool
is_part_of_address(const char *keyword)
{
	return strcmp(keyword, "host") == 0 || strcmp(keyword, "hostaddr") == 0 ||
		   strcmp(keyword, "port") == 0;
}

/* Where a keyword is given twice, the later value holds. */
static Parameters
list_parameters(const ServerOptions *server, Address address)
{
	Size size = (list_length(server->options) + 8) * sizeof(char *);
	Parameters parameters = {palloc0(size), palloc0(size), 0};
	ListCell *cell;

	add_parameter(&parameters, "fallback_application_name", "gmsketch");
	add_parameter(&parameters, "target_session_attrs", "primary");
	foreach(cell, server->options)
		if (!is_part_of_address(lfirst_node(DefElem, cell)->defname))
			add_parameter(&parameters, lfirst_node(DefElem, cell)->defname,
						  defGetString(lfirst(cell)));
	add_parameter(&parameters, "host", address.host);
	add_parameter(&parameters, "hostaddr", address.hostaddr);
	add_parameter(&parameters, "port", address.port);
	add_parameter(&parameters, "client_encoding", "UTF8");
	return parameters;
}

static void
dial(Connection *connection, Address address)
{
	Parameters parameters = list_parameters(&connection->server, address);
	const char *timeout = server_option(&connection->server, "connect_timeout");
	long seconds = timeout ? strtol(timeout, NULL, 10) : 0;

	if (!AcquireExternalFD())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES), errmsg("too many open connections"),
				errhint("Raise max_files_per_process."));
	connection->pg = PQconnectStartParams(parameters.keywords, parameters.values, false);
	if (!connection->pg)
	{
		ReleaseExternalFD();
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	}
	PQsetNoticeReceiver(connection->pg, ignore_notice, NULL);
	connection->deadline =
		clock_now() + 1000 * (seconds > 0 ? Min(seconds, 3600) : DEFAULT_CONNECT_SECONDS);
	connection->serial = ++last_serial;
	connection->awaited = WL_SOCKET_WRITEABLE;
	connection->signalled = false;
}

/* Text from libpq or a node, made fit for this database and for one line. */
static char *
foreign_text(const char *text)
{
	char *line = pchomp(text);
	bool valid = GetDatabaseEncoding() == PG_UTF8 && pg_verifymbstr(line, (int) strlen(line), true);

	for (char *at = line; *at; at++)
	{
		if (*at == '\n' || *at == '\t')
			*at = ' ';
		else if (IS_HIGHBIT_SET(*at) && !valid)
			*at = '?';
	}
	return line;
}

static void
note_failure(Connection *connection, const char *text)
{
	appendStringInfo(&connection->failures, "%s%s", connection->failures.len > 0 ? "; " : "", text);
}

/* Returns false while a lookup is under way. */
static bool
dial_next_address(Connection *connection)
{
	for (;;)
	{
		MemoryContext caller = MemoryContextSwitchTo(connection->context);
		Address address;
		AddressResult result = addresses_next(connection->addresses, &address);

		MemoryContextSwitchTo(caller);
		if (result == ADDRESS_NONE_LEFT)
			ereport(ERROR, errcode(ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION),
					errmsg("could not connect: %s", connection->failures.data));
		if (result == ADDRESS_FOUND)
			dial(connection, address);
		if (result != ADDRESS_UNKNOWN)
			return result == ADDRESS_FOUND;
		note_failure(connection, psprintf("could not translate host name \"%s\"", address.host));
	}
}

static void
poll_handshake(Connection *connection)
{
	PostgresPollingStatusType status = PQconnectPoll(connection->pg);

	connection->serial = ++last_serial;
	connection->signalled = false;
	connection->awaited =
		status == PGRES_POLLING_WRITING ? WL_SOCKET_WRITEABLE : WL_SOCKET_READABLE;
	if (status != PGRES_POLLING_OK)
		return;
	if (!connection->server.trusted && !PQconnectionUsedPassword(connection->pg))
		server_report_missing_password();
	PQsetnonblocking(connection->pg, true);
	connection->established = true;
}

bool
connection_establish(Connection *connection)
{
	while (!connection->established)
	{
		if (!connection->pg && !dial_next_address(connection))
			return false;
		if (connection->signalled)
			poll_handshake(connection);
		else if (PQstatus(connection->pg) != CONNECTION_BAD && clock_now() < connection->deadline)
			return false;
		else
		{
			note_failure(connection,
						 PQstatus(connection->pg) == CONNECTION_BAD
							 ? foreign_text(PQerrorMessage(connection->pg))
							 : psprintf("the server at \"%s\", port %s, did not answer in time",
										PQhost(connection->pg), PQport(connection->pg)));
			hang_up(connection);
		}
	}
	return true;
}

void
connection_report_failure(const Connection *connection)
{
	ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
			errmsg("lost the connection: %s", foreign_text(PQerrorMessage(connection->pg))));
}

bool
connection_pump(Connection *connection)
{
	bool signalled = connection->signalled;
	int unsent = PQflush(connection->pg);

	connection->signalled = false;
	connection->awaited = WL_SOCKET_READABLE | (unsent > 0 ? WL_SOCKET_WRITEABLE : 0);
	if (unsent < 0 || (signalled && !PQconsumeInput(connection->pg)))
		connection_report_failure(connection);
	return signalled;
}

static void
raise_nodes_error(const Connection *connection)
{
	const char *state = PQresultErrorField(connection->result, PG_DIAG_SQLSTATE);
	const char *message = PQresultErrorField(connection->result, PG_DIAG_MESSAGE_PRIMARY);
	const char *detail = PQresultErrorField(connection->result, PG_DIAG_MESSAGE_DETAIL);
	const char *hint = PQresultErrorField(connection->result, PG_DIAG_MESSAGE_HINT);
	int code;

	if (!state || strlen(state) != 5 || !message)
		connection_report_failure(connection);
	code = MAKE_SQLSTATE(state[0], state[1], state[2], state[3], state[4]);

	/* It is not this process that has been cancelled or shut down. */
	if (ERRCODE_TO_CATEGORY(code) == ERRCODE_OPERATOR_INTERVENTION)
		code = ERRCODE_CONNECTION_FAILURE;
	if (code == ERRCODE_UNDEFINED_SCHEMA && strstr(message, "gmsketch"))
		hint = "Run CREATE EXTENSION gmsketch in the node's database.";
	ereport(ERROR, errcode(code), errmsg("%s", foreign_text(message)),
			detail ? errdetail("%s", foreign_text(detail)) : 0,
			hint ? errhint("%s", foreign_text(hint)) : 0);
}

const PGresult *
connection_result(Connection *connection)
{
	if (PQisBusy(connection->pg))
		return NULL;
	PQclear(connection->result);
	connection->result = PQgetResult(connection->pg);
	if (!connection->result)
		connection_report_failure(connection);
	if (PQresultStatus(connection->result) == PGRES_FATAL_ERROR)
		raise_nodes_error(connection);
	return connection->result;
}

static bool
has_socket(const Connection *connection)
{
	return connection->pg && PQsocket(connection->pg) >= 0;
}

/* The set is kept for as long as the same sockets await the same events. */
static WaitEventSet *
wait_set_for(const List *connections)
{
	static WaitEventSet *set;
	static uint64 set_digest;
	uint64 digest = 1;
	ListCell *cell;

	foreach(cell, connections)
	{
		const Connection *connection = lfirst(cell);

		if (has_socket(connection))
			digest = hash_combine64(digest, connection->serial << 16 | connection->awaited);
	}
	if (digest == set_digest)
		return set;

	if (set)
		FreeWaitEventSet(set);
	set = NULL;
	set_digest = 0;
	set = create_lasting_wait_set(list_length(connections) + 2);
	AddWaitEventToSet(set, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
	AddWaitEventToSet(set, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);
	foreach(cell, connections)
	{
		Connection *connection = lfirst(cell);

		if (has_socket(connection))
			AddWaitEventToSet(set, connection->awaited, PQsocket(connection->pg), NULL, connection);
	}
	set_digest = digest;
	return set;
}

void
connections_wait(const List *connections, long milliseconds)
{
	WaitEvent events[MAX_EVENTS];
	int count;
	ListCell *cell;

	foreach(cell, connections)
		if (!((Connection *) lfirst(cell))->pg)
			milliseconds = Min(milliseconds, LOOKUP_POLL_MS);
	count = WaitEventSetWait(
		wait_set_for(connections), milliseconds, events, MAX_EVENTS,
		wait_event(AmBackgroundWorkerProcess() ? WAIT_COORDINATOR : WAIT_NODE_REPLY));
	for (int i = 0; i < count; i++)
	{
		if (events[i].user_data)
			((Connection *) events[i].user_data)->signalled = true;
		else
			ResetLatch(MyLatch);
	}
	CHECK_FOR_INTERRUPTS();
}
