/* The protocols that can be chosen by name. */
#include "core/protocol/auto.h"

#include <string.h>

/* The first is the default. */
static const GmsProtocol protocols[] = {
	{"auto",
	 {&gms_auto_site, &gms_auto_coordinator},
	 {&gms_auto_linear_site, &gms_auto_linear_coordinator}},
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
