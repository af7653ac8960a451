/*
 * A sharded table is one of the coordinator's whose partitions are foreign tables of
 * postgres_fdw. A stream on it counts each shard where its rows are, under the name it has there.
 *
 * A shard that no node holds is left to the local node. If it is a foreign table, that breaks the
 * stream, so no answer ever comes from part of the rows.
 */
#ifndef GMSKETCH_SHARDS_H
#define GMSKETCH_SHARDS_H

#include "postgres.h"

#include "foreign/foreign.h"

#include "catalog/definitions.h"

extern bool server_is_postgres_fdw(const ForeignServer *server);

/* Raises an error unless the table has shards, and nodes could count them all. */
extern List *servers_of_shards(Oid table);

/* Returns NULL if none of the nodes does. */
extern const NodeDefinition *node_borrowing(const List *nodes, const ForeignServer *server);

/* Sets sharded_table, if the stream's relation is a table here that has a shard on a node. */
extern void stream_find_shards(StreamDefinition *stream);

/* The names that a sharded stream's tables have on the node. */
extern List *shards_on(const StreamDefinition *stream, const NodeDefinition *node);

/* One of the stream's specs, as it is to be sent to the node. */
extern const Spec *spec_on_node(const StreamDefinition *stream, const Spec *spec,
								const NodeDefinition *node);

/* Has a table changed that was looked at since the last shards_watch_afresh? */
extern void shards_watch_afresh(void);
extern bool shards_may_have_moved(void);

#endif
