/* A node's connection options, kept as a foreign server and its owner's user mapping. */
#ifndef GMSKETCH_SERVER_H
#define GMSKETCH_SERVER_H

#include "postgres.h"

#include "foreign/foreign.h"

#include "catalog/definitions.h"
#include "compat.h"

typedef struct ServerOptions
{
	List *options; /* of DefElem */
	bool trusted;  /* it is a superuser's, or one has excused it from a password */
} ServerOptions;

/* Returns the new server's name. */
extern char *server_create(const char *node_name, int64 node_id, const char *conninfo);

/* Raises an error unless the caller may make a node of this server of postgres_fdw's. */
extern void server_check_borrowing(const ForeignServer *server);

/* Neither minds if the server is gone. A borrowed one is not dropped. */
extern void server_check_ownership(const NodeDefinition *node);
extern void server_drop(const NodeDefinition *node);

/* Raises an error if an untrusted owner could borrow this server's own credentials with them. */
extern ServerOptions server_options(const NodeDefinition *node);

/* Returns NULL if it is not set. */
extern const char *server_option(const ServerOptions *server, const char *name);

[[noreturn]] extern void server_report_missing_password(void);

extern bool server_is_visible(const NodeDefinition *node);

#endif
