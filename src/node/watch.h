/* A fold that is kept current: it follows commits and DDL, empties the log, and calls the janitor.
 */
#ifndef GMSKETCH_WATCH_H
#define GMSKETCH_WATCH_H

#include "node/fold.h"
#include "support/clock.h"

typedef struct Watch
{
	MemoryContext context;
	List *summaries; /* only their ids are used */
	Fold *fold;		 /* NULL until it has been read */
	uint64 summary_generation;
	Milliseconds survey_due;
	Milliseconds janitor_due;
	Milliseconds look_due;
	bool lacks_janitor; /* no worker slot was free */
} Watch;

typedef enum WatchNews
{
	WATCH_NOTHING, /* the log was busy, and the fold is not to be looked at */
	WATCH_ADDED,   /* each count's `news` tell what changed */
	WATCH_RELOADED
} WatchNews;

/* A process has at most one watch at a time. */
extern void watch_begin(Watch *watch, MemoryContext context, List *summaries);
extern void watch_end(Watch *watch);

/*
 * A commit in any database of the server wakes every watcher. This tells, for far less than it
 * costs to advance, whether there is reason to. It says so now and then in any case.
 */
extern bool watch_is_due(Watch *watch);

extern WatchNews watch_advance(Watch *watch);

#endif
