/* Answers that come straight from the nodes. */
#ifndef GMSKETCH_FRESH_H
#define GMSKETCH_FRESH_H

#include "catalog/definitions.h"
#include "coordinator/board.h"
#include "coordinator/calls.h"

/* One spec, summed over nodes. */
typedef struct Sum
{
	const StreamDefinition *stream;
	const Spec *spec;
	int64 *counters;
	int64 *pinned; /* the counts of the spec's pins, or NULL */
} Sum;

/* A request whose reply is that of REQUEST_READ, with more after the counters of each spec. */
typedef struct Inquiry
{
	RequestKind kind;
	int k; /* for REQUEST_KEYS */
	void (*read_rest)(void *arg, const Sum *sum, Call *call);
	void *arg;
} Inquiry;

/* The stream that this argument names, if the caller may read its counts and keys. */
extern StreamDefinition *stream_to_read(FunctionCallInfo fcinfo, int argument);

/* Fills in the counters, and raises an error if the key families differ. */
extern void fresh_sums(Sum *sums, int count, const Inquiry *inquiry);

extern Answer fresh_answer(const MonitorDefinition *monitor);

/*
 * Reads what follows a reading's counters; with no `sum`, only to skip it. Returns false if there
 * are no counts: the spec has no pins, or the node's have just changed.
 */
extern bool add_pinned_counts(int64 *sum, const Spec *spec, GmsReader *reply);

#endif
