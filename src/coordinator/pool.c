#include "coordinator/pool.h"

#include <sys/socket.h>

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/timeout.h"

#define KEEP_MS 3000

typedef struct Kept
{
	int64 node;
	Connection *connection;
} Kept;

/* The timer's handler reads these, so they change only while the timer is off. */
static List *pool;
static TimeoutId timer;
static volatile sig_atomic_t expired;

/* Runs in a signal handler, while the session may be idle; so it only shuts the sockets down. */
static void
expire(void)
{
	ListCell *cell;

	foreach(cell, pool)
		shutdown(PQsocket(((Kept *) lfirst(cell))->connection->pg), SHUT_RDWR);
	expired = true;
}

void
pool_close_all(void)
{
	ListCell *cell;

	disable_timeout(timer, false);
	foreach(cell, pool)
		connection_close(((Kept *) lfirst(cell))->connection);
	list_free_deep(pool);
	pool = NIL;
	expired = false;
}

/* An error that reaches the client stops every timer. */
static void
end_transaction(XactEvent event, void *arg)
{
	if (pool != NIL && (expired || !get_timeout_active(timer)))
		pool_close_all();
}

void
pool_begin(void)
{
	if (timer == 0)
	{
		timer = RegisterTimeout(USER_TIMEOUT, expire);
		RegisterXactCallback(end_transaction, NULL);
	}
	disable_timeout(timer, false);
	if (expired)
		pool_close_all();
}

void
pool_end(void)
{
	if (pool != NIL)
		enable_timeout_after(timer, KEEP_MS);
}

void
pool_discard(Connection *connection)
{
	ListCell *cell;

	foreach(cell, pool)
		if (((Kept *) lfirst(cell))->connection == connection)
		{
			pfree(lfirst(cell));
			pool = foreach_delete_current(pool, cell);
		}
	connection_close(connection);
}

Connection *
pool_connection(const NodeDefinition *node)
{
	ServerOptions server = server_options(node);
	MemoryContext caller;
	ListCell *cell;
	Kept *kept;

	foreach(cell, pool)
	{
		kept = lfirst(cell);
		if (kept->node != node->id)
			continue;
		if (connection_has_options(kept->connection, &server))
			return kept->connection;
		pool_discard(kept->connection);
		break;
	}

	caller = MemoryContextSwitchTo(TopMemoryContext);
	kept = palloc(sizeof *kept);
	*kept = (Kept){node->id, connection_open(&server, TopMemoryContext)};
	pool = lappend(pool, kept);
	MemoryContextSwitchTo(caller);
	return kept->connection;
}
