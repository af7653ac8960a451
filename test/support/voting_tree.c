#include "voting_tree.h"

#include <stdlib.h>

#include "core/hash.h"
#include "core/memory.h"

/* Ends 2n and 2n + 1 are those of the edge between peer n and its parent. */
typedef struct EdgeEnd
{
	VotingTree *tree;
	GmsVoter *voter;
	GmsEdge *edge;
	GmsBuffer inbox; /* each message after its length */
	size_t delivered;
} EdgeEnd;

uint64_t
voting_tree_draw(VotingTree *tree, uint64_t bound)
{
	return gms_hash_word(tree->random++, 0) % bound;
}

static void
attach(VotingTree *tree, uint32_t peer, uint32_t parent)
{
	EdgeEnd *ends = &tree->ends[2 * peer];

	tree->parents[peer] = parent;
	for (int side = 0; side < 2; side++)
	{
		GmsVoter *voter = &tree->voters[side ? parent : peer];

		/* A voter posts to the other end. */
		ends[side] = (EdgeEnd){tree, voter, .edge = gms_voter_add_edge(voter, &ends[1 - side])};
		gms_voter_connect(voter, ends[side].edge);
	}
}

VotingTree *
voting_tree_create(uint32_t size, const GmsQuorum *quorums, uint64_t seed)
{
	VotingTree *tree = gms_alloc(sizeof *tree);

	*tree =
		(VotingTree){size, gms_alloc(size * sizeof(GmsVoter)), gms_alloc(size * sizeof(uint32_t)),
					 gms_alloc(size * sizeof(EdgeEnd[2])), .random = seed << 32};
	for (uint32_t peer = 0; peer < size; peer++)
		for (int i = 0; i < GMS_QUORUMS; i++)
			tree->voters[peer].quorums[i] = quorums[i];
	for (uint32_t peer = 1; peer < size; peer++)
	{
		/* An end of a random edge is a peer drawn in proportion to its degree. */
		uint32_t child = peer > 1 ? 1 + (uint32_t) voting_tree_draw(tree, peer - 1) : 0;

		attach(tree, peer, voting_tree_draw(tree, 2) ? child : tree->parents[child]);
	}
	return tree;
}

void
voting_tree_destroy(VotingTree *tree)
{
	for (uint32_t peer = 0; peer < tree->size; peer++)
	{
		gms_voter_free(&tree->voters[peer]);
		gms_buffer_free(&tree->ends[2 * peer].inbox);
		gms_buffer_free(&tree->ends[2 * peer + 1].inbox);
	}
	gms_free(tree->voters);
	gms_free(tree->parents);
	gms_free(tree->ends);
	gms_free(tree);
}

static void
post(void *address, const GmsBuffer *message)
{
	EdgeEnd *end = address;

	gms_put_varint(&end->inbox, message->length);
	gms_put_bytes(&end->inbox, message->data, message->length);
	end->tree->in_flight++;
	end->tree->messages++;
	end->tree->bytes += message->length;
}

static void
take_message(EdgeEnd *end, bool is_lost)
{
	GmsReader rest =
		gms_reader(end->inbox.data + end->delivered, end->inbox.length - end->delivered);
	size_t length = gms_get_varint(&rest);
	const uint8_t *message = gms_get_bytes(&rest, length);

	if (!is_lost && !gms_voter_receive(end->voter, end->edge, gms_reader(message, length)))
		abort();
	end->tree->in_flight--;
	end->delivered = end->inbox.length - gms_remaining(&rest);
	if (end->delivered < end->inbox.length)
		return;
	gms_buffer_free(&end->inbox);
	end->delivered = 0;
}

void
voting_tree_deliver(VotingTree *tree, unsigned percent)
{
	for (EdgeEnd *end = tree->ends; end < tree->ends + 2 * tree->size; end++)
		while (end->inbox.length > 0 && voting_tree_draw(tree, 100) < percent)
			take_message(end, false);
}

void
voting_tree_speak(VotingTree *tree)
{
	for (uint32_t peer = 0; peer < tree->size; peer++)
		gms_voter_speak(&tree->voters[peer], post);
}

void
voting_tree_move(VotingTree *tree, uint32_t peer, uint32_t parent)
{
	for (EdgeEnd *end = &tree->ends[2 * peer]; end < &tree->ends[2 * peer + 2]; end++)
	{
		while (end->inbox.length > 0)
			take_message(end, true);
		gms_voter_remove_edge(end->voter, end->edge);
	}
	attach(tree, peer, parent);
}

uint64_t
voting_tree_ballots_sent(const VotingTree *tree)
{
	uint64_t sent = 0;

	for (uint32_t peer = 0; peer < tree->size; peer++)
		sent += tree->voters[peer].ballots_sent;
	return sent;
}
