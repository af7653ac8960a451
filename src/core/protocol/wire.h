/*
 * The encoder that all protocols share: entropy-coded vectors, and a site's exact drift as a vector
 * or as hashed keys, whichever is shorter. Each encoding delimits itself, so that it can stand
 * anywhere in a message. Bad input fails the reader.
 */
#ifndef GMS_WIRE_H
#define GMS_WIRE_H

#include "core/protocol/key_list.h"

/* No value of a vector on the wire is further from zero than this. */
#define GMS_MAX_WIRE_VALUE (INT64_C(1) << 62)

/* Exact. A vector of zeros takes one byte. To quantise, send multiples of a step of your own. */
extern void gms_put_vector(GmsBuffer *out, const int64_t *values, size_t count);
/* Overwrites `values`, and fails if any is further from zero than `most`. */
extern void gms_get_vector(GmsReader *in, int64_t *values, size_t count, int64_t most);
/* The same, as part of a longer code. */
extern void gms_write_vector(GmsCoder *coder, const int64_t *values, size_t count);
extern void gms_read_vector(GmsCoder *coder, int64_t *values, size_t count, int64_t most);

/*
 * The two ends of one input on one link. A key that has been sent once enters a bounded dictionary
 * at both, and is named by its place from then on. So every drift that is put must be got, in
 * order, and a new link needs a new pair.
 */
typedef struct GmsDriftSender GmsDriftSender;
typedef struct GmsDriftReceiver GmsDriftReceiver;

extern GmsDriftSender *gms_drift_sender_create(GmsShape shape);
extern void gms_drift_sender_destroy(GmsDriftSender *sender);
/* Tell the sender of every change to the site's counters: by key, or else that keys are unknown. */
extern void gms_drift_note_key(GmsDriftSender *sender, GmsUpdate update);
extern void gms_drift_note_vector(GmsDriftSender *sender);
/* The counters as of the last gms_put_drift; at first, zeros. The pointer never changes. */
extern const int64_t *gms_drift_sent(const GmsDriftSender *sender);
/* Writes counters - gms_drift_sent(sender), after which the two are equal. */
extern void gms_put_drift(GmsBuffer *out, GmsDriftSender *sender, const int64_t *counters);

extern GmsDriftReceiver *gms_drift_receiver_create(GmsShape shape);
/* Accepts NULL. */
extern void gms_drift_receiver_destroy(GmsDriftReceiver *receiver);
/* Overwrites `drift`, and fails if any value is further from zero than 2^54. */
extern void gms_get_drift(GmsReader *in, GmsDriftReceiver *receiver, int64_t *drift);
/*
 * The same with no pass over the counters where the drift came as keys: then it returns true,
 * overwrites `keys`, each of a weight within 2^54, and leaves `drift` alone.
 */
extern bool gms_get_drift_or_keys(GmsReader *in, GmsDriftReceiver *receiver, int64_t *drift,
								  GmsKeyList *keys);

#endif
