/* What makes a parsed key, filter or weight fit to be kept up to date, and safe to run. */
#ifndef GMSKETCH_EXPRESSION_CHECKS_H
#define GMSKETCH_EXPRESSION_CHECKS_H

#include "capture/expression.h"

/* A row must count the same when it is deleted as when it was inserted. `text` may be NULL. */
extern void check_is_immutable(Node *tree, const char *role, const char *text);
extern void check_is_fixed_value(Oid type, const char *literal);

/* Fills in what the trees depend on, and refuses code that their author never agreed to run. */
extern void note_dependencies(Expression *expression);

/* Both are for trees that have been through the planner. */
extern bool tree_can_fail(Node *tree);
extern bool tree_reads_settings(Node *tree);

/* Raises an error unless the author may read the table's rows and add a trigger to it. */
extern void check_author_rights(const Expression *expression);

#endif
