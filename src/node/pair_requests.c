#include "node/pair_requests.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timeout.h"

#include "capture/expression.h"
#include "catalog/wire.h"
#include "core/pairs/pair_site.h"
#include "node/basket_query.h"
#include "node/shelf.h"

#define LEAST_WORK_MEM 64

typedef struct Search
{
	MemoryContext context;
	Summary *summary;
	int work_mem;
	BasketQuery query;
	GmsShelf *shelf;
	GmsBaskets baskets;
	GmsPairSite *site; /* NULL until the baskets have been read */
} Search;

typedef void (*Step)(GmsReader *request, GmsBuffer *reply);

static Search *search;
static bool answering;

void
pair_requests_end(void)
{
	Search *ended = search;

	search = NULL;
	if (!ended)
		return;
	basket_query_close(&ended->query);
	if (ended->shelf)
		shelf_close(ended->shelf);
	MemoryContextDelete(ended->context);
}

void
pair_requests_check_idle(void)
{
	if (answering)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot call top_pairs while it is reading rows"));
}

static void
end_transaction(XactEvent event, void *arg)
{
	pair_requests_end();
}

/* Without these, a coordinator that was cancelled or has vanished would leave us holding locks. */
static void
watch_coordinator(void)
{
	static const char *const settings[][2] = {{"client_connection_check_interval", "250"},
											  {"tcp_keepalives_idle", "20"},
											  {"tcp_keepalives_interval", "5"},
											  {"tcp_keepalives_count", "4"}};

	for (size_t i = 0; i < lengthof(settings); i++)
		set_config_option(settings[i][0], settings[i][1], PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_LOCAL, true, 0, false);
	if (whereToSendOutput == DestRemote)
		enable_timeout_after(CLIENT_CONNECTION_CHECK_TIMEOUT, client_connection_check_interval);
}

static void
run_as_author(Step step, GmsReader *request, GmsBuffer *reply)
{
	AuthorScope scope = author_enter(search->summary, true);
	bool was_read_only = XactReadOnly;

	/* In other styles, a time need not read back as what was printed. */
	set_config_option("DateStyle", "ISO", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	set_config_option("work_mem", psprintf("%d", search->work_mem), PGC_USERSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	XactReadOnly = true;
	step(request, reply);
	XactReadOnly = was_read_only;
	author_leave(scope);
}

static void
name_items(GmsReader *request, GmsBuffer *reply)
{
	const char *basket = wire_get_required_text(request);
	int64 least_rows = (int64) gms_get_bounded(request, PG_INT64_MAX);
	size_t most_bytes = gms_get_bounded(request, MAX_ITEM_LIST_BYTES);
	MemoryContext caller = MemoryContextSwitchTo(search->context);

	wire_check_finished(request);
	basket_query_open(&search->query, search->summary, basket);
	MemoryContextSwitchTo(caller);
	wire_put_text(reply, format_type_be(search->query.item.type));
	basket_query_put_items(&search->query, least_rows, most_bytes, reply);
}

static void
put_frequencies(ItemList *listed, const GmsBaskets *baskets, GmsBuffer *reply)
{
	gms_put_varint(reply, baskets->count);
	for (int i = 0; i < item_list_length(listed); i++)
	{
		int first = item_list_first_equal(listed, i);

		gms_put_varint(reply, first == i ? 2 * baskets->frequencies[i] : 2 * first + 1);
	}
}

static void
read_baskets(GmsReader *request, GmsBuffer *reply)
{
	ItemList *listed = item_list_read(request, search->query.item);
	bool order_is_wanted = gms_get_bounded(request, 1);
	MemoryContext caller = MemoryContextSwitchTo(search->context);

	wire_check_finished(request);
	search->shelf = shelf_create(work_mem * (Size) 1024);
	search->baskets = gms_baskets_create(item_list_length(listed), search->shelf);
	search->site = gms_pair_site_create(&search->baskets);
	MemoryContextSwitchTo(caller);

	basket_query_fill(&search->query, listed, &search->baskets);
	basket_query_close(&search->query);
	put_frequencies(listed, &search->baskets, reply);
	for (int i = 0; order_is_wanted && i < item_list_length(listed); i++)
		gms_put_varint(reply, item_list_in_order(listed)[i]);
}

static void
take_step(GmsReader *request, GmsBuffer *reply)
{
	answering = true;
	PG_TRY();
	{
		if (!search->site)
			run_as_author(search->query.rows ? read_baskets : name_items, request, reply);
		else if (!gms_pair_site_answer(search->site, request, reply))
			wire_report_malformed();
	}
	PG_CATCH();
	{
		answering = false;
		pair_requests_end();
		PG_RE_THROW();
	}
	PG_END_TRY();
	answering = false;
}

static Search *
create_search(GmsReader *request, bool is_local)
{
	MemoryContext context =
		AllocSetContextCreate(TopTransactionContext, "gmsketch pairs", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	Search *created = palloc0(sizeof *created);
	uint64 handle;
	int callers_work_mem;

	created->context = context;
	created->summary = summary_get(request, is_local, &handle);
	callers_work_mem = (int) gms_get_bounded(request, PG_INT32_MAX);
	created->work_mem = Max(Min(callers_work_mem, work_mem), LEAST_WORK_MEM);
	MemoryContextSwitchTo(caller);
	return created;
}

void
pair_requests_begin(GmsReader *request, bool is_local, GmsBuffer *reply)
{
	static bool registered;

	if (!registered)
		RegisterXactCallback(end_transaction, NULL);
	registered = true;
	pair_requests_check_idle();
	pair_requests_end();
	if (!is_local)
		watch_coordinator();
	search = create_search(request, is_local);
	take_step(request, reply);
}

void
pair_requests_continue(GmsReader *request, GmsBuffer *reply)
{
	pair_requests_check_idle();
	if (!search || search->summary->author != GetUserId())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("no search for pairs is under way in this transaction"));
	take_step(request, reply);
}
