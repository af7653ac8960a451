#include "coordinator/checks.h"

#include "common/hashfn.h"
#include "utils/hsearch.h"

void
check_same_family(const char *left, const char *left_side, const char *right,
				  const char *right_side)
{
	if (strcmp(left, right) != 0)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the key is %s in %s, but %s in %s", left, left_side, right, right_side),
				errhint("Cast the keys to one type."));
}

static char *
describe_sketch(const StreamDefinition *stream)
{
	return psprintf("\"%s\" has depth %d, width %d and seed " INT64_FORMAT, stream->name,
					stream->spec.shape.depth, stream->spec.shape.width, stream->spec.seed);
}

void
check_same_sketch(const StreamDefinition *left, const StreamDefinition *right, const char *action)
{
	if (memcmp(&left->spec.shape, &right->spec.shape, sizeof(GmsShape)) != 0 ||
		left->spec.seed != right->spec.seed)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot %s streams of different shapes or seeds", action),
				errdetail("Stream %s, and %s.", describe_sketch(left), describe_sketch(right)),
				errhint("Create both with the same depth, width and seed."));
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

typedef struct SeenDatabase
{
	uint64 digest;
	const Call *call;
} SeenDatabase;

static uint64
digest_text(const char *text, uint64 seed)
{
	return hash_bytes_extended((const unsigned char *) text, (int) strlen(text), seed);
}

void
check_distinct(const List *calls)
{
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(SeenDatabase), .hcxt = CurrentMemoryContext};
	HTAB *databases = hash_create("gmsketch databases", list_length(calls) + 1, &control,
								  HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	for (int i = 0; i < list_length(calls); i++)
	{
		Call *call = list_nth(calls, i);
		SeenDatabase *seen;
		uint64 digest;
		bool found;

		if (call->error)
			continue;
		call->identity = wire_get_required_text(&call->reply);
		call->started = wire_get_required_text(&call->reply);
		digest = digest_text(call->identity, digest_text(call->started, 0));
		seen = hash_search(databases, &digest, HASH_ENTER, &found);
		if (found)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_OBJECT),
					errmsg("node \"%s\" is the same database as node \"%s\"", call->node->name,
						   seen->call->node->name),
					errdetail("Its rows would be counted twice."));
		seen->call = call;
	}
	hash_destroy(databases);
}
