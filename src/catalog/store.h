/*
 * Reading and writing the extension's own tables.
 *
 * Rows go straight to the heap, marked so that logical decoding passes over them: a publication
 * FOR ALL TABLES must not send them to a subscriber that has no such tables. A change is a delete
 * and an insert. Nothing here checks privileges, and writers of one table exclude each other with a
 * lock from support/locks.h, or are the only ones.
 */
#ifndef GMSKETCH_STORE_H
#define GMSKETCH_STORE_H

#include "postgres.h"

#include "access/genam.h"
#include "utils/rel.h"

#include "catalog/row.h"

#define LOG_SEGMENTS 4

typedef enum StoreTable
{
	TABLE_NODE,
	TABLE_STREAM,
	TABLE_MONITOR,
	TABLE_ALERT,
	TABLE_POLL,
	TABLE_ANSWER,
	TABLE_HISTORY_POINT,
	TABLE_ALERT_STATE,
	TABLE_ALERT_CHANGE,
	TABLE_PATTERN_REPORT,
	TABLE_STREAM_STATE,
	TABLE_PIN_SET,
	TABLE_CONTRIBUTION,
	TABLE_SUMMARY,
	TABLE_SEAT,
	TABLE_CLAIM,
	TABLE_RELAYED_SHARES,
	TABLE_CHECKPOINT,
	TABLE_CRASH_WITNESS,
	TABLE_FIRST_LOG_SEGMENT,
	STORE_TABLES = TABLE_FIRST_LOG_SEGMENT + LOG_SEGMENTS
} StoreTable;

typedef struct StoreScan
{
	Relation relation;
	Snapshot snapshot;
	SysScanDesc scan;
	HeapTuple tuple;
	StoreRow row;
} StoreScan;

/* The extension's schema; invalid if the extension is not installed in this database. */
extern Oid store_namespace(void);

/* Raises an error unless the installed SQL objects are the ones that this library was built for. */
extern void store_check_version(void);

extern Oid store_relid(StoreTable table);

/* Is this one of the tables? Reads no catalog, so an invalidation callback may ask. */
extern bool store_owns(Oid relid);

/* Rises whenever a transaction that called store_announce_change for the table commits. */
extern uint64 store_generation(StoreTable table);
extern void store_announce_change(StoreTable table);

/* With no snapshot, a scan sees all that has committed, whatever the isolation level. */
extern void store_begin(StoreScan *scan, StoreTable table, Snapshot snapshot);
/* Scans the row with this primary key, which is the first column. */
extern void store_begin_at(StoreScan *scan, StoreTable table, Datum key);
extern bool store_next(StoreScan *scan);
extern void store_delete_current(StoreScan *scan);
extern void store_end(StoreScan *scan);

extern void store_insert(StoreTable table, StoreRow *row);
extern void store_delete_at(StoreTable table, Datum key);

#endif
