/*
 * The procedure that a coordinator's connection stays in. It never returns, and is between
 * transactions whenever it waits, so it holds no snapshot and no lock on a table.
 *
 * Packets come down as COPY data and go up as notifications. libpq and connection poolers pass both
 * on at once, in either direction, during a COPY.
 */
#include "postgres.h"

/* libpq.h would want these libraries' headers, for the fields of a struct that is not used here. */
#undef ENABLE_GSS
#undef USE_OPENSSL

#include "access/xact.h"
#include "access/xlog.h"
#include "libpq/libpq.h"
#include "libpq/pqformat.h"
#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/memutils.h"
#include "utils/portal.h"
#include "utils/timeout.h"

#include "catalog/access.h"
#include "catalog/store.h"
#include "catalog/wire.h"
#include "node/agent.h"
#include "support/clock.h"
#include "support/guard.h"
#include "support/heartbeats.h"
#include "support/locks.h"
#include "support/pulse.h"
#include "support/workers.h"

#define MAX_PACKET_BYTES (512 * 1024 * 1024)
#define YIELD_CHECK_MS 200

typedef struct Service
{
	Claimant claimant;
	Agent *agent;
	const Subtree *subtree;
	bool is_relay;
	TimeoutId torn_message;
	Milliseconds heard_at;
	Milliseconds spoke_at;
	Milliseconds yield_check_due;
} Service;

static void
flush_output(void)
{
	if (pq_flush_if_writable() != 0)
		proc_exit(0);
}

static void
send_packet(Service *service, const GmsBuffer *packet)
{
	GmsBuffer notification = {0};

	/* No sender, and an empty channel name. */
	gms_put_fixed(&notification, 0, sizeof(int32) + 1);
	wire_stuff(&notification, packet);
	gms_put_byte(&notification, '\0');
	pq_putmessage_noblock('A', (char *) notification.data, notification.length);
	gms_buffer_free(&notification);
	service->spoke_at = clock_now();
}

static void
abandon_connection(void)
{
	die(SIGTERM);
}

/* Returns the message's type, or 0 if none has begun to arrive. */
static int
read_message(Service *service, StringInfo body)
{
	unsigned char type;
	int available;

	pq_startmsgread();
	available = pq_getbyte_if_available(&type);
	if (available == 0)
	{
		pq_endmsgread();
		return 0;
	}
	enable_timeout_after(service->torn_message, NODE_SILENCE_MS * 2);
	if (available < 0 || pq_getmessage(body, MAX_PACKET_BYTES) != 0)
		proc_exit(0);
	disable_timeout(service->torn_message, false);
	service->heard_at = clock_now();
	return type;
}

static void
receive_packets(Service *service)
{
	StringInfoData body;
	int type;

	initStringInfo(&body);
	while ((type = read_message(service, &body)) != 0)
	{
		if (type != 'd')
		{
			/* What came before the goodbye still counts. */
			if (service->is_relay)
				service->subtree->close();
			turn_end();
			proc_exit(0);
		}
		agent_receive(service->agent, gms_reader(body.data, body.len));
	}
}

static void
yield_if_unwanted(Service *service)
{
	if (!clock_is_due(&service->yield_check_due, YIELD_CHECK_MS))
		return;
	if (database_demand() != DATABASE_UNWANTED)
		ereport(ERROR, errcode(ERRCODE_ADMIN_SHUTDOWN),
				errmsg("gave way to a command that needs the database to itself"));
	if (lock_is_awaited(LOCK_LINK, service->claimant.link))
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("the coordinator has made a new connection"));
	if (clock_now() - service->heard_at > COORDINATOR_SILENCE_MS)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("the coordinator has fallen silent"));

	/* Else the link would look healthy while it keeps nothing. */
	(void) store_relid(TABLE_SUMMARY);
}

static void
take_turn(Service *service, bool has_input)
{
	GmsBuffer packet = {0};

	turn_begin();
	if (has_input)
		receive_packets(service);
	yield_if_unwanted(service);
	if (!service->is_relay && service->subtree->exists())
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("the node has been given nodes of its own, and starts afresh as a relay"));

	/* While the link is backed up, changes wait in the log and add up, instead of in memory. */
	if (!pq_is_send_pending())
		agent_poll(service->agent, &packet);
	if (packet.length > 0)
		send_packet(service, &packet);
	flush_output();
	turn_end();
}

static bool
wait_for_input(void)
{
	WaitEvent event = {0};

	ModifyWaitEvent(FeBeWaitSet, FeBeWaitSetSocketPos,
					WL_SOCKET_READABLE | (pq_is_send_pending() ? WL_SOCKET_WRITEABLE : 0), NULL);
	(void) WaitEventSetWait(FeBeWaitSet, PULSE_MS, &event, 1, wait_event(WAIT_NODE_SERVE));
	if (event.events & WL_POSTMASTER_DEATH)
		proc_exit(1);
	if (event.events & WL_LATCH_SET)
		ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	return (event.events & WL_SOCKET_READABLE) != 0;
}

static void
beat(void *arg)
{
	Service *service = arg;

	if (clock_now() - service->spoke_at >= NODE_HEARTBEAT_MS && !pq_is_send_pending())
		send_packet(service, &(GmsBuffer){0});
	flush_output();
	if (service->is_relay)
		service->subtree->beat();
}

static void
serve(Service *service)
{
	heartbeats_begin(beat, service);
	for (;;)
	{
		bool has_input = wait_for_input();

		if (pulse_beats() || has_input || (service->is_relay && service->subtree->is_due()))
			take_turn(service, has_input);
		beat(service);
	}
}

static void
check_call(FunctionCallInfo fcinfo)
{
	wire_check_version(PG_GETARG_INT32(0));
	store_check_version();
	if (RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION), errmsg("the node is a standby"),
				errhint("Point the node at its primary."));
	if (!fcinfo->context || !IsA(fcinfo->context, CallContext) ||
		((CallContext *) fcinfo->context)->atomic || whereToSendOutput != DestRemote ||
		PG_GETARG_INT64(1) == 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("only a coordinator may call gmsketch.serve"));
}

static void
begin_copy(void)
{
	StringInfoData response;

	pq_beginmessage(&response, 'G');
	pq_sendbyte(&response, 1);
	pq_sendint16(&response, 0);
	pq_endmessage(&response);
	pq_flush();
}

/* libpq would keep an error message to itself until the COPY had ended. */
static void
fail(Service *service)
{
	GmsBuffer packet = {0};
	GmsBuffer body = {0};
	ErrorData *error;

	MemoryContextSwitchTo(TopMemoryContext);
	error = CopyErrorData();
	FlushErrorState();
	if (IsTransactionState())
	{
		wire_put_text(&body, error_summary(error));
		wire_put_message(&packet, LINK_FAILURE, &body);
		send_packet(service, &packet);
		(void) pq_flush_if_writable();
	}
	whereToSendOutput = DestNone;
	error->elevel = FATAL;
	ThrowErrorData(error);
}

Datum
serve_coordinator(FunctionCallInfo fcinfo, const Subtree *subtree)
{
	static Service service;
	uint64 instance;

	for (int i = 0; i < PG_NARGS(); i++)
		(void) required_argument(fcinfo, i, "each argument");
	check_call(fcinfo);
	instance = PG_GETARG_INT64(2);
	service.claimant = (Claimant){PG_GETARG_INT64(1), PG_GETARG_INT64(1) ^ instance};
	begin_copy();

	PG_TRY();
	{
		disable_timeout(STATEMENT_TIMEOUT, false);
		lock_keep(LOCK_LINK, service.claimant.link, true);
		if (!lock_keep(LOCK_COORDINATOR, instance, false))
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT), errmsg(ALREADY_A_NODE));
		adopt_service_settings();
		service.subtree = subtree;
		service.is_relay = subtree->exists();
		ForgetPortalSnapshots();
		turn_end();

		service.agent = agent_create(service.claimant, TopMemoryContext);
		if (service.is_relay)
		{
			subtree->open(service.claimant, instance);
			agent_relay(service.agent, subtree);
		}
		service.torn_message = RegisterTimeout(USER_TIMEOUT, abandon_connection);
		service.heard_at = clock_now();
		serve(&service);
	}
	PG_CATCH();
	{
		fail(&service);
	}
	PG_END_TRY();
	pg_unreachable();
}
