/* `top_pairs`: its arguments, the nodes that it asks, and its result. */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/varlena.h"

#include "capture/leaf.h"
#include "catalog/access.h"
#include "catalog/shards.h"
#include "coordinator/checks.h"
#include "coordinator/item_census.h"
#include "core/pairs/pair_search.h"
#include "node/pair_requests.h"

#define MAX_PAIRS 1000000

/* A pair that a node names, with its share of the messages about it. */
#define BYTES_PER_NAMED_PAIR 64
#define LEAST_BATCH 256

typedef struct TopPairs
{
	StreamDefinition source; /* never stored: it says which rows, on which nodes, and for whom */
	const char *basket;
	Conversation conversation;
	GmsPairSearch search;
	GmsReader *replies;
	List *texts;
} TopPairs;

static GmsScore
score_named(const char *name)
{
	static const char *const names[] = {[GMS_SCORE_CORRELATION] = "correlation",
										[GMS_SCORE_SUPPORT] = "support",
										[GMS_SCORE_LIFT] = "lift",
										[GMS_SCORE_COSINE] = "cosine"};

	for (size_t score = 0; score < lengthof(names); score++)
		if (strcmp(names[score], name) == 0)
			return (GmsScore) score;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("unknown score \"%s\"", name),
			errhint("The scores are correlation, support, lift and cosine."));
}

/* A view or a foreign partition is how a coordinator commonly reaches the nodes' own rows. */
static bool
names_own_rows(const char *relation)
{
	Oid relid = RangeVarGetRelid(
		makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(relation))), NoLock, true);
	ListCell *cell;

	if (!OidIsValid(relid))
		return false;
	foreach(cell, table_trees(list_make1_oid(relid)))
	{
		char kind = get_rel_relkind(lfirst_oid(cell));

		if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
			return false;
	}
	return true;
}

/* The shards are read directly, so nothing else would apply their parent's grants and policies. */
static void
check_may_read_shards(Oid table)
{
	if (pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(table));
	if (check_enable_rls(table, InvalidOid, true) == RLS_ENABLED)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("the row-level security of table %s cannot be applied on its shards",
					   get_rel_name(table)),
				errhint("Name a view of the table, with nodes => '{local}'."));
}

static void
choose_source(TopPairs *top, FunctionCallInfo fcinfo)
{
	StreamDefinition *source = &top->source;
	List *nodes = nodes_load();
	ListCell *cell;

	source->owner = GetUserId();
	source->spec.relation = required_text(fcinfo, 0, "relation");
	top->basket = required_text(fcinfo, 1, "basket");
	source->spec.key = required_text(fcinfo, 2, "item");
	source->spec.filter = optional_text(fcinfo, 6, "filter");
	source->spec.settings = spec_current_settings();
	source->spec.shape = (GmsShape){GMS_DEFAULT_DEPTH, GMS_DEFAULT_WIDTH, 0};
	choose_nodes(source, fcinfo, 7);
	stream_find_shards(source);
	if (OidIsValid(source->sharded_table))
		check_may_read_shards(source->sharded_table);
	else if (source->all_nodes && list_length(nodes) > 1 && !names_own_rows(source->spec.relation))
		source->nodes = NIL;
	foreach(cell, nodes)
		if (stream_covers(source, lfirst(cell)))
			top->conversation.nodes = lappend(top->conversation.nodes, lfirst(cell));
}

static void
choose_question(GmsPairSearch *search, FunctionCallInfo fcinfo)
{
	int k = DatumGetInt32(required_argument(fcinfo, 3, "k"));
	int64 min_support = DatumGetInt64(required_argument(fcinfo, 5, "min_support"));

	if (k < 0 || k > MAX_PAIRS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("k must be between 0 and %d, not %d", MAX_PAIRS, k));
	if (min_support < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("min_support must be at least 1, not " INT64_FORMAT, min_support));
	search->leaders = gms_leaders_create(k);
	search->question.score = score_named(required_text(fcinfo, 4, "score"));
	search->question.min_support = min_support;
}

static GmsReader *
ask_sites(void *arg, const GmsBuffer *request)
{
	TopPairs *top = arg;
	List *calls = conversation_prepare(&top->conversation, REQUEST_PAIRS, request);

	conversation_ask(&top->conversation, calls);
	for (int i = 0; i < list_length(calls); i++)
		top->replies[i] = ((Call *) list_nth(calls, i))->reply;
	return top->replies;
}

/* The leaders are sorted after each batch, so the nodes together name no fewer than k. */
static size_t
batch_size(size_t k, int nodes)
{
	size_t affordable = Min(work_mem * (Size) 1024 / BYTES_PER_NAMED_PAIR, MAX_PAIRS);
	size_t total = Max(affordable, k);

	return Max(total / nodes, LEAST_BATCH);
}

static void
find_pairs(void *arg)
{
	TopPairs *top = arg;
	GmsPairSearch *search = &top->search;
	int nodes = list_length(top->conversation.nodes);

	top->texts = take_item_census(&top->conversation, &top->source, top->basket, &search->question);
	top->replies = palloc(nodes * sizeof(GmsReader));
	search->node_count = nodes;
	search->batch = batch_size(search->leaders.k, nodes);
	search->ask = ask_sites;
	search->arg = top;
	if (!gms_pair_search_run(search))
		wire_report_malformed();
}

static void
return_pairs(const TopPairs *top, FunctionCallInfo fcinfo)
{
	const GmsPairItem *items = top->search.question.items;
	const GmsLeaders *leaders = &top->search.leaders;

	for (size_t i = 0; i < leaders->count; i++)
	{
		const GmsPair *pair = &leaders->pairs[i];
		StoreRow row = {0};

		row_put_text(&row, list_nth(top->texts, items[Min(pair->first, pair->second)].listed));
		row_put_text(&row, list_nth(top->texts, items[Max(pair->first, pair->second)].listed));
		row_put(&row, Float8GetDatum(pair->score));
		row_put(&row, Int64GetDatum(pair->support));
		row_return_next(&row, fcinfo);
		pfree(DatumGetPointer(row.values[0]));
		pfree(DatumGetPointer(row.values[1]));
		CHECK_FOR_INTERRUPTS();
	}
}

PG_FUNCTION_INFO_V1(gmsketch_top_pairs);
Datum
gmsketch_top_pairs(PG_FUNCTION_ARGS)
{
	TopPairs top = {0};

	pair_requests_check_idle();
	choose_question(&top.search, fcinfo);
	choose_source(&top, fcinfo);
	InitMaterializedSRF(fcinfo, 0);
	if (top.search.leaders.k == 0 || top.conversation.nodes == NIL)
		return 0;
	PG_TRY();
	{
		conversation_hold(&top.conversation, find_pairs, &top);
	}
	PG_FINALLY();
	{
		pair_requests_end();
	}
	PG_END_TRY();
	elog(DEBUG1,
		 "top_pairs counted " UINT64_FORMAT " pairs of %u items in %d rounds and " UINT64_FORMAT
		 " bytes",
		 top.search.pairs_counted, top.search.question.item_count, top.conversation.rounds,
		 top.conversation.bytes);
	return_pairs(&top, fcinfo);
	return 0;
}
