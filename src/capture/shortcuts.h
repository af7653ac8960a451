/*
 * Making the triggers cheaper for one statement, as it starts. They are right without this, and so
 * for a table that the statement opens later, or that this process has no plan for yet.
 */
#ifndef GMSKETCH_SHORTCUTS_H
#define GMSKETCH_SHORTCUTS_H

#include "postgres.h"

extern void shortcuts_install(void);

#endif
