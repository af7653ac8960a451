/* A series of calls that each remote node answers within one read-only transaction. */
#ifndef GMSKETCH_CONVERSATION_H
#define GMSKETCH_CONVERSATION_H

#include "coordinator/calls.h"

typedef struct Conversation
{
	List *nodes;
	MemoryContext round; /* holds the latest calls and their replies */
	int rounds;
	uint64 bytes; /* of requests and replies, to and from remote nodes */
} Conversation;

/* Calls `talk` with the transactions open. They are closed afterwards, even after an error. */
extern void conversation_hold(Conversation *conversation, void (*talk)(void *arg), void *arg);

/* Frees the last round's calls, and returns a new one for each node, with `body` as its request. */
extern List *conversation_prepare(Conversation *conversation, RequestKind kind,
								  const GmsBuffer *body);

/* Like calls_make. */
extern void conversation_ask(Conversation *conversation, List *calls);

#endif
