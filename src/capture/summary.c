#include "capture/summary.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "catalog/store.h"
#include "compat.h"

#define RELID_COLUMN 3
#define OTHER_SHARDS_COLUMN 4

static Summary *
read_summary(StoreScan *scan)
{
	Summary *summary = palloc0(sizeof *summary);
	StoreRow *row = &scan->row;
	GmsReader spec;
	GmsReader edges;

	summary->id = (uint64) DatumGetInt64(row_get(row));
	summary->author = DatumGetObjectId(row_get(row));
	spec = row_get_bytes(row);
	summary->spec = spec_get(&spec);
	summary->binding.relid = DatumGetObjectId(row_get(row));
	summary->binding.other_shards = row_get_list(row);
	summary->binding.confirmed = DatumGetBool(row_get(row));
	summary->binding.column_names = row_get_list(row);
	summary->binding.column_numbers = row_get_list(row);
	summary->binding.function_owners = row_get_list(row);
	edges = row_get_bytes(row);
	if (gms_remaining(&edges) > 0)
		gms_put_bytes(&summary->edges, edges.next, gms_remaining(&edges));
	summary->version = HeapTupleHeaderGetRawXmin(scan->tuple->t_data);
	return summary;
}

Summary *
summary_with_other_pins(const Spec *spec, Oid author)
{
	ListCell *cell;

	foreach(cell, summaries_load())
	{
		Summary *kin = lfirst(cell);
		Spec repinned = *spec;

		repinned.pins = kin->spec->pins;
		if (kin->spec->stream == spec->stream && kin->id == spec_id(&repinned, author))
			return kin;
	}
	return NULL;
}

/* So a rebuild or a new range follows the renames that its stream has followed. */
static Binding
borrow_binding(const Spec *spec, Oid author)
{
	const Summary *twin = spec_pins(spec).count > 0 ? summary_with_other_pins(spec, author) : NULL;
	Binding binding = {0};
	ListCell *cell;

	/* No user asks for new pins, so they must agree to nobody's functions afresh. */
	if (twin)
		return twin->binding;
	foreach(cell, summaries_load())
	{
		const Summary *kin = lfirst(cell);

		if (kin->author == author && kin->spec->stream == spec->stream &&
			strcmp(kin->spec->relation, spec->relation) == 0 && OidIsValid(kin->binding.relid))
			binding = kin->binding;
	}
	binding.confirmed = false;
	return binding;
}

Summary *
summary_for(Spec *spec, Oid author)
{
	uint64 id = spec_id(spec, author);
	Summary *summary;
	StoreScan scan;

	store_begin_at(&scan, TABLE_SUMMARY, UInt64GetDatum(id));
	if (store_next(&scan))
		summary = read_summary(&scan);
	else
	{
		summary = palloc(sizeof *summary);
		*summary = (Summary){
			.id = id, .author = author, .spec = spec, .binding = borrow_binding(spec, author)};
	}
	store_end(&scan);
	return summary;
}

Summary *
summary_get(GmsReader *in, bool trusted, uint64 *handle)
{
	Oid author = (Oid) gms_get_bounded(in, PG_UINT32_MAX);
	Spec *spec = spec_get(in);

	*handle = spec_id(spec, author);
	return summary_for(spec, trusted ? author : GetUserId());
}

static bool
is_bound_to(StoreRow row, const List *relids)
{
	row.column = OTHER_SHARDS_COLUMN;
	return list_member_oid(relids, DatumGetObjectId(row.values[RELID_COLUMN])) ||
		   list_length(list_difference_oid(relids, row_get_list(&row))) < list_length(relids);
}

List *
summaries_bound_to(const List *relids)
{
	List *summaries = NIL;
	StoreScan scan;

	store_begin(&scan, TABLE_SUMMARY, NULL);
	while (store_next(&scan))
		if (relids == NIL || is_bound_to(scan.row, relids))
			summaries = lappend(summaries, read_summary(&scan));
	store_end(&scan);
	return summaries;
}

List *
summaries_load(void)
{
	return summaries_bound_to(NIL);
}

Summary *
summaries_find(const List *summaries, uint64 id)
{
	ListCell *cell;

	foreach(cell, summaries)
		if (((Summary *) lfirst(cell))->id == id)
			return lfirst(cell);
	return NULL;
}

void
summary_delete(uint64 id)
{
	store_delete_at(TABLE_SUMMARY, UInt64GetDatum(id));
	store_announce_change(TABLE_SUMMARY);
}

void
summary_store(const Summary *summary)
{
	StoreRow row = {0};
	GmsBuffer spec = {0};

	spec_put(&spec, summary->spec);
	row_put(&row, UInt64GetDatum(summary->id));
	row_put(&row, ObjectIdGetDatum(summary->author));
	row_put_bytes(&row, spec.data, spec.length);
	row_put(&row, ObjectIdGetDatum(summary->binding.relid));
	row_put_list(&row, summary->binding.other_shards, OIDOID);
	row_put(&row, BoolGetDatum(summary->binding.confirmed));
	row_put_list(&row, summary->binding.column_names, TEXTOID);
	row_put_list(&row, summary->binding.column_numbers, OIDOID);
	row_put_list(&row, summary->binding.function_owners, OIDOID);
	row_put_bytes(&row, summary->edges.data, summary->edges.length);
	summary_delete(summary->id);
	store_insert(TABLE_SUMMARY, &row);
}
