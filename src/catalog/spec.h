/* A spec says what a node is to count. The count itself is a summary: a vector that rows add to. */
#ifndef GMSKETCH_SPEC_H
#define GMSKETCH_SPEC_H

#include "postgres.h"

#include "nodes/pg_list.h"

#include "catalog/window.h"
#include "core/bytes.h"
#include "core/pins.h"

#define MAX_SQL_TEXT_BYTES 65536
#define HISTOGRAM_WIDTH 8192

typedef enum SummaryKind
{
	SUMMARY_SKETCH,
	SUMMARY_STATISTIC, /* the sums that its key, a formula, needs; see catalog/statistic.h */
	SUMMARY_EVENTS,	   /* no vector, but the events of a pattern; see catalog/pattern.h */
	SUMMARY_RANGE,	   /* only the total weight of the rows whose key is within the bounds */
	SUMMARY_HISTOGRAM  /* the rows in each bucket of the node's own edges; see capture/edges.h */
} SummaryKind;

typedef struct Bound
{
	char *value; /* NULL for an open end */
	char *type;	 /* in pg_catalog; NULL to read the value as the key's own type */
} Bound;

typedef struct Spec
{
	SummaryKind kind;
	int64 stream;
	int64 generation; /* a new one makes a new summary, counted afresh */
	char *relation;
	List *shards; /* the names of the tables that hold the relation's rows here, if not its own */
	char *key;
	char *filter;
	char *weight;
	char *program;	/* the key family that a statistic must have; NULL while that is being asked */
	List *settings; /* the author's search_path and so on, which give the SQL text its meaning */
	GmsShape shape;
	int64 seed;
	GmsPins pins; /* only a sketch has them; they change how it is kept, not what readers see */
	Bound low;
	Bound high;
	char *time_column; /* NULL if there is no window */
	Window window;
	List *pattern; /* for SUMMARY_EVENTS: a text for each PatternField */
} Spec;

extern void spec_put(GmsBuffer *out, const Spec *spec);
extern Spec *spec_get(GmsReader *in);

/* As it is sent to a node. The author is invalid except for the local one. */
extern void spec_put_authored(GmsBuffer *out, const Spec *spec, Oid author);

/* Equal specs of one author share a summary, and nobody can craft the id of another's. */
extern uint64 spec_id(const Spec *spec, Oid author);

/* The shape of the summary's sketch, with its pins, which is 0 by 0 if it has none. */
extern GmsShape spec_sketch_shape(const Spec *spec);
/* The shape of the vector that protocols and readers see. */
extern GmsShape spec_vector_shape(const Spec *spec);

static inline GmsPins
spec_pins(const Spec *spec)
{
	return spec->kind == SUMMARY_SKETCH ? spec->pins : (GmsPins) {0};
}

extern List *spec_current_settings(void);
/* Both return a level for AtEOXact_GUC. The second makes values print alike everywhere. */
extern int spec_apply_settings(const Spec *spec);
extern int spec_apply_portable_output(void);

#endif
