/* A join needs the same pins on both sides, so streams that monitors connect form a group. */
#ifndef GMSKETCH_PIN_GROUPS_H
#define GMSKETCH_PIN_GROUPS_H

#include "catalog/pin_set.h"

/* A monitor that wants pins. A self-join has one stream on both sides. */
typedef struct PinUser
{
	int64 monitor;
	int sides[GMS_MAX_INPUTS]; /* places in the list of streams */
} PinUser;

typedef struct PinGroups
{
	int64 *group_of; /* for each stream, the least id of a stream in its group */
	List *users;
} PinGroups;

extern PinGroups pin_groups_find(const List *streams, const List *monitors);

#endif
