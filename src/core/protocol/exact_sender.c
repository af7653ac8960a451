#include "core/protocol/exact_sender.h"

GmsExactSender
gms_exact_sender_create(const GmsSite *site)
{
	GmsExactSender sender = {0};

	for (int input = 0; input < site->inputs; input++)
		sender.inputs[input] = gms_drift_sender_create(site->problem.shape);
	return sender;
}

void
gms_exact_sender_destroy(GmsExactSender *sender)
{
	for (int input = 0; input < GMS_MAX_INPUTS; input++)
		if (sender->inputs[input])
			gms_drift_sender_destroy(sender->inputs[input]);
}

void
gms_exact_note_key(GmsExactSender *sender, int input, GmsUpdate update)
{
	gms_drift_note_key(sender->inputs[input], update);
	sender->changed |= 1U << input;
}

void
gms_exact_note_vector(GmsExactSender *sender, int input)
{
	gms_drift_note_vector(sender->inputs[input]);
	sender->changed |= 1U << input;
}

void
gms_put_exact(GmsBuffer *out, GmsExactSender *sender, const GmsSite *site, unsigned inputs)
{
	for (int input = 0; input < GMS_MAX_INPUTS; input++)
		if (inputs & (1U << input))
			gms_put_drift(out, sender->inputs[input], site->counters[input]);
	sender->changed &= ~inputs;
}
