/*
 * Local majority voting (Wolff and Schuster, 2003): one peer of a tree, in any number of votes.
 *
 * An edge's agreement is the sum of the ballots last sent each way. A peer's knowledge is its own
 * ballots plus all that it has received. It speaks only where the agreement promises more than its
 * knowledge bears out, and once no peer has reason to, all of them know the outcome.
 *
 * An agreement of no ballots means no. So a vote that is lost at every peer costs no message and
 * no memory, and one that every peer has abstained from is forgotten again.
 *
 * Edges must deliver messages in order. After a loss, both ends connect the edge anew.
 */
#ifndef GMS_VOTER_H
#define GMS_VOTER_H

#include "core/bytes.h"
#include "core/voting/id_map.h"
#include "core/voting/quorum.h"

/* A vote's id, modulo this, chooses its quorum. */
#define GMS_QUORUMS 2

/* A neighbour that opens more votes than this is taken to be faulty. */
#define GMS_MAX_VOTES 4000000

/*
 * The worst that can be said of some part of the tree, in rising order of trouble. Each peer tells
 * a neighbour that of its own side of their edge.
 */
typedef enum GmsStanding
{
	GMS_SETTLED,
	GMS_OVER_LIMIT, /* settled, but only because a peer refuses to go on */
	GMS_VOTING,		/* told only along with other news, so that it spreads no further than they */
	GMS_READING,	/* a peer's ballots are out of date */
	GMS_BUILDING,	/* a peer has yet to count its ballots, or to be heard from */
	GMS_BROKEN,
	GMS_UNREACHABLE
} GmsStanding;

typedef struct GmsVote
{
	uint64_t id;
	GmsBallots own;
	GmsBallots heard;
	char *label;  /* travels with the vote; may be NULL */
	bool stirred; /* it has changed since the edges were last checked */
} GmsVote;

typedef struct GmsEdge GmsEdge;

typedef struct GmsVoter
{
	GmsQuorum quorums[GMS_QUORUMS];
	GmsVote *votes;
	uint32_t vote_count;
	GmsIdMap places;
	GmsEdge **edges;
	uint32_t edge_count;
	GmsStanding own_standing;
	uint64_t news; /* rises whenever the ballots that it has heard of change */
	bool stirred;
	uint64_t ballots_sent; /* one for each vote in each message */
} GmsVoter;

typedef void (*GmsPost)(void *address, const GmsBuffer *message);

/* A zeroed voter that has been given its quorums is ready for use. */
extern void gms_voter_free(GmsVoter *voter);

/* A new edge is not connected. `address` is what GmsPost is given. */
extern GmsEdge *gms_voter_add_edge(GmsVoter *voter, void *address);
extern void gms_voter_remove_edge(GmsVoter *voter, GmsEdge *edge);

/* Forgets all that was said on the edge. */
extern void gms_voter_connect(GmsVoter *voter, GmsEdge *edge);
/* What the other end last said goes on counting. */
extern void gms_voter_disconnect(GmsVoter *voter, GmsEdge *edge, GmsStanding reason);

/* Sets this peer's own ballots, and returns the outcome as far as it knows. */
extern bool gms_voter_cast(GmsVoter *voter, uint64_t id, GmsBallots ballots, const char *label);
extern void gms_voter_abstain_from_all(GmsVoter *voter);
extern void gms_voter_set_standing(GmsVoter *voter, GmsStanding standing);

/* Returns false for a malformed message, after which the edge must be connected anew. */
extern bool gms_voter_receive(GmsVoter *voter, GmsEdge *edge, GmsReader message);

/* Posts at most one message on each edge. */
extern void gms_voter_speak(GmsVoter *voter, GmsPost post);

/* A GmsPost for edges whose address is a GmsBuffer, which it appends to. */
extern void gms_post_to_buffer(void *buffer, const GmsBuffer *message);

extern bool gms_voter_outcome(const GmsVoter *voter, uint64_t id);

/* That of the whole tree. */
extern GmsStanding gms_voter_standing(const GmsVoter *voter);

/* Have all other peers counted their ballots, and have its neighbours answered all that it said? */
extern bool gms_voter_is_informed(const GmsVoter *voter);

#endif
