#include "core/relay_sum.h"

#include "core/memory.h"
#include "core/protocol/wire.h"
#include "core/vector.h"

#define FIRST_NEWS 64
#define MOST_NEWS (1 << 16)

struct GmsRelaySum
{
	GmsShape shape;
	size_t size;
	int64_t *counters;
	uint64_t reach; /* no counter is further from zero; exact if it is beyond the limit */

	/* The news are these keys, unless the counters have changed in some other way too. */
	GmsUpdate *news;
	size_t news_count;
	size_t news_capacity;
	bool is_rewritten;

	/* Room for reading. */
	int64_t *drift;
	GmsKeyList keys;
};

struct GmsShare
{
	GmsRelaySum *sum;
	int64_t *counters;
	uint64_t reach;
	GmsDriftReceiver *receiver; /* NULL until the site's first message */
};

GmsRelaySum *
gms_relay_sum_create(GmsShape shape)
{
	GmsRelaySum *sum = gms_alloc(sizeof(GmsRelaySum));

	sum->shape = shape;
	sum->size = gms_shape_counters(shape);
	sum->counters = gms_alloc(sum->size * sizeof(int64_t));
	sum->drift = gms_alloc(sum->size * sizeof(int64_t));
	return sum;
}

void
gms_relay_sum_destroy(GmsRelaySum *sum)
{
	gms_key_list_free(&sum->keys);
	gms_free(sum->news);
	gms_free(sum->drift);
	gms_free(sum->counters);
	gms_free(sum);
}

bool
gms_relay_sum_fits(const GmsRelaySum *sum)
{
	return sum->reach <= GMS_MAX_SITE_COUNTER;
}

bool
gms_relay_sum_feed(const GmsRelaySum *sum, GmsSite *site, int input, bool in_step)
{
	if (!in_step || sum->is_rewritten)
		gms_site_set(site, input, sum->counters);
	else if (sum->news_count > 0)
		gms_site_update(site, input, sum->news, sum->news_count);
	else
		return false;
	return true;
}

void
gms_relay_sum_forget_news(GmsRelaySum *sum)
{
	sum->news_count = 0;
	sum->is_rewritten = false;
}

static uint64_t
measure_reach(const int64_t *counters, size_t count)
{
	uint64_t reach = 0;

	for (size_t i = 0; i < count; i++)
		if (gms_magnitude(counters[i]) > reach)
			reach = gms_magnitude(counters[i]);
	return reach;
}

/* Once beyond the limit it stays so, and cannot wrap. */
static uint64_t
extend_reach(uint64_t reach, GmsUpdate update)
{
	return reach > GMS_MAX_SITE_COUNTER ? reach : reach + gms_magnitude(update.weight);
}

/* A count has no keys, and a site must not pass through counters that it cannot take. */
static void
add_key(GmsRelaySum *sum, GmsUpdate update)
{
	gms_sketch_update(sum->counters, sum->shape, &update, 1);
	sum->reach = extend_reach(sum->reach, update);
	sum->is_rewritten |= sum->size == 1 || !gms_relay_sum_fits(sum) || sum->news_count == MOST_NEWS;
	if (sum->is_rewritten)
		return;
	if (sum->news_count == sum->news_capacity)
	{
		sum->news_capacity = sum->news_capacity ? 2 * sum->news_capacity : FIRST_NEWS;
		sum->news = gms_realloc(sum->news, sum->news_capacity * sizeof(GmsUpdate));
	}
	sum->news[sum->news_count++] = update;
}

GmsShare *
gms_share_create(GmsRelaySum *sum)
{
	GmsShare *share = gms_alloc(sizeof(GmsShare));

	share->sum = sum;
	share->counters = gms_alloc(sum->size * sizeof(int64_t));
	return share;
}

/* NULL stands for zeros. */
static void
replace_share(GmsShare *share, const int64_t *counters)
{
	GmsRelaySum *sum = share->sum;

	for (size_t place = 0; place < sum->size; place++)
	{
		int64_t change = (counters ? counters[place] : 0) - share->counters[place];

		share->counters[place] += change;
		sum->counters[place] += change;
		sum->is_rewritten |= change != 0;
	}
	share->reach = measure_reach(share->counters, sum->size);
	sum->reach = measure_reach(sum->counters, sum->size);
}

void
gms_share_destroy(GmsShare *share)
{
	replace_share(share, NULL);
	gms_drift_receiver_destroy(share->receiver);
	gms_free(share->counters);
	gms_free(share);
}

void
gms_share_restart(GmsShare *share)
{
	gms_drift_receiver_destroy(share->receiver);
	share->receiver = NULL;
}

const int64_t *
gms_share_counters(const GmsShare *share)
{
	return share->counters;
}

bool
gms_share_assume(GmsShare *share, const int64_t *counters)
{
	if (measure_reach(counters, share->sum->size) > GMS_MAX_SITE_COUNTER)
		return false;
	replace_share(share, counters);
	return true;
}

static void
apply_keys(GmsShare *share, int sign)
{
	const GmsRelaySum *sum = share->sum;

	for (int i = 0; i < sum->keys.count; i++)
	{
		GmsUpdate update = sum->keys.keys[i].update;

		update.weight *= sign;
		gms_sketch_update(share->counters, sum->shape, &update, 1);
	}
}

static bool
accept_keys(GmsShare *share)
{
	GmsRelaySum *sum = share->sum;
	uint64_t reach = share->reach;

	apply_keys(share, 1);
	for (int i = 0; i < sum->keys.count; i++)
		reach = extend_reach(reach, sum->keys.keys[i].update);
	if (reach > GMS_MAX_SITE_COUNTER)
		reach = measure_reach(share->counters, sum->size);
	if (reach > GMS_MAX_SITE_COUNTER)
	{
		apply_keys(share, -1);
		return false;
	}
	share->reach = reach;
	for (int i = 0; i < sum->keys.count; i++)
		add_key(sum, sum->keys.keys[i].update);
	if (!gms_relay_sum_fits(sum))
		sum->reach = measure_reach(sum->counters, sum->size);
	return true;
}

bool
gms_share_receive(GmsShare *share, const uint8_t *message, size_t length)
{
	GmsRelaySum *sum = share->sum;
	GmsReader in = gms_reader(message, length);

	if (length == 0)
		return false;
	if (!share->receiver)
	{
		share->receiver = gms_drift_receiver_create(sum->shape);
		gms_get_drift(&in, share->receiver, sum->drift);
	}
	else if (gms_get_drift_or_keys(&in, share->receiver, sum->drift, &sum->keys))
		return gms_finished(&in) && accept_keys(share);
	else
		gms_vector_add(sum->drift, share->counters, sum->size);
	return gms_finished(&in) && gms_share_assume(share, sum->drift);
}
