-- merge_agg and sketch_agg.

CREATE FUNCTION merge_agg_add(internal, sketch) RETURNS internal
	AS 'MODULE_PATHNAME', 'gmsketch_merge_agg_add' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 200;
COMMENT ON FUNCTION merge_agg_add(internal, sketch) IS 'aggregate transition';

CREATE FUNCTION merge_agg_remove(internal, sketch) RETURNS internal
	AS 'MODULE_PATHNAME', 'gmsketch_merge_agg_remove' LANGUAGE c IMMUTABLE PARALLEL SAFE COST 200;
COMMENT ON FUNCTION merge_agg_remove(internal, sketch) IS 'aggregate inverse transition';

CREATE FUNCTION merge_agg_final(internal) RETURNS sketch
	AS 'MODULE_PATHNAME', 'gmsketch_merge_agg_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION merge_agg_final(internal) IS 'aggregate final function';

CREATE FUNCTION sketch_combine(internal, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'gmsketch_merge_agg_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION sketch_combine(internal, internal) IS 'aggregate combine function';

CREATE FUNCTION sketch_serialize(internal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'gmsketch_merge_agg_final' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_serialize(internal) IS 'aggregate serialization';

CREATE FUNCTION sketch_deserialize(bytea, internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_deserialize' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_deserialize(bytea, internal) IS 'aggregate deserialization';

CREATE AGGREGATE merge_agg(sketch) (
	STYPE = internal, SFUNC = merge_agg_add, FINALFUNC = merge_agg_final,
	MSTYPE = internal, MSFUNC = merge_agg_add, MINVFUNC = merge_agg_remove,
	MFINALFUNC = merge_agg_final,
	COMBINEFUNC = sketch_combine, SERIALFUNC = sketch_serialize, DESERIALFUNC = sketch_deserialize,
	PARALLEL = SAFE
);
COMMENT ON AGGREGATE merge_agg(sketch) IS 'the sum of sketches';

-- Aggregates have no default arguments, so each form is declared with its own support functions.
-- Those are only STABLE because an enum's labels can be renamed.
DO $$
DECLARE
	arguments text;
BEGIN
	FOREACH arguments IN ARRAY ARRAY[
		'key "any"',
		'key "any", weight bigint',
		'key "any", weight bigint, depth integer, width integer',
		'key "any", weight bigint, depth integer, width integer, seed bigint']
	LOOP
		EXECUTE pg_catalog.format($form$
			CREATE FUNCTION sketch_agg_add(internal, %1$s) RETURNS internal
				AS 'MODULE_PATHNAME', 'gmsketch_sketch_agg_add' LANGUAGE c STABLE PARALLEL SAFE;
			COMMENT ON FUNCTION sketch_agg_add(internal, %1$s) IS 'aggregate transition';

			CREATE FUNCTION sketch_agg_remove(internal, %1$s) RETURNS internal
				AS 'MODULE_PATHNAME', 'gmsketch_sketch_agg_remove' LANGUAGE c STABLE PARALLEL SAFE;
			COMMENT ON FUNCTION sketch_agg_remove(internal, %1$s) IS 'aggregate inverse transition';

			CREATE FUNCTION sketch_agg_final(internal, %1$s) RETURNS sketch
				AS 'MODULE_PATHNAME', 'gmsketch_sketch_agg_final' LANGUAGE c STABLE PARALLEL SAFE;
			COMMENT ON FUNCTION sketch_agg_final(internal, %1$s) IS 'aggregate final function';

			CREATE AGGREGATE sketch_agg(%1$s) (
				STYPE = internal, SSPACE = 1024, SFUNC = sketch_agg_add,
				FINALFUNC = sketch_agg_final, FINALFUNC_EXTRA,
				MSTYPE = internal, MSFUNC = sketch_agg_add, MINVFUNC = sketch_agg_remove,
				MFINALFUNC = sketch_agg_final, MFINALFUNC_EXTRA,
				COMBINEFUNC = sketch_combine, SERIALFUNC = sketch_serialize,
				DESERIALFUNC = sketch_deserialize, PARALLEL = SAFE
			);
			COMMENT ON AGGREGATE sketch_agg(%1$s) IS 'the sketch of the keys that are not NULL';
		$form$, arguments);
	END LOOP;
END
$$;

