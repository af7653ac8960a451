/*
 * The messages of the protocols that work in rounds. In a round the sites watch their drift from a
 * reference; it ends when all have flushed, and their sum is the next reference. Where a reference
 * has no room around it, or rounds cost more than the changes would, the sites stream instead.
 *
 * A site that has flushed, as it does first of all, waits for an order to resume. It ignores a
 * request to flush that has crossed its flush on the way.
 *
 * Each report and order starts with a varint: its kind in the low bits, and a number above them.
 * A message up is one report. A message down is one or more orders.
 */
#ifndef GMS_ROUND_H
#define GMS_ROUND_H

#include "core/protocol/method.h"

#define GMS_REPORT_BITS 2
#define GMS_ORDER_BITS 3

/* A drift's number has a bit for each input that follows, below any count. */
#define GMS_INPUT_BITS 2

typedef enum GmsReport
{
	GMS_REPORT_STREAMED,   /* drifts */
	GMS_REPORT_FLUSH,	   /* the count of changes since the last flush; drifts */
	GMS_REPORT_INCREMENTS, /* how many more quanta the site's level has fallen */
	GMS_REPORT_LEVEL	   /* its whole fall in this subround, zigzagged */
} GmsReport;

typedef enum GmsOrder
{
	GMS_ORDER_FLUSH,
	GMS_ORDER_STREAM,
	GMS_ORDER_REFERENCE, /* the count of sites; the change of view, or a linear function's rows */
	GMS_ORDER_SLACK,	 /* the count of sites that share it; the change of view */
	GMS_ORDER_RADIUS,	 /* its logarithm, zigzagged */
	GMS_ORDER_POLL,
	GMS_ORDER_QUANTUM,
	GMS_ORDER_REBALANCE /* the quantum, above the sites' weight */
} GmsOrder;

typedef struct GmsHeading
{
	unsigned kind;
	uint64_t number;
} GmsHeading;

static inline void
gms_put_heading(GmsBuffer *out, int bits, unsigned kind, uint64_t number)
{
	gms_put_varint(out, number << bits | kind);
}

static inline GmsHeading
gms_get_heading(GmsReader *in, int bits)
{
	uint64_t word = gms_get_varint(in);

	return (GmsHeading) {(unsigned) word & ((1U << bits) - 1), word >> bits};
}

#endif
