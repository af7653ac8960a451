/* Checks that begin the extension's SQL functions. */
#ifndef GMSKETCH_ACCESS_H
#define GMSKETCH_ACCESS_H

#include "postgres.h"

#include "fmgr.h"

/* Raises an error in a read-only transaction, and on a standby. */
extern void begin_change(const char *command);

/* May the caller see the state of something that this role owns? */
extern bool may_monitor(Oid owner);

/* Would this role connect to the server as the other does, or could it become the other? */
extern bool may_use_mapping(Oid role, Oid other, Oid server);

/* `kind` is "stream" or the like. */
extern void check_ownership(Oid owner, const char *kind, const char *name);

extern Datum required_argument(FunctionCallInfo fcinfo, int number, const char *name);
extern char *required_text(FunctionCallInfo fcinfo, int number, const char *name);
extern char *optional_text(FunctionCallInfo fcinfo, int number, const char *name);

#endif
