/* gmsketch.node_request. A relay passes the request on to its nodes, and bundles the replies. */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "coordinator/bundle.h"
#include "coordinator/fresh.h"
#include "coordinator/relay_member.h"
#include "coordinator/relay_rules.h"
#include "core/counter_codec.h"
#include "node/requests.h"
#include "node/survey.h"
#include "support/guard.h"
#include "type/sketch_value.h"

/* A request, as far as a relay has to understand it. */
typedef struct Errand
{
	GmsReader request;
	uint64 kind;
	RequestRule rule;
	uint64 coordinator; /* for REQUEST_FORGET */
	List *specs;
	List *own_specs; /* those whose table is here */
	GmsBuffer own_request;
} Errand;

static void
refuse(void)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg(UNRELAYED_KIND),
			errhint(TREE_HINT));
}

/* A route names the running database of each relay that the request has passed. */
static GmsBuffer
extend_route(GmsReader route)
{
	GmsBuffer here = {0};
	GmsBuffer extended = {0};

	gms_put_fixed(&here, GetSystemIdentifier(), sizeof(uint64));
	gms_put_fixed(&here, MyDatabaseId, sizeof(Oid));
	gms_put_fixed(&here, PgStartTime, sizeof(uint64));
	for (int relays = 1; gms_remaining(&route) > 0; relays++)
	{
		const uint8 *passed = gms_get_bytes(&route, here.length);

		if (!passed)
			wire_report_malformed();
		if (memcmp(passed, here.data, here.length) == 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
					errmsg("the database is among the nodes of its own nodes"),
					errhint("Call remove_node to break the cycle."));
		if (relays == MAX_RELAYS_DEEP)
			ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
					errmsg("a tree can be at most %d relays deep", MAX_RELAYS_DEEP));
		gms_put_bytes(&extended, passed, here.length);
	}
	gms_put_bytes(&extended, here.data, here.length);
	return extended;
}

/* `rest` is what follows the request's kind. */
static void
read_specs(Errand *errand, GmsReader rest)
{
	for (int i = 0; i < errand->rule.leading_numbers; i++)
		(void) gms_get_varint(&rest);
	gms_put_bytes(&errand->own_request, errand->request.next, rest.next - errand->request.next);
	while (list_length(errand->specs) < errand->rule.most_specs &&
		   (errand->specs == NIL || gms_remaining(&rest) > 0))
	{
		const uint8 *start = rest.next;
		uint64 handle;
		Summary *summary = summary_get(&rest, false, &handle);

		if (summary_reach(summary->spec) == REACH_NOTHING ||
			(errand->specs &&
			 summary_reach(summary->spec) != summary_reach(linitial(errand->specs))))
			refuse();
		errand->specs = lappend(errand->specs, summary->spec);
		if (survey_lacks_table(survey_leniently(summary)))
			continue;
		errand->own_specs = lappend(errand->own_specs, summary->spec);
		gms_put_bytes(&errand->own_request, start, rest.next - start);
	}
	gms_put_bytes(&errand->own_request, rest.next, gms_remaining(&rest));
	if (errand->kind == REQUEST_FORGET)
		errand->coordinator = gms_get_fixed(&rest, sizeof(uint64));
	if (rest.failed || (errand->rule.most_specs != 1 && gms_remaining(&rest) > 0))
		wire_report_malformed();
}

/* Reads the rest of the request. Returns false if the relay is to answer it like any node. */
static bool
goes_further(Errand *errand, GmsReader rest)
{
	if (errand->rule.reach == REACH_NOTHING)
		refuse();
	if (errand->rule.reach == REACH_SELF)
		return false;
	read_specs(errand, rest);
	return errand->specs == NIL || summary_reach(linitial(errand->specs)) != REACH_SELF;
}

static Call *
call_on(const NodeDefinition *node, const Errand *errand, GmsBuffer route)
{
	Call *call = call_create(node, (RequestKind) errand->kind);

	if (!relay_may_use(node))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE), errmsg("%s", relay_denial(node)));
	call->route = route;
	if (errand->kind == REQUEST_FORGET)
		gms_put_fixed(&call->request, relayed_coordinator(errand->coordinator, node->id),
					  sizeof(uint64));
	else
	{
		call->request.length = 0;
		gms_put_bytes(&call->request, errand->request.next, gms_remaining(&errand->request));
	}
	return call;
}

/* The coordinator is another database, so it is not trusted as the local one would be. */
static void
answer_for_own_rows(void *arg)
{
	Call *call = arg;
	GmsBuffer reply = node_answer(gms_reader(call->request.data, call->request.length), false);

	call->reply = gms_reader(reply.data, reply.length);
}

static size_t
counters_of(const Spec *spec)
{
	return gms_shape_counters(spec_vector_shape(spec));
}

/* A reply in the form of REQUEST_READ, less its counters. */
typedef struct Husk
{
	Call *call;
	GmsReader identity;
	const char *families[GMS_MAX_INPUTS];
	GmsReader rests[GMS_MAX_INPUTS];
} Husk;

static GmsReader
since(const uint8 *start, const GmsReader *in)
{
	if (in->failed)
		wire_report_malformed();
	return gms_reader(start, in->next - start);
}

/* What follows the counters of a table with no rows. */
static GmsReader
empty_rest(const Errand *errand, const Spec *spec)
{
	GmsBuffer rest = {0};

	if (spec_pins(spec).count > 0)
	{
		gms_put_byte(&rest, true);
		gms_entries_encode(&rest, NULL, 0);
	}
	for (int i = 0; i < errand->rule.trailing_numbers; i++)
		gms_put_varint(&rest, 0);
	return gms_reader(rest.data, rest.length);
}

static GmsReader
get_rest(const Errand *errand, const Spec *spec, GmsReader *in)
{
	const uint8 *start = in->next;

	(void) add_pinned_counts(NULL, spec, in);
	for (int i = 0; i < errand->rule.trailing_numbers; i++)
		(void) gms_get_varint(in);
	if (errand->rule.most_specs == 1)
		(void) gms_get_bytes(in, gms_remaining(in));
	return since(start, in);
}

/* Where the relay has only one of two tables, the other counts as empty. */
static Husk *
take_counters(const Errand *errand, Call *call, int64 **sums)
{
	Husk *husk = palloc0(sizeof *husk);
	GmsReader *in = &call->reply;
	const uint8 *start = in->next;
	ListCell *cell;

	husk->call = call;
	(void) wire_get_required_text(in);
	(void) wire_get_required_text(in);
	husk->identity = since(start, in);
	foreach(cell, errand->specs)
	{
		int input = foreach_current_index(cell);

		husk->rests[input] = empty_rest(errand, lfirst(cell));
		if (!call->node->server && !list_member_ptr(errand->own_specs, lfirst(cell)))
			continue;
		husk->families[input] = wire_get_required_text(in);
		sketch_check_overflow(!gms_counters_decode_add(in, sums[input], counters_of(lfirst(cell))));
		husk->rests[input] = get_rest(errand, lfirst(cell), in);
	}
	wire_check_finished(in);
	return husk;
}

/* With no sums, it gets counters of zero. */
static void
refill(const Errand *errand, const Husk *husk, int64 *const *sums)
{
	GmsBuffer reply = {0};
	ListCell *cell;

	gms_put_bytes(&reply, husk->identity.next, gms_remaining(&husk->identity));
	foreach(cell, errand->specs)
	{
		int input = foreach_current_index(cell);

		wire_put_text(&reply, husk->families[husk->families[input] ? input : 1 - input]);
		if (sums)
			gms_counters_encode(&reply, sums[input], counters_of(lfirst(cell)));
		else
			gms_entries_encode(&reply, NULL, 0);
		gms_put_bytes(&reply, husk->rests[input].next, gms_remaining(&husk->rests[input]));
	}
	husk->call->reply = gms_reader(reply.data, reply.length);
}

/* Moves all counters into the first reply. Each keeps its identity and families, to be checked. */
static void
add_up(const Errand *errand, const List *calls)
{
	int64 *sums[GMS_MAX_INPUTS] = {0};
	List *husks = NIL;
	ListCell *cell;

	foreach(cell, errand->specs)
		sums[foreach_current_index(cell)] = palloc0(counters_of(lfirst(cell)) * sizeof(int64));
	foreach(cell, calls)
		if (!((Call *) lfirst(cell))->error)
			husks = lappend(husks, take_counters(errand, lfirst(cell), sums));
	foreach(cell, husks)
		refill(errand, lfirst(cell), foreach_current_index(cell) == 0 ? sums : NULL);
}

/* `nodes` begin with the local one. */
static List *
run_errand(const Errand *errand, const List *nodes, GmsBuffer route)
{
	List *calls = NIL;
	ListCell *cell;

	for_each_from(cell, nodes, 1) calls = lappend(calls, call_on(lfirst(cell), errand, route));
	calls_attempt(calls);
	if (errand->specs == NIL || errand->own_specs != NIL)
	{
		Call *own = call_create(linitial(nodes), (RequestKind) errand->kind);

		own->request = errand->own_request;
		own->error = run_guarded(answer_for_own_rows, own);
		calls = lcons(own, calls);
	}
	check_tree_size(list_length(calls));
	if (errand->rule.reach == REACH_SUMMED)
		add_up(errand, calls);
	if (errand->kind == REQUEST_FORGET && !RecoveryInProgress())
		for_each_from(cell, nodes, 1) shares_forget(
			relayed_coordinator(errand->coordinator, ((NodeDefinition *) lfirst(cell))->id));
	return calls;
}

PG_FUNCTION_INFO_V1(gmsketch_node_request);
Datum
gmsketch_node_request(PG_FUNCTION_ARGS)
{
	Errand errand = {.request = bytea_reader(PG_GETARG_DATUM(0))};
	GmsReader rest = errand.request;
	GmsBuffer bundle = {0};
	List *nodes;

	wire_check_version(gms_get_varint(&rest));
	errand.kind = gms_get_varint(&rest);
	errand.rule = request_rule(errand.kind);
	nodes = nodes_load();
	if (list_length(nodes) == 1 || !goes_further(&errand, rest))
	{
		GmsBuffer reply = node_answer(errand.request, false);

		bundle_put_own(&bundle, &reply);
	}
	else
		bundle_put(&bundle,
				   run_errand(&errand, nodes, extend_route(bytea_reader(PG_GETARG_DATUM(1)))));
	return bytea_datum(bundle.data, bundle.length);
}
