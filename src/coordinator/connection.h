/* A libpq connection to a node that never blocks. */
#ifndef GMSKETCH_CONNECTION_H
#define GMSKETCH_CONNECTION_H

#include "postgres.h"

#include "lib/stringinfo.h"
#include "libpq-fe.h"

#include "compat.h"
#include "coordinator/addresses.h"
#include "support/clock.h"

typedef struct Connection
{
	MemoryContext context; /* deleting it closes the connection */
	MemoryContextCallback closer;
	ServerOptions server;
	Addresses *addresses;
	StringInfoData failures; /* of the addresses tried so far */
	Milliseconds deadline;	 /* for the address at hand */
	PGconn *pg;
	PGresult *result;
	bool established;
	uint64 serial;	/* changes whenever the socket may have */
	uint32 awaited; /* WL_SOCKET_ events */
	bool signalled; /* one of them has occurred */
} Connection;

/* Allocates in a child of `parent`. After an error, a connection can only be closed. */
extern Connection *connection_open(const ServerOptions *server, MemoryContext parent);
extern void connection_close(Connection *connection);

extern bool connection_has_options(const Connection *connection, const ServerOptions *server);

/* Gets on with connecting, and returns true once that is done. */
extern bool connection_establish(Connection *connection);

/* Writes and reads what the socket allows. Returns true if the socket had anything to say. */
extern bool connection_pump(Connection *connection);

/* Returns NULL until a result has arrived, and raises the node's error. The connection owns it. */
extern const PGresult *connection_result(Connection *connection);

[[noreturn]] extern void connection_report_failure(const Connection *connection);

/* Waits for any of the connections, the latch or the timeout, and can be cancelled. */
extern void connections_wait(const List *connections, long milliseconds);

#endif
