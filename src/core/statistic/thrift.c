#include "core/statistic/thrift.h"

#include <math.h>

/* All are for each site. A round costs a poll and a new total, beside the reports. */
#define ORDERS_PER_ROUND 2
#define MOST_DEBT 16
#define MOST_CREDIT 64
#define FIRST_PAUSE 8
#define MOST_DOUBLINGS 5

void
gms_thrift_note_report(GmsThrift *thrift, int changes)
{
	if (thrift->is_paused)
		thrift->reports_left -= thrift->reports_left > 0;
	else
		thrift->debt += 1 - changes;
}

void
gms_thrift_end_round(GmsThrift *thrift, int sites)
{
	if (thrift->is_paused)
	{
		thrift->is_paused = false;
		thrift->debt = (MOST_DEBT - ORDERS_PER_ROUND) * sites;
		return;
	}
	thrift->debt = fmax(thrift->debt + ORDERS_PER_ROUND * sites, -MOST_CREDIT * sites);
	if (thrift->debt <= 0)
		thrift->pauses = 0;
	if (thrift->debt > MOST_DEBT * sites)
	{
		thrift->is_paused = true;
		thrift->reports_left = (FIRST_PAUSE * sites) << thrift->pauses;
		thrift->pauses += thrift->pauses < MOST_DOUBLINGS;
	}
}
