/* Named locks, each within the current database. They show in pg_locks as advisory locks. */
#ifndef GMSKETCH_LOCKS_H
#define GMSKETCH_LOCKS_H

#include "postgres.h"

#include "storage/lock.h"

/* SQL's advisory locks use the kinds 1 and 2, so no user can take one of these. */
typedef enum LockKind
{
	LOCK_DEFINITIONS = 0x6701, /* held by a transaction that changes nodes, streams or monitors */
	LOCK_SUMMARIES,			   /* held briefly to change a node's summaries and claims */
	LOCK_CHECKPOINTS,		   /* held briefly to change checkpoints */
	LOCK_RELAYED_SHARES,	   /* likewise, for what a relay keeps of nodes that are away */
	LOCK_LINK,				   /* held for as long as one coordinator's link is served */
	LOCK_COORDINATOR,		   /* likewise, but the same under any name of the node */
	LOCK_POLL,				   /* held by the seat that this database has in a poll */
	LOCK_SEAT,				   /* likewise, but under an id that lasts only as long as that seat */
	LOCK_NODE_ADDITION,		   /* held by a transaction that adds a node */
	LOCK_NODE_REMOVAL		   /* held by a transaction that removes the node with this id */
} LockKind;

/* These take the lock until the transaction ends. */
extern void lock_take(LockKind kind, uint64 id);
extern bool lock_try(LockKind kind, uint64 id);

/* Takes the lock until the process ends. */
extern bool lock_keep(LockKind kind, uint64 id, bool wait);
extern void lock_release(LockKind kind, uint64 id);

extern bool lock_is_held_by_another(LockKind kind, uint64 id);
extern bool lock_is_awaited(LockKind kind, uint64 id);

typedef enum DatabaseDemand
{
	DATABASE_UNWANTED,
	DATABASE_WANTED_AS_TEMPLATE,
	DATABASE_WANTED_WHOLE /* to be dropped, renamed or moved */
} DatabaseDemand;

/* Is a command waiting for every session to leave this database? It waits five seconds. */
extern DatabaseDemand database_demand(void);

/* Is a command waiting to alter, truncate or drop this table? */
extern bool relation_has_exclusive_waiter(Oid relid);

#endif
