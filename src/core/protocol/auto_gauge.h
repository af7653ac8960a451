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
	double mark;				   /* the mean error after the last message */
	GmsGaugeModel model;
} GmsGauge;

/* Due once at the start of each message. Returns how far the scalars have moved since the last. */
extern double gms_gauge_observe(GmsGauge *gauge, int depth, int level);
/* For when both ends forget what was reported. */
extern void gms_gauge_restart(GmsGauge *gauge, int depth, const GmsWide *errors);
extern bool gms_gauge_holds(const GmsGauge *gauge, int depth, int level);
/* Would a report, in a message that goes anyway, put off the next breach by much? */
extern bool gms_gauge_is_stale(const GmsGauge *gauge, int depth, int level);
/* Afterwards the gauge holds. */
extern void gms_gauge_write(GmsGauge *gauge, GmsCoder *coder, int depth, int level);
/* Overwrites `changes` with what the report adds to each row. */
extern void gms_gauge_read(GmsGaugeModel *model, GmsCoder *coder, int depth, int level,
						   GmsWide *changes);

#endif
