/* The worker's picture of the definitions: a link for each node, and a tracker for each monitor. */
#ifndef GMSKETCH_MODEL_H
#define GMSKETCH_MODEL_H

#include "coordinator/tracker.h"

typedef struct Definitions
{
	List *nodes;
	List *streams;
	List *monitors;
	List *alerts;
} Definitions;

/* One node's part in a stream. */
typedef struct StreamPart
{
	Link *link;
	uint64 handle;		/* zero if the stream's owner may not use the node */
	uint32 written;		/* a digest of its row in stream_state */
	uint64 next_handle; /* of the summary with the next pins */
} StreamPart;

typedef struct WatchedStream
{
	int64 id;
	int64 generation;
	const char *family;
	List *parts;
	uint64 next_pins; /* their digest, or zero */
} WatchedStream;

typedef struct Model
{
	uint64 instance;
	List *links;		   /* in TopMemoryContext, like the next two */
	List *leaving;		   /* the links of nodes that have been removed */
	List *trackers;		   /* in the order of their monitors' ids */
	MemoryContext context; /* for `streams` */
	List *streams;		   /* those that are not paused */
} Model;

/* Keeps the links and trackers that still fit, so that their nodes notice nothing. */
extern void model_reconcile(Model *model, const Definitions *definitions);

/* Deletes the rows about streams, monitors, alerts and nodes that are gone. */
extern void model_prune_records(const Definitions *definitions);

/* Writes the states that have changed. */
extern void model_save_streams(Model *model);

#endif
