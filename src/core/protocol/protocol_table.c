/* The protocols that can be chosen by name. */
#include "core/protocol/method.h"

#include <string.h>

/* The first is the default. */
static const GmsProtocol protocols[] = {
	{.name = "auto"},
};

#define PROTOCOL_COUNT ((int) (sizeof(protocols) / sizeof(protocols[0])))

const GmsProtocol *
gms_protocol_find(const char *name)
{
	for (int i = 0; i < PROTOCOL_COUNT; i++)
		if (strcmp(protocols[i].name, name) == 0)
			return &protocols[i];
	return NULL;
}

const char *
gms_protocol_name(int index)
{
	return index >= 0 && index < PROTOCOL_COUNT ? protocols[index].name : NULL;
}
