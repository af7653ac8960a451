#include "coordinator/conversation.h"

#include "utils/memutils.h"

#include "coordinator/pool.h"

List *
conversation_prepare(Conversation *conversation, RequestKind kind, const GmsBuffer *body)
{
	MemoryContext caller = MemoryContextSwitchTo(conversation->round);
	List *calls = NIL;
	ListCell *cell;

	MemoryContextReset(conversation->round);
	foreach(cell, conversation->nodes)
	{
		Call *call = call_create(lfirst(cell), kind);

		gms_put_bytes(&call->request, body->data, body->length);
		calls = lappend(calls, call);
	}
	MemoryContextSwitchTo(caller);
	return calls;
}

void
conversation_ask(Conversation *conversation, List *calls)
{
	MemoryContext caller = MemoryContextSwitchTo(conversation->round);
	ListCell *cell;

	foreach(cell, calls)
		((Call *) lfirst(cell))->continues = true;
	calls_make(calls);

	/* The pool must not let go of the connections, however long the next round takes to prepare. */
	pool_begin();
	foreach(cell, calls)
	{
		const Call *call = lfirst(cell);

		if (call->node->server)
			conversation->bytes += call->request.length + gms_remaining(&call->reply);
	}
	conversation->rounds++;
	MemoryContextSwitchTo(caller);
}

static void
command_remote_nodes(Conversation *conversation, const char *command)
{
	List *calls = conversation_prepare(conversation, REQUEST_IDENTIFY, &(GmsBuffer){0});
	ListCell *cell;

	foreach(cell, calls)
	{
		Call *call = lfirst(cell);

		call->command = command;
		if (!call->node->server)
			calls = foreach_delete_current(calls, cell);
	}
	calls_make(calls);
}

void
conversation_hold(Conversation *conversation, void (*talk)(void *arg), void *arg)
{
	conversation->round =
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch round", ALLOCSET_DEFAULT_SIZES);
	PG_TRY();
	{
		command_remote_nodes(conversation, "BEGIN ISOLATION LEVEL READ COMMITTED, READ ONLY");
		talk(arg);
		command_remote_nodes(conversation, "COMMIT");
	}
	PG_CATCH();
	{
		pool_close_all();
		PG_RE_THROW();
	}
	PG_END_TRY();
	MemoryContextDelete(conversation->round);
}
