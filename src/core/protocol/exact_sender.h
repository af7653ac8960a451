/* A site's exact drift, for all its inputs, on its way to exact_mirrors.h. */
#ifndef GMS_EXACT_SENDER_H
#define GMS_EXACT_SENDER_H

#include "core/protocol/method.h"
#include "core/protocol/wire.h"

typedef struct GmsExactSender
{
	GmsDriftSender *inputs[GMS_MAX_INPUTS];
	unsigned changed; /* a bit for each input with changes not yet sent */
} GmsExactSender;

extern GmsExactSender gms_exact_sender_create(const GmsSite *site);
extern void gms_exact_sender_destroy(GmsExactSender *sender);
extern void gms_exact_note_key(GmsExactSender *sender, int input, GmsUpdate update);
extern void gms_exact_note_vector(GmsExactSender *sender, int input);

/* Writes the drift of each input that has a bit in `inputs`. The caller sends those bits. */
extern void gms_put_exact(GmsBuffer *out, GmsExactSender *sender, const GmsSite *site,
						  unsigned inputs);

#endif
