/*
 * Heartbeats from within a long turn. When many nodes connect at once, either end can be at work
 * for longer than the other would wait; hanging up would only make both start again.
 */
#ifndef GMSKETCH_HEARTBEATS_H
#define GMSKETCH_HEARTBEATS_H

/* `beat` sends the heartbeats that are due. It must leave the links' state alone. */
extern void heartbeats_begin(void (*beat)(void *arg), void *arg);

/* Due in each round of a loop over monitors or messages. */
extern void heartbeats_keep_up(void);

#endif
