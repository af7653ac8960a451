/* Telling, at next to no cost, whether a process that watches the database has reason to look. */
#ifndef GMSKETCH_PULSE_H
#define GMSKETCH_PULSE_H

#include "postgres.h"

/* Writers signal nobody, so watchers ask this often. */
#define PULSE_MS 20

/* True if a transaction has ended lately, and once a second in any case. */
extern bool pulse_beats(void);

/* Makes the next call of that true, for a process that has more work of its own. */
extern void pulse_hurry(void);

/* One turn of a watcher's loop: a transaction, whose memory context is the current one. */
extern void turn_begin(void);
extern void turn_end(void);

#endif
