/* One scalar for each row, which the coordinator knows to within a budget. */
#ifndef GMS_AUTO_GAUGE_H
#define GMS_AUTO_GAUGE_H

#include "core/protocol/auto_terms.h"
#include "core/protocol/wide.h"

typedef struct GmsGaugeModel
{
	GmsBitModel is_exact;
	GmsBitModel rows_differ;
	GmsNumberModel common;
	GmsNumberModel own;
} GmsGaugeModel;

/* The site's end. Zeroed, it has nothing to report. */
typedef struct GmsGauge
{
	GmsWide errors[GMS_MAX_DEPTH]; /* each row's scalar, less all that was reported */
	int streak;					   /* how many breaches in a row went up, or down if negative */
	double mark;				   /* the mean error when it was last marked */
	GmsGaugeModel model;
} GmsGauge;

/* Returns how far the rows' errors have moved, on average, since the last call. */
extern double gms_gauge_mark(GmsGauge *gauge, int depth);

extern bool gms_gauge_holds(const GmsGauge *gauge, int depth, int level);
/* Would a report, in a message that goes anyway, put off the next breach by much? */
extern bool gms_gauge_is_stale(const GmsGauge *gauge, int depth, int level);
/* Afterwards the gauge holds. */
extern void gms_gauge_write(GmsGauge *gauge, GmsCoder *coder, int depth, int level);
/* Overwrites `changes` with what the report adds to each row. */
extern void gms_gauge_read(GmsGaugeModel *model, GmsCoder *coder, int depth, int level,
						   GmsWide *changes);

#endif
