#include "catalog/window.h"

#include "utils/guc.h"
#include "utils/timestamp.h"

#define LATEST_DEBUG_CLOCK 1e12

static double debug_clock;

/* As extract(epoch FROM interval) has it. */
Window
window_from_interval(const Interval *interval)
{
	int64 seconds = (int64) (interval->month / MONTHS_PER_YEAR) * SECS_PER_YEAR +
					((int64) (interval->month % MONTHS_PER_YEAR) * DAYS_PER_MONTH + interval->day) *
						SECS_PER_DAY +
					interval->time / USECS_PER_SEC;
	Window window = seconds < 0 ? 0 : LONGEST_WINDOW;

	if (seconds >= 0 && seconds < LONGEST_WINDOW / USECS_PER_SEC)
		window = seconds * USECS_PER_SEC + interval->time % USECS_PER_SEC;
	if (window <= 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time_window must be a positive interval"));
	return window;
}

Pane
window_pane(Window window, TimestampTz time)
{
	int64 length = Max((window + PANES_PER_WINDOW / 2) / PANES_PER_WINDOW, 1);

	return time / length - (time % length < 0);
}

PaneSpan
window_span(Window window, TimestampTz now)
{
	return (PaneSpan){window_pane(window, now - window), window_pane(window, now)};
}

TimestampTz
window_clock(void)
{
	if (debug_clock > 0)
		return time_t_to_timestamptz((pg_time_t) debug_clock);
	return GetCurrentTimestamp();
}

void
window_define_settings(void)
{
	DefineCustomRealVariable("gmsketch.debug_window_clock",
							 "Stops the clock of sliding windows at this Unix time, for tests.",
							 "Zero uses the server's clock.", &debug_clock, 0, 0,
							 LATEST_DEBUG_CLOCK, PGC_SIGHUP, GUC_NOT_IN_SAMPLE, NULL, NULL, NULL);
}
