#include "coordinator/model.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "catalog/shards.h"
#include "catalog/pin_set.h"
#include "coordinator/alert_log.h"
#include "coordinator/history.h"
#include "coordinator/hubs.h"
#include "coordinator/records.h"

/* A link, and the summaries that its node is to keep. */
typedef struct Assignment
{
	Link *link;
	List *wanted;
} Assignment;

static Link *
take_link(List **links, const NodeDefinition *node)
{
	ListCell *cell;

	foreach(cell, *links)
	{
		Link *link = lfirst(cell);

		if (link->node.id == node->id)
		{
			*links = foreach_delete_current(*links, cell);
			link->options_in_doubt = true;
			link->due = 0;
			return link;
		}
	}
	return NULL;
}

/* Returns the summary's handle, or zero if the stream may not use the node. */
static uint64
assign(Assignment *assignment, const StreamDefinition *stream, const Spec *spec)
{
	const NodeDefinition *node = &assignment->link->node;
	Wanted *wanted = palloc(sizeof *wanted);

	if (!stream_may_use(stream, node))
		return 0;
	*wanted = (Wanted){spec_on_node(stream, spec, node), stream_author_on(stream, node)};
	if (!stream->paused)
		assignment->wanted = lappend(assignment->wanted, wanted);
	return spec_id(wanted->spec, wanted->author);
}

static void
watch_stream(Model *model, const StreamDefinition *stream, Assignment *assignments)
{
	WatchedStream *watched = MemoryContextAlloc(model->context, sizeof *watched);
	MemoryContext caller;

	*watched = (WatchedStream){stream->id, stream->spec.generation,
							   MemoryContextStrdup(model->context, stream->family), NIL,
							   gms_pins_digest(stream->next_pins)};
	for (Assignment *at = assignments; at < assignments + list_length(model->links); at++)
		if (stream_covers(stream, &at->link->node))
		{
			StreamPart *part = MemoryContextAlloc(model->context, sizeof *part);

			*part = (StreamPart){at->link, assign(at, stream, &stream->spec), 0, 0};
			if (stream->next_pins.count > 0)
				part->next_handle = assign(at, stream, stream_next_spec(stream));
			if (stream->ranges)
				(void) assign(at, stream, stream_histogram(stream));
			caller = MemoryContextSwitchTo(model->context);
			watched->parts = lappend(watched->parts, part);
			MemoryContextSwitchTo(caller);
		}
	caller = MemoryContextSwitchTo(model->context);
	model->streams = lappend(model->streams, watched);
	MemoryContextSwitchTo(caller);
}

/* Returns NIL if one is missing, as it is in the middle of a restore. */
static List *
find_inputs(const MonitorDefinition *monitor, const List *streams)
{
	List *inputs = NIL;
	ListCell *name;
	ListCell *cell;

	foreach(name, monitor->streams)
		foreach(cell, streams)
			if (strcmp(((StreamDefinition *) lfirst(cell))->name, lfirst(name)) == 0)
				inputs = lappend(inputs, lfirst(cell));
	return list_length(inputs) == list_length(monitor->streams) ? inputs : NIL;
}

static TrackerPlan *
plan_tracker(const MonitorDefinition *monitor, const List *inputs, Assignment *assignments,
			 int nodes)
{
	TrackerPlan *plan = palloc0(sizeof *plan);

	plan->monitor = monitor->id;
	plan->question = monitor_question(monitor, linitial(inputs));
	plan->question.shape = gms_pinned_shape(plan->question.shape, monitor_pins(monitor, inputs));
	plan->pins = gms_pins_digest(monitor_pins(monitor, inputs));
	plan->has_weights = streams_have_weights(inputs);
	plan->parts = palloc0(nodes * sizeof(Part));
	for (Assignment *at = assignments; at < assignments + nodes; at++)
	{
		Part *part = &plan->parts[plan->part_count];

		for (int input = 0; input < list_length(inputs); input++)
		{
			const StreamDefinition *stream = list_nth(inputs, input);

			plan->generations[input] = stream->spec.generation;
			if (stream->paused)
				plan->hindrance = STATE_PAUSED;
			if (!stream_covers(stream, &at->link->node))
				continue;
			part->link = at->link;
			part->handles[input] = assign(at, stream, monitor_input(monitor, stream));
			if (part->handles[input] == 0)
				plan->hindrance = Max(plan->hindrance, STATE_BROKEN);
		}
		plan->part_count += part->link != NULL;
	}
	return plan;
}

static int
compare_plans(const ListCell *left, const ListCell *right)
{
	int64 first = ((TrackerPlan *) lfirst(left))->monitor;
	int64 second = ((TrackerPlan *) lfirst(right))->monitor;

	return (first > second) - (first < second);
}

static Tracker *
follow_plan(const TrackerPlan *plan, Tracker *old)
{
	bool seamless = old && tracker_differs_only_in_pins(old, plan);
	Answer last = {0};

	if (old && tracker_follows(old, plan))
		return old;
	if (old)
	{
		tracker_save(old);
		last = *tracker_answer(old);
		tracker_destroy(old);
	}
	else
		answer_load(plan->monitor, &last);
	return tracker_create(plan, &last, seamless && last.state == STATE_READY);
}

/* Both lists are in the order of the monitors' ids. */
static List *
follow_plans(const List *plans, const List *old)
{
	List *trackers = NIL;
	int next = 0;
	ListCell *cell;

	foreach(cell, plans)
	{
		const TrackerPlan *plan = lfirst(cell);
		Tracker *same = NULL;

		while (next < list_length(old) &&
			   tracker_answer(list_nth(old, next))->monitor < plan->monitor)
			tracker_destroy(list_nth(old, next++));
		if (next < list_length(old) &&
			tracker_answer(list_nth(old, next))->monitor == plan->monitor)
			same = list_nth(old, next++);
		trackers = lappend(trackers, follow_plan(plan, same));
	}
	while (next < list_length(old))
		tracker_destroy(list_nth(old, next++));
	return trackers;
}

static void
replace_list(List **kept, const List *list)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	list_free(*kept);
	*kept = list_copy(list);
	MemoryContextSwitchTo(caller);
}

void
model_reconcile(Model *model, const Definitions *definitions)
{
	int nodes = list_length(definitions->nodes);
	Assignment *assignments = palloc0(nodes * sizeof *assignments);
	List *removed = list_copy(model->links);
	List *links = NIL;
	List *plans = NIL;
	ListCell *cell;

	foreach(cell, definitions->nodes)
	{
		Link *link = take_link(&removed, lfirst(cell));

		links = lappend(links, link ? link : link_create(lfirst(cell), model->instance));
		assignments[foreach_current_index(cell)].link = llast(links);
	}
	replace_list(&model->links, links);

	MemoryContextReset(model->context);
	model->streams = NIL;
	foreach(cell, definitions->streams)
		if (!((StreamDefinition *) lfirst(cell))->paused)
			watch_stream(model, lfirst(cell), assignments);
	foreach(cell, definitions->monitors)
	{
		List *inputs = find_inputs(lfirst(cell), definitions->streams);

		if (inputs != NIL)
			plans = lappend(plans, plan_tracker(lfirst(cell), inputs, assignments, nodes));
	}
	list_sort(plans, compare_plans);

	/* Old channels close before the summaries that they use are withdrawn. */
	replace_list(&model->trackers, follow_plans(plans, model->trackers));
	hubs_reconcile(links);
	for (int i = 0; i < nodes; i++)
		link_define(assignments[i].link,
					list_concat(assignments[i].wanted, hubs_wanted(assignments[i].link)));
	foreach(cell, removed)
		link_leave(lfirst(cell));
	replace_list(&model->leaving, list_concat_copy(model->leaving, removed));
}

static void
prune(StoreTable table, const List *wholes, const List *nodes)
{
	int64 *ids = palloc(sizeof *ids * list_length(wholes) * list_length(nodes));
	size_t count = 0;
	ListCell *whole;
	ListCell *node;

	foreach(whole, wholes)
	{
		int64 id = table == TABLE_STREAM_STATE || table == TABLE_PIN_SET
					   ? ((StreamDefinition *) lfirst(whole))->id
					   : ((MonitorDefinition *) lfirst(whole))->id;

		foreach(node, nodes)
			ids[count++] = part_id(id, ((NodeDefinition *) lfirst(node))->id);
	}
	records_keep_only(table, ids, count, table == TABLE_ANSWER ? history_forget : NULL);
}

void
model_prune_records(const Definitions *definitions)
{
	prune(TABLE_STREAM_STATE, definitions->streams, definitions->nodes);
	prune(TABLE_CONTRIBUTION, definitions->monitors, definitions->nodes);
	alert_log_keep_only(definitions->alerts);

	/* The local node's id is zero, so these are the monitors' and streams' own ids. */
	prune(TABLE_ANSWER, definitions->monitors, list_make1(linitial(definitions->nodes)));
	prune(TABLE_PIN_SET, definitions->streams, list_make1(linitial(definitions->nodes)));
	prune(TABLE_PATTERN_REPORT, definitions->monitors, list_make1(linitial(definitions->nodes)));
}

static SummaryStatus
part_status(const StreamPart *part)
{
	if (part->handle == 0)
		return (SummaryStatus){.state = STATE_BROKEN,
							   .problem =
								   "the stream's owner may not use the node's foreign server"};
	return link_status(part->link, part->handle);
}

/* Returns a family that some node has instead of this one, or NULL. */
static const char *
rival_family(const WatchedStream *stream, const char *family)
{
	ListCell *cell;

	foreach(cell, stream->parts)
	{
		const char *other = part_status(lfirst(cell)).family;

		if (other && strcmp(other, family) != 0)
			return other;
	}
	return NULL;
}

/* Once a migration has reached every node, they agree again. */
static void
save_part(const WatchedStream *stream, StreamPart *part)
{
	SummaryStatus status = part_status(part);
	const char *rival = status.family && strcmp(status.family, stream->family) != 0
							? rival_family(stream, status.family)
							: NULL;
	GmsBuffer encoded = {0};
	uint32 digest;

	if (rival)
		status = (SummaryStatus){.state = STATE_BROKEN,
								 .problem = psprintf("the key is %s here, but %s on another node",
													 status.family, rival)};
	wire_put_status(&encoded, &status);
	digest = hash_bytes(encoded.data, (int) encoded.length) | 1;
	if (digest != part->written)
		stream_state_save(part_id(stream->id, part->link->node.id), stream->generation, &status);
	part->written = digest;
}

void
model_save_streams(Model *model)
{
	ListCell *stream;
	ListCell *part;

	foreach(stream, model->streams)
		foreach(part, ((WatchedStream *) lfirst(stream))->parts)
			save_part(lfirst(stream), lfirst(part));
}
