#include "capture/plan.h"

#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "catalog/store.h"
#include "support/guard.h"

static HTAB *plans;
static CapturePlan *last_used;
static Oid summary_table;
static bool any_invalid;

/* The plan being built; an invalidation that arrives meanwhile must not be missed. */
static CapturePlan building;

typedef struct Compilation
{
	const Summary *summary;
	Capture *capture;
} Compilation;

static void
invalidate_all(bool only_user_objects)
{
	HASH_SEQ_STATUS scan;
	CapturePlan *plan;

	hash_seq_init(&scan, plans);
	while ((plan = hash_seq_search(&scan)) != NULL)
		if (!only_user_objects || plan->uses_user_objects)
		{
			plan->valid = false;
			any_invalid = true;
		}
	building.valid = false;
}

static void
notice_table_change(Datum arg, Oid relid)
{
	CapturePlan *plan = hash_search(plans, &relid, HASH_FIND, NULL);

	if (!OidIsValid(relid) || relid == summary_table)
		invalidate_all(false);
	if (relid == building.leaf)
		building.valid = false;
	if (plan)
	{
		plan->valid = false;
		any_invalid = true;
	}
}

static void
notice_object_change(Datum arg, int cache, uint32 hash)
{
	invalidate_all(true);
}

static void
create_cache(void)
{
	HASHCTL control = {.keysize = sizeof(Oid), .entrysize = sizeof(CapturePlan)};

	plans = hash_create("gmsketch plans", 16, &control, HASH_ELEM | HASH_BLOBS);
	CacheRegisterRelcacheCallback(notice_table_change, 0);
	CacheRegisterSyscacheCallback(PROCOID, notice_object_change, 0);
	CacheRegisterSyscacheCallback(TYPEOID, notice_object_change, 0);
	CacheRegisterSyscacheCallback(ENUMOID, notice_object_change, 0);
}

static void
drop_plan(CapturePlan *plan)
{
	for (int i = 0; i < plan->count; i++)
		buffer_release_capture(&plan->captures[i]);
	MemoryContextDelete(plan->context);
	hash_search(plans, &plan->leaf, HASH_REMOVE, NULL);
}

/* Releasing a capture runs a subtransaction, which may end a hash scan; so list them first. */
static void
drop_invalid_plans(void)
{
	List *invalid = NIL;
	HASH_SEQ_STATUS scan;
	CapturePlan *plan;
	ListCell *cell;

	hash_seq_init(&scan, plans);
	while ((plan = hash_seq_search(&scan)) != NULL)
		if (!plan->valid)
			invalid = lappend(invalid, plan);
	any_invalid = false;
	foreach(cell, invalid)
		drop_plan(lfirst(cell));
}

static void
compile_capture(void *arg)
{
	const Summary *summary = ((Compilation *) arg)->summary;
	Capture *capture = ((Compilation *) arg)->capture;
	Expression *expression = expression_parse(summary, summary->binding.relid);
	Leaf leaf = leaf_inspect(capture->key.leaf, expression);
	Size size = list_length(expression->columns) * sizeof(AttrNumber);

	building.uses_user_objects |= expression->uses_user_objects;
	if (!expression_is_bound(expression))
		return;
	MemoryContextSwitchTo(building.context);
	capture->stamp = leaf.stamp;
	capture->column_count = list_length(expression->columns);
	capture->columns = memcpy(palloc(size), leaf.columns, size);
	capture->evaluator = evaluator_create(expression);
}

/* The caller's context, which lasts for one row, takes the garbage and any half-built plan. */
static void
build_plan(Oid leaf)
{
	List *summaries;

	building = (CapturePlan){.leaf = leaf, .valid = true};
	building.context =
		AllocSetContextCreate(CurrentMemoryContext, "gmsketch plan", ALLOCSET_SMALL_SIZES);
	summary_table = store_relid(TABLE_SUMMARY);
	memcpy(building.triggers, leaf_triggers(leaf).oids, sizeof building.triggers);
	summaries = summaries_bound_to(leaf_lineage(leaf));
	building.count = list_length(summaries);
	building.captures = MemoryContextAllocZero(building.context, building.count * sizeof(Capture));

	for (int i = 0; i < building.count; i++)
	{
		Compilation compilation = {list_nth(summaries, i), &building.captures[i]};

		compilation.capture->key = (TallyKey){compilation.summary->id, leaf};
		if (run_guarded(compile_capture, &compilation))
			building.uses_user_objects = true;
	}
}

static pg_noinline CapturePlan *
find_or_build(Oid leaf)
{
	CapturePlan *plan;

	last_used = NULL;
	if (!plans)
		create_cache();
	if (any_invalid)
		drop_invalid_plans();
	plan = hash_search(plans, &leaf, HASH_FIND, NULL);
	if (plan && plan->valid)
		return plan;
	if (plan)
		drop_plan(plan);

	build_plan(leaf);
	plan = hash_search(plans, &leaf, HASH_ENTER, NULL);
	*plan = building;
	MemoryContextSetParent(plan->context, CacheMemoryContext);
	return plan;
}

const CapturePlan *
plan_for(Oid leaf)
{
	if (unlikely(!last_used || last_used->leaf != leaf || !last_used->valid))
		last_used = find_or_build(leaf);
	return last_used;
}

const CapturePlan *
plan_if_cached(Oid leaf)
{
	const CapturePlan *plan = last_used;

	if (plans && (!plan || plan->leaf != leaf))
		plan = hash_search(plans, &leaf, HASH_FIND, NULL);
	return plan && plan->valid ? plan : NULL;
}
