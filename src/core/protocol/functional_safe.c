#include "core/protocol/functional_safe.h"

#include <math.h>

/* Up to this depth there are at most 462 vetoes to try. */
#define MOST_ENUMERATED_ROWS 11

/* A drift of more than so many clearances is unsafe, because rounding could hide its effect. */
#define MOST_CLEARANCES 1e6

/* Either side of a join's band is x^2 - y^2 >= level. A projection stands in for the length x. */
static GmsPair
join_pair(const GmsCondition *condition, const GmsPlace *places)
{
	int wanted = condition->side > 0 ? 0 : 1;

	return (GmsPair){places[wanted].along, gms_place_length(places[1 - wanted])};
}

/* The signed distance to the region's edge if it is convex, and otherwise to a tangent. */
static double
join_value(const GmsCondition *condition, const GmsVoter *voter, const GmsPlace *places)
{
	double level = condition->side * condition->threshold;
	GmsPair at = join_pair(condition, places);
	GmsPair edge = level > 0 ? gms_hyperbola_nearest(at, level) : voter->tangent;
	double norm = sqrt(edge.x * edge.x + edge.y * edge.y);

	return norm > 0 ? ((at.x - edge.x) * edge.x - (at.y - edge.y) * edge.y) / norm : 0;
}

static double
row_value(const GmsZone *zone, const GmsCondition *condition, const GmsVoter *voter,
		  const GmsPoint *point)
{
	const GmsPlace *places = point->rows[voter->row];
	double length = zone->axis_lengths[voter->row][0];

	if (zone->problem->function == GMS_JOIN)
		return join_value(condition, voter, places);
	if (zone->problem->function == GMS_SELF_JOIN)
		return condition->side > 0 ? places[0].along - sqrt(condition->threshold)
								   : sqrt(condition->threshold) - gms_place_length(places[0]);
	if (length == 0)
		return condition->side * condition->threshold <= 0 ? GMS_FAR : -GMS_FAR;
	return fmin(condition->side * (places[0].along - condition->threshold / length), GMS_FAR);
}

/* The least, over the vetoes, of the sum of their votes over the length of their weights. */
static double
weakest_veto(const GmsQuorum *quorum, const double *votes)
{
	int chosen[GMS_MAX_DEPTH + 1] = {0};
	double sums[GMS_MAX_DEPTH + 1] = {0};
	double squares[GMS_MAX_DEPTH + 1] = {0};
	double least = GMS_FAR;

	for (int size = 0; size >= 0;)
	{
		int voter = chosen[size]++;

		if (voter > quorum->count - quorum->veto + size)
		{
			size--;
			continue;
		}
		sums[size + 1] = sums[size] + votes[voter];
		squares[size + 1] =
			squares[size] + quorum->voters[voter].weight * quorum->voters[voter].weight;
		if (size + 1 < quorum->veto)
			chosen[++size] = voter + 1;
		else
			least = fmin(least, sums[size + 1] / sqrt(squares[size + 1]));
	}
	return least;
}

/* With one length for every veto, the function has the same sign and needs no enumeration. */
static double
weakest_votes(const GmsQuorum *quorum, double *votes)
{
	double weights[GMS_MAX_DEPTH] = {0};
	double sum = 0;
	double square = 0;

	for (int i = 0; i < quorum->count; i++)
		weights[i] = -quorum->voters[i].weight;
	gms_sort_rows(weights, quorum->count);
	gms_sort_rows(votes, quorum->count);
	for (int i = 0; i < quorum->veto; i++)
	{
		sum += votes[i];
		square += weights[i] * weights[i];
	}
	return sum / sqrt(square);
}

static double
quorum_value(const GmsSafeFunction *safe, int index, const GmsPoint *point)
{
	const GmsQuorum *quorum = &safe->quorums[index];
	double votes[GMS_MAX_DEPTH] = {0};

	if (quorum->veto < 1)
		return 0;
	for (int i = 0; i < quorum->count; i++)
		votes[i] = quorum->voters[i].weight *
				   row_value(safe->zone, &safe->zone->conditions[index], &quorum->voters[i], point);
	return quorum->count <= MOST_ENUMERATED_ROWS ? weakest_veto(quorum, votes)
												 : weakest_votes(quorum, votes);
}

double
gms_safe_value(const GmsSafeFunction *safe, const GmsDriftSums *sums, double times)
{
	const GmsZone *zone = safe->zone;
	double least = MOST_CLEARANCES * zone->clearance - times * gms_zone_drift_length(zone, sums);
	GmsPoint point;

	gms_zone_locate(zone, sums, times, &point);
	for (int i = 0; i < zone->condition_count; i++)
		least = fmin(least, quorum_value(safe, i, &point));
	return least;
}

static void
enrol_voters(const GmsZone *zone, const GmsCondition *condition, GmsQuorum *quorum)
{
	quorum->count = 0;
	for (int row = 0; row < zone->rows.count; row++)
	{
		GmsVoter voter = {.row = row};

		if (zone->problem->function == GMS_JOIN)
			voter.tangent = gms_hyperbola_nearest(join_pair(condition, zone->reference.rows[row]),
												  condition->side * condition->threshold);
		voter.weight = row_value(zone, condition, &voter, &zone->reference);
		if (voter.weight > 0)
			quorum->voters[quorum->count++] = voter;
	}
	quorum->veto = quorum->count - condition->quorum + 1;
}

void
gms_safe_prepare(GmsSafeFunction *safe, const GmsZone *zone)
{
	safe->zone = zone;
	for (int i = 0; i < zone->condition_count; i++)
		enrol_voters(zone, &zone->conditions[i], &safe->quorums[i]);
	safe->at_reference = gms_safe_value(safe, &(GmsDriftSums){0}, 0);
}
