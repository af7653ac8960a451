-- Stored sketches must stay valid on every platform and in every release: a change in this file's
-- output needs a new format version.
SET search_path = public, gmsketch;
CREATE TYPE pg_temp.mood AS ENUM ('fine');

-- Each key's cells in two rows of 2^20 counters, which show 42 bits of its hash.
CREATE FUNCTION pg_temp.sketch_of(key text, seed bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	printed text;
BEGIN
	EXECUTE format('SELECT sketch_agg(%s, 1, 2, 1048576, %s)', key, seed) INTO printed;
	RETURN substring(printed FROM 'keys=.*');
END
$$;

SELECT key, pg_temp.sketch_of(key, 0) FROM unnest(ARRAY[
	'0', '-5', '9223372036854775807', '0.5', '-1e30', '0.5::float8', $$'NaN'::float8$$,
	$$''::text$$, $$'a'::text$$, $$'Zürich'::text$$, $$repeat('x', 12)$$, $$repeat('x', 100)$$,
	$$repeat('x', 200)$$, $$repeat('x', 2000)$$, $$'a'::char(3)$$, $$'\x00ff'::bytea$$,
	$$uuid 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'$$, $$date '2020-02-29'$$,
	$$timestamptz '2020-02-29 12:00+01'$$, $$time '12:00'$$, $$timetz '12:00+01'$$,
	$$interval '1 mon -1 second'$$, $$inet '10.0.0.1/8'$$, $$inet '::1'$$,
	$$macaddr '08:00:2b:01:02:03'$$, $$B'101'$$, 'true', $$'fine'::pg_temp.mood$$,
	$$jsonb '{"a": [1, null]}'$$, 'ARRAY[1, NULL]', 'int4range(1, 5)',
	'int4multirange(int4range(1, 5))', $$(1, 'a')$$]) key;

SELECT seed, pg_temp.sketch_of('1', seed) FROM unnest('{0, 1, -1}'::bigint[]) seed;

-- Every row's multiplier, and every size of packed counter.
SELECT md5(sketch_send(sketch_agg(key, 1, 31, 1000))) FROM generate_series(1, 100) key;
SELECT weight, md5(sketch_send(sketch_agg(key, weight)))
FROM generate_series(1, 10000) key, unnest('{1, 1000, 1000000, 1000000000000}'::bigint[]) weight
GROUP BY weight ORDER BY weight;
