/* A node's answers to one-off requests; see RequestKind. */
#ifndef GMSKETCH_REQUESTS_H
#define GMSKETCH_REQUESTS_H

#include "postgres.h"

#include "core/bytes.h"

/* Only the database's own coordinator is trusted to name the author of a spec. */
extern GmsBuffer node_answer(GmsReader request, bool is_local);

/* Due often in a long request. It is a ScanObserver, and ignores its arguments. */
extern void tell_client_to_wait(Oid leaf, float done);

#endif
