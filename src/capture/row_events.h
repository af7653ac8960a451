/*
 * Turning a row into a pattern's event. The expression's weight is one more than the event's type,
 * or NULL if the pattern has no such type. Its event_fields are the time and, if needed, the
 * amount.
 */
#ifndef GMSKETCH_ROW_EVENTS_H
#define GMSKETCH_ROW_EVENTS_H

#include "postgres.h"

#include "nodes/execnodes.h"

#include "capture/delta.h"
#include "capture/expression.h"

typedef struct RowEvents RowEvents;

typedef List *(*ClauseParser)(Expression *expression, const char *role, const char *text, Oid type);

extern void row_events_parse(Expression *expression, ClauseParser parse);

/* `fields` are the event_fields, once planned. */
extern RowEvents *row_events_create(const Expression *expression, const List *fields);

/* Takes the row's key and weight. Changes the delta only once nothing can fail any more. */
extern void row_events_add(const RowEvents *events, ExprContext *row, GmsUpdate update, int sign,
						   Delta *delta);

#endif
