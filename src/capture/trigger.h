#ifndef GMSKETCH_TRIGGER_H
#define GMSKETCH_TRIGGER_H

#include "postgres.h"

/* Makes this process's triggers cheaper. They are right without it. */
extern void capture_install_hook(void);

#endif
