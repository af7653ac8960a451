/* A coordinator and its sites, joined by links that deliver at once and count what they carry. */
#ifndef REPLAY_NETWORK_H
#define REPLAY_NETWORK_H

#include "core/protocol/protocol.h"

typedef struct Traffic
{
	uint64_t bytes_up; /* to the coordinator */
	uint64_t bytes_down;
	uint64_t messages;
} Traffic;

typedef struct Network
{
	int site_count;
	GmsSite **sites;
	GmsCoordinator *coordinator;
	GmsBuffer message;
	bool step_due;
	GmsAnswer answer;
	Traffic traffic;
} Network;

/* Attaches every site, with empty vectors, and settles. */
extern Network network_create(const GmsProblem *problem, int site_count);
extern void network_destroy(Network *network);

/* Delivers the site's message, if it has one. */
extern void network_poll_site(Network *network, int site);

/* Exchanges messages until nobody has any. */
extern void network_settle(Network *network);

#endif
