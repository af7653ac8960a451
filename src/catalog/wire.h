/* What a coordinator and a node say to each other, around the protocols' own messages. */
#ifndef GMSKETCH_WIRE_H
#define GMSKETCH_WIRE_H

#include "postgres.h"

#include "catalog/subtree_status.h"
#include "compat.h"
#include "core/bytes.h"
#include "core/sketch.h"

#define WIRE_VERSION 1

#define MAX_NODES 256
#define MAX_STREAMS 1000
#define MAX_MONITORS 10000
#define MAX_SUMMARIES (2 * MAX_STREAMS + MAX_MONITORS)

#define MAX_HEAVY_KEYS 1000
#define MAX_LISTED_KEYS 2048

/*
 * A link carries packets, and a packet is a series of (tag, length, body). An empty packet is a
 * node's heartbeat. A summary is named by its handle, the spec_id of its spec as that was sent.
 */
typedef enum LinkTag
{
	LINK_DEFINE,	   /* down: how many summaries the node is to keep, and each one's spec */
	LINK_START,		   /* down: a new channel, its question, and its inputs' handles */
	LINK_STOP,		   /* down: a channel */
	LINK_STATUS,	   /* up: a handle and its SummaryStatus */
	LINK_FAILURE,	   /* up: the text of the error that ends the link */
	LINK_HEARTBEAT,	   /* down: nothing; libpq would not send an empty packet */
	LINK_LAG,		   /* up, from a relay: milliseconds since it heard from all connected nodes */
	LINK_START_POLL,   /* down: a new channel, an author, and a poll; see core/voting/voter.h */
	LINK_FIRST_CHANNEL /* this and above, either way: a message of that channel's protocol */
} LinkTag;

#define ALREADY_A_NODE "this database is already a node under another name"

#define NODE_HEARTBEAT_MS 2500
#define NODE_SILENCE_MS 6000
#define COORDINATOR_HEARTBEAT_MS 5000
#define COORDINATOR_SILENCE_MS 20000

/* One-off calls, outside any link. Each is the wire version, its kind, and then as listed. */
typedef enum RequestKind
{
	REQUEST_IDENTIFY, /* -> the database's identity, and that of the running server */
	REQUEST_CHECK,	  /* spec -> key family */
	REQUEST_READ,	  /* specs -> as above, then the key family and counters of each */
	REQUEST_VERIFY,	  /* spec -> what is wrong, or NULL */
	REQUEST_KEYS,	  /* k, spec -> as REQUEST_READ, then its heavy keys; see node/heavy_keys.h */
	REQUEST_COMPARE,  /* time, specs -> as REQUEST_READ, each with more; see node/comparison.h */
	REQUEST_RANGE,	  /* spec, ends -> identity, then a count; see node/range_answers.h */
	REQUEST_RANKS,	  /* spec -> identity, then keys that stand for its rows; likewise */
	REQUEST_ITEMS,	  /* begins top_pairs -> as REQUEST_IDENTIFY, then see node/pair_requests.h */
	REQUEST_PAIRS,	  /* its later steps, in the same transaction */
	REQUEST_PROFILE,  /* spec -> its heavy keys, to pin; see core/profile.h */
	REQUEST_POLL,	  /* spec, poll -> as REQUEST_IDENTIFY, then see node/forecast.h */
	REQUEST_GROWTH,	  /* -> as REQUEST_IDENTIFY, then whether a node is being added there */
	REQUEST_FORGET	  /* coordinator id -> nothing */
} RequestKind;

/* In rising order of trouble. The last is not sent, and only a relay sends the one before. */
typedef enum SummaryState
{
	STATE_READY,
	STATE_BUILDING,
	STATE_BROKEN,
	STATE_UNREACHABLE,
	STATE_PAUSED
} SummaryState;

typedef struct SummaryStatus
{
	SummaryState state;
	int percent;
	const char *family;	 /* NULL if unknown */
	const char *problem; /* NULL if none; never holds a row's values */
	bool lacks_table;	 /* it is broken because the node has never had the table */
	SubtreeStatus subtree;
} SummaryStatus;

/* Can a site on the node follow it? A relay goes on while some of its nodes are away. */
static inline bool
status_has_vector(const SummaryStatus *status)
{
	return status->state == STATE_READY || status->subtree.is_summed;
}

extern const char *state_name(SummaryState state);

extern void wire_check_version(uint64 version);

[[noreturn]] extern void wire_report_malformed(void);

/* Raises an error unless the reader was read to its end without fault. */
extern void wire_check_finished(const GmsReader *reader);

extern bool wire_buffers_equal(const GmsBuffer *left, const GmsBuffer *right);

extern void wire_put_message(GmsBuffer *packet, uint64 tag, const GmsBuffer *body);
/* Returns false at the end of the packet, and raises an error for a torn one. */
extern bool wire_next_message(GmsReader *packet, uint64 *tag, GmsReader *body);

/* Text travels as UTF-8, and may be NULL. */
extern void wire_put_text(GmsBuffer *out, const char *text);
extern char *wire_get_text(GmsReader *in);
extern char *wire_get_required_text(GmsReader *in);

extern void wire_put_shape(GmsBuffer *out, GmsShape shape);
extern GmsShape wire_get_shape(GmsReader *in);

/* A notification's payload holds no zero byte: consistent overhead byte stuffing takes them out. */
extern void wire_stuff(GmsBuffer *out, const GmsBuffer *packet);
extern GmsBuffer wire_unstuff(const char *payload);

extern void wire_put_status(GmsBuffer *out, const SummaryStatus *status);
extern SummaryStatus wire_get_status(GmsReader *in);

#endif
