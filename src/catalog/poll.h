/* A poll is a vote or a rule set: a question that the whole tree below a database votes on. */
#ifndef GMSKETCH_POLL_H
#define GMSKETCH_POLL_H

#include "catalog/definitions.h"
#include "core/voting/voter.h"

#define MAX_POLLS 100

/* A vote has a predicate, and a rule set has the three texts that follow it. */
typedef struct Poll
{
	char *name;
	int64 id;
	Oid owner; /* not sent: on a node, it is the role that the coordinator connects as */
	char *relation;
	char *predicate;
	char *basket;
	char *item;
	char *family; /* of the pair of those two; NULL until the nodes have been checked */
	List *settings;
	double quorum; /* a rule set's min_support */
	double min_confidence;
} Poll;

static inline bool
poll_is_vote(const Poll *poll)
{
	return poll->predicate != NULL;
}

static inline const char *
poll_noun(bool is_vote)
{
	return is_vote ? "vote" : "rule set";
}

/* Returns the Poll in a row of TABLE_POLL. */
extern void *poll_read(StoreRow *row);
extern void poll_store(const Poll *poll);

/* Returns NULL if this database defines no such poll. */
extern Poll *poll_find(const char *name, bool is_vote);

/* Raises an error for a share that is out of range. */
extern void poll_check(const Poll *poll);

extern void poll_put(GmsBuffer *out, const Poll *poll);
extern Poll *poll_get(GmsReader *in, Oid owner);

/*
 * What each node counts. For a vote, the rows that say yes and then all rows. For a rule set, a
 * small sketch of its pairs of basket and item, which tells whether a copy of them is right.
 */
extern List *poll_specs(const Poll *poll);

/* A voter with the poll's quorums, and nothing else. */
extern GmsVoter poll_voter(const Poll *poll);

extern bool poll_may_use(const Poll *poll, const NodeDefinition *node);

#endif
