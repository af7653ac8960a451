/* What the catalogs say of one leaf: a table that stores rows. Nothing here locks it. */
#ifndef GMSKETCH_LEAF_H
#define GMSKETCH_LEAF_H

#include "postgres.h"

#include "storage/block.h"

#include "capture/expression.h"

#define CAPTURED_EVENTS 3

typedef struct CapturedEvent
{
	int16 type; /* as in pg_trigger.tgtype */
	const char *trigger;
	const char *keyword;
	const char *function;
	const char *arguments;
} CapturedEvent;

extern const CapturedEvent captured_events[CAPTURED_EVENTS];

/* In rising order of trouble. */
typedef enum TriggerHealth
{
	TRIGGERS_SOUND,
	TRIGGERS_INCOMPLETE, /* missing, or not enabled for replicas */
	TRIGGERS_DISABLED,
	TRIGGERS_IMITATED /* another trigger calls a capture function */
} TriggerHealth;

typedef struct LeafTriggers
{
	TriggerHealth health;
	Oid oids[CAPTURED_EVENTS]; /* invalid where missing */
	char *names[CAPTURED_EVENTS];
	uint64 digest;
} LeafTriggers;

typedef struct Leaf
{
	Oid relid;
	bool unlogged;
	BlockNumber pages;
	TriggerHealth triggers;
	AttrNumber *columns; /* where it keeps the expression's columns */

	/*
	 * A digest of everything that can change what the leaf counts as without firing a trigger: its
	 * storage, its triggers, its parents, a crash, and the summary's meaning. Catalog row versions
	 * go into it, so undoing a change does not bring the old stamp back. Never zero.
	 */
	uint32 stamp;
} Leaf;

extern Leaf leaf_inspect(Oid relid, const Expression *expression);
extern LeafTriggers leaf_triggers(Oid relid);

/* The leaf itself, and every table whose queries show its rows. */
extern List *leaf_lineage(Oid relid);

/* The tables themselves, and every table whose rows their queries show. */
extern List *table_trees(const List *relids);

/* Zero after a crash, until leaf_renew_crash_token. */
extern uint64 leaf_crash_token(void);
extern void leaf_renew_crash_token(void);

/* The function that the triggers name, and that their conditions keep from ever running. */
extern Oid capture_action_oid(void);

#endif
