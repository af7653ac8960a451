/* Changes to a multiset of events: in memory, in the change log and on the wire. */
#ifndef GMS_EVENTS_H
#define GMS_EVENTS_H

#include "core/pattern/arrays.h"
#include "core/pattern/pattern.h"

/* Every time is in between. So no sum of a time and a window overflows. */
#define GMS_BEGINNING (-(INT64_C(1) << 60))
#define GMS_END (INT64_C(1) << 60)

#define GMS_AMOUNT_DECIMALS 18
#define GMS_AMOUNT_DIGITS 38
#define GMS_LONGEST_EVENT_BYTES 48

/* A value of the aggregated column, in units of its last decimal. The server aligns to 8 bytes. */
typedef __int128 GmsAmount __attribute__((aligned(8)));

typedef struct GmsEvent
{
	uint64_t key;
	int64_t time;
	GmsAmount amount; /* zero if it has none */
	int32_t count;	  /* negative to take events away */
	uint8_t type;
	bool has_amount;
	uint16_t site; /* the coordinator's note of who sent it */
} GmsEvent;

typedef GMS_ARRAY(GmsEvent) GmsEvents;

/* An event is written as it differs from the one before. Zeroed at first. */
typedef struct GmsEventCoder
{
	uint64_t key;
	int64_t time;
} GmsEventCoder;

extern void gms_events_free(GmsEvents *events);

/* Sorts by key and time, adds up equal events, and drops those that cancel. */
extern void gms_events_normalize(GmsEvents *events);

extern void gms_event_put(GmsBuffer *out, GmsEventCoder *coder, const GmsEvent *event);
extern GmsEvent gms_event_get(GmsReader *in, GmsEventCoder *coder);

/* The same, after their number. Events of other types than the first `type_count` are refused. */
extern void gms_events_put(GmsBuffer *out, GmsEventCoder *coder, const GmsEvent *events,
						   size_t count);
extern void gms_events_get(GmsReader *in, GmsEventCoder *coder, int type_count, GmsEvents *events);

/* Counts from a peer may be anything, so they wrap. */
static inline int32_t
gms_add_counts(int32_t left, int32_t right)
{
	return (int32_t) ((uint32_t) left + (uint32_t) right);
}

static inline int32_t
gms_opposite_count(int32_t count)
{
	return (int32_t) (0 - (uint32_t) count);
}

#define GMS_COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

#endif
