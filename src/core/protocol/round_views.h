/*
 * What the coordinator has told each site of the sites' sum. A view changes by the shared encoder,
 * so the keys that came up during a round are kept, to go down as keys when that is shorter.
 *
 * Sites that have shared their flushes in a round are a group. Groups only merge.
 */
#ifndef GMS_ROUND_VIEWS_H
#define GMS_ROUND_VIEWS_H

#include "core/protocol/exact_mirrors.h"

typedef struct GmsViews GmsViews;

extern GmsViews *gms_views_create(const GmsCoordinator *coordinator);
extern void gms_views_destroy(GmsViews *views);
extern void gms_views_attach(GmsViews *views, int site);
extern void gms_views_detach(GmsViews *views, int site);

/* After a site's mirrors have received these inputs, and after any other change to a mirror. */
extern void gms_views_record(GmsViews *views, const GmsExactMirrors *mirrors, int site,
							 unsigned inputs);
extern void gms_views_lose_track(GmsViews *views);

/* The members, which are whole groups, become one. Each is owed all that they flushed. */
extern void gms_views_merge(GmsViews *views, const bool *members);
extern bool gms_views_are_grouped(const GmsViews *views, int site, int other);
/* Every site is owed all that was flushed, and the groups dissolve. */
extern void gms_views_end_round(GmsViews *views);

/* Writes the change to `view`, which must be the old one plus what the site is owed. */
extern void gms_views_put(GmsViews *views, int site, int64_t *const *view, GmsBuffer *out);

#endif
