#include "simulated_pattern.h"

#include <stdlib.h>
#include <string.h>

GmsPattern
pattern_of_text(const char *text)
{
	GmsSyntax syntax;

	if (!gms_pattern_parse(text, &syntax))
		abort();
	if (syntax.interval)
		syntax.pattern.window = strtoll(syntax.interval, NULL, 10);
	gms_syntax_free(&syntax);
	return syntax.pattern;
}

PatternFleet
pattern_fleet_create(const GmsPattern *pattern, int size)
{
	PatternFleet fleet = {.problem = {.protocol = &gms_pattern_protocol,
									  .function = GMS_PATTERN,
									  .shape = {1, 1, 0},
									  .pattern = pattern},
						  .size = size,
						  .nodes = gms_alloc((size_t) size * sizeof(PatternNode))};

	fleet.coordinator = gms_coordinator_create(&fleet.problem, size);
	return fleet;
}

void
pattern_fleet_free(PatternFleet *fleet)
{
	for (int node = 0; node < fleet->size; node++)
		pattern_fleet_disconnect(fleet, node);
	gms_coordinator_destroy(fleet->coordinator);
	gms_free(fleet->nodes);
}

static void
post(PatternFleet *fleet, MessageQueue *queue, GmsBuffer message, int framing)
{
	if (message.length == 0)
	{
		gms_buffer_free(&message);
		return;
	}
	fleet->bytes += (double) message.length + framing;
	*GMS_APPEND(*queue) = message;
}

static GmsBuffer
take_oldest(MessageQueue *queue)
{
	GmsBuffer message = queue->items[0];

	memmove(queue->items, queue->items + 1, --queue->count * sizeof message);
	return message;
}

static void
drop_all(MessageQueue *queue)
{
	while (queue->count > 0)
		gms_buffer_free(&queue->items[--queue->count]);
	gms_free(queue->items);
}

static void
let_site_speak(PatternFleet *fleet, int node)
{
	GmsBuffer message = {0};

	gms_site_send(fleet->nodes[node].site, &message);
	post(fleet, &fleet->nodes[node].up, message, GMS_FRAMING_UP);
}

void
pattern_fleet_connect(PatternFleet *fleet, int node, const GmsEvents *events)
{
	pattern_fleet_disconnect(fleet, node);
	gms_coordinator_attach(fleet->coordinator, node);
	fleet->nodes[node].site = gms_site_create(&fleet->problem);
	gms_pattern_site_set(fleet->nodes[node].site, events);
	let_site_speak(fleet, node);
}

void
pattern_fleet_disconnect(PatternFleet *fleet, int node)
{
	if (!fleet->nodes[node].site)
		return;
	gms_coordinator_detach(fleet->coordinator, node);
	gms_site_destroy(fleet->nodes[node].site);
	drop_all(&fleet->nodes[node].up);
	drop_all(&fleet->nodes[node].down);
	fleet->nodes[node] = (PatternNode){0};
}

void
pattern_fleet_commit(PatternFleet *fleet, int node, const GmsEvents *changes)
{
	if (!fleet->nodes[node].site)
		return;
	gms_pattern_site_update(fleet->nodes[node].site, changes);
	let_site_speak(fleet, node);
}

bool
pattern_fleet_deliver_up(PatternFleet *fleet, int node)
{
	GmsBuffer message;

	if (fleet->nodes[node].up.count == 0)
		return false;
	message = take_oldest(&fleet->nodes[node].up);
	if (!gms_coordinator_receive(fleet->coordinator, node, message.data, message.length))
		abort();
	gms_buffer_free(&message);
	return true;
}

bool
pattern_fleet_deliver_down(PatternFleet *fleet, int node)
{
	GmsBuffer message;

	if (fleet->nodes[node].down.count == 0)
		return false;
	message = take_oldest(&fleet->nodes[node].down);
	if (!gms_site_receive(fleet->nodes[node].site, message.data, message.length))
		abort();
	gms_buffer_free(&message);
	let_site_speak(fleet, node);
	return true;
}

void
pattern_fleet_step(PatternFleet *fleet)
{
	fleet->answer = gms_coordinator_step(fleet->coordinator);
	for (int node = 0; node < fleet->size; node++)
	{
		GmsBuffer message = {0};

		gms_coordinator_send(fleet->coordinator, node, &message);
		post(fleet, &fleet->nodes[node].down, message, GMS_FRAMING_DOWN);
	}
}

void
pattern_fleet_settle(PatternFleet *fleet)
{
	for (bool moved = true; moved;)
	{
		moved = false;
		for (int node = 0; node < fleet->size; node++)
			while (pattern_fleet_deliver_up(fleet, node))
				continue;
		pattern_fleet_step(fleet);
		for (int node = 0; node < fleet->size; node++)
			moved |= pattern_fleet_deliver_down(fleet, node);
	}
}
