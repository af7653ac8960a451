/* This database's own ballots in a poll, and the outcome that it draws from the voter. */
#ifndef GMSKETCH_BALLOT_BOX_H
#define GMSKETCH_BALLOT_BOX_H

#include "catalog/poll.h"
#include "node/fold.h"

typedef struct BallotBox BallotBox;

/* It lives in the current memory context, which must be that of the voter. */
extern BallotBox *ballot_box_create(const Poll *poll, GmsVoter *voter);

/*
 * Takes in the counts of poll_specs. A database that has nodes need not have the table. While the
 * counts are not ready, the last ballots stand.
 */
extern void ballot_box_fill(BallotBox *box, const List *counts, bool has_nodes);

/* Casts the ballots, and sets the voter's standing. Due before each gms_voter_speak. */
extern void ballot_box_cast(BallotBox *box);

/* Returns NULL if there is none. Never holds a row's values. */
extern const char *ballot_box_problem(const BallotBox *box);

/*
 * A vote's outcome is one byte. A rule set's is, for each rule, its antecedent and its consequent:
 * a number and then that many texts. The result belongs to the box.
 */
extern const GmsBuffer *ballot_box_outcome(BallotBox *box);

#endif
