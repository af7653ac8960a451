/*
 * A session's connections for requests. They are kept for a moment, so that a series of calls is
 * quick; no longer, so that they neither use up a node's connections nor block its DROP DATABASE.
 */
#ifndef GMSKETCH_POOL_H
#define GMSKETCH_POOL_H

#include "coordinator/connection.h"

/* Connections are taken between these two. An error in between closes them all. */
extern void pool_begin(void);
extern void pool_end(void);
extern void pool_close_all(void);

/* The node's kept connection, or a new one. */
extern Connection *pool_connection(const NodeDefinition *node);
extern void pool_discard(Connection *connection);

#endif
