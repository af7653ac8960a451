/* Stored edges are the key's type, their tenure, and then to the end their values. */
#include "capture/edges.h"

#include "nodes/nodeFuncs.h"

typedef struct BucketPart
{
	KeyPart part;
	Edges edges;
	uint64 unit; /* the hash of bucket 1 */
} BucketPart;

const KeyOrder *
histogram_order(const Expression *expression)
{
	/* Weights of both signs could cancel within a bucket, which then would bound nothing. */
	if (expression->weight)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a stream with ranges cannot have a weight"),
				errhint("monitor_range sums weights over a range that is declared in advance."));
	if (list_length(expression->keys) > 1)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the key of a stream with ranges must be one value, not a list"));
	return key_order_of(exprType(linitial(expression->keys)));
}

/* Leaves the reader at the values. */
static Tenure
open_edges(const Expression *expression, GmsReader *in)
{
	const GmsBuffer *stored = &expression->summary->edges;
	Tenure tenure = {0};

	*in = gms_reader(stored->data, stored->length);
	if (gms_get_varint(in) != expression->order->type)
		in->failed = true;
	else
	{
		tenure.chosen_at = gms_get_signed(in);
		tenure.rest_ms = gms_get_signed(in);
	}
	return tenure;
}

Tenure
edges_tenure(const Expression *expression)
{
	return open_edges(expression, &(GmsReader){0});
}

Edges
edges_of(const Expression *expression)
{
	Edges edges = {.order = expression->order};
	GmsReader in;

	(void) open_edges(expression, &in);
	edges.values = palloc(Min(gms_remaining(&in), MAX_EDGES) * sizeof(OrderedKey));
	while (!in.failed && gms_remaining(&in) > 0 && edges.count < MAX_EDGES)
		edges.values[edges.count++] = ordered_get(&in, edges.order);
	return edges;
}

GmsBuffer
edges_encode(const Edges *edges, Tenure tenure)
{
	GmsBuffer out = {0};

	gms_put_varint(&out, edges->order->type);
	gms_put_signed(&out, tenure.chosen_at);
	gms_put_signed(&out, tenure.rest_ms);
	for (int i = 0; i < edges->count; i++)
		ordered_put(&out, edges->order, edges->values[i]);
	return out;
}

/* With `order` known to be no numeric, the loop compiles to no branch that keys could decide. */
static pg_attribute_always_inline int
search(const Edges *edges, const KeyOrder *order, OrderedKey key)
{
	const OrderedKey *values = edges->values;
	int last = 0; /* ends as the last edge that is not above the key, if there is one */
	int sign;

	for (int left = edges->count; left > 1; left -= left / 2)
	{
		OrderedKey middle = values[last + left / 2];
		bool is_passed = key_order_is_numeric(order) ? ordered_compare_numerics(middle, key) <= 0
													 : middle.ordinal <= key.ordinal;

		last = is_passed ? last + left / 2 : last;
	}
	sign = ordered_compare(order, key, values[last]);
	return 2 * last + (sign >= 0) + (sign > 0);
}

int
edges_bucket(const Edges *edges, OrderedKey key)
{
	static const KeyOrder any_ordinal = {.type = INT8OID};

	if (edges->count == 0)
		return 0;
	if (key_order_is_numeric(edges->order))
		return search(edges, edges->order, key);
	return search(edges, &any_ordinal, key);
}

static uint64
hash_to_bucket(KeyPart *part, Datum value)
{
	const BucketPart *buckets = (BucketPart *) part;

	return buckets->unit *
		   edges_bucket(&buckets->edges, ordered_from_datum(buckets->edges.order, value));
}

/* Modulo 2^64. Each of Newton's steps doubles the bits that are right. */
static uint64
inverse_of(uint64 odd)
{
	uint64 inverse = odd;

	while (odd * inverse != 1)
		inverse *= 2 - odd * inverse;
	return inverse;
}

/* gms_cell multiplies a hash, and takes the column from the top bits and the sign from bit 31. */
KeyHasher *
edges_create_hasher(Edges edges)
{
	BucketPart *buckets = key_part_allocate(sizeof *buckets, (KeyPart){.hash = hash_to_bucket});

	buckets->edges = edges;
	buckets->unit = inverse_of(gms_row_multipliers[0]) * (PG_UINT64_MAX / HISTOGRAM_WIDTH + 1);
	return key_hasher_of_part(&buckets->part);
}
