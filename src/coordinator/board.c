#include "coordinator/board.h"

#include "storage/spin.h"

#include "support/workers.h"

/* The mutex guards the entries. The counts never change. */
typedef struct Board
{
	slock_t mutex;
	int nodes;
	int monitors;
	NodeHealth health[FLEXIBLE_ARRAY_MEMBER]; /* and after those, the answers */
} Board;

static dsm_segment *segment;
static dsm_segment *replaced;

static Answer *
answers_of(Board *board)
{
	return (Answer *) &board->health[board->nodes];
}

void
board_create(int nodes, int monitors)
{
	Board *board;

	replaced = segment;
	segment = dsm_create(sizeof(Board) + nodes * sizeof(NodeHealth) + monitors * sizeof(Answer), 0);
	dsm_pin_mapping(segment);
	board = dsm_segment_address(segment);
	SpinLockInit(&board->mutex);
	board->nodes = nodes;
	board->monitors = monitors;
}

void
board_post(void)
{
	worker_post_notice(&(WorkerNotice){.board = dsm_segment_handle(segment)});
	if (replaced)
		dsm_detach(replaced);
	replaced = NULL;
}

void
board_put_health(int place, const NodeHealth *health)
{
	Board *board = dsm_segment_address(segment);

	SpinLockAcquire(&board->mutex);
	board->health[place] = *health;
	SpinLockRelease(&board->mutex);
}

void
board_put_answer(int place, const Answer *answer)
{
	Board *board = dsm_segment_address(segment);

	SpinLockAcquire(&board->mutex);
	answers_of(board)[place] = *answer;
	SpinLockRelease(&board->mutex);
}

static Board *
posted_board(void)
{
	dsm_handle tried = DSM_HANDLE_INVALID;
	WorkerNotice notice;

	/* A board that is gone by the time we attach has been replaced by a newer one. */
	while (worker_read_notice(WORKER_COORDINATOR, &notice) && notice.board != tried)
	{
		if (segment && dsm_segment_handle(segment) != notice.board)
		{
			dsm_detach(segment);
			segment = NULL;
		}
		if (!segment && notice.board != DSM_HANDLE_INVALID)
		{
			segment = dsm_attach(notice.board);
			if (segment)
				dsm_pin_mapping(segment);
		}
		if (segment)
			return dsm_segment_address(segment);
		tried = notice.board;
	}
	return NULL;
}

bool
board_is_posted(void)
{
	return posted_board() != NULL;
}

bool
board_get_health(int64 node, NodeHealth *health)
{
	Board *board = posted_board();

	for (int place = 0; board && place < board->nodes; place++)
		if (board->health[place].node == node)
		{
			SpinLockAcquire(&board->mutex);
			*health = board->health[place];
			SpinLockRelease(&board->mutex);
			return true;
		}
	return false;
}

static int
compare_to_answer(const void *monitor, const void *answer)
{
	int64 left = *(const int64 *) monitor;
	int64 right = ((const Answer *) answer)->monitor;

	return (left > right) - (left < right);
}

bool
board_get_answer(int64 monitor, Answer *answer)
{
	Board *board = posted_board();
	const Answer *found = board ? bsearch(&monitor, answers_of(board), board->monitors,
										  sizeof *found, compare_to_answer)
								: NULL;

	if (!found)
		return false;
	SpinLockAcquire(&board->mutex);
	*answer = *found;
	SpinLockRelease(&board->mutex);
	return true;
}
