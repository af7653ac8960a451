/* Creating a statistic: its stream and its monitor. */
#include "postgres.h"

#include "catalog/access.h"
#include "catalog/statistic.h"
#include "coordinator/checks.h"
#include "coordinator/commands.h"
#include "support/random_id.h"

PG_FUNCTION_INFO_V1(gmsketch_monitor_statistic);
Datum
gmsketch_monitor_statistic(PG_FUNCTION_ARGS)
{
	MonitorDefinition monitor = begin_monitor(fcinfo, "monitor_statistic()", MONITOR_STATISTIC, 3);
	StreamDefinition stream = {.name = monitor.name, .id = random_id(), .owner = monitor.owner};

	stream.spec = (Spec){.kind = SUMMARY_STATISTIC,
						 .stream = stream.id,
						 .generation = random_id(),
						 .relation = required_text(fcinfo, 1, "relation"),
						 .key = required_text(fcinfo, 2, "formula"),
						 .filter = optional_text(fcinfo, 5, "filter"),
						 .settings = spec_current_settings(),
						 .shape = {1, 1}};
	choose_nodes(&stream, fcinfo, 6);
	choose_window(&stream.spec, fcinfo, 7);
	check_new_name(TABLE_STREAM, stream.name);
	check_new_stream(&stream);
	statistic_complete_spec(&stream);
	stream_store(&stream);
	monitor.streams = list_make1(stream.name);
	return finish_monitor(&monitor, &stream);
}
