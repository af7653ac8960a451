/* What our processes wait for, as pg_stat_activity shows it from PostgreSQL 17. */
#ifndef GMSKETCH_WAITS_H
#define GMSKETCH_WAITS_H

#include "postgres.h"

typedef enum WaitKind
{
	WAIT_COORDINATOR,
	WAIT_FIRST_COUNT,
	WAIT_JANITOR,
	WAIT_NODE_REPLY,
	WAIT_NODE_SERVE,
	WAIT_WORKER_SLOT
} WaitKind;

extern uint32 wait_event(WaitKind kind);

#endif
