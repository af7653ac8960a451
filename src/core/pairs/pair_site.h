/* A node's part in the search for the best pairs; see pair_search.h. */
#ifndef GMS_PAIR_SITE_H
#define GMS_PAIR_SITE_H

#include "core/pairs/baskets.h"
#include "core/pairs/pair_ranking.h"

/* Each request is its kind, and then as listed. A list of pairs runs to the message's end. */
typedef enum GmsPairRequest
{
	GMS_PAIRS_CONTENDERS, /* how many, the question -> the pairs that look best from here */
	GMS_PAIRS_SUPPORTS,	  /* pairs -> the local support of each */
	GMS_PAIRS_CANDIDATES  /* how many, the bar -> whether more follow, pairs that might pass it */
} GmsPairRequest;

typedef struct GmsPairSite GmsPairSite;

/* Allocates all that the site keeps between requests. */
extern GmsPairSite *gms_pair_site_create(GmsBaskets *baskets);
extern void gms_pair_site_free(GmsPairSite *site);

/* Returns false if the request is malformed; the site can then only be freed. */
extern bool gms_pair_site_answer(GmsPairSite *site, GmsReader *request, GmsBuffer *reply);

#endif
