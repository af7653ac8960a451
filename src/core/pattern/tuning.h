/* Sizes that change costs, never answers. Tests shrink them, so that few events take every path. */
#ifndef GMS_TUNING_H
#define GMS_TUNING_H

#include <stddef.h>

typedef struct GmsPatternTuning
{
	size_t leaf_items;	   /* a track splits a leaf of this many */
	size_t offered_events; /* a site asks before it sends this many at once */
	size_t message_events; /* and sends at most this many in one message */
} GmsPatternTuning;

extern GmsPatternTuning gms_pattern_tuning;

#endif
