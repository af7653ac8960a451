-- The type sketch, its I/O and its modifier.

CREATE TYPE sketch;

CREATE FUNCTION sketch_in(cstring, oid, integer) RETURNS sketch
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_in(cstring, oid, integer) IS 'text input';

CREATE FUNCTION sketch_out(sketch) RETURNS cstring
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_out(sketch) IS 'text output';

CREATE FUNCTION sketch_recv(internal, oid, integer) RETURNS sketch
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_recv' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_recv(internal, oid, integer) IS 'binary input';

CREATE FUNCTION sketch_send(sketch) RETURNS bytea
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_send' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_send(sketch) IS 'binary output';

CREATE FUNCTION sketch_typmod_in(cstring[]) RETURNS integer
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_typmod_in' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_typmod_in(cstring[]) IS 'input of (depth, width)';

CREATE FUNCTION sketch_typmod_out(integer) RETURNS cstring
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_typmod_out' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch_typmod_out(integer) IS 'output of (depth, width)';

-- The encoding is compact already; compressing it would cost far more time than it saves space.
CREATE TYPE sketch (
	INPUT = sketch_in, OUTPUT = sketch_out, RECEIVE = sketch_recv, SEND = sketch_send,
	TYPMOD_IN = sketch_typmod_in, TYPMOD_OUT = sketch_typmod_out, STORAGE = external
);
COMMENT ON TYPE sketch IS 'a linear summary of a multiset of keys (Fast-AGMS)';

CREATE FUNCTION sketch(sketch, integer, boolean) RETURNS sketch
	AS 'MODULE_PATHNAME', 'gmsketch_sketch_coerce' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION sketch(sketch, integer, boolean) IS 'checks a sketch against (depth, width)';

CREATE CAST (sketch AS sketch) WITH FUNCTION sketch(sketch, integer, boolean) AS IMPLICIT;
COMMENT ON CAST (sketch AS sketch) IS 'checks a sketch against (depth, width)';

