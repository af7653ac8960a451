/* The keys that each stream pins. The coordinator's worker is their only writer. */
#ifndef GMSKETCH_PIN_SET_H
#define GMSKETCH_PIN_SET_H

#include "catalog/definitions.h"

/* Sets the pins of the stream's spec, and its next ones. */
extern void pin_set_load(StreamDefinition *stream);
extern void pin_set_store(int64 stream, GmsPins pins, GmsPins next);

/* What the nodes are to count ahead of a change of pins; NULL if none is due. */
extern Spec *stream_next_spec(const StreamDefinition *stream);

/* Do this monitor's streams choose their pins together, and for its sake? */
extern bool monitor_wants_pins(const MonitorDefinition *monitor, const List *streams);

/* The pins that its answers use: those of its streams, if they are all the same. */
extern GmsPins monitor_pins(const MonitorDefinition *monitor, const List *streams);

#endif
