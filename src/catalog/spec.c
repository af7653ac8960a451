#include "catalog/spec.h"

#include "common/cryptohash.h"
#include "common/sha2.h"
#include "utils/guc.h"

#include "catalog/pattern.h"
#include "catalog/wire.h"

static const char *const authors_settings[] = {"search_path", "TimeZone", "DateStyle",
											   "IntervalStyle"};

/* A writer's own values of these must not change what its rows count as. */
static const char *const fixed_settings[][2] = {
	{"standard_conforming_strings", "on"}, {"backslash_quote", "on"},	{"array_nulls", "on"},
	{"transform_null_equals", "off"},	   {"extra_float_digits", "1"}, {"bytea_output", "hex"},
	{"escape_string_warning", "off"}};

static void
put_bound(GmsBuffer *out, const Bound *bound)
{
	wire_put_text(out, bound->value);
	wire_put_text(out, bound->type);
}

void
spec_put(GmsBuffer *out, const Spec *spec)
{
	ListCell *cell;

	gms_put_varint(out, spec->kind);
	gms_put_fixed(out, spec->stream, sizeof(int64));
	gms_put_fixed(out, spec->generation, sizeof(int64));
	wire_put_text(out, spec->relation);
	wire_put_text(out, spec->key);
	wire_put_text(out, spec->filter);
	wire_put_text(out, spec->weight);
	wire_put_text(out, spec->program);
	foreach(cell, spec->settings)
		wire_put_text(out, lfirst(cell));
	wire_put_shape(out, spec->shape);
	gms_put_signed(out, spec->seed);
	gms_put_varint(out, list_length(spec->shards));
	foreach(cell, spec->shards)
		wire_put_text(out, lfirst(cell));
	if (spec->kind == SUMMARY_SKETCH)
		gms_pins_put(out, spec->pins);
	put_bound(out, &spec->low);
	put_bound(out, &spec->high);
	wire_put_text(out, spec->time_column);
	if (spec->time_column)
		gms_put_varint(out, spec->window - 1);
	foreach(cell, spec->pattern)
		wire_put_text(out, lfirst(cell));
}

void
spec_put_authored(GmsBuffer *out, const Spec *spec, Oid author)
{
	gms_put_varint(out, author);
	spec_put(out, spec);
}

static void
get_bound(GmsReader *in, Bound *bound)
{
	bound->value = wire_get_text(in);
	bound->type = wire_get_text(in);
}

Spec *
spec_get(GmsReader *in)
{
	Spec *spec = palloc0(sizeof *spec);

	spec->kind = (SummaryKind) gms_get_bounded(in, SUMMARY_HISTOGRAM);
	spec->stream = (int64) gms_get_fixed(in, sizeof(int64));
	spec->generation = (int64) gms_get_fixed(in, sizeof(int64));
	spec->relation = wire_get_required_text(in);
	spec->key = wire_get_required_text(in);
	spec->filter = wire_get_text(in);
	spec->weight = wire_get_text(in);
	spec->program = wire_get_text(in);
	for (size_t i = 0; i < lengthof(authors_settings); i++)
		spec->settings = lappend(spec->settings, wire_get_required_text(in));
	spec->shape = wire_get_shape(in);
	spec->seed = gms_get_signed(in);
	for (uint64 shards = gms_get_bounded(in, gms_remaining(in)); shards > 0; shards--)
		spec->shards = lappend(spec->shards, wire_get_required_text(in));
	if (spec->kind == SUMMARY_SKETCH)
		spec->pins = gms_pins_get(in, spec->shape);
	get_bound(in, &spec->low);
	get_bound(in, &spec->high);
	spec->time_column = wire_get_text(in);
	if (spec->time_column)
		spec->window = 1 + (Window) gms_get_bounded(in, LONGEST_WINDOW - 1);
	for (int i = 0; spec->kind == SUMMARY_EVENTS && i < PATTERN_FIELDS; i++)
		spec->pattern = lappend(spec->pattern, wire_get_required_text(in));
	if (in->failed)
		wire_report_malformed();
	return spec;
}

uint64
spec_id(const Spec *spec, Oid author)
{
	pg_cryptohash_ctx *sha = pg_cryptohash_create(PG_SHA256);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];
	GmsReader reader = gms_reader(digest, sizeof digest);
	GmsBuffer bytes = {0};

	spec_put_authored(&bytes, spec, author);
	if (pg_cryptohash_init(sha) < 0 || pg_cryptohash_update(sha, bytes.data, bytes.length) < 0 ||
		pg_cryptohash_final(sha, digest, sizeof digest) < 0)
		elog(ERROR, "could not compute a digest: %s", pg_cryptohash_error(sha));
	pg_cryptohash_free(sha);
	gms_buffer_free(&bytes);
	return gms_get_fixed(&reader, sizeof(uint64));
}

GmsShape
spec_sketch_shape(const Spec *spec)
{
	if (spec->kind == SUMMARY_HISTOGRAM)
		return (GmsShape){1, HISTOGRAM_WIDTH, 0};
	if (spec->kind == SUMMARY_RANGE || spec->kind == SUMMARY_EVENTS)
		return (GmsShape){0};
	return gms_pinned_shape(spec->shape, spec_pins(spec));
}

GmsShape
spec_vector_shape(const Spec *spec)
{
	return spec->kind == SUMMARY_RANGE || spec->kind == SUMMARY_EVENTS
			   ? (GmsShape){1, 1, 0}
			   : gms_plain_shape(spec_sketch_shape(spec));
}

List *
spec_current_settings(void)
{
	List *values = NIL;

	for (size_t i = 0; i < lengthof(authors_settings); i++)
		values = lappend(values, pstrdup(GetConfigOption(authors_settings[i], false, false)));
	return values;
}

static void
set_for_now(const char *name, const char *value)
{
	if (strcmp(GetConfigOption(name, false, false), value) != 0)
		set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

static int
apply_fixed_settings(void)
{
	int level = NewGUCNestLevel();

	for (size_t i = 0; i < lengthof(fixed_settings); i++)
		set_for_now(fixed_settings[i][0], fixed_settings[i][1]);
	return level;
}

int
spec_apply_settings(const Spec *spec)
{
	int level = apply_fixed_settings();
	const char *path = linitial(spec->settings);
	bool path_is_empty = path[strspn(path, " \t\r\n")] == '\0';

	/* Unless it is named last, the session's temporary schema is searched first. */
	set_for_now("search_path", path_is_empty ? "pg_temp" : psprintf("%s, pg_temp", path));
	for (size_t i = 1; i < lengthof(authors_settings); i++)
		set_for_now(authors_settings[i], list_nth(spec->settings, (int) i));
	return level;
}

int
spec_apply_portable_output(void)
{
	int level = apply_fixed_settings();

	set_for_now("DateStyle", "ISO");
	set_for_now("IntervalStyle", "iso_8601");
	return level;
}
