/*
 * Weighs rounds against reporting every change. Rounds lose where the band leaves no room, as at a
 * threshold or near zero. They are then paused, for longer each time that they lose again.
 */
#ifndef GMS_THRIFT_H
#define GMS_THRIFT_H

/* A zeroed one is new. */
typedef struct GmsThrift
{
	double debt; /* messages beyond what reporting every change would have sent */
	int pauses;	 /* since rounds last paid */
	int reports_left;
	bool is_paused;
} GmsThrift;

/* Notes a report that stands for this many changes. */
extern void gms_thrift_note_report(GmsThrift *thrift, int changes);

/* Decides `is_paused` for the next round. */
extern void gms_thrift_end_round(GmsThrift *thrift, int sites);

static inline bool
gms_thrift_pause_is_over(const GmsThrift *thrift)
{
	return thrift->is_paused && thrift->reports_left <= 0;
}

#endif
