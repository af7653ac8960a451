#include "coordinator/server.h"

#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_foreign_server.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "libpq-fe.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/acl.h"
#include "utils/builtins.h"

#include "catalog/access.h"
#include "catalog/shards.h"
#include "compat.h"

static const char *const credentials[] = {"user",
										  "password",
										  "sslpassword",
										  "oauth_client_secret",
										  "scram_client_key",
										  "scram_server_key"};

/* These would act with the files or identity of the operating system's postgres user. */
static const char *const privileged_options[] = {
	"passfile", "service", "sslcert", "sslkey", "sslkeylogfile", "gssdelegation", "oauth_issuer"};

static bool
is_among(const char *name, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

static List *
parse_conninfo(const char *conninfo)
{
	char *problem = NULL;
	PQconninfoOption *parsed = PQconninfoParse(conninfo, &problem);
	List *options = NIL;

	if (!parsed)
	{
		char *message = pchomp(problem ? problem : "out of memory");

		PQfreemem(problem);
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("invalid connection string: %s", message));
	}
	for (const PQconninfoOption *option = parsed; option->keyword; option++)
		if (option->val)
			options = lappend(options, makeDefElem(pstrdup(option->keyword),
												   (Node *) makeString(pstrdup(option->val)), -1));
	PQconninfoFree(parsed);
	return options;
}

char *
server_create(const char *node_name, int64 node_id, const char *conninfo)
{
	CreateForeignServerStmt *server = makeNode(CreateForeignServerStmt);
	CreateUserMappingStmt *mapping = makeNode(CreateUserMappingStmt);
	char *name = psprintf("gmsketch_%s", node_name);
	ListCell *cell;

	if (strlen(name) >= NAMEDATALEN || OidIsValid(get_foreign_server_oid(name, true)))
		name = psprintf("gmsketch_" INT64_FORMAT, node_id);
	foreach(cell, parse_conninfo(conninfo))
	{
		DefElem *option = lfirst(cell);

		if (is_among(option->defname, credentials, lengthof(credentials)))
			mapping->options = lappend(mapping->options, option);
		else
			server->options = lappend(server->options, option);
	}

	server->servername = mapping->servername = name;
	server->fdwname = "gmsketch";
	CreateForeignServer(server);
	CommandCounterIncrement();
	mapping->user = makeNode(RoleSpec);
	mapping->user->roletype = ROLESPEC_CURRENT_USER;
	CreateUserMapping(mapping);
	CommandCounterIncrement();
	return name;
}

void
server_check_borrowing(const ForeignServer *server)
{
	Datum wrapper = CStringGetTextDatum("gmsketch");

	if (!DatumGetBool(DirectFunctionCall2(has_foreign_data_wrapper_privilege_name, wrapper,
										  CStringGetTextDatum("USAGE"))))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FDW, "gmsketch");
	if (object_aclcheck(ForeignServerRelationId, server->serverid, GetUserId(), ACL_USAGE) !=
		ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FOREIGN_SERVER, server->servername);
}

static Oid
node_owner(const NodeDefinition *node, const ForeignServer *server)
{
	return OidIsValid(node->borrower) ? node->borrower : server->owner;
}

void
server_check_ownership(const NodeDefinition *node)
{
	const ForeignServer *server = GetForeignServerByName(node->server, true);

	check_ownership(server ? node_owner(node, server) : BOOTSTRAP_SUPERUSERID, "node", node->name);
}

void
server_drop(const NodeDefinition *node)
{
	ObjectAddress server = {ForeignServerRelationId, get_foreign_server_oid(node->server, true), 0};

	if (OidIsValid(server.objectId) && !OidIsValid(node->borrower))
		performDeletion(&server, DROP_CASCADE, PERFORM_DELETION_QUIETLY);
}

const char *
server_option(const ServerOptions *server, const char *name)
{
	const char *value = NULL;
	ListCell *cell;

	foreach(cell, server->options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, name) == 0)
			value = defGetString(lfirst(cell));
	return value && value[0] != '\0' ? value : NULL;
}

void
server_report_missing_password(void)
{
	ereport(ERROR, errcode(ERRCODE_S_R_E_PROHIBITED_SQL_STATEMENT_ATTEMPTED),
			errmsg("password is required"),
			errhint("Unless a superuser owns the node, its connection string must give a password, "
					"and the node must ask for it."));
}

/*
 * Keeps those that are libpq's, except for the application name. postgres_fdw lets only a superuser
 * turn off password_required.
 */
static void
adapt_borrowed_options(ServerOptions *server)
{
	ListCell *cell;

	foreach(cell, server->options)
	{
		DefElem *option = lfirst(cell);
		PQconninfoOption *known = PQconninfoParse(psprintf("%s=''", option->defname), NULL);

		if (strcmp(option->defname, "password_required") == 0)
			server->trusted |= !defGetBoolean(option);
		if (!known || strcmp(option->defname, "application_name") == 0)
			server->options = foreach_delete_current(server->options, cell);
		PQconninfoFree(known);
	}
}

ServerOptions
server_options(const NodeDefinition *node)
{
	const ForeignServer *server = GetForeignServerByName(node->server, false);
	Oid owner = node_owner(node, server);
	ServerOptions result = {
		list_concat_copy(server->options, GetUserMapping(owner, server->serverid)->options),
		superuser_arg(owner) && superuser_arg(server->owner)};

	if (OidIsValid(node->borrower) && server_is_postgres_fdw(server))
		adapt_borrowed_options(&result);
	if (result.trusted)
		return result;
	if (!server_option(&result, "password"))
		server_report_missing_password();
	for (size_t i = 0; i < lengthof(privileged_options); i++)
		if (server_option(&result, privileged_options[i]))
			ereport(
				ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("only a superuser's node may use the option \"%s\"", privileged_options[i]));
	return result;
}

bool
server_is_visible(const NodeDefinition *node)
{
	Oid server = node->server ? get_foreign_server_oid(node->server, true) : InvalidOid;

	return !node->server || has_privs_of_role(GetUserId(), ROLE_PG_MONITOR) ||
		   (OidIsValid(server) && object_aclcheck(ForeignServerRelationId, server, GetUserId(),
												  ACL_USAGE) == ACLCHECK_OK);
}
