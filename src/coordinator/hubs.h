/*
 * This process's hubs. A hub is a voter with no ballots of its own, and an edge over each link,
 * the local one included. The worker has one for each poll that is defined in its database. A relay
 * has one for each that its coordinator sends, with one more edge, which leads there.
 */
#ifndef GMSKETCH_HUBS_H
#define GMSKETCH_HUBS_H

#include "coordinator/link.h"

/* A link is removed before it leaves. */
extern void hubs_add_link(Link *link);
extern void hubs_remove_link(Link *link);

/* For the worker, before it defines the links anew. `links` is NIL if nothing is installed. */
extern void hubs_reconcile(const List *links);
/* The Wanted that the hubs need of this link's node. */
extern List *hubs_wanted(const Link *link);
extern bool hubs_exist(void);

/* For a relay. Returns false if its coordinator's message is not about a poll. */
extern bool hubs_receive(uint64 tag, GmsReader body);

/* Due before the links are flushed. Appends what a relay has to say to its coordinator. */
extern void hubs_advance(GmsBuffer *packet);

#endif
