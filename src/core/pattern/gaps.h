/*
 * A gap is a stretch of time for one key and one kept part, in which no event that the coordinator
 * holds needs to be ordered among the part's. Both ends keep the gaps that have been asked about.
 */
#ifndef GMS_GAPS_H
#define GMS_GAPS_H

#include "core/pattern/matcher.h"
#include "core/pattern/plan.h"

typedef struct GmsGap
{
	GmsPartition *partition;
	GmsPart part;
	int64_t start;
	int64_t end;	/* just after it */
	size_t number;	/* in the order of creation */
	bool is_listed; /* its events are sent one by one after all */
	bool is_queued; /* for its summary to be sent; or at the coordinator, for listing */
	bool is_told;	/* the last summary was not empty */
} GmsGap;

/* A partition has a list for each position at which a part may begin, in the order of time. */
typedef struct GmsGapList
{
	GMS_ARRAY(GmsGap *) gaps;
} GmsGapList;

/* All gaps by number; NULL where one has been removed. */
typedef GMS_ARRAY(GmsGap *) GmsGaps;

/* Makes a copy, and numbers it. It must overlap no other that begins at its position. */
extern GmsGap *gms_gaps_add(GmsGaps *gaps, const GmsPattern *pattern, const GmsGap *gap);
extern void gms_gaps_remove(GmsGaps *gaps, GmsGap *gap);
extern void gms_gaps_free(GmsGaps *gaps, GmsMatcher *matcher);

/* Of the gaps of parts that begin at `position`, the first that ends after `time`; or NULL. */
extern GmsGap *gms_gap_from(const GmsPartition *partition, int position, int64_t time);
/* Where the last one that does not ends; or GMS_BEGINNING. */
extern int64_t gms_gaps_end_before(const GmsPartition *partition, int position, int64_t time);

/* A new plan ends the gaps at its start. Returns false if this one cannot be shortened to that. */
extern bool gms_gap_survives(GmsGap *gap, int64_t horizon);

#endif
