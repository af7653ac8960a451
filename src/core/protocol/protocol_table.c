/* The protocols that can be chosen by name. */
#include "core/protocol/auto.h"

#include <string.h>

#include "core/protocol/every_key.h"
#include "core/protocol/functional.h"
#include "core/protocol/geometric.h"
#include "core/protocol/push.h"

#define FOR_ALL_FUNCTIONS(name, site, coordinator)                                                 \
	{                                                                                              \
		name, {&(site), &(coordinator)},                                                           \
		{                                                                                          \
			&(site), &(coordinator)                                                                \
		}                                                                                          \
	}

/* The first is the default. */
static const GmsProtocol protocols[] = {
	{"auto",
	 {&gms_auto_site, &gms_auto_coordinator},
	 {&gms_auto_linear_site, &gms_auto_linear_coordinator}},
	FOR_ALL_FUNCTIONS("geometric", gms_geometric_site, gms_geometric_coordinator),
	FOR_ALL_FUNCTIONS("geometric-static", gms_geometric_static_site,
					  gms_geometric_static_coordinator),
	FOR_ALL_FUNCTIONS("geometric-dynamic", gms_geometric_site, gms_geometric_dynamic_coordinator),
	FOR_ALL_FUNCTIONS("geometric-mean", gms_geometric_static_site,
					  gms_geometric_static_coordinator),
	FOR_ALL_FUNCTIONS("functional", gms_functional_site, gms_functional_coordinator),
	FOR_ALL_FUNCTIONS("functional-full", gms_functional_site, gms_functional_full_coordinator),
	FOR_ALL_FUNCTIONS("functional-radial", gms_functional_site, gms_functional_radial_coordinator),
	FOR_ALL_FUNCTIONS("push", gms_push_site, gms_push_wide_coordinator),
	FOR_ALL_FUNCTIONS("push-linear", gms_push_site, gms_push_coordinator),
	FOR_ALL_FUNCTIONS("push-static", gms_push_static_site, gms_push_coordinator),
	FOR_ALL_FUNCTIONS("keys", gms_every_key_site, gms_every_key_coordinator),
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

bool
gms_protocol_can_move_thresholds(const GmsProtocol *protocol)
{
	/* Only the protocols for statistics have no linear methods. */
	return protocol->quadratic.site == &gms_auto_site || !protocol->linear.site;
}

bool
gms_protocol_takes_mean(const GmsProtocol *protocol)
{
	return protocol && strcmp(protocol->name, "geometric-mean") == 0;
}
