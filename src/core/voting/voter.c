/*
 * A message is the sender's standing, how many messages with ballots it acknowledges, and then for
 * each vote its id, yes, total and label.
 *
 * An edge counts as voting until its messages are acknowledged, and an acknowledgement carries the
 * standing that they led to. So a peer that a change has reached is settled only once that change
 * has run its course.
 */
#include "core/voting/voter.h"

#include <string.h>

#include "core/memory.h"

typedef struct Exchange
{
	GmsBallots sent;
	GmsBallots received;
} Exchange;

struct GmsEdge
{
	void *address;
	Exchange *exchanges; /* in the order of the votes */
	bool connected;
	bool greeted; /* something has been sent since it was connected */
	GmsStanding heard;
	GmsStanding told;
	uint64_t unacknowledged;
	uint64_t owed;
	GmsBuffer ballots; /* to be sent */
};

static const GmsQuorum *
quorum_of(const GmsVoter *voter, uint64_t id)
{
	return &voter->quorums[id % GMS_QUORUMS];
}

static GmsBallots
knowledge_of(const GmsVote *vote)
{
	return gms_ballots_add(vote->own, vote->heard);
}

static void
stir(GmsVoter *voter, GmsVote *vote)
{
	voter->stirred = vote->stirred = true;
}

static uint32_t
open_vote(GmsVoter *voter, uint64_t id)
{
	uint32_t place = voter->vote_count;

	voter->votes = gms_room_for_one_more(voter->votes, place, sizeof(GmsVote));
	voter->votes[place] = (GmsVote){.id = id};
	for (uint32_t i = 0; i < voter->edge_count; i++)
	{
		GmsEdge *edge = voter->edges[i];

		edge->exchanges = gms_room_for_one_more(edge->exchanges, place, sizeof(Exchange));
		edge->exchanges[place] = (Exchange){0};
	}
	gms_id_map_put(&voter->places, id, place);
	return voter->vote_count++;
}

static void
label_vote(GmsVote *vote, const void *label, size_t length)
{
	if (label && !vote->label)
		vote->label = memcpy(gms_alloc(length + 1), label, length);
}

/* The last vote takes its place. */
static void
forget_vote(GmsVoter *voter, uint32_t place)
{
	uint32_t last = --voter->vote_count;

	gms_id_map_put(&voter->places, voter->votes[last].id, place);
	gms_id_map_remove(&voter->places, voter->votes[place].id);
	gms_free(voter->votes[place].label);
	voter->votes[place] = voter->votes[last];
	for (uint32_t i = 0; i < voter->edge_count; i++)
		voter->edges[i]->exchanges[place] = voter->edges[i]->exchanges[last];
}

static void
free_edge(GmsEdge *edge)
{
	gms_free(edge->exchanges);
	gms_free(edge);
}

void
gms_voter_free(GmsVoter *voter)
{
	for (uint32_t i = 0; i < voter->edge_count; i++)
		free_edge(voter->edges[i]);
	for (uint32_t i = 0; i < voter->vote_count; i++)
		gms_free(voter->votes[i].label);
	gms_free(voter->edges);
	gms_free(voter->votes);
	gms_id_map_clear(&voter->places);
}

GmsEdge *
gms_voter_add_edge(GmsVoter *voter, void *address)
{
	GmsEdge *edge = gms_alloc(sizeof *edge);
	size_t capacity = 1;

	while (capacity < voter->vote_count)
		capacity *= 2;
	edge->address = address;
	edge->exchanges = gms_alloc(capacity * sizeof(Exchange));
	edge->heard = GMS_BUILDING;
	voter->edges = gms_room_for_one_more(voter->edges, voter->edge_count, sizeof(GmsEdge *));
	voter->edges[voter->edge_count++] = edge;
	voter->stirred = true;
	return edge;
}

static void
hear(GmsVoter *voter, GmsEdge *edge, uint32_t place, GmsBallots ballots)
{
	GmsVote *vote = &voter->votes[place];
	GmsBallots *received = &edge->exchanges[place].received;

	vote->heard = gms_ballots_add(gms_ballots_subtract(vote->heard, *received), ballots);
	*received = ballots;
	voter->news++;
	stir(voter, vote);
}

void
gms_voter_connect(GmsVoter *voter, GmsEdge *edge)
{
	for (uint32_t place = 0; place < voter->vote_count; place++)
	{
		hear(voter, edge, place, (GmsBallots){0});
		edge->exchanges[place].sent = (GmsBallots){0};
	}
	*edge = (GmsEdge){edge->address, edge->exchanges, .connected = true, .heard = GMS_BUILDING};
	voter->stirred = true;
}

void
gms_voter_disconnect(GmsVoter *voter, GmsEdge *edge, GmsStanding reason)
{
	voter->stirred |= edge->heard != reason;
	edge->connected = false;
	edge->heard = reason;
}

void
gms_voter_remove_edge(GmsVoter *voter, GmsEdge *edge)
{
	uint32_t at = 0;

	gms_voter_connect(voter, edge);
	while (voter->edges[at] != edge)
		at++;
	voter->edges[at] = voter->edges[--voter->edge_count];
	free_edge(edge);
}

bool
gms_voter_cast(GmsVoter *voter, uint64_t id, GmsBallots ballots, const char *label)
{
	uint32_t place = gms_id_map_find(&voter->places, id);
	GmsVote *vote;

	if (place == GMS_NOWHERE && !gms_carries(quorum_of(voter, id), ballots))
		return false;
	if (place == GMS_NOWHERE)
		place = open_vote(voter, id);
	vote = &voter->votes[place];
	label_vote(vote, label, label ? strlen(label) : 0);
	if (!gms_ballots_are_none(gms_ballots_subtract(vote->own, ballots)))
		stir(voter, vote);
	vote->own = ballots;
	return gms_carries(quorum_of(voter, id), knowledge_of(vote));
}

void
gms_voter_abstain_from_all(GmsVoter *voter)
{
	for (uint32_t place = 0; place < voter->vote_count; place++)
	{
		voter->votes[place].own = (GmsBallots){0};
		stir(voter, &voter->votes[place]);
	}
}

void
gms_voter_set_standing(GmsVoter *voter, GmsStanding standing)
{
	voter->stirred |= voter->own_standing != standing;
	voter->own_standing = standing;
}

static void
receive_ballots(GmsVoter *voter, GmsEdge *edge, GmsReader *message)
{
	uint64_t id = gms_get_fixed(message, sizeof id);
	int64_t yes = (int64_t) gms_get_bounded(message, GMS_MAX_BALLOTS);
	int64_t total = (int64_t) gms_get_bounded(message, GMS_MAX_BALLOTS);
	size_t size = gms_get_varint(message);
	const uint8_t *label = size > 0 ? gms_get_bytes(message, size - 1) : NULL;
	uint32_t place = gms_id_map_find(&voter->places, id);

	if (message->failed || (label && memchr(label, '\0', size - 1)) ||
		(place == GMS_NOWHERE && voter->vote_count >= GMS_MAX_VOTES))
	{
		gms_reader_fail(message);
		return;
	}
	if (place == GMS_NOWHERE)
		place = open_vote(voter, id);
	label_vote(&voter->votes[place], label, size - 1);
	hear(voter, edge, place, (GmsBallots){yes, total});
}

bool
gms_voter_receive(GmsVoter *voter, GmsEdge *edge, GmsReader message)
{
	GmsStanding standing = (GmsStanding) gms_get_bounded(&message, GMS_UNREACHABLE);
	uint64_t acknowledged = gms_get_bounded(&message, edge->unacknowledged);

	if (message.failed || !edge->connected)
		return false;
	edge->heard = standing;
	edge->unacknowledged -= acknowledged;
	edge->owed += gms_remaining(&message) > 0;
	voter->stirred = true;
	while (!message.failed && gms_remaining(&message) > 0)
		receive_ballots(voter, edge, &message);
	return !message.failed;
}

/* Would the neighbour be misled into a yes, or does it need to be talked out of a no? */
static bool
must_speak(const GmsQuorum *quorum, GmsBallots knowledge, const Exchange *exchange)
{
	GmsBallots agreement = gms_ballots_add(exchange->sent, exchange->received);
	int beyond = gms_excess_sign(quorum, gms_ballots_subtract(knowledge, agreement));

	return gms_carries(quorum, agreement) ? beyond < 0 : beyond > 0;
}

/*
 * Telling all that we know would make the least change for the worse a reason to speak again. So
 * our side of the edge holds back half of its share of the lead, which is nothing near a tie.
 */
static GmsBallots
ballots_to_send(const GmsQuorum *quorum, GmsBallots knowledge, const Exchange *exchange)
{
	GmsBallots side = gms_ballots_subtract(knowledge, exchange->received);
	__int128 lead = gms_scaled_excess(quorum, knowledge) / quorum->denominator;
	int64_t yes = side.yes;

	if (knowledge.total > 0)
		yes -= (int64_t) (lead * side.total / knowledge.total / 2);
	if (yes > side.total)
		yes = side.total > side.yes ? side.total : side.yes;
	return (GmsBallots){yes > 0 ? yes : 0, side.total};
}

static void
put_ballots(GmsBuffer *out, const GmsVote *vote, GmsBallots ballots)
{
	size_t length = vote->label ? strlen(vote->label) : 0;

	gms_put_fixed(out, vote->id, sizeof vote->id);
	gms_put_varint(out, (uint64_t) ballots.yes);
	gms_put_varint(out, (uint64_t) ballots.total);
	gms_put_varint(out, vote->label ? length + 1 : 0);
	gms_put_bytes(out, vote->label, length);
}

/* Returns false if nothing is left to remember of the vote. */
static bool
check_edges(GmsVoter *voter, uint32_t place)
{
	GmsVote *vote = &voter->votes[place];
	const GmsQuorum *quorum = quorum_of(voter, vote->id);
	GmsBallots knowledge = knowledge_of(vote);
	bool alive = gms_carries(quorum, vote->own) || !gms_ballots_are_none(vote->heard);

	vote->stirred = false;
	for (uint32_t i = 0; i < voter->edge_count; i++)
	{
		GmsEdge *edge = voter->edges[i];
		Exchange *exchange = &edge->exchanges[place];

		if (edge->connected && must_speak(quorum, knowledge, exchange))
		{
			exchange->sent = ballots_to_send(quorum, knowledge, exchange);
			put_ballots(&edge->ballots, vote, exchange->sent);
			voter->ballots_sent++;
		}
		alive |= !gms_ballots_are_none(exchange->sent);
	}
	return alive;
}

static GmsStanding
worse(GmsStanding left, GmsStanding right)
{
	return left > right ? left : right;
}

static GmsStanding
standing_beyond(const GmsEdge *edge)
{
	return worse(edge->heard, edge->unacknowledged > 0 ? GMS_VOTING : GMS_SETTLED);
}

static void
speak_on(GmsEdge *edge, GmsStanding standing, GmsPost post)
{
	bool is_news = standing != edge->told && !(standing == GMS_VOTING && edge->told < GMS_VOTING);
	GmsBuffer message = {0};

	if (!edge->connected ||
		(edge->greeted && !is_news && edge->owed == 0 && edge->ballots.length == 0))
		return;
	gms_put_varint(&message, standing);
	gms_put_varint(&message, edge->owed);
	gms_put_bytes(&message, edge->ballots.data, edge->ballots.length);
	gms_buffer_free(&edge->ballots);
	edge->greeted = true;
	edge->told = standing;
	edge->owed = 0;
	post(edge->address, &message);
	gms_buffer_free(&message);
}

void
gms_voter_speak(GmsVoter *voter, GmsPost post)
{
	GmsStanding worst = voter->own_standing;
	GmsStanding second_worst = worst;

	if (!voter->stirred)
		return;
	voter->stirred = false;
	for (uint32_t place = voter->vote_count; place-- > 0;)
		if (voter->votes[place].stirred && !check_edges(voter, place))
			forget_vote(voter, place);

	for (uint32_t i = 0; i < voter->edge_count; i++)
	{
		GmsEdge *edge = voter->edges[i];

		edge->unacknowledged += edge->ballots.length > 0;
		second_worst =
			standing_beyond(edge) > worst ? worst : worse(second_worst, standing_beyond(edge));
		worst = worse(worst, standing_beyond(edge));
	}
	/* What lies beyond an edge is left out of what it is told. */
	for (uint32_t i = 0; i < voter->edge_count; i++)
		speak_on(voter->edges[i], standing_beyond(voter->edges[i]) == worst ? second_worst : worst,
				 post);
}

void
gms_post_to_buffer(void *buffer, const GmsBuffer *message)
{
	gms_put_bytes(buffer, message->data, message->length);
}

bool
gms_voter_outcome(const GmsVoter *voter, uint64_t id)
{
	uint32_t place = gms_id_map_find(&voter->places, id);

	return place != GMS_NOWHERE &&
		   gms_carries(quorum_of(voter, id), knowledge_of(&voter->votes[place]));
}

GmsStanding
gms_voter_standing(const GmsVoter *voter)
{
	GmsStanding standing = voter->own_standing;

	for (uint32_t i = 0; i < voter->edge_count; i++)
		standing = worse(standing, standing_beyond(voter->edges[i]));
	return standing;
}

bool
gms_voter_is_informed(const GmsVoter *voter)
{
	for (uint32_t i = 0; i < voter->edge_count; i++)
		if (voter->edges[i]->heard >= GMS_BUILDING || voter->edges[i]->unacknowledged > 0)
			return false;
	return true;
}
