#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "utils/guc.h"

#include "capture/shortcuts.h"
#include "catalog/window.h"
#include "coordinator/pinning.h"
#include "support/workers.h"

PG_MODULE_MAGIC;

/* NOLINTNEXTLINE(bugprone-reserved-identifier): PostgreSQL looks for this name. */
PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	window_define_settings();
	pinning_define_settings();
	MarkGUCPrefixReserved("gmsketch");
	shortcuts_install();
	if (process_shared_preload_libraries_in_progress)
		workers_preload();
}
