/* What the janitor has to do to one table. A chore lasts over many rounds, and never blocks one. */
#ifndef GMSKETCH_CHORE_H
#define GMSKETCH_CHORE_H

#include "node/barrier.h"
#include "node/fold.h"
#include "support/clock.h"
#include "support/workers.h"

typedef enum ChoreKind
{
	CHORE_INSTALL,
	CHORE_RECOUNT,
	CHORE_REMOVE
} ChoreKind;

/* What a round found to be needed. */
typedef struct Need
{
	ChoreKind kind;
	List *tallies;
	uint64 digest; /* of the tallies and their stamps */
} Need;

typedef struct Chore
{
	Oid table;
	Need need;
	bool needed; /* in this round */

	/* Good only for as long as the kind and digest of the need stay the same. */
	Barrier barrier;
	int failures;
	Milliseconds retry_at;
	char obstacle[sizeof((WorkerNotice) {0}.reason)];
} Chore;

/* Notes a need; if it is a new one, the chore starts afresh. */
extern void chore_require(Chore *chore, Need need);

/* Runs its own transactions. Returns true if it is done; if not, `obstacle` says why. */
extern bool chore_attempt(Chore *chore);

/* The ScanObserver for the janitor's scans. Raises an error if a command needs the leaf. */
extern void chore_observe_scan(Oid leaf, float done);

extern void chore_forget(Chore *chore);

#endif
