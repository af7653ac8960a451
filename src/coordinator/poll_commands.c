/* Creating and dropping votes and rule sets. */
#include "postgres.h"

#include "miscadmin.h"
#include "parser/parser.h"

#include "catalog/access.h"
#include "catalog/shards.h"
#include "coordinator/checks.h"
#include "node/forecast.h"
#include "node/survey.h"
#include "support/random_id.h"

/* Takes the arguments name and relation. */
static Poll
begin_poll(FunctionCallInfo fcinfo)
{
	return (Poll){.name = required_text(fcinfo, 0, "name"),
				  .id = random_id(),
				  .owner = GetUserId(),
				  .relation = required_text(fcinfo, 1, "relation"),
				  .settings = spec_current_settings()};
}

/* One for each database of the tree that has the table. */
static List *
ask_tree(const Poll *poll)
{
	StreamDefinition everywhere = {
		.owner = poll->owner, .all_nodes = true, .nodes = list_make1(LOCAL_NODE_NAME)};
	Spec *spec = linitial(poll_specs(poll));
	List *calls = calls_about(&everywhere, spec, REQUEST_POLL);
	ListCell *cell;

	foreach(cell, calls)
		poll_put(&((Call *) lfirst(cell))->request, poll);
	calls_attempt(calls);
	if (list_length(calls) > 1 &&
		survey_lacks_table(survey_leniently(summary_for(spec, poll->owner))))
		calls = list_delete_first(calls);
	if (first_failed_call(calls))
		call_raise_error(first_failed_call(calls));
	return calls;
}

static void
check_poll_on_tree(Poll *poll)
{
	List *calls = ask_tree(poll);
	List *forecasts = NIL;
	ListCell *cell;

	check_distinct(calls);
	if (poll_is_vote(poll))
		return;
	poll->family = agreed_family(calls, poll->name);
	foreach(cell, calls)
		forecasts = lappend(forecasts, &((Call *) lfirst(cell))->reply);
	forecasts_check(poll, forecasts);
}

/* Every database of the tree reads the table under one name, which shards do not keep. */
static void
check_not_sharded(const Poll *poll)
{
	StreamDefinition source = {.spec = *(Spec *) linitial(poll_specs(poll))};

	stream_find_shards(&source);
	if (OidIsValid(source.sharded_table))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a %s cannot be made on a table whose shards are foreign tables",
					   poll_noun(poll_is_vote(poll))));
}

static void
create_poll(Poll *poll, const char *command)
{
	poll_check(poll);
	definitions_lock(command);
	check_new_name(TABLE_POLL, poll->name);
	check_not_sharded(poll);
	check_poll_on_tree(poll);
	poll_store(poll);
}

PG_FUNCTION_INFO_V1(gmsketch_create_vote);
Datum
gmsketch_create_vote(PG_FUNCTION_ARGS)
{
	Poll poll = begin_poll(fcinfo);

	poll.predicate = required_text(fcinfo, 2, "predicate");
	poll.quorum = DatumGetFloat8(required_argument(fcinfo, 3, "quorum"));
	create_poll(&poll, "create_vote()");
	PG_RETURN_VOID();
}

static void
point_into_text(void *text)
{
	int position = geterrposition();

	errposition(0);
	internalerrposition(position);
	internalerrquery(text);
}

/* Text that parses by itself cannot reach out of the parentheses that poll_specs puts around it. */
static char *
required_expression(FunctionCallInfo fcinfo, int number, const char *name)
{
	char *text = required_text(fcinfo, number, name);
	ErrorContextCallback context = {error_context_stack, point_into_text, text};

	error_context_stack = &context;
	(void) raw_parser(text, RAW_PARSE_PLPGSQL_EXPR);
	error_context_stack = context.previous;
	return text;
}

PG_FUNCTION_INFO_V1(gmsketch_create_rule_set);
Datum
gmsketch_create_rule_set(PG_FUNCTION_ARGS)
{
	Poll poll = begin_poll(fcinfo);

	poll.basket = required_expression(fcinfo, 2, "basket");
	poll.item = required_expression(fcinfo, 3, "item");
	poll.quorum = DatumGetFloat8(required_argument(fcinfo, 4, "min_support"));
	poll.min_confidence = DatumGetFloat8(required_argument(fcinfo, 5, "min_confidence"));
	create_poll(&poll, "create_rule_set()");
	PG_RETURN_VOID();
}

static void
drop_poll(FunctionCallInfo fcinfo, bool is_vote, const char *command)
{
	const char *name = required_text(fcinfo, 0, "name");
	const Poll *poll;

	definitions_lock(command);
	poll = poll_find(name, is_vote);
	if (!poll)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("%s \"%s\" is not defined in this database", poll_noun(is_vote), name));
	check_ownership(poll->owner, poll_noun(is_vote), name);
	definition_delete(TABLE_POLL, name);
}

PG_FUNCTION_INFO_V1(gmsketch_drop_vote);
Datum
gmsketch_drop_vote(PG_FUNCTION_ARGS)
{
	drop_poll(fcinfo, true, "drop_vote()");
	PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(gmsketch_drop_rule_set);
Datum
gmsketch_drop_rule_set(PG_FUNCTION_ARGS)
{
	drop_poll(fcinfo, false, "drop_rule_set()");
	PG_RETURN_VOID();
}
