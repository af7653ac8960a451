/* A summary's SQL text, parsed against the catalogs. Nothing here locks the user's table. */
#ifndef GMSKETCH_EXPRESSION_H
#define GMSKETCH_EXPRESSION_H

#include "postgres.h"

#include "access/attnum.h"
#include "nodes/primnodes.h"

#include "capture/summary.h"
#include "type/key.h"
#include "type/key_order.h"

/* The trees' Vars number the entries of `columns`, so one parse serves every leaf of a table. */
typedef struct Expression
{
	const Summary *summary;
	Binding binding; /* what the names mean now */
	List *columns;	 /* Vars, numbered as in the table itself */
	List *keys;
	List *sample_widths; /* of a statistic; see capture/formula_parse.h */

	Expr *filter; /* these four may be NULL */
	Expr *weight;
	Expr *time;
	Expr *within_bounds;
	const KeyOrder *order; /* of the key, if the summary is a histogram */
	List *event_fields;	   /* of a pattern; see capture/row_events.h */
	const char *family;
	List *functions;		/* all that the trees call */
	bool uses_user_objects; /* its meaning rests on more than built-in objects and the table */
	uint64 digest;			/* changes when its meaning may have */
} Expression;

/* Between these two, code runs with the author's rights alone and, if asked, with their settings.
 */
typedef struct AuthorScope
{
	Oid outer_user;
	int outer_context;
	int guc_level;
} AuthorScope;

extern AuthorScope author_enter(const Summary *summary, bool with_settings);
extern void author_leave(AuthorScope scope);

/* The table of this name, which is the spec's relation or one of its shards; or else the one that
 * last had that name; invalid if neither. */
extern Oid summary_find_table(const Summary *summary, const char *name);

/* Raises an error if the text does not make a fit key, filter and weight for this table. */
extern Expression *expression_parse(const Summary *summary, Oid relid);

/* One piece of text, against `binding.relid`. Only the role "key" may be a list. */
extern List *parse_clause(Expression *expression, const char *role, const char *text, Oid type);

extern KeyHasher *expression_create_hasher(const Expression *expression);

/* Do the names mean what the summary's stored binding says? */
extern bool expression_is_bound(const Expression *expression);

#endif
