/* The summaries that this database keeps as a node. */
#ifndef GMSKETCH_SUMMARY_H
#define GMSKETCH_SUMMARY_H

#include "postgres.h"

#include "catalog/spec.h"

/*
 * What a spec's names meant when they were last looked up. A name that means nothing any more
 * falls back on this, which is how a summary follows a rename.
 */
typedef struct Binding
{
	Oid relid;
	List *other_shards; /* they are read through relid's columns of the same names */
	bool confirmed;		/* false until the janitor first binds the summary */
	List *column_names;
	List *column_numbers;
	List *function_owners; /* the other roles whose code the author agreed to run */
} Binding;

typedef struct Summary
{
	uint64 id;
	Oid author;
	Spec *spec;
	Binding binding;
	GmsBuffer edges;	   /* of a histogram, from edges_encode; empty until chosen */
	TransactionId version; /* of its stored row; invalid if it is not stored */
	TimestampTz moment;	   /* where a request wants its window to end; 0 for the node's present */
} Summary;

/* The stored summary for this spec, or else a new one that is not stored. */
extern Summary *summary_for(Spec *spec, Oid author);

/* A stored summary that counts the same rows into the same sketch, or NULL. */
extern Summary *summary_with_other_pins(const Spec *spec, Oid author);

/* Reads what spec_put_authored wrote. Unless that is trusted, the author is the current user. */
extern Summary *summary_get(GmsReader *in, bool trusted, uint64 *handle);

extern List *summaries_load(void);
extern List *summaries_bound_to(const List *relids);

/* Returns NULL if none in the list has this id. */
extern Summary *summaries_find(const List *summaries, uint64 id);

/* Both need LOCK_SUMMARIES. */
extern void summary_store(const Summary *summary);
extern void summary_delete(uint64 id);

#endif
