/*
 * Monitoring protocols: a site on each node and one coordinator keep a function of the sum of the
 * sites' vectors within a tolerance. Both are state machines, bytes in and bytes out.
 *
 * The host carries each message whole, in order and with its length, after any delay. When a link
 * breaks it detaches the site, drops what was in flight, and later attaches a newly created one.
 */
#ifndef GMS_PROTOCOL_H
#define GMS_PROTOCOL_H

#include "core/bytes.h"
#include "core/sketch.h"

#define GMS_MAX_INPUTS 2

/* No counter of a site's vector is further from zero than this. */
#define GMS_MAX_SITE_COUNTER (INT64_C(1) << 53)

/* What each row of the summed vectors contributes. The values are sent between servers. */
typedef enum GmsFunction
{
	GMS_SELF_JOIN = 0, /* the squared length of input 0 */
	GMS_JOIN = 1,	   /* the inner product of inputs 0 and 1 */
	GMS_LINEAR = 2,	   /* the inner product of input 0 and `constant` */
	GMS_COUNT = 3,	   /* input 0 itself, of shape 1 by 1; changed only by gms_site_set */
	GMS_STATISTIC = 4, /* `formula` of input 0; its protocols are in core/statistic/rounds.h */
	GMS_PATTERN = 5	   /* no vector, but the matches of `pattern`; see core/pattern/monitor.h */
} GmsFunction;

typedef struct GmsProtocol GmsProtocol;

/* The same at both ends. A zeroed field is the default. */
typedef struct GmsProblem
{
	const GmsProtocol *protocol;
	GmsFunction function;
	GmsShape shape;
	double tolerance;		 /* |estimate - value| <= tolerance * |value| */
	const int64_t *constant; /* for GMS_LINEAR; outlives the site or coordinator */

	const struct GmsFormula *formula; /* for GMS_STATISTIC; so does this */
	const struct GmsPattern *pattern; /* for GMS_PATTERN; and this */

	/*
	 * A protocol also keeps the estimate on the value's side of each threshold, and
	 * may then be spared the tolerance. The array outlives the site or coordinator.
	 */
	const double *thresholds;
	int threshold_count;
	bool only_thresholds;
} GmsProblem;

typedef struct GmsAnswer
{
	bool complete; /* every site has contributed; if not, the rest means nothing */
	bool settled;  /* no exchange is under way, so the tolerance holds if nothing is in flight */
	bool is_null;  /* only a statistic can be; the numbers are then NaN */
	bool is_premature; /* a protocol has heard from every site, but has no answer yet */
	double estimate;
	double low; /* while settled, the value lies between these */
	double high;
	double self_join[GMS_MAX_INPUTS]; /* rough self-join sizes of the inputs, for sketch error */

	/* Only 'auto' knows these. */
	bool bounds_mean; /* the mean of the rows lies between the next two */
	double mean_low;
	double mean_high;
	double unpinned[GMS_MAX_INPUTS]; /* like self_join, but less the pinned columns */
	double unseen[GMS_MAX_INPUTS];	 /* no row is further than this from what that was taken of */
} GmsAnswer;

typedef struct GmsSite GmsSite;
typedef struct GmsCoordinator GmsCoordinator;

static inline int
gms_function_inputs(GmsFunction function)
{
	return function == GMS_JOIN ? 2 : 1;
}

static inline bool
gms_is_site_counter(int64_t counter)
{
	return counter >= -GMS_MAX_SITE_COUNTER && counter <= GMS_MAX_SITE_COUNTER;
}

/* Returns NULL for an unknown name. */
extern const GmsProtocol *gms_protocol_find(const char *name);
/* The names in turn, then NULL. */
extern const char *gms_protocol_name(int index);
/* Is the value the mean of the rows under this protocol? Under most it is their median. */
extern bool gms_protocol_takes_mean(const GmsProtocol *protocol);
/* Do its sites work without knowing the thresholds, so that these can change as it runs? */
extern bool gms_protocol_can_move_thresholds(const GmsProtocol *protocol);

/* A new site's vectors are zero. The host sets them before the first gms_site_send. */
extern GmsSite *gms_site_create(const GmsProblem *problem);
extern void gms_site_destroy(GmsSite *site);
extern void gms_site_set(GmsSite *site, int input, const int64_t *counters);
extern void gms_site_update(GmsSite *site, int input, const GmsUpdate *updates, size_t count);
/* Returns false for a malformed message, after which the site can only be destroyed. */
extern bool gms_site_receive(GmsSite *site, const uint8_t *message, size_t length);
/* Tests the local conditions, and appends one message or nothing. Due after any of the above. */
extern void gms_site_send(GmsSite *site, GmsBuffer *out);

/* Sites are numbered from 0, and start detached, with no contribution. */
extern GmsCoordinator *gms_coordinator_create(const GmsProblem *problem, int sites);
extern void gms_coordinator_destroy(GmsCoordinator *coordinator);
/* The site's old contribution stands until the new site's first message replaces it. */
extern void gms_coordinator_attach(GmsCoordinator *coordinator, int site);
/* The site's last known vectors count as constant, and nothing waits for it. */
extern void gms_coordinator_detach(GmsCoordinator *coordinator, int site);
/* Is the site attached, and has its own contribution arrived? */
extern bool gms_coordinator_is_tracking(const GmsCoordinator *coordinator, int site);
/* Returns false for a malformed message, and leaves the site detached. */
extern bool gms_coordinator_receive(GmsCoordinator *coordinator, int site, const uint8_t *message,
									size_t length);
/* Replaces the problem's fields of these names, if gms_protocol_can_move_thresholds. */
extern void gms_coordinator_move_thresholds(GmsCoordinator *coordinator, const double *thresholds,
											int threshold_count, bool only_thresholds);
/* Decides what to do about all that has happened since the last step. Due before sending. */
extern GmsAnswer gms_coordinator_step(GmsCoordinator *coordinator);
/* Appends one message for the site, or nothing. Due for each attached site after a step. */
extern void gms_coordinator_send(GmsCoordinator *coordinator, int site, GmsBuffer *out);

/* A site's last known counters, rounded, and their use as a detached site's contribution. */
extern bool gms_coordinator_recall(const GmsCoordinator *coordinator, int site, int input,
								   int64_t *counters);
/* Ignored unless the site is detached and the counters are within GMS_MAX_SITE_COUNTER. */
extern void gms_coordinator_assume(GmsCoordinator *coordinator, int site, int input,
								   const int64_t *counters);

#endif
