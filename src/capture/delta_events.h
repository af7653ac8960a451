/*
 * The events in a delta. A multiset is a vector too, with a count for each possible event, so they
 * are logged, folded, checkpointed and recounted like any other summary.
 */
#ifndef GMSKETCH_DELTA_EVENTS_H
#define GMSKETCH_DELTA_EVENTS_H

#include "capture/delta.h"

/* A record's body of events begins with this, which is past the number of any slice. */
#define EVENTS_FORM (1 << 20)

/* What a row adds to TOTAL_FAILURES if its time or amount cannot be held. */
#define UNFIT_EVENT (UINT64_C(1) << 28)

extern void delta_add_event(Delta *delta, const GmsEvent *event);

/* Normalizes them first. */
extern const GmsEvents *delta_events(Delta *delta);

/* Writes one record's body, from the event `first` on, and returns the next event's index. */
extern size_t events_put_body(GmsBuffer *body, const GmsEvents *events, size_t first);
extern void delta_read_events(Delta *delta, GmsReader *body, int sign);

/* Writes them all, for gms_events_get. */
extern void delta_put_events(GmsBuffer *out, Delta *delta);

extern bool deltas_have_same_events(Delta *left, Delta *right);

/* The part of totals_problem that only events can have. */
extern const char *events_problem(const uint64 *totals);

#endif
