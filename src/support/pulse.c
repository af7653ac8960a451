#include "support/pulse.h"

#include "access/transam.h"
#include "access/xact.h"
#include "pgstat.h"
#include "postmaster/interrupt.h"
#include "utils/guc.h"

#include "compat.h"
#include "support/clock.h"

#define IDLE_BEAT_MS 1000

static bool just_changed;

void
pulse_hurry(void)
{
	just_changed = true;
}

bool
pulse_beats(void)
{
	static uint64 last_count;
	static Milliseconds due;

	/* Read with no lock: a torn value only causes one look too many. */
	uint64 count = *(volatile uint64 *) &TransamVariables->xactCompletionCount;

	/* A transaction sends its cache invalidations after it has ended, so look once more. */
	bool beats = count != last_count || just_changed;

	just_changed = count != last_count;
	last_count = count;
	return clock_is_due(&due, IDLE_BEAT_MS) || beats;
}

void
turn_begin(void)
{
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
	SetCurrentStatementStartTimestamp();
	StartTransactionCommand();
}

void
turn_end(void)
{
	CommitTransactionCommand();
	pgstat_report_stat(false);
}
