-- The measurements of bench/sketch_functions, which sets :rows and :rounds.
CREATE EXTENSION gmsketch;
CREATE EXTENSION hll;
SET search_path = public, gmsketch;

-- Keys are spread evenly over a tenth as many values as there are rows.
CREATE UNLOGGED TABLE numbers AS
	SELECT abs(hashint8(i)::bigint) % (:rows / 10) AS key, (i % 100000)::int AS part
	FROM generate_series(1, :rows) i;
CREATE UNLOGGED TABLE more_numbers AS
	SELECT abs(hashint8(i)::bigint) % :rows AS key FROM generate_series(1, 10 * :rows::bigint) i;
CREATE UNLOGGED TABLE strings AS SELECT 'user-' || key AS key, part FROM numbers;
CREATE UNLOGGED TABLE long_strings AS SELECT rpad(key, 200, md5(key)) AS key FROM strings;

-- Sixteen sketches of each width, in which nearly every counter is in use; and as many small ones.
CREATE UNLOGGED TABLE sketches AS
	SELECT format('7 x %s', width) AS kind, width, sketch_agg(key, 1, 7, width) AS sketch
	FROM unnest(ARRAY[256, 4096, 40960]) width, generate_series(1, 16) seed,
		 LATERAL (SELECT seed * 1000 + i AS key FROM generate_series(1, 4 * width) i) keys
	GROUP BY width, seed
	UNION ALL
	SELECT '7 x 4096, 10 keys', 70, sketch_agg(i) FROM generate_series(1, 160) i GROUP BY i % 16;
CREATE TABLE kinds AS
	SELECT DISTINCT kind, width, 500000 / width AS repeats,
		format('%s/sketches_%s', current_setting('data_directory'), width) AS path
	FROM sketches ORDER BY width;
VACUUM (FREEZE, ANALYZE);

CREATE FUNCTION cpu_nanoseconds() RETURNS bigint LANGUAGE sql AS $$
	-- Sleeping makes the kernel bring its count up to date.
	SELECT pg_sleep(0.001);
	SELECT split_part(pg_read_file('/proc/self/schedstat'), ' ', 1)::bigint
$$;

CREATE TABLE trials (
	position serial, topic text, subject text, variant text, units bigint, query text,
	nanoseconds float8 DEFAULT 'Infinity');

INSERT INTO trials (topic, subject, variant, units, query)
SELECT 'rows', subject, variant, scale * :rows, format('SELECT %s FROM %I', call, relation)
FROM (VALUES
		('bigint', 'numbers', 1, 'key', 'hll_hash_bigint(key)', ''),
		('bigint, 10 times the rows', 'more_numbers', 10, 'key', 'hll_hash_bigint(key)', ''),
		('bigint, width 256', 'numbers', 1, 'key', 'hll_hash_bigint(key)', ', 1, 7, 256'),
		('bigint, width 40960', 'numbers', 1, 'key', 'hll_hash_bigint(key)', ', 1, 7, 40960'),
		('text', 'strings', 1, 'key', 'hll_hash_text(key)', ''),
		('text of 200 bytes', 'long_strings', 1, 'key', 'hll_hash_text(key)', ''),
		('(text, integer)', 'strings', 1, '(key, part)', 'hll_hash_any((key, part))', '')
	) keys (subject, relation, scale, key, hll_key, shape),
	LATERAL (VALUES
		('count', format('count(%s)', key)),
		('sketch', format('sketch_agg(%s%s)', key, shape)),
		('hll', format('hll_add_agg(%s)', hll_key))) calls (variant, call);

INSERT INTO trials (topic, subject, variant, units, query)
SELECT 'groups', subject, '', :rows,
	format('SELECT sum(pg_column_size(value)) FROM (SELECT %s FROM numbers GROUP BY part) g (value)',
		   subject)
FROM unnest(ARRAY['count(key)', 'sketch_agg(key)', 'sketch_agg(key, 1, 7, 40960)']) subject;

-- The operands are read from the table once, so fetching them from TOAST is not in the figures.
INSERT INTO trials (topic, subject, variant, units, query)
SELECT 'values', kind, variant, 16 * repeats, format($$
	WITH operands AS MATERIALIZED (
		SELECT sketch + sketch - sketch AS s, sketch::text || '' AS printed FROM sketches WHERE kind = %L)
	SELECT %s FROM operands, LATERAL (SELECT generate_series(1, %s) WHERE s IS NOT NULL) r$$,
	kind, call, repeats)
FROM kinds,
	(VALUES
		('merge_agg', 'merge_agg(s)'),
		('+', 'count(s + s)'),
		('join_size', 'count(join_size(s, s))'),
		('text out', 'count(sketch_out(s))'),
		('text in', 'count(printed::sketch)'),
		('binary out', 'count(sketch_send(s))')) calls (variant, call);

-- Only COPY calls binary input, so this figure includes reading a cached file.
CREATE TABLE received (sketch sketch);
INSERT INTO trials (topic, subject, variant, units, query)
SELECT 'values', kind, 'binary in', 16 * (repeats / 10), format(
	'COPY received FROM %L (FORMAT binary) WHERE false', path)
FROM kinds;
SELECT format(
	'COPY (SELECT sketch FROM sketches, generate_series(1, %s) WHERE kind = %L) TO %L (FORMAT binary)',
	repeats / 10, kind, path)
FROM kinds \gexec

CREATE PROCEDURE run_trials(rounds integer) LANGUAGE plpgsql AS $$
DECLARE
	trial trials;
	spent bigint;
BEGIN
	-- The figures for rows are small differences of large times, so they get five times the rounds.
	FOR round IN 1..5 * rounds LOOP
		FOR trial IN SELECT * FROM trials WHERE topic = 'rows' OR round % 5 = 0 ORDER BY position LOOP
			spent := -cpu_nanoseconds();
			EXECUTE trial.query;
			spent := spent + cpu_nanoseconds();
			UPDATE trials SET nanoseconds = least(nanoseconds, spent::float8 / units)
			WHERE position = trial.position;
		END LOOP;
	END LOOP;
END
$$;
CALL run_trials(:rounds);

\echo Nanoseconds a row: count(key), and what each aggregate adds to that
SELECT subject AS key, round(bare.nanoseconds::numeric, 1) AS count,
	round((sketch.nanoseconds - bare.nanoseconds)::numeric, 1) AS sketch_agg,
	round((hll.nanoseconds - bare.nanoseconds)::numeric, 1) AS hll_add_agg,
	round(((sketch.nanoseconds - bare.nanoseconds) /
		   nullif(hll.nanoseconds - bare.nanoseconds, 0))::numeric, 2) AS ratio
FROM trials bare JOIN trials sketch USING (subject) JOIN trials hll USING (subject)
WHERE (bare.variant, sketch.variant, hll.variant) = ('count', 'sketch', 'hll')
ORDER BY bare.position;

CREATE FUNCTION group_sizes(query text, OUT memory bigint, OUT stored bigint)
LANGUAGE plpgsql AS $$
DECLARE
	plan jsonb;
BEGIN
	EXECUTE query INTO stored;
	EXECUTE 'EXPLAIN (ANALYZE, TIMING off, FORMAT json) ' || query INTO plan;
	memory := 1024 * jsonb_path_query_first(plan, '$.**."Peak Memory Usage"')::bigint;
END
$$;

\echo GROUP BY over up to 100,000 groups
SELECT subject AS aggregate, round(nanoseconds) AS "ns a row",
	memory / least(:rows, 100000) AS "bytes a group, in memory",
	stored / least(:rows, 100000) AS stored
FROM trials, group_sizes(query) WHERE topic = 'groups' ORDER BY position;

\echo Microseconds a sketch
SELECT subject AS sketch, variant, round(nanoseconds::numeric / 1000, 1)
FROM trials WHERE topic = 'values' ORDER BY position \crosstabview
