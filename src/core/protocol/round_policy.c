#include "core/protocol/round_policy.h"

#include <math.h>

#define MEMORY 0.7

/* The wait, in excess bytes. That of a full round grows with the sites, as its first one's cost
 * does. */
#define LEAST_WAIT 8
#define WAIT_A_SITE 2
#define MOST_LOSSES 1

/* What streaming is taken to cost until it has been measured. */
#define BYTES_A_CHANGE 4

static bool
is_allowed(const GmsRoundPolicy *policy, int kind)
{
	return policy->kinds >> kind & 1;
}

GmsRoundPolicy
gms_policy_create(unsigned kinds, int sites)
{
	GmsRoundPolicy policy = {
		.kinds = kinds, .sites = sites, .records = {{BYTES_A_CHANGE, 1, 0, 0}}};

	while (!is_allowed(&policy, policy.holder))
		policy.holder++;
	policy.next = policy.holder;
	return policy;
}

static bool
is_cheaper(const GmsRoundPolicy *policy, GmsRoundKind kind, GmsRoundKind other)
{
	const GmsKindRecord *left = &policy->records[kind];
	const GmsKindRecord *right = &policy->records[other];

	return left->bytes * right->changes < right->bytes * left->changes;
}

/* The kind waits in proportion to what its rounds cost beyond the holder's. */
static void
set_aside(GmsRoundPolicy *policy, GmsRoundKind kind, double bytes, double changes)
{
	GmsKindRecord *record = &policy->records[kind];
	const GmsKindRecord *holder = &policy->records[policy->holder];
	double excess = fmax(bytes - changes * holder->bytes / fmax(holder->changes, 1), 0);
	int wait = kind == GMS_ROUND_FULL ? WAIT_A_SITE * policy->sites : 0;

	record->due = bytes + excess * fmax(wait, LEAST_WAIT) * (1 << record->losses);
	record->losses += record->losses < MOST_LOSSES;
}

static void
take_floor(GmsRoundPolicy *policy, GmsRoundKind kind)
{
	GmsRoundKind old = policy->holder;

	policy->records[kind].losses /= 2;
	policy->holder = kind;
	set_aside(policy, old, policy->records[old].bytes, policy->records[old].changes);
}

/* Streaming costs the same at any time, so it needs no trial. */
static void
choose_next(GmsRoundPolicy *policy)
{
	if (is_allowed(policy, GMS_ROUND_STREAMED) &&
		is_cheaper(policy, GMS_ROUND_STREAMED, policy->holder))
		take_floor(policy, GMS_ROUND_STREAMED);
	policy->next = policy->holder;
	for (GmsRoundKind kind = GMS_ROUND_RADIAL; kind < GMS_ROUND_KINDS; kind++)
		if (is_allowed(policy, kind) && kind != policy->holder && policy->records[kind].due <= 0)
		{
			policy->next = kind;
			policy->is_warming = kind == GMS_ROUND_FULL;
			policy->trial_bytes = policy->trial_changes = 0;
			return;
		}
}

void
gms_policy_learn(GmsRoundPolicy *policy, GmsRoundKind kind, double bytes, double changes)
{
	GmsKindRecord *record = &policy->records[kind];
	bool is_trial = kind != policy->holder && kind != GMS_ROUND_STREAMED;
	double memory = is_trial ? 0 : MEMORY;

	for (int other = 0; other < GMS_ROUND_KINDS; other++)
		policy->records[other].due -= bytes;
	record->bytes = memory * record->bytes + bytes;
	record->changes = memory * record->changes + changes;
	policy->trial_bytes += bytes;
	policy->trial_changes += changes;
	if (is_trial && policy->is_warming)
	{
		policy->is_warming = false;
		return;
	}
	if (is_trial && is_cheaper(policy, kind, policy->holder))
		take_floor(policy, kind);
	else if (is_trial)
		set_aside(policy, kind, policy->trial_bytes, policy->trial_changes);
	choose_next(policy);
}

double
gms_policy_patience(const GmsRoundPolicy *policy)
{
	double patience = INFINITY;

	for (int kind = GMS_ROUND_RADIAL; kind < GMS_ROUND_KINDS; kind++)
		if (is_allowed(policy, kind))
			patience = fmin(patience, policy->records[kind].due);
	return policy->next == GMS_ROUND_STREAMED ? patience : 0;
}
