/* Asking several nodes something at once, from the caller's own session; see RequestKind. */
#ifndef GMSKETCH_CALLS_H
#define GMSKETCH_CALLS_H

#include "catalog/definitions.h"
#include "catalog/wire.h"
#include "compat.h"

typedef struct Call
{
	const NodeDefinition *node;
	GmsBuffer request;
	const char *command; /* SQL to run on a remote node instead of the request */
	bool continues;		 /* an open transaction: it is never retried, and may take any time */
	GmsBuffer route;	 /* the relays that it has passed; empty unless this is one */
	GmsReader reply;
	char *identity;	  /* of the database, once check_distinct has read it */
	char *started;	  /* and when its server started */
	ErrorData *error; /* instead of a reply */
} Call;

extern Call *call_create(const NodeDefinition *node, RequestKind kind);

/* Raises an error unless the stream's owner may use the node. */
extern void call_add_spec(Call *call, const StreamDefinition *stream, const Spec *spec);

/*
 * The first raises the first error that occurs, naming its node. The second only records errors.
 * In the list, both replace a call to a relay by one for each database of its subtree.
 */
extern void calls_make(List *calls);
extern void calls_attempt(List *calls);

/* Returns NULL if none has an error. */
extern Call *first_failed_call(const List *calls);

[[noreturn]] extern void call_raise_error(const Call *call);

/* One call for each node that the stream covers, about this spec. */
extern List *calls_about(const StreamDefinition *stream, const Spec *spec, RequestKind kind);

/* Reads a reply that is one piece of text, or NULL. */
extern char *call_text(Call *call);

#endif
