/* Creating a pattern: its stream and its monitor. */
#include "postgres.h"

#include "miscadmin.h"

#include "catalog/access.h"
#include "catalog/pattern.h"
#include "coordinator/checks.h"
#include "coordinator/commands.h"
#include "core/pattern/monitor.h"
#include "support/random_id.h"

PG_FUNCTION_INFO_V1(gmsketch_monitor_pattern);
Datum
gmsketch_monitor_pattern(PG_FUNCTION_ARGS)
{
	char *name = required_text(fcinfo, 0, "name");
	char *partition_by = optional_text(fcinfo, 6, "partition_by");
	StreamDefinition stream = {.name = name, .id = random_id(), .owner = GetUserId()};

	stream.spec = (Spec){.kind = SUMMARY_EVENTS,
						 .stream = stream.id,
						 .generation = random_id(),
						 .relation = required_text(fcinfo, 1, "relation"),
						 .key = partition_by ? partition_by : UNPARTITIONED_KEY,
						 .filter = optional_text(fcinfo, 5, "filter"),
						 .settings = spec_current_settings(),
						 .shape = {1, 1},
						 .pattern = list_make3(required_text(fcinfo, 2, "pattern"),
											   required_text(fcinfo, 3, "type_column"),
											   required_text(fcinfo, 4, "time_column"))};
	(void) pattern_compile(&stream.spec);

	definitions_lock("monitor_pattern()");
	check_new_name(TABLE_MONITOR, name);
	check_new_name(TABLE_STREAM, name);
	choose_nodes(&stream, fcinfo, 7);
	check_new_stream(&stream);
	stream_store(&stream);
	monitor_store(&(MonitorDefinition){.name = name,
									   .id = random_id(),
									   .owner = stream.owner,
									   .kind = MONITOR_PATTERN,
									   .streams = list_make1(name),
									   .protocol = GMS_PATTERN_PROTOCOL});
	PG_RETURN_VOID();
}
