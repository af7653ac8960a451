/* Keeping the nodes a tree. */
#ifndef GMSKETCH_CYCLES_H
#define GMSKETCH_CYCLES_H

#include "catalog/definitions.h"

/* Raises an error if this database is somewhere below the node that it is about to add. */
extern void check_no_cycle(const NodeDefinition *node);

#endif
