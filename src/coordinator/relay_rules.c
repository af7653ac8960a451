#include "coordinator/relay_rules.h"

#include "miscadmin.h"

/* A request reaches each database only if its callers go through the list that calls_make leaves.
 */
static const RequestRule request_rules[] = {
	[REQUEST_IDENTIFY] = {REACH_EACH},
	[REQUEST_CHECK] = {REACH_EACH, .most_specs = 1},
	[REQUEST_READ] = {REACH_SUMMED, .most_specs = GMS_MAX_INPUTS},
	[REQUEST_VERIFY] = {REACH_EACH, .most_specs = 1},
	[REQUEST_KEYS] = {REACH_SUMMED, .leading_numbers = 1, .most_specs = 1},
	[REQUEST_COMPARE] = {REACH_SUMMED, .leading_numbers = 1, .most_specs = GMS_MAX_INPUTS,
						 .trailing_numbers = 1},
	[REQUEST_RANGE] = {REACH_EACH, .most_specs = 1},
	[REQUEST_RANKS] = {REACH_EACH, .most_specs = 1},
	[REQUEST_PROFILE] = {REACH_EACH, .most_specs = 1},
	[REQUEST_POLL] = {REACH_EACH, .most_specs = 1},
	[REQUEST_GROWTH] = {REACH_EACH},
	[REQUEST_FORGET] = {REACH_EACH},
};

RequestRule
request_rule(uint64 kind)
{
	return kind < lengthof(request_rules) ? request_rules[kind] : (RequestRule){REACH_NOTHING};
}

Reach
summary_reach(const Spec *spec)
{
	/* To be summed, two nodes' vectors must add up to that of all their rows. */
	static const Reach reaches[] = {[SUMMARY_SKETCH] = REACH_SUMMED,
									[SUMMARY_STATISTIC] = REACH_SUMMED,
									[SUMMARY_EVENTS] = REACH_NOTHING,
									[SUMMARY_RANGE] = REACH_SUMMED,
									[SUMMARY_HISTOGRAM] = REACH_EACH};

	return spec->shards != NIL ? REACH_SELF : reaches[spec->kind];
}

bool
relay_may_use(const NodeDefinition *node)
{
	return stream_may_use(&(StreamDefinition){.owner = GetUserId()}, node);
}

char *
relay_denial(const NodeDefinition *node)
{
	return psprintf("role \"%s\" lacks USAGE on the relay's foreign server \"%s\"",
					GetUserNameFromId(GetUserId(), false), node->server);
}

/* Like the ids that it is made of, it is positive and odd. The order of relays on the way matters.
 */
uint64
relayed_coordinator(uint64 coordinator, int64 node)
{
	return (coordinator * UINT64_C(0x9E3779B97F4A7C15) + (uint64) node) >> 1 | 1;
}
