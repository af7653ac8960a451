#include "support/waits.h"

#include "utils/wait_event.h"

uint32
wait_event(WaitKind kind)
{
#if PG_VERSION_NUM >= 170000
	static const char *const names[] = {
		[WAIT_COORDINATOR] = "GmsketchCoordinatorMain", [WAIT_FIRST_COUNT] = "GmsketchFirstCount",
		[WAIT_JANITOR] = "GmsketchJanitorRetry",		[WAIT_NODE_REPLY] = "GmsketchNodeReply",
		[WAIT_NODE_SERVE] = "GmsketchNodeMain",			[WAIT_WORKER_SLOT] = "GmsketchWorkerSlot"};
	static uint32 events[lengthof(names)];

	if (events[kind] == 0)
		events[kind] = WaitEventExtensionNew(names[kind]);
	return events[kind];
#else
	return PG_WAIT_EXTENSION;
#endif
}
