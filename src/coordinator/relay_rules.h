/* What a relay passes on to its nodes, and for whom. Whatever is not listed here is refused. */
#ifndef GMSKETCH_RELAY_RULES_H
#define GMSKETCH_RELAY_RULES_H

#include "catalog/definitions.h"
#include "catalog/wire.h"

#define UNRELAYED_KIND "this kind of question cannot span a node that has nodes of its own"
#define TREE_HINT "Add the databases that hold the rows as nodes of one coordinator."

typedef enum Reach
{
	REACH_NOTHING,
	REACH_SELF,	 /* a relay answers like any node */
	REACH_EACH,	 /* every database of the subtree gives its own reply */
	REACH_SUMMED /* likewise, in the form of REQUEST_READ; the counters are added up on the way */
} Reach;

typedef struct RequestRule
{
	Reach reach;
	int leading_numbers;  /* varints, between the request's kind and its specs */
	int most_specs;		  /* if only one, anything may follow it */
	int trailing_numbers; /* varints, after each spec's counters in the reply */
} RequestRule;

extern RequestRule request_rule(uint64 kind);
/* REACH_SELF is for the shards of a table, which are in the very database that is asked. */
extern Reach summary_reach(const Spec *spec);

/* The role that the coordinator connected as needs what a stream's owner here would. */
extern bool relay_may_use(const NodeDefinition *node);
extern char *relay_denial(const NodeDefinition *node);

/* The id under which a relay claims summaries on its node, for one of its coordinators. */
extern uint64 relayed_coordinator(uint64 coordinator, int64 node);

#endif
