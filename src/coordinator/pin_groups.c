#include "coordinator/pin_groups.h"

static int
place_of(const List *streams, const char *name)
{
	ListCell *cell;

	foreach(cell, streams)
		if (strcmp(((StreamDefinition *) lfirst(cell))->name, name) == 0)
			return foreach_current_index(cell);
	return -1;
}

static void
unite(int64 *group_of, int count, int64 first, int64 second)
{
	for (int i = 0; first != second && i < count; i++)
		if (group_of[i] == Max(first, second))
			group_of[i] = Min(first, second);
}

PinGroups
pin_groups_find(const List *streams, const List *monitors)
{
	PinGroups groups = {palloc(list_length(streams) * sizeof(int64)), NIL};
	ListCell *cell;

	foreach(cell, streams)
		groups.group_of[foreach_current_index(cell)] = ((StreamDefinition *) lfirst(cell))->id;
	foreach(cell, monitors)
	{
		const MonitorDefinition *monitor = lfirst(cell);
		int left = monitor->streams ? place_of(streams, linitial(monitor->streams)) : -1;
		int right = monitor->streams ? place_of(streams, llast(monitor->streams)) : -1;
		PinUser *user;

		if (left < 0 || right < 0 ||
			!monitor_wants_pins(monitor,
								list_make2(list_nth(streams, left), list_nth(streams, right))))
			continue;
		user = palloc(sizeof *user);
		*user = (PinUser){monitor->id, {left, right}};
		groups.users = lappend(groups.users, user);
		unite(groups.group_of, list_length(streams), groups.group_of[left], groups.group_of[right]);
	}
	return groups;
}
