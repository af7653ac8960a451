/* Steps of creating streams and monitors, which other commands take too. */
#ifndef GMSKETCH_COMMANDS_H
#define GMSKETCH_COMMANDS_H

#include "catalog/definitions.h"

extern void choose_window(Spec *spec, FunctionCallInfo fcinfo, int argument);
extern void check_new_stream(StreamDefinition *stream);

extern MonitorDefinition begin_monitor(FunctionCallInfo fcinfo, const char *command,
									   MonitorKind kind, int options);
extern Datum finish_monitor(const MonitorDefinition *monitor, const StreamDefinition *stream);

/* An end of a range, from an argument of any type. */
extern Bound read_bound(FunctionCallInfo fcinfo, int argument);

#endif
