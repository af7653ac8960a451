/* The worker's record of a pattern monitor, for standbys, its own next start and explain_pattern.
 */
#ifndef GMSKETCH_PATTERN_REPORT_H
#define GMSKETCH_PATTERN_REPORT_H

#include "coordinator/board.h"
#include "core/pattern/monitor.h"
#include "nodes/pg_list.h"

typedef struct PatternReport
{
	GmsPatternValue value;
	GmsExplanation explanation;
	List *sinks; /* for each part, the node that would be its one sink */
} PatternReport;

typedef const char *(*SiteNamer)(const void *arg, int site);

/* Writes nothing if `digest`, which is zero at first, shows that nothing has changed. */
extern void pattern_report_save(const Answer *answer, const GmsCoordinator *coordinator,
								SiteNamer name_of, const void *arg, uint64 *digest);

/* Returns false if there is none yet. */
extern bool pattern_report_load(int64 monitor, PatternReport *report);

#endif
