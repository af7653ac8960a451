-- Operators. Equal sketches have equal bytes, so they compare and hash as bytea does.

CREATE FUNCTION sketch_eq(sketch, sketch) RETURNS boolean
	AS 'byteaeq' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_eq(sketch, sketch) IS 'implements =';

CREATE FUNCTION sketch_ne(sketch, sketch) RETURNS boolean
	AS 'byteane' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_ne(sketch, sketch) IS 'implements <>';

CREATE FUNCTION sketch_hash(sketch) RETURNS integer
	AS 'hashvarlena' LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_hash(sketch) IS 'hash support';

CREATE FUNCTION sketch_add(sketch, sketch) RETURNS sketch
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_add' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION sketch_add(sketch, sketch) IS 'implements +';

CREATE FUNCTION sketch_subtract(sketch, sketch) RETURNS sketch
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_subtract' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 500;
COMMENT ON FUNCTION sketch_subtract(sketch, sketch) IS 'implements -';

CREATE OPERATOR = (
	LEFTARG = sketch, RIGHTARG = sketch, FUNCTION = sketch_eq, COMMUTATOR = =, NEGATOR = <>,
	RESTRICT = eqsel, JOIN = eqjoinsel, HASHES
);
COMMENT ON OPERATOR = (sketch, sketch) IS 'same shape, seed, key family and counters';

CREATE OPERATOR <> (
	LEFTARG = sketch, RIGHTARG = sketch, FUNCTION = sketch_ne, COMMUTATOR = <>, NEGATOR = =,
	RESTRICT = neqsel, JOIN = neqjoinsel
);
COMMENT ON OPERATOR <> (sketch, sketch) IS 'different shape, seed, key family or counters';

CREATE OPERATOR + (LEFTARG = sketch, RIGHTARG = sketch, FUNCTION = sketch_add, COMMUTATOR = +);
COMMENT ON OPERATOR + (sketch, sketch) IS 'the sketch of the rows of both';

CREATE OPERATOR - (LEFTARG = sketch, RIGHTARG = sketch, FUNCTION = sketch_subtract);
COMMENT ON OPERATOR - (sketch, sketch) IS 'the sketch of the left rows less the right rows';

CREATE OPERATOR CLASS sketch_ops DEFAULT FOR TYPE sketch USING hash AS
	OPERATOR 1 =, FUNCTION 1 sketch_hash(sketch);
COMMENT ON OPERATOR CLASS sketch_ops USING hash IS 'grouping and joining on equal sketches';
COMMENT ON OPERATOR FAMILY sketch_ops USING hash IS 'grouping and joining on equal sketches';

