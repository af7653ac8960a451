#include "catalog/subtree_status.h"

void
subtree_status_put(GmsBuffer *out, const SubtreeStatus *status)
{
	gms_put_varint(out, status->nodes);
	if (status->nodes == 0)
		return;
	gms_put_varint(out, status->height);
	gms_put_varint(out, status->is_summed);
	gms_put_varint(out, status->behind);
	gms_put_varint(out, Max(status->behind_since, 0));
}

SubtreeStatus
subtree_status_get(GmsReader *in)
{
	SubtreeStatus status = {.nodes = (int) gms_get_bounded(in, MAX_TREE_NODES)};

	if (status.nodes == 0)
		return status;
	status.height = (int) gms_get_bounded(in, MAX_RELAYS_DEEP);
	status.is_summed = gms_get_bounded(in, 1);
	status.behind = (int) gms_get_bounded(in, status.nodes);
	status.behind_since = (TimestampTz) gms_get_bounded(in, END_TIMESTAMP - 1);
	return status;
}

void
subtree_status_overlay(SubtreeStatus *all, const SubtreeStatus *input)
{
	all->nodes = Max(all->nodes, input->nodes);
	all->behind = Max(all->behind, input->behind);
	all->behind_since = earlier_moment(all->behind_since, input->behind_since);
}
