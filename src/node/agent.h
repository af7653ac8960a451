/* A node's end of a link: it keeps the summaries that it is told to, and runs a site for each
 * channel. */
#ifndef GMSKETCH_AGENT_H
#define GMSKETCH_AGENT_H

#include "postgres.h"

#include "core/bytes.h"
#include "node/claims.h"
#include "node/subtree.h"

typedef struct Agent Agent;

/*
 * Lives in a new child of `parent`. All of these run inside a short transaction,
 * and after an error the agent can only be destroyed.
 */
extern Agent *agent_create(Claimant claimant, MemoryContext parent);
extern void agent_destroy(Agent *agent);

/* Makes a new agent speak for the subtree, instead of watching this database's rows itself. */
extern void agent_relay(Agent *agent, const Subtree *subtree);

extern void agent_receive(Agent *agent, GmsReader packet);

/* Takes in what has committed, and appends whatever there is to say. */
extern void agent_poll(Agent *agent, GmsBuffer *packet);

#endif
