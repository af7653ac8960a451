#include "coordinator/checks.h"

void
check_same_family(const char *left, const char *left_side, const char *right,
				  const char *right_side)
{
	if (strcmp(left, right) != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the key is %s in %s, but %s in %s", left, left_side, right, right_side),
				errhint("Cast the keys to one type."));
}

char *
agreed_family(const List *calls, const char *stream)
{
	char *agreed = NULL;
	ListCell *cell;

	foreach(cell, calls)
	{
		Call *call = lfirst(cell);
		char *family = wire_get_required_text(&call->reply);

		if (agreed)
			check_same_family(agreed,
							  psprintf("stream \"%s\" on node \"%s\"", stream,
									   ((Call *) linitial(calls))->node->name),
							  family, psprintf("node \"%s\"", call->node->name));
		agreed = family;
	}
	return agreed;
}

char *
check_on_nodes(const StreamDefinition *stream, const Spec *spec)
{
	List *calls = calls_about(stream, spec, REQUEST_CHECK);

	calls_make(calls);
	return calls ? agreed_family(calls, stream->name) : stream->family;
}
