#include "core/statistic/rounds.h"

#include <string.h>

#define METHODS .quadratic = {&gms_statistic_site, &gms_statistic_coordinator}

static const GmsStatisticProtocol protocols[] = {
	{{"auto", METHODS}, GMS_BALANCING | GMS_FITTED_COVERS | GMS_SLABS | GMS_THRIFT},
	{{"geometric", METHODS}, 0},
	{{"geometric-balanced", METHODS}, GMS_BALANCING},
	{{"geometric-fitted", METHODS}, GMS_FITTED_COVERS},
	{{"geometric-reference", METHODS}, GMS_MOVED_REFERENCE},
	{{"geometric-refined", METHODS}, GMS_BALANCING | GMS_FITTED_COVERS | GMS_MOVED_REFERENCE},
};

const char *
gms_statistic_protocol_name(int index)
{
	return (size_t) index < sizeof protocols / sizeof *protocols ? protocols[index].protocol.name
																 : NULL;
}

const GmsProtocol *
gms_statistic_protocol_find(const char *name)
{
	for (int i = 0; gms_statistic_protocol_name(i); i++)
		if (strcmp(protocols[i].protocol.name, name) == 0)
			return &protocols[i].protocol;
	return NULL;
}
