/*
 * The board: shared memory in which the worker shows its answers and the health of its links. So
 * both stay current with no write to a table. The worker makes a new one when definitions change.
 */
#ifndef GMSKETCH_BOARD_H
#define GMSKETCH_BOARD_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "catalog/wire.h"
#include "core/estimate.h"
#include "core/pattern/value.h"

typedef struct Answer
{
	int64 monitor;
	TimestampTz as_of; /* 0 before the first complete answer */
	GmsInterval interval;
	int nodes_current;
	int nodes_total;
	SummaryState state;
	GmsPatternValue exact; /* a pattern's */
} Answer;

typedef enum NodeState
{
	NODE_CONNECTING,
	NODE_CONNECTED,
	NODE_UNREACHABLE
} NodeState;

typedef struct NodeHealth
{
	int64 node;
	NodeState state;
	TimestampTz last_contact;	 /* 0 if there has been none */
	TimestampTz subtree_contact; /* that of a relay with all its connected nodes; else 0 */
	int64 bytes_sent;
	int64 bytes_received;
	int64 messages;
	char last_error[512];
} NodeHealth;

/* For the worker: the first makes a board, which others see once it is filled in and posted. */
extern void board_create(int nodes, int monitors);
extern void board_post(void);
extern void board_put_health(int place, const NodeHealth *health);
/* The places follow the order of the monitors' ids. */
extern void board_put_answer(int place, const Answer *answer);

/* For others. The last two return false if the board lacks the entry, or there is no board. */
extern bool board_is_posted(void);
extern bool board_get_health(int64 node, NodeHealth *health);
extern bool board_get_answer(int64 monitor, Answer *answer);

#endif
