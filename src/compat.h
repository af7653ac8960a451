/* Differences between PostgreSQL's major versions. The code uses the newest names. */
#ifndef GMSKETCH_COMPAT_H
#define GMSKETCH_COMPAT_H

#include "postgres.h"

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#else
#include "catalog/pg_proc_d.h"
#include "nodes/nodeFuncs.h"

/* These declare their callbacks with empty parentheses, which in C23 mean no arguments. */
#define expression_tree_walker(node, walker, context)                                              \
	expression_tree_walker(node, (bool (*)())(void (*)())(walker), context)
#define expression_tree_mutator(node, mutator, context)                                            \
	expression_tree_mutator(node, (Node * (*) ())(void (*)())(mutator), context)

#define RelationSetNewRelfilenumber RelationSetNewRelfilenode
#define object_aclcheck(class, object, role, mode)                                                 \
	((class) == ProcedureRelationId ? pg_proc_aclcheck(object, role, mode)                         \
									: pg_foreign_server_aclcheck(object, role, mode))
#endif

#if PG_VERSION_NUM >= 170000
#define vxid_process(vxid) ProcNumberGetProc((vxid).procNumber)
#define create_lasting_wait_set(size) CreateWaitEventSet(NULL, size)
#else
#define AmBackgroundWorkerProcess() IsBackgroundWorker
#define TransamVariables ShmemVariableCache
#define vxid_process(vxid) BackendIdGetProc((vxid).backendId)
#define create_lasting_wait_set(size) CreateWaitEventSet(TopMemoryContext, size)
#endif

/* SQL/JSON's own nodes call types' input and output functions, which no walker is shown. */
#if PG_VERSION_NUM >= 170000
#define is_sql_json(node) (IsA(node, JsonConstructorExpr) || IsA(node, JsonExpr))
#elif PG_VERSION_NUM >= 160000
#define is_sql_json(node) IsA(node, JsonConstructorExpr)
#else
#define is_sql_json(node) false
#endif

/* From version 18, a NOT NULL constraint may be one that the rows were never checked against. */
#if PG_VERSION_NUM >= 180000
#define column_is_never_null(columns, i)                                                           \
	(TupleDescCompactAttr(columns, i)->attnullability == ATTNULLABLE_VALID)
#else
#define column_is_never_null(columns, i) (TupleDescAttr(columns, i)->attnotnull)
#endif

#endif
