#include "node/survey.h"

#include "access/transam.h"
#include "catalog/pg_class.h"
#include "utils/lsyscache.h"

#include "capture/counter.h"
#include "capture/expression_checks.h"
#include "catalog/store.h"
#include "support/guard.h"
#include "support/heartbeats.h"

static Oid
find_table(const Summary *summary, const char *name)
{
	Oid relid = summary_find_table(summary, name);

	if (!OidIsValid(relid))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"%s\" does not exist", name));
	if (relid < FirstNormalObjectId || get_rel_persistence(relid) == RELPERSISTENCE_TEMP ||
		get_rel_namespace(relid) == store_namespace())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot watch \"%s\", which is a system or temporary table", name));
	return relid;
}

static bool
stores_rows(Oid relid)
{
	char kind = get_rel_relkind(relid);

	if (kind == '\0')
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE), errmsg("a table was just dropped"));
	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot watch \"%s\", which is not a table", get_rel_name(relid)),
				errdetail("Only the rows of ordinary tables and their partitions can be counted."),
				kind == RELKIND_FOREIGN_TABLE
					? errhint("If it is a shard, call gmsketch.add_nodes_from on its parent.")
					: 0);

	/* A temporary child's rows show only in its own session. */
	return kind == RELKIND_RELATION && get_rel_persistence(relid) != RELPERSISTENCE_TEMP;
}

static void
check_triggers(const Leaf *leaf)
{
	if (leaf->triggers == TRIGGERS_DISABLED)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("gmsketch's triggers on table \"%s\" are disabled", get_rel_name(leaf->relid)),
			errhint("Enable them, and the stream rebuilds by itself."));
	if (leaf->triggers == TRIGGERS_IMITATED)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("another trigger on table \"%s\" calls gmsketch's capture functions",
					   get_rel_name(leaf->relid)),
				errhint("Drop it, and the stream rebuilds by itself."));
}

static void
check_shard(const Expression *first, Oid shard)
{
	ListCell *cell;

	foreach(cell, first->columns)
	{
		const Var *column = lfirst(cell);
		char *name = get_attname(first->binding.relid, column->varattno, false);

		if (get_atttype(shard, get_attnum(shard, name)) != column->vartype)
			ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
					errmsg("shards \"%s\" and \"%s\" differ in column \"%s\"",
						   get_rel_name(first->binding.relid), get_rel_name(shard), name));
	}
	check_author_rights(expression_parse(first->summary, shard));
}

static List *
find_tables(const Summary *summary)
{
	const Spec *spec = summary->spec;
	List *relids = NIL;
	ListCell *name;

	foreach(name, spec->shards ? spec->shards : list_make1(spec->relation))
		relids = lappend_oid(relids, find_table(summary, lfirst(name)));
	return relids;
}

static void
fill_in(void *arg)
{
	Survey *survey = arg;
	List *roots = find_tables(survey->summary);
	Oid relid = linitial_oid(roots);
	Expression *expression;
	List *leaves = NIL;
	ListCell *cell;

	survey->tables = table_trees(roots);
	foreach(cell, roots)
		(void) stores_rows(lfirst_oid(cell));
	expression = expression_parse(survey->summary, relid);
	expression->binding.other_shards = list_copy_tail(roots, 1);
	check_author_rights(expression);
	foreach(cell, expression->binding.other_shards)
		check_shard(expression, lfirst_oid(cell));
	(void) evaluator_create(expression);

	foreach(cell, survey->tables)
		if (stores_rows(lfirst_oid(cell)))
		{
			Leaf *leaf = palloc(sizeof *leaf);

			*leaf = leaf_inspect(lfirst_oid(cell), expression);
			check_triggers(leaf);
			leaves = lappend(leaves, leaf);
		}
	survey->expression = expression;
	survey->leaves = leaves;
}

static Survey *
blank_survey(Summary *summary)
{
	Survey *survey = palloc0(sizeof *survey);

	survey->summary = summary;
	return survey;
}

Survey *
survey_strictly(Summary *summary)
{
	Survey *survey = blank_survey(summary);

	fill_in(survey);
	return survey;
}

Survey *
survey_leniently(Summary *summary)
{
	Survey *survey = blank_survey(summary);

	heartbeats_keep_up();
	survey->problem = run_guarded(fill_in, survey);
	return survey;
}

bool
survey_lacks_table(const Survey *survey)
{
	ListCell *cell;

	foreach(cell, survey->tables)
		if (get_rel_relkind(lfirst_oid(cell)) == RELKIND_RELATION)
			return false;
	return error_is_lack_of_table(survey->problem) && !OidIsValid(survey->summary->binding.relid);
}

bool
survey_was_overtaken(const Survey *survey)
{
	return survey->problem && (survey->problem->sqlerrcode == ERRCODE_OBJECT_IN_USE ||
							   survey->problem->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE);
}
