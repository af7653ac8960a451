#include "core/protocol/round_views.h"

#include "core/memory.h"

/* More keys than this for each counter are seldom shorter than the vector, and are not kept. */
#define MOST_KEYS_A_COUNTER 2

typedef struct Flushed
{
	GmsUpdate update; /* of weight zero for a drift that came as a vector */
	int site;
	int input;
	int group; /* the one that is owed it already, or 0 */
} Flushed;

typedef struct View
{
	GmsDriftSender *senders[GMS_MAX_INPUTS]; /* while the site is attached */
	size_t owed_keys;						 /* above the limit, vectors are owed instead */
	int group;								 /* or 0 */
} View;

struct GmsViews
{
	const GmsCoordinator *coordinator;
	View *sites;
	size_t most_keys;
	Flushed *log; /* of this round */
	size_t count;
	size_t capacity;
	bool has_lost_track;
	int groups;
};

GmsViews *
gms_views_create(const GmsCoordinator *coordinator)
{
	GmsViews *views = gms_alloc(sizeof(GmsViews));

	views->coordinator = coordinator;
	views->sites = gms_alloc((size_t) coordinator->sites * sizeof(View));
	views->most_keys = MOST_KEYS_A_COUNTER * gms_shape_counters(coordinator->problem.shape);
	return views;
}

void
gms_views_destroy(GmsViews *views)
{
	for (int site = 0; site < views->coordinator->sites; site++)
		gms_views_detach(views, site);
	gms_free(views->sites);
	gms_free(views->log);
	gms_free(views);
}

static void
owe_vectors(const GmsViews *views, View *view)
{
	for (int input = 0; input < views->coordinator->inputs; input++)
		gms_drift_note_vector(view->senders[input]);
	view->owed_keys = views->most_keys + 1;
}

void
gms_views_attach(GmsViews *views, int site)
{
	for (int input = 0; input < views->coordinator->inputs; input++)
		views->sites[site].senders[input] =
			gms_drift_sender_create(views->coordinator->problem.shape);
	owe_vectors(views, &views->sites[site]);
}

void
gms_views_detach(GmsViews *views, int site)
{
	for (int input = 0; input < GMS_MAX_INPUTS; input++)
		if (views->sites[site].senders[input])
			gms_drift_sender_destroy(views->sites[site].senders[input]);
	views->sites[site] = (View){0};
}

void
gms_views_lose_track(GmsViews *views)
{
	views->has_lost_track = true;
	views->count = 0;
}

static void
append(GmsViews *views, Flushed flushed)
{
	if (views->count == views->most_keys)
		gms_views_lose_track(views);
	if (views->has_lost_track)
		return;
	if (views->count == views->capacity)
	{
		views->capacity = 2 * views->capacity + 1;
		views->log = gms_realloc(views->log, views->capacity * sizeof(Flushed));
	}
	views->log[views->count++] = flushed;
}

void
gms_views_record(GmsViews *views, const GmsExactMirrors *mirrors, int site, unsigned inputs)
{
	for (int input = 0; input < views->coordinator->inputs; input++)
	{
		const GmsExactInput *received = &mirrors->inputs[input];

		if (!(inputs >> input & 1))
			continue;
		if (!received->came_as_keys)
			append(views, (Flushed){.site = site, .input = input});
		for (int i = 0; received->came_as_keys && i < received->keys.count; i++)
			append(views, (Flushed){received->keys.keys[i].update, site, input, 0});
	}
}

/* What the members flushed, or with NULL what anyone did, unless the site is owed it already. */
static void
owe_flushes(const GmsViews *views, View *view, const bool *members)
{
	for (size_t i = 0; i < views->count && view->owed_keys <= views->most_keys; i++)
	{
		const Flushed *flushed = &views->log[i];

		if ((members && !members[flushed->site]) || (view->group && flushed->group == view->group))
			continue;
		if (flushed->update.weight == 0)
			gms_drift_note_vector(view->senders[flushed->input]);
		else
			gms_drift_note_key(view->senders[flushed->input], flushed->update);
		view->owed_keys++;
	}
	if (views->has_lost_track || view->owed_keys > views->most_keys)
		owe_vectors(views, view);
}

void
gms_views_merge(GmsViews *views, const bool *members)
{
	views->groups++;
	for (int site = 0; site < views->coordinator->sites; site++)
		if (members[site])
		{
			owe_flushes(views, &views->sites[site], members);
			views->sites[site].group = views->groups;
		}
	for (size_t i = 0; i < views->count; i++)
		if (members[views->log[i].site])
			views->log[i].group = views->groups;
}

bool
gms_views_are_grouped(const GmsViews *views, int site, int other)
{
	int group = views->sites[site].group;

	return site == other || (group && group == views->sites[other].group);
}

void
gms_views_end_round(GmsViews *views)
{
	for (int site = 0; site < views->coordinator->sites; site++)
	{
		if (views->sites[site].senders[0])
			owe_flushes(views, &views->sites[site], NULL);
		views->sites[site].group = 0;
	}
	views->count = 0;
	views->groups = 0;
	views->has_lost_track = false;
}

void
gms_views_put(GmsViews *views, int site, int64_t *const *view, GmsBuffer *out)
{
	for (int input = 0; input < views->coordinator->inputs; input++)
		gms_put_drift(out, views->sites[site].senders[input], view[input]);
	views->sites[site].owed_keys = 0;
}
