/* Checking definitions against the nodes, before they are stored. */
#ifndef GMSKETCH_CHECKS_H
#define GMSKETCH_CHECKS_H

#include "coordinator/calls.h"

/* Takes the argument `nodes`. Without it, the stream covers every node, the local one too. */
extern void choose_nodes(StreamDefinition *stream, FunctionCallInfo fcinfo, int argument);

/* Returns the key family that the replies to REQUEST_CHECK agree on, or NULL if there are none. */
extern char *agreed_family(const List *calls, const char *stream);

/* Checks the spec on every node of the stream, and returns its key family. */
extern char *check_on_nodes(const StreamDefinition *stream, const Spec *spec);

/* Reads the identities that begin the replies, and raises an error if two are the same. */
extern void check_distinct(const List *calls);

/* `left_side` and `right_side` say whose keys these are. */
extern void check_same_family(const char *left, const char *left_side, const char *right,
							  const char *right_side);

/* `action` is the verb for the error, such as "join". */
extern void check_same_sketch(const StreamDefinition *left, const StreamDefinition *right,
							  const char *action);

#endif
