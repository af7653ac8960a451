/* A site's part in the rounds of round.h. A protocol's own state starts with this one. */
#ifndef GMS_ROUND_SITE_H
#define GMS_ROUND_SITE_H

#include "core/protocol/exact_sender.h"
#include "core/protocol/round.h"
#include "core/protocol/zone.h"

typedef enum GmsSiteMode
{
	GMS_SITE_OWES_FLUSH,
	GMS_SITE_WAITING,
	GMS_SITE_STREAMING,
	GMS_SITE_WATCHING
} GmsSiteMode;

typedef struct GmsSiteRules
{
	/* Carries out an order other than to flush or to stream. Returns false to refuse it. */
	bool (*obey)(GmsSite *site, GmsHeading order, GmsReader *in);
	/* Tests the drift and renews the allowance. May append a report, or leave a flush owing. */
	void (*test)(GmsSite *site, GmsBuffer *out);
} GmsSiteRules;

typedef struct GmsRoundSite
{
	const GmsSiteRules *rules;
	GmsSiteMode mode;
	GmsExactSender sender;
	uint64_t changes; /* since the last flush */
	GmsDriftReceiver *receivers[GMS_MAX_INPUTS];
	int64_t *view[GMS_MAX_INPUTS]; /* the sum of all that the coordinator has sent */
	GmsZone zone;
	GmsDrift drift;
	GmsDriftSums sums; /* of the drift, as of a test */
	double room;	   /* roughly, how long the drift may grow */
	double allowance;  /* how far it may move before the next test; if negative, one is due */
	double wear;	   /* how far it has moved since it was last summed afresh */
} GmsRoundSite;

/* Returns the site's new state, of `size` bytes. */
extern void *gms_round_site_create(GmsSite *site, size_t size, const GmsSiteRules *rules);

/* Both return false, and the second does nothing, unless the site is waiting. */
extern bool gms_round_site_read_view(GmsSite *site, GmsReader *in);
extern bool gms_round_site_watch(GmsRoundSite *round, double room);

/* The rest of a GmsSiteMethods. */
extern void gms_round_site_destroy(GmsSite *site);
extern void gms_round_site_key_changed(GmsSite *site, int input, GmsUpdate update,
									   const GmsCell *cells);
extern void gms_round_site_vector_changed(GmsSite *site, int input);
extern void gms_round_site_receive(GmsSite *site, GmsReader *in);
extern void gms_round_site_send(GmsSite *site, GmsBuffer *out);

#define GMS_ROUND_SITE_METHODS(creator, destroyer)                                                 \
	{.create = (creator),                                                                          \
	 .destroy = (destroyer),                                                                       \
	 .key_changed = gms_round_site_key_changed,                                                    \
	 .vector_changed = gms_round_site_vector_changed,                                              \
	 .receive = gms_round_site_receive,                                                            \
	 .send = gms_round_site_send}

#endif
