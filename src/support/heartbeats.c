#include "support/heartbeats.h"

#include "support/clock.h"

#define INTERVAL_MS 500

static struct
{
	void (*beat)(void *arg);
	void *arg;
	Milliseconds due;
} keeper;

void
heartbeats_begin(void (*beat)(void *arg), void *arg)
{
	keeper.beat = beat;
	keeper.arg = arg;
}

void
heartbeats_keep_up(void)
{
	if (keeper.beat && clock_is_due(&keeper.due, INTERVAL_MS))
		keeper.beat(keeper.arg);
}
