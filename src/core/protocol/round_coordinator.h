/* The coordinator's part in the rounds of round.h. A protocol's own state starts with this one. */
#ifndef GMS_ROUND_COORDINATOR_H
#define GMS_ROUND_COORDINATOR_H

#include "core/protocol/round.h"
#include "core/protocol/round_policy.h"
#include "core/protocol/round_views.h"
#include "core/protocol/zone.h"

typedef enum GmsPeerState
{
	GMS_PEER_ABSENT,  /* detached or joining */
	GMS_PEER_WAITING, /* has flushed */
	GMS_PEER_RUNNING,
	GMS_PEER_ASKED, /* to flush */
	GMS_PEER_STATES
} GmsPeerState;

typedef struct GmsPeer
{
	GmsPeerState state;
	GmsBuffer orders; /* not yet sent */
} GmsPeer;

/* None of these is called for a streamed round. */
typedef struct GmsRoundRules
{
	/* The zone is new and has a clearance. Resumes every site. */
	void (*begin)(GmsCoordinator *coordinator);
	/* Acts on the reports so far. Returns false while an exchange is under way. */
	bool (*watch)(GmsCoordinator *coordinator);
	/* Takes a report that is not a drift, or returns false to refuse it. May be NULL. */
	bool (*hear)(GmsCoordinator *coordinator, int site, GmsHeading report);
	/* All have flushed. Returns true if it resumed them with the same reference. May be NULL. */
	bool (*prolong)(GmsCoordinator *coordinator);
} GmsRoundRules;

typedef struct GmsRounds
{
	GmsExactMirrors *mirrors;
	const GmsRoundRules *rules;
	GmsViews *views;
	GmsPeer *peers;
	int counts[GMS_PEER_STATES];
	GmsRoundPolicy policy;
	GmsRoundKind kind;
	bool is_ending;	   /* every site has flushed or been asked to */
	bool is_disturbed; /* a site has come or gone in this round */
	int64_t *reference[GMS_MAX_INPUTS];
	int64_t *total[GMS_MAX_INPUTS]; /* of the mirrors, when they were last added up */
	GmsZone zone;
	double bytes; /* both ways, since all last resumed */
	double flush_bytes;
	double changes;
	double stream_limit; /* on `bytes` */
} GmsRounds;

/* Returns the coordinator's new state, of `size` bytes. `kinds` has a bit for each GmsRoundKind. */
extern void *gms_rounds_create(GmsCoordinator *coordinator, size_t size, const GmsRoundRules *rules,
							   unsigned kinds);

/* Both return the buffer that takes the rest of the order. */
extern GmsBuffer *gms_rounds_order(GmsRounds *rounds, int site, GmsOrder order, uint64_t number);
extern GmsBuffer *gms_rounds_resume(GmsRounds *rounds, int site, GmsOrder order, uint64_t number);
/* Gives the order to every site that is present, and resumes those that wait. */
extern void gms_rounds_broadcast(GmsCoordinator *coordinator, GmsOrder order, uint64_t number);
/* Does nothing unless the site is running. */
extern void gms_rounds_ask_flush(GmsRounds *rounds, int site);
extern void gms_rounds_end(GmsCoordinator *coordinator);
/* The sums of view - reference. */
extern void gms_rounds_sum(const GmsRounds *rounds, int64_t *const *view, GmsDriftSums *sums);

/* The rest of a GmsCoordinatorMethods. */
extern void gms_rounds_destroy(GmsCoordinator *coordinator);
extern void gms_rounds_attach(GmsCoordinator *coordinator, int site);
extern void gms_rounds_detach(GmsCoordinator *coordinator, int site);
extern void gms_rounds_receive(GmsCoordinator *coordinator, int site, GmsReader *in);
extern GmsAnswer gms_rounds_step(GmsCoordinator *coordinator);
extern void gms_rounds_send(GmsCoordinator *coordinator, int site, GmsBuffer *out);
extern void gms_rounds_assume(GmsCoordinator *coordinator, int site, int input,
							  const int64_t *counters);

#define GMS_ROUNDS_METHODS(creator, destroyer)                                                     \
	{.create = (creator),                                                                          \
	 .destroy = (destroyer),                                                                       \
	 .attach = gms_rounds_attach,                                                                  \
	 .detach = gms_rounds_detach,                                                                  \
	 .receive = gms_rounds_receive,                                                                \
	 .step = gms_rounds_step,                                                                      \
	 .send = gms_rounds_send,                                                                      \
	 .recall = gms_exact_mirrors_recall,                                                           \
	 .assume = gms_rounds_assume}

#endif
