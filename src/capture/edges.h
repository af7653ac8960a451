/*
 * A histogram's edges: values of the key in rising order, which each node chooses for itself.
 *
 * Bucket 2i + 1 holds the keys that equal edge i, so a dominant value blurs nothing. Bucket 2i is a
 * gap: it holds the keys between edge i - 1 and edge i. The first and last gaps have no outer end.
 * Any edges make a true histogram; they only decide how sharp it is.
 *
 * The buckets are kept as a sketch of one row, so the log, checkpoints and windows serve them as
 * they are. The edges are in the summary's row, whose version is part of every stamp; so storing
 * new ones has the rows counted again.
 */
#ifndef GMSKETCH_EDGES_H
#define GMSKETCH_EDGES_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "capture/expression.h"
#include "type/key_part.h"

#define MAX_EDGES (HISTOGRAM_WIDTH / 2 - 1)

typedef struct Edges
{
	const KeyOrder *order;
	int count;
	OrderedKey *values;
} Edges;

typedef struct Tenure
{
	TimestampTz chosen_at;
	int64 rest_ms; /* how long edges are kept, however badly they fit */
} Tenure;

/* Raises an error unless a histogram can count the expression's keys. */
extern const KeyOrder *histogram_order(const Expression *expression);

/* Of the expression's summary. Both are zero if none were chosen for the key's present type. */
extern Edges edges_of(const Expression *expression);
extern Tenure edges_tenure(const Expression *expression);

extern GmsBuffer edges_encode(const Edges *edges, Tenure tenure);

extern int edges_bucket(const Edges *edges, OrderedKey key);

/* Hashes a key so that it adds to its bucket's counter. */
extern KeyHasher *edges_create_hasher(Edges edges);

#endif
