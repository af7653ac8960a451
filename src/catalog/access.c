#include "catalog/access.h"

#include "access/detoast.h"
#include "catalog/pg_authid.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "catalog/spec.h"
#include "catalog/store.h"

void
begin_change(const char *command)
{
	PreventCommandIfReadOnly(command);
	store_check_version();
}

bool
may_monitor(Oid owner)
{
	return has_privs_of_role(GetUserId(), owner) || has_privs_of_role(GetUserId(), ROLE_PG_MONITOR);
}

static bool
has_own_mapping(Oid role, Oid server)
{
	return SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(role),
								 ObjectIdGetDatum(server));
}

bool
may_use_mapping(Oid role, Oid other, Oid server)
{
	return has_privs_of_role(role, other) ||
		   (!has_own_mapping(role, server) && !has_own_mapping(other, server));
}

void
check_ownership(Oid owner, const char *kind, const char *name)
{
	if (!has_privs_of_role(GetUserId(), owner))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of %s \"%s\"", kind, name));
}

Datum
required_argument(FunctionCallInfo fcinfo, int number, const char *name)
{
	if (PG_ARGISNULL(number))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not be null", name));
	return PG_GETARG_DATUM(number);
}

char *
required_text(FunctionCallInfo fcinfo, int number, const char *name)
{
	Datum value = required_argument(fcinfo, number, name);

	if (toast_raw_datum_size(value) - VARHDRSZ > MAX_SQL_TEXT_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%s must be at most %d bytes long", name, MAX_SQL_TEXT_BYTES));
	return TextDatumGetCString(value);
}

char *
optional_text(FunctionCallInfo fcinfo, int number, const char *name)
{
	return PG_ARGISNULL(number) ? NULL : required_text(fcinfo, number, name);
}
