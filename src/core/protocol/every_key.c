#include "core/protocol/every_key.h"

#include "core/memory.h"
#include "core/protocol/exact_mirrors.h"
#include "core/protocol/exact_sender.h"

static void
create_site(GmsSite *site)
{
	GmsExactSender *sender = site->state = gms_alloc(sizeof(GmsExactSender));

	*sender = gms_exact_sender_create(site);
	sender->changed = 1;
}

static void
destroy_site(GmsSite *site)
{
	gms_exact_sender_destroy(site->state);
	gms_free(site->state);
}

static void
key_changed(GmsSite *site, int input, GmsUpdate update, const GmsCell *cells)
{
	gms_exact_note_key(site->state, input, update);
}

static void
vector_changed(GmsSite *site, int input)
{
	gms_exact_note_vector(site->state, input);
}

static void
refuse(GmsSite *site, GmsReader *in)
{
	in->failed = true;
}

static void
send_changes(GmsSite *site, GmsBuffer *out)
{
	GmsExactSender *sender = site->state;

	if (sender->changed && site->inputs > 1)
		gms_put_byte(out, (uint8_t) sender->changed);
	gms_put_exact(out, sender, site, sender->changed);
}

static GmsExactMirrors *
mirrors_of(const GmsCoordinator *coordinator)
{
	return *(GmsExactMirrors **) coordinator->state;
}

static void
create(GmsCoordinator *coordinator)
{
	GmsExactMirrors **state = gms_alloc(sizeof(GmsExactMirrors *));

	*state = gms_exact_mirrors_create(coordinator);
	coordinator->state = (void *) state;
}

static void
destroy(GmsCoordinator *coordinator)
{
	gms_exact_mirrors_destroy(mirrors_of(coordinator));
	gms_free(coordinator->state);
}

static void
attach(GmsCoordinator *coordinator, int site)
{
	gms_exact_mirrors_attach(mirrors_of(coordinator), site);
}

static void
detach(GmsCoordinator *coordinator, int site)
{
	gms_exact_mirrors_detach(mirrors_of(coordinator), site);
}

static void
receive(GmsCoordinator *coordinator, int site, GmsReader *in)
{
	unsigned inputs = coordinator->inputs > 1 ? gms_get_byte(in) : 1;

	gms_exact_mirrors_receive(mirrors_of(coordinator), site, inputs, in);
}

static GmsAnswer
step(GmsCoordinator *coordinator)
{
	return gms_exact_mirrors_answer(mirrors_of(coordinator));
}

static void
stay_silent(GmsCoordinator *coordinator, int site, GmsBuffer *out)
{
}

const GmsSiteMethods gms_every_key_site = {.create = create_site,
										   .destroy = destroy_site,
										   .key_changed = key_changed,
										   .vector_changed = vector_changed,
										   .receive = refuse,
										   .send = send_changes};
const GmsCoordinatorMethods gms_every_key_coordinator = {create,
														 destroy,
														 attach,
														 detach,
														 receive,
														 step,
														 stay_silent,
														 gms_exact_mirrors_recall,
														 gms_exact_mirrors_assume};
