-- Estimates from sketches, and their properties.

CREATE FUNCTION self_join_size(sketch sketch) RETURNS float8
	AS 'MODULE_PATHNAME', 'gmsketch_self_join_size' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION self_join_size(sketch) IS
	'estimates the sum of the squares of the keys'' counts';

CREATE FUNCTION join_size(left_sketch sketch, right_sketch sketch) RETURNS float8
	AS 'MODULE_PATHNAME', 'gmsketch_join_size' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION join_size(sketch, sketch) IS 'estimates the number of rows in the equi-join';

CREATE FUNCTION frequency(sketch sketch, key "any") RETURNS float8
	AS 'MODULE_PATHNAME', 'gmsketch_frequency' LANGUAGE c STABLE STRICT PARALLEL SAFE COST 50;
COMMENT ON FUNCTION frequency(sketch, "any") IS 'estimates the count of one key';

CREATE FUNCTION self_join_bounds(
	sketch sketch, confidence float8 DEFAULT 0.95,
	OUT estimate float8, OUT low float8, OUT high float8)
	AS 'MODULE_PATHNAME', 'gmsketch_self_join_bounds' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION self_join_bounds(sketch, float8) IS
	'self_join_size with an interval for the true answer';

CREATE FUNCTION join_bounds(
	left_sketch sketch, right_sketch sketch, confidence float8 DEFAULT 0.95,
	negative_counts boolean DEFAULT false,
	OUT estimate float8, OUT low float8, OUT high float8)
	AS 'MODULE_PATHNAME', 'gmsketch_join_bounds' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION join_bounds(sketch, sketch, float8, boolean) IS
	'join_size with an interval for the true answer';

CREATE FUNCTION sketch_shape(
	epsilon float8, delta float8 DEFAULT 0.05,
	OUT depth integer, OUT width integer)
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_shape' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION sketch_shape(float8, float8) IS
	'the smallest shape whose error exceeds epsilon with probability at most delta';

CREATE FUNCTION sketch_info(
	sketch sketch,
	OUT depth integer, OUT width integer, OUT seed bigint, OUT key_family text)
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_info' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_info(sketch) IS 'what sketches must share to be added or joined';

CREATE FUNCTION sketch_counters(sketch sketch) RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_counters' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION sketch_counters(sketch) IS 'the counters, as an array of depth by width';

