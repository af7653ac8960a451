-- Text and binary I/O, and the type's modifier.
SET search_path = public, gmsketch;

CREATE TABLE saved (keys integer, sketch sketch);
INSERT INTO saved
SELECT keys, (SELECT sketch_agg(key, key::bigint * key * key, 7, 4096, -5) FROM generate_series(1, keys) key)
FROM unnest('{0, 1, 100, 20000}'::integer[]) keys;

SELECT keys, sketch::text::sketch = sketch AS same FROM saved;

CREATE TABLE loaded (LIKE saved);
\copy saved TO 'results/sketch_io.bin' (FORMAT binary)
\copy loaded FROM 'results/sketch_io.bin' (FORMAT binary)
SELECT keys, loaded.sketch = saved.sketch AS same FROM saved JOIN loaded USING (keys) ORDER BY keys;

-- The layout, spelled out: a list of (zeros skipped, zigzagged value), and a packed block of bytes.
SELECT sketch_counters(sketch), sketch_send(sketch) FROM (VALUES
	('v1 depth=2 width=4 seed=-1 keys=text counters=03010204d704'::sketch),
	('v1 depth=2 width=2 seed=1 keys=text counters=000101ff007f')) v (sketch);

-- Every spelling of a value becomes the same one.
SELECT '  v1  depth=1 width=4 seed=+0 keys=text counters=00020000FFFF00000000 '::sketch;

-- Text input checks every field.
SELECT ''::sketch;
CREATE FUNCTION pg_temp.refusal(statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	detail text;
BEGIN
	EXECUTE statement;
	RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
	RETURN SQLSTATE || ' ' || detail;
END
$$;
SELECT wrong, pg_temp.refusal(format('SELECT %L::sketch',
	replace('v1 depth=1 width=4 seed=0 keys=text counters=020014', good, wrong)))
FROM (VALUES
	('v1', 'v1'), ('v1', 'v2'),
	('depth=1', 'depth=0'), ('depth=1', 'depth=4294967297'), ('width=4', 'width=-4'),
	('seed=0', 'seed=9223372036854775808'), ('seed=0', 'seed='),
	('keys=text', 'keys='), ('keys=text', 'keys=Text'),
	('020014', '02001'), ('020014', '0200zz'), ('020014', '0200'), ('020014', '020414'),
	('020014', '020000'), ('020014', '02001400'), ('020014', '06'), ('020014', '0003')
) edits (good, wrong);

-- So does binary input, which is given bytes here by copying a bytea out and a sketch in.
CREATE TABLE received (sketch sketch(1, 4));
\copy (SELECT '\x010104000161020014'::bytea) TO 'results/sketch_io.bin' (FORMAT binary)
\copy received FROM 'results/sketch_io.bin' (FORMAT binary)
TABLE received;
\copy (SELECT '\x020104000161020014'::bytea) TO 'results/sketch_io.bin' (FORMAT binary)
\copy received FROM 'results/sketch_io.bin' (FORMAT binary)
\copy (SELECT '\x0101040009'::bytea) TO 'results/sketch_io.bin' (FORMAT binary)
\copy received FROM 'results/sketch_io.bin' (FORMAT binary)
\copy (SELECT '\x010104000161020414'::bytea) TO 'results/sketch_io.bin' (FORMAT binary)
\copy received FROM 'results/sketch_io.bin' (FORMAT binary)

-- The modifier is checked on every way in.
\copy (SELECT sketch_agg(1, 1, 1, 5)) TO 'results/sketch_io.bin' (FORMAT binary)
\copy received FROM 'results/sketch_io.bin' (FORMAT binary)
COPY received FROM stdin;
v1 depth=2 width=4 seed=0 keys=text counters=01
\.
INSERT INTO received SELECT sketch_agg(1);
ALTER TABLE saved ALTER sketch TYPE sketch(7, 2048);
ALTER TABLE saved ALTER sketch TYPE sketch(7, 4096);
SELECT format_type(atttypid, atttypmod) FROM pg_attribute
WHERE attrelid = 'saved'::regclass AND attname = 'sketch';
SELECT NULL::sketch(7);
SELECT NULL::sketch(7, 1048577);

DROP TABLE saved, loaded, received;
