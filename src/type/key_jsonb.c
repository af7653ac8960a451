/* jsonb keys. The walk keeps its own stack, so that no depth of nesting can raise an error. */
#include "type/key_part.h"

#include "utils/jsonb.h"

#include "core/hash.h"

/* An array or object that the walk is inside. */
typedef struct Container
{
	struct Container *parent;
	bool is_object;
	uint64 member_name;
	uint64 hash;
} Container;

static uint64
hash_scalar(KeyPart *part, const JsonbValue *value)
{
	uint64 seed = part->context->seed;

	switch (value->type)
	{
		case jbvString:
			return gms_hash_pair(
				's', key_hash_string(part->context, value->val.string.val, value->val.string.len),
				seed);
		case jbvNumeric:
			return gms_hash_pair('n', key_hash_numeric(part, NumericGetDatum(value->val.numeric)),
								 seed);
		case jbvBool:
			return gms_hash_pair('b', value->val.boolean, seed);
		default:
			return gms_hash_pair('0', 0, seed);
	}
}

/* An object's members are summed, since their stored order depends on the database's encoding. */
static void
add_member(Container *container, uint64 member, uint64 seed)
{
	if (container->is_object)
		container->hash += gms_hash_pair(container->member_name, member, seed);
	else
		container->hash = gms_hash_pair(container->hash, member, seed);
}

static Container *
enter(Container *parent, bool is_object)
{
	Container *container = palloc(sizeof(Container));

	*container = (Container){parent, is_object, 0, is_object ? '{' : '['};
	return container;
}

static Container *
leave(Container *container, uint64 seed)
{
	Container *parent = container->parent;

	add_member(parent, container->hash, seed);
	pfree(container);
	return parent;
}

uint64
key_hash_jsonb(KeyPart *part, Datum value)
{
	Jsonb *document = DatumGetJsonbP(value);
	JsonbIterator *iterator = JsonbIteratorInit(&document->root);
	uint64 seed = part->context->seed;
	/* A lone scalar is stored as an array of one, yet does not equal that array. */
	Container top = {.hash = JB_ROOT_IS_SCALAR(document)};
	Container *current = &top;
	JsonbIteratorToken token;
	JsonbValue item;

	while ((token = JsonbIteratorNext(&iterator, &item, false)) != WJB_DONE)
	{
		if (token == WJB_BEGIN_ARRAY || token == WJB_BEGIN_OBJECT)
			current = enter(current, token == WJB_BEGIN_OBJECT);
		else if (token == WJB_KEY)
			current->member_name = hash_scalar(part, &item);
		else if (token == WJB_VALUE || token == WJB_ELEM)
			add_member(current, hash_scalar(part, &item), seed);
		else if (current != &top)
			current = leave(current, seed);
	}
	return top.hash;
}
