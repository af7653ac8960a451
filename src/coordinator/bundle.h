/*
 * A remote node's reply is a bundle. It begins with a number: 0 if the rest is the node's own
 * reply, or else how many parts follow, one for each database of a relay's subtree. A part is the
 * database's path from the relay, and its reply or its error.
 */
#ifndef GMSKETCH_BUNDLE_H
#define GMSKETCH_BUNDLE_H

#include "coordinator/calls.h"

extern void bundle_put_own(GmsBuffer *out, const GmsBuffer *reply);

/* The call to the local node, if any, is the relay's own part. */
extern void bundle_put(GmsBuffer *out, const List *calls);

/* Replaces each call in the list by its parts. The first part takes over the Call itself. */
extern void bundles_open(List *calls);

/* Raises an error if a tree cannot have this many. */
extern void check_tree_size(int nodes);

#endif
