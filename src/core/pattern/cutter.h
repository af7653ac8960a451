/*
 * Cutting time into the gaps that the coordinator needs summaries of. It needs a gap only if the
 * events that it holds could complete a match through it; once needed, that time stays covered.
 */
#ifndef GMS_CUTTER_H
#define GMS_CUTTER_H

#include "core/pattern/gaps.h"

typedef struct GmsCutter
{
	const GmsPattern *pattern;
	const GmsSchedule *schedule;
	GmsGaps *gaps;							/* new ones are added here */
	void (*retire)(void *arg, GmsGap *gap); /* removes one that is to be split */
	void *arg;
} GmsCutter;

/* Due when events have come at times from `first` to `last`, or the plan has changed for those. */
extern void gms_cutter_review(const GmsCutter *cutter, GmsPartition *partition, int64_t first,
							  int64_t last);

#endif
