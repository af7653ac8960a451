#include "coordinator/link.h"

#include "mb/pg_wchar.h"
#include "storage/latch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "support/guard.h"
#include "support/heartbeats.h"
#include "support/locks.h"

#define FIRST_RETRY_MS 50
#define LONGEST_RETRY_MS 2000
#define STABLE_AFTER_MS 10000
#define GOODBYE_MS 2000

/* libpq's framing: a type and a length; and for a notification, a process id and two zeros. */
#define COPY_DATA_FRAMING 5
#define NOTIFICATION_FRAMING 11

typedef struct KnownStatus
{
	uint64 handle;
	GmsBuffer encoded; /* empty until the node has told */
} KnownStatus;

typedef struct OpenChannel
{
	uint64 tag;
	ChannelListener listen;
	void *arg;
} OpenChannel;

static HTAB *
create_table(const char *name, Size entry_size, MemoryContext context)
{
	HASHCTL control = {.keysize = sizeof(uint64), .entrysize = entry_size, .hcxt = context};

	return hash_create(name, 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static void
copy_buffer(Link *link, GmsBuffer *target, const void *bytes, size_t size)
{
	MemoryContext caller = MemoryContextSwitchTo(link->context);

	target->length = 0;
	gms_put_bytes(target, bytes, size);
	MemoryContextSwitchTo(caller);
}

Link *
link_create(const NodeDefinition *node, uint64 instance)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "gmsketch link", ALLOCSET_SMALL_SIZES);
	Link *link = MemoryContextAllocZero(context, sizeof *link);

	link->context = context;
	link->node = (NodeDefinition){
		.name = MemoryContextStrdup(context, node->name),
		.id = node->id,
		.borrower = node->borrower,
		.server = node->server ? MemoryContextStrdup(context, node->server) : NULL};
	link->instance = instance;
	link->claimant.coordinator = node->id;
	link->health.node = node->id;
	link->session = AllocSetContextCreate(context, "gmsketch session", ALLOCSET_SMALL_SIZES);
	link->statuses = create_table("gmsketch statuses", sizeof(KnownStatus), context);
	return link;
}

static void
end_session(Link *link)
{
	HASH_SEQ_STATUS scan;
	KnownStatus *known;

	if (link->agent)
		agent_destroy(link->agent);
	MemoryContextReset(link->session);
	link->agent = NULL;
	link->connection = NULL;
	link->outbox = (GmsBuffer){0};
	link->session_number++;
	link->changed = true;
	hash_seq_init(&scan, link->statuses);
	while ((known = hash_seq_search(&scan)) != NULL)
		known->encoded.length = 0;
}

void
link_destroy(Link *link)
{
	end_session(link);
	MemoryContextDelete(link->context);
}

void
link_send(Link *link, uint64 tag, const GmsBuffer *message)
{
	MemoryContext caller = MemoryContextSwitchTo(link->session);

	wire_put_message(&link->outbox, tag, message);
	MemoryContextSwitchTo(caller);
}

void
link_define(Link *link, const List *wanted)
{
	HTAB *statuses = create_table("gmsketch statuses", sizeof(KnownStatus), link->context);
	GmsBuffer specs = {0};
	GmsBuffer body = {0};
	HASH_SEQ_STATUS scan;
	KnownStatus *old;
	ListCell *cell;

	foreach(cell, wanted)
	{
		const Wanted *summary = lfirst(cell);
		uint64 handle = spec_id(summary->spec, summary->author);
		bool listed;
		KnownStatus *known = hash_search(statuses, &handle, HASH_ENTER, &listed);

		if (listed)
			continue;
		old = hash_search(link->statuses, &handle, HASH_REMOVE, NULL);
		known->encoded = old ? old->encoded : (GmsBuffer){0};
		spec_put_authored(&specs, summary->spec, summary->author);
	}
	hash_seq_init(&scan, link->statuses);
	while ((old = hash_seq_search(&scan)) != NULL)
		gms_buffer_free(&old->encoded);
	hash_destroy(link->statuses);
	link->statuses = statuses;

	gms_put_varint(&body, hash_get_num_entries(statuses));
	gms_put_bytes(&body, specs.data, specs.length);
	if (wire_buffers_equal(&body, &link->definition))
		return;
	copy_buffer(link, &link->definition, body.data, body.length);
	if (link->state == LINK_UP)
		link_send(link, LINK_DEFINE, &body);
}

SummaryStatus
link_status(const Link *link, uint64 handle)
{
	const KnownStatus *known = hash_search(link->statuses, &handle, HASH_FIND, NULL);
	GmsReader encoded;

	if (link->health.state == NODE_UNREACHABLE)
		return (SummaryStatus){.state = STATE_UNREACHABLE, .problem = link->health.last_error};
	if (!known || known->encoded.length == 0)
		return (SummaryStatus){.state = STATE_BUILDING};
	encoded = gms_reader(known->encoded.data, known->encoded.length);
	return wire_get_status(&encoded);
}

uint64
link_open_channel(Link *link, const GmsBuffer *request, ChannelListener listen, void *arg)
{
	return link_open_channel_by(link, LINK_START, request, listen, arg);
}

uint64
link_open_channel_by(Link *link, LinkTag start, const GmsBuffer *request, ChannelListener listen,
					 void *arg)
{
	uint64 tag = link->next_tag++;
	GmsBuffer body = {0};

	*(OpenChannel *) hash_search(link->channels, &tag, HASH_ENTER, NULL) =
		(OpenChannel){tag, listen, arg};
	gms_put_varint(&body, tag);
	gms_put_bytes(&body, request->data, request->length);
	link_send(link, start, &body);
	return tag;
}

void
link_close_channel(Link *link, uint64 tag)
{
	GmsBuffer body = {0};

	hash_search(link->channels, &tag, HASH_REMOVE, NULL);
	gms_put_varint(&body, tag);
	link_send(link, LINK_STOP, &body);
}

static void
note_status(Link *link, GmsReader body)
{
	uint64 handle = gms_get_fixed(&body, sizeof handle);
	KnownStatus *known = hash_search(link->statuses, &handle, HASH_FIND, NULL);
	GmsReader check = body;

	(void) wire_get_status(&check);
	wire_check_finished(&check);
	if (known)
		copy_buffer(link, &known->encoded, body.next, gms_remaining(&body));
	link->changed = true;
}

static void
note_lag(Link *link, GmsReader body)
{
	int64 lag = (int64) gms_get_bounded(&body, PG_INT32_MAX);

	wire_check_finished(&body);
	link->health.subtree_contact = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), -lag);
}

/* A message may still arrive on a channel that we have closed. */
static void
dispatch(Link *link, uint64 tag, GmsReader body)
{
	const OpenChannel *channel = hash_search(link->channels, &tag, HASH_FIND, NULL);

	heartbeats_keep_up();
	if (tag == LINK_STATUS)
		note_status(link, body);
	else if (tag == LINK_LAG)
		note_lag(link, body);
	else if (tag == LINK_FAILURE)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("%s", wire_get_required_text(&body)));
	else if (tag < LINK_FIRST_CHANNEL || tag >= link->next_tag ||
			 (channel && !channel->listen(channel->arg, body)))
		wire_report_malformed();
}

static void
take_packet(Link *link, const GmsBuffer *packet)
{
	GmsReader messages = gms_reader(packet->data, packet->length);
	GmsReader body;
	uint64 tag;

	while (link->state == LINK_UP && wire_next_message(&messages, &tag, &body))
		dispatch(link, tag, body);
	link->changed |= link->health.state != NODE_CONNECTED;
	link->health.state = NODE_CONNECTED;
	link->health.last_error[0] = '\0';
	link->health.last_contact = GetCurrentTimestamp();
	link->heard_at = clock_now();
}

static void
begin_session(Link *link)
{
	link->state = LINK_UP;
	link->channels = create_table("gmsketch channels", sizeof(OpenChannel), link->session);
	link->next_tag = LINK_FIRST_CHANNEL;
	link->health.subtree_contact = 0;
	link_send(link, LINK_DEFINE, &link->definition);
}

static void
open_link(Link *link)
{
	link->opened_at = clock_now();
	link->options_in_doubt = false;
	if (link->node.server)
	{
		ServerOptions server = server_options(&link->node);

		link->connection = connection_open(&server, link->session);
		link->state = LINK_CONNECTING;
	}
	else
	{
		link->agent = agent_create(link->claimant, link->session);
		begin_session(link);
	}
}

static void
call_node(Link *link)
{
	char *command =
		psprintf("CALL gmsketch.serve(%d, " INT64_FORMAT ", " INT64_FORMAT ")", WIRE_VERSION,
				 (int64) link->claimant.coordinator, (int64) link->instance);

	if (!PQsendQuery(link->connection->pg, command))
		connection_report_failure(link->connection);
	link->state = LINK_CALLING;
	link->heard_at = clock_now();
}

static void
await_copy(Link *link)
{
	const PGresult *result = connection_result(link->connection);

	if (result && PQresultStatus(result) != PGRES_COPY_IN)
		wire_report_malformed();
	if (!result)
		return;
	begin_session(link);
	link->heard_at = clock_now();
}

static void
take_notifications(Link *link)
{
	PGnotify *notification;

	while ((notification = PQnotifies(link->connection->pg)) != NULL)
	{
		char *payload = pstrdup(notification->extra);
		GmsBuffer packet;

		PQfreemem(notification);
		link->health.bytes_received += NOTIFICATION_FRAMING + (int64) strlen(payload);
		link->health.messages++;
		packet = wire_unstuff(payload);
		take_packet(link, &packet);
	}
}

static void
check_options(Link *link)
{
	ServerOptions server = server_options(&link->node);

	link->options_in_doubt = false;
	if (!connection_has_options(link->connection, &server))
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("the connection options have changed"));
}

static void
advance_remote(Link *link)
{
	if (link->options_in_doubt && link->state != LINK_LEAVING)
		check_options(link);
	if (link->state == LINK_CONNECTING && connection_establish(link->connection))
		call_node(link);
	if (link->state == LINK_CONNECTING)
		return;

	/* The node may have spoken since this turn began. */
	link->connection->signalled |= clock_now() - link->heard_at > NODE_SILENCE_MS;
	connection_pump(link->connection);
	if (link->state == LINK_CALLING)
		await_copy(link);
	if (link->state != LINK_CALLING)
		take_notifications(link);
	if (clock_now() - link->heard_at > NODE_SILENCE_MS ||
		(link->state == LINK_LEAVING && clock_now() > link->due))
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("no word from the node for %d seconds", NODE_SILENCE_MS / 1000));
}

static void
advance_local(Link *link)
{
	GmsBuffer packet = {0};

	agent_receive(link->agent, gms_reader(link->outbox.data, link->outbox.length));
	link->outbox.length = 0;
	agent_poll(link->agent, &packet);
	take_packet(link, &packet);
}

static void
advance(void *arg)
{
	Link *link = arg;

	/* Connecting now would renew the claims that remove_node has just cleared. */
	if (link->state == LINK_DOWN && lock_is_held_by_another(LOCK_NODE_REMOVAL, link->node.id))
		link->due = clock_now() + FIRST_RETRY_MS;
	else if (link->state == LINK_DOWN)
		open_link(link);
	if (link->connection)
		advance_remote(link);
	if (link->agent)
		advance_local(link);
}

static void
go_down(Link *link, const ErrorData *error)
{
	const char *text = error_summary(error);
	int length = pg_mbcliplen(text, (int) strlen(text), sizeof link->health.last_error - 1);

	end_session(link);
	link->state = link->state == LINK_LEAVING ? LINK_GONE : LINK_DOWN;
	if (link->state == LINK_GONE)
		return;
	if (link->health.state != NODE_UNREACHABLE)
		ereport(LOG, errmsg("gmsketch cannot reach node \"%s\": %s", link->node.name, text));
	link->health.state = NODE_UNREACHABLE;
	strlcpy(link->health.last_error, text, length + 1);
	if (clock_now() - link->opened_at > STABLE_AFTER_MS)
		link->failures = 0;
	link->due = clock_now() + clock_backoff(FIRST_RETRY_MS, link->failures++, LONGEST_RETRY_MS);
}

static void
run_step(Link *link, void (*step)(void *link))
{
	ErrorData *error = run_guarded(step, link);

	if (error)
		go_down(link, error);
}

static bool
has_something_to_say(const Link *link)
{
	return link->state == LINK_UP &&
		   (link->outbox.length > 0 ||
			(link->connection && clock_now() - link->spoke_at > COORDINATOR_HEARTBEAT_MS));
}

bool
link_is_due(const Link *link)
{
	if (link->state == LINK_DOWN)
		return clock_now() >= link->due;
	if (!link->connection)
		return has_something_to_say(link);
	return link->state != LINK_UP || link->connection->signalled || link->options_in_doubt ||
		   has_something_to_say(link) || clock_now() - link->heard_at > NODE_SILENCE_MS;
}

void
link_advance(Link *link)
{
	if (link->agent || link_is_due(link))
		run_step(link, advance);
}

static void
flush(void *arg)
{
	Link *link = arg;

	if (link->outbox.length == 0)
		link_send(link, LINK_HEARTBEAT, &(GmsBuffer){0});
	if (PQputCopyData(link->connection->pg, (char *) link->outbox.data,
					  (int) link->outbox.length) != 1)
		connection_report_failure(link->connection);
	link->health.bytes_sent += COPY_DATA_FRAMING + (int64) link->outbox.length;
	link->health.messages++;
	link->outbox.length = 0;
	link->spoke_at = clock_now();
	connection_pump(link->connection);
}

void
link_flush(Link *link)
{
	if (link->connection && has_something_to_say(link))
		run_step(link, flush);
}

void
link_beat(Link *link)
{
	static const char heartbeat[] = {LINK_HEARTBEAT, 0};

	if (link->state != LINK_UP || !link->connection ||
		clock_now() - Max(link->spoke_at, link->opened_at) <= COORDINATOR_HEARTBEAT_MS)
		return;
	(void) PQputCopyData(link->connection->pg, heartbeat, sizeof heartbeat);
	(void) PQflush(link->connection->pg);
	link->health.bytes_sent += COPY_DATA_FRAMING + sizeof heartbeat;
	link->health.messages++;
	link->spoke_at = clock_now();
}

static void
say_goodbye(void *arg)
{
	Link *link = arg;

	flush(link);
	if (PQputCopyEnd(link->connection->pg, NULL) != 1)
		connection_report_failure(link->connection);
}

void
link_leave(Link *link)
{
	bool reachable = link->connection && link->state == LINK_UP;

	link_define(link, NIL);
	link->state = reachable ? LINK_LEAVING : LINK_GONE;
	link->due = clock_now() + GOODBYE_MS;
	if (reachable)
		run_step(link, say_goodbye);
}
