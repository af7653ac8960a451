/*
 * What a protocol implements. protocol.c does what is common to all: it keeps a site's exact
 * vectors and the state of each link, refuses messages that are empty or unexpected, and
 * skips the steps that have no news. The callbacks keep the rest in `state`.
 */
#ifndef GMS_METHOD_H
#define GMS_METHOD_H

#include "core/protocol/protocol.h"

typedef struct GmsSiteMethods
{
	void (*create)(GmsSite *site);
	void (*destroy)(GmsSite *site);
	/* Comes before site->counters is set anew. May be NULL. */
	void (*vector_changing)(GmsSite *site, int input);
	/* Both follow the change to site->counters. `cells` holds the key's cell in each row. */
	void (*key_changed)(GmsSite *site, int input, GmsUpdate update, const GmsCell *cells);
	void (*vector_changed)(GmsSite *site, int input);
	/* Refuses a message by setting in->failed, or by leaving part of it unread. */
	void (*receive)(GmsSite *site, GmsReader *in);
	void (*send)(GmsSite *site, GmsBuffer *out);
} GmsSiteMethods;

/* During attach, detach, receive and assume, links[site] still shows the state before the call. */
typedef struct GmsCoordinatorMethods
{
	void (*create)(GmsCoordinator *coordinator);
	void (*destroy)(GmsCoordinator *coordinator);
	/* Calls to these two alternate for each site, starting with attach. */
	void (*attach)(GmsCoordinator *coordinator, int site);
	void (*detach)(GmsCoordinator *coordinator, int site);
	/*
	 * A message from a GMS_LINK_JOINING site replaces its old contribution. Check gms_finished(in)
	 * before changing a contribution: if it is false afterwards, the site is detached.
	 */
	void (*receive)(GmsCoordinator *coordinator, int site, GmsReader *in);
	/* Called only after news, and even while the answer is incomplete. Leaves `complete` unset. */
	GmsAnswer (*step)(GmsCoordinator *coordinator);
	/* Called only for attached sites, joining ones included. */
	void (*send)(GmsCoordinator *coordinator, int site, GmsBuffer *out);
	/* Called only for a site that has contributed. NULL if there is nothing to recall. */
	void (*recall)(const GmsCoordinator *coordinator, int site, int input, int64_t *counters);
	/* Called only for a detached site, with counters within GMS_MAX_SITE_COUNTER. */
	void (*assume)(GmsCoordinator *coordinator, int site, int input, const int64_t *counters);
} GmsCoordinatorMethods;

typedef struct GmsMethods
{
	const GmsSiteMethods *site;
	const GmsCoordinatorMethods *coordinator;
} GmsMethods;

/* A row of the table in protocol_table.c. */
struct GmsProtocol
{
	const char *name;
	GmsMethods quadratic; /* for GMS_SELF_JOIN and GMS_JOIN */
	GmsMethods linear;	  /* for GMS_LINEAR and GMS_COUNT */
};

/* At both ends, problem.constant is set for GMS_COUNT too: it is the single counter 1. */
struct GmsSite
{
	GmsProblem problem;
	const GmsSiteMethods *methods;
	int inputs;
	int64_t *counters[GMS_MAX_INPUTS];
	bool has_sent; /* has the first message gone? */
	void *state;
};

typedef enum GmsLinkState
{
	GMS_LINK_DETACHED,
	GMS_LINK_JOINING, /* attached, and its first message is awaited */
	GMS_LINK_TRACKING
} GmsLinkState;

typedef struct GmsLink
{
	GmsLinkState state;
	uint8_t known_inputs; /* a bit for each input that was received or assumed */
	bool is_behind; /* set by a protocol that needs more than a first message to count a site */
} GmsLink;

struct GmsCoordinator
{
	GmsProblem problem;
	const GmsCoordinatorMethods *methods;
	int inputs;
	int sites;
	GmsLink *links;
	int joining;	 /* how many links are GMS_LINK_JOINING */
	int tracking;	 /* how many links are GMS_LINK_TRACKING */
	int contributed; /* how many links have all their inputs known */
	bool has_news;
	GmsAnswer answer; /* that of the last step */
	void *state;
};

#endif
