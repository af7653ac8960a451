/* Room for a node's baskets: memory up to a limit, and a temporary file for the rest. */
#ifndef GMSKETCH_SHELF_H
#define GMSKETCH_SHELF_H

#include "postgres.h"

#include "core/pairs/baskets.h"

/* It allocates in the current memory context, and must be closed before the transaction ends. */
extern GmsShelf *shelf_create(Size memory_limit);
extern void shelf_close(GmsShelf *shelf);

#endif
