/*
 * A node's seats in the polls of one link. A seat is the voter that holds this database's ballots.
 * Its one edge is a channel of the link, and leads to a hub; see coordinator/hubs.h.
 */
#ifndef GMSKETCH_SEATS_H
#define GMSKETCH_SEATS_H

#include "node/fold.h"

typedef struct Seats Seats;

/* They end with the memory context. */
extern Seats *seats_create(MemoryContext context, bool is_local);

/* Returns false if the message is not about a poll. */
extern bool seats_receive(Seats *seats, uint64 tag, GmsReader body);

/* Appends whatever there is to say. `fold` is NULL if it cannot be looked at now. */
extern void seats_advance(Seats *seats, const Fold *fold, GmsBuffer *packet);

#endif
