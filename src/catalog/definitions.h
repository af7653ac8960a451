/* What users have asked of this coordinator: its nodes, streams and monitors. */
#ifndef GMSKETCH_DEFINITIONS_H
#define GMSKETCH_DEFINITIONS_H

#include "catalog/question.h"
#include "catalog/store.h"

#define LOCAL_NODE_NAME "local"
#define MAX_NAME_BYTES 200

typedef struct NodeDefinition
{
	char *name;
	int64 id;	  /* 0 for the local node */
	char *server; /* NULL for the local node */
	char *identity;
	Oid borrower;	/* if the server is postgres_fdw's: the role whose user mapping connects */
	bool was_relay; /* it had nodes of its own when it was added */
	const struct NodeDefinition *relay; /* for a part of a reply, the node that it came through */
} NodeDefinition;

typedef struct StreamDefinition
{
	char *name;
	int64 id;
	Oid owner;
	Spec spec;
	char *family;	/* of its key, when it was last checked */
	bool all_nodes; /* it covers every added node, whether or not `nodes` lists it */
	List *nodes;
	bool paused;
	Oid sharded_table; /* if the relation has partitions on nodes; see catalog/shards.h */
	List *placement;   /* its shards' places, once they have been looked up */
	bool ranges;	   /* its nodes keep a histogram beside the sketch */
	GmsPins next_pins; /* the nodes are counting these, to replace those of the spec */
} StreamDefinition;

typedef enum MonitorKind
{
	MONITOR_SELF_JOIN,
	MONITOR_JOIN,
	MONITOR_RANGE,
	MONITOR_SKETCHED_RANGE,
	MONITOR_STATISTIC,
	MONITOR_PATTERN
} MonitorKind;

typedef struct MonitorDefinition
{
	char *name;
	int64 id;
	Oid owner;
	MonitorKind kind;
	List *streams;	  /* the names of its inputs */
	bool only_alerts; /* the tolerance is NULL */
	double tolerance;
	char *protocol;
	Bound low;
	Bound high;
} MonitorDefinition;

/* Each is in the order of the names, except that the nodes begin with the local one. */
extern List *nodes_load(void);
extern List *streams_load(void);
extern List *monitors_load(void);
extern List *alerts_load(void);
extern List *polls_load(void);

/* These raise an error for an unknown name. */
extern NodeDefinition *node_named(const char *name);
extern StreamDefinition *stream_named(const char *name);
extern MonitorDefinition *monitor_named(const char *name);
extern struct AlertDefinition *alert_named(const char *name);

/* Begins any change of definitions. It keeps out other such changes until the transaction ends. */
extern void definitions_lock(const char *command);

/* Raises an error unless one more definition may take this name. */
extern void check_new_name(StoreTable table, const char *name);

/* These replace any definition of the same name. */
extern void node_store(const NodeDefinition *node);
extern void stream_store(const StreamDefinition *stream);
extern void monitor_store(const MonitorDefinition *monitor);
extern void definition_delete(StoreTable table, const char *name);

/* Changes whenever a change of any definition commits. */
extern uint64 definitions_generation(void);

/* Starts the coordinator's worker if it has work. Returns false if no slot is free. */
extern bool wake_coordinator(void);

extern bool names_include(const List *names, const char *name);
extern bool stream_covers(const StreamDefinition *stream, const NodeDefinition *node);

extern void stream_check_not_paused(const StreamDefinition *stream);

/* Is the stream's owner allowed to use the node? */
extern bool stream_may_use(const StreamDefinition *stream, const NodeDefinition *node);

/* The author to send with the stream's specs; see spec_put_authored. */
extern Oid stream_author_on(const StreamDefinition *stream, const NodeDefinition *node);

/* The spec of the stream's histogram. Raises an error if it keeps none. */
extern Spec *stream_histogram(const StreamDefinition *stream);

/* The spec that the nodes must accept for all of the stream's own summaries to be fit. */
extern const Spec *stream_strictest_spec(const StreamDefinition *stream);

extern bool streams_have_weights(const List *streams);

extern List *monitor_streams(const MonitorDefinition *monitor);
extern const char *monitor_kind_name(MonitorKind kind);
extern Spec *monitor_input(const MonitorDefinition *monitor, const StreamDefinition *stream);
extern Question monitor_question(const MonitorDefinition *monitor, const StreamDefinition *stream);

#endif
