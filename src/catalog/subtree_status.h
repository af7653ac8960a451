/* What a relay adds to a summary's status, about the databases that its sum stands for. */
#ifndef GMSKETCH_SUBTREE_STATUS_H
#define GMSKETCH_SUBTREE_STATUS_H

#include "postgres.h"

#include "datatype/timestamp.h"

#include "core/bytes.h"

/* Below one coordinator, at any depth; and relays on the way to any of them. */
#define MAX_TREE_NODES 16384
#define MAX_RELAYS_DEEP 8

/* All zero for a node that is no relay. */
typedef struct SubtreeStatus
{
	int nodes;
	int height;				  /* relays on the longest way down, this one included */
	bool is_summed;			  /* every node has a part in the sum, if only its last known one */
	int behind;				  /* how many are not current */
	TimestampTz behind_since; /* the last moment at which all of those were; 0 if unknown */
} SubtreeStatus;

extern void subtree_status_put(GmsBuffer *out, const SubtreeStatus *status);
extern SubtreeStatus subtree_status_get(GmsReader *in);

/* For a monitor with several inputs, which mostly lie on the same nodes. */
extern void subtree_status_overlay(SubtreeStatus *all, const SubtreeStatus *input);

/* Zero stands for no moment. */
static inline TimestampTz
earlier_moment(TimestampTz left, TimestampTz right)
{
	return left == 0 || (right != 0 && right < left) ? right : left;
}

#endif
