-- range_count and quantile in one database, beside the answers of plain SQL.
\i sql/include/streams.psql
\i sql/include/ranges.psql
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SELECT setseed(0.25);

-- Every kind of key: skewed, with a dominant value, NULLs and the extremes of its type.
CREATE DOMAIN price AS numeric;
CREATE TABLE readings (id int, small int2, whole int4, big int8, exact price, single float4,
	double float8, day date, wall timestamp, moment timestamptz) PARTITION BY HASH (id);
CREATE TABLE readings_0 PARTITION OF readings FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE readings_1 PARTITION OF readings FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TEMP VIEW drawn AS
SELECT g, (x * 30000)::int2, (x * 2e9)::int4, (x * 9e18)::int8, 1e25 + round(x::numeric, 9) AS exact,
	x::float4 AS single, x * 1e300 AS double, date '2024-01-01' + (x * 9000)::int AS day,
	timestamp '2024-01-01' + x * interval '900 days' AS wall,
	timestamptz '2024-01-01' + x * interval '900 days' AS moment
FROM (SELECT g, CASE WHEN g % 50 = 0 THEN NULL WHEN g % 5 = 0 THEN 0.125 ELSE (2 * random() - 1) ^ 3 END
	FROM generate_series(1, 6000) g) r (g, x);
INSERT INTO readings TABLE drawn;
INSERT INTO readings VALUES
	(0, -32768, -2147483648, -9223372036854775808, '-inf', '-inf', '-inf', '-infinity', '-infinity', '-infinity'),
	(0, 32767, 2147483647, 9223372036854775807, 'inf', 'inf', 'inf', 'infinity', 'infinity', 'infinity'),
	(0, 0, 0, 0, 'NaN', 'NaN', '-NaN', '5874897-12-31', '294276-12-31', '4713-01-01 BC'),
	(0, 0, 0, 0, '1e100000', '-0', '-0', NULL, NULL, NULL),
	(0, 0, 0, 0, '-1e-10000', 0, 0, NULL, NULL, NULL);

CREATE TEMP TABLE cases (name, key, filter) AS
	SELECT k, k, NULL FROM unnest('{small,whole,big,exact,single,double,day,wall,moment}'::text[]) k
	UNION ALL VALUES ('computed', 'whole / 7', 'id % 3 > 0');
CREATE TEMP VIEW verdicts AS
	SELECT verdict, count(*) FROM cases, pg_temp.judge(name,
		format('SELECT %s FROM readings WHERE %s', key, coalesce(filter, 'true'))) verdict
	GROUP BY verdict;

-- Before the commit nothing is counted, so the rows are scanned.
BEGIN;
SELECT count(create_stream(name, 'readings', key, filter, ranges => true)) FROM cases;
TABLE verdicts;
COMMIT;
CALL pg_temp.await('bool_and(pg_temp.spares_rows(name)) FROM cases');
TABLE verdicts;

INSERT INTO readings SELECT * FROM drawn LIMIT 500;
DELETE FROM readings WHERE id % 7 = 3;
UPDATE readings SET id = id + 1, whole = whole / 2, exact = exact + 0.001 WHERE id % 11 = 1;
CALL pg_temp.await('bool_and(pg_temp.spares_rows(name)) FROM cases');
TABLE verdicts;
CALL pg_temp.await('bool_and(ok) FROM cases, verify(name)');

-- Ends of other types, and at the extremes, compare as they do in SQL.
CREATE FUNCTION pg_temp.agrees(key text, low text, high text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	agrees boolean;
BEGIN
	EXECUTE format('SELECT (SELECT count(*) FROM readings WHERE %s BETWEEN %s AND %s) BETWEEN low AND high
		AND high - low <= 25 FROM range_count(%1$L, %2$s, %3$s)', key, low, high) INTO agrees;
	RETURN agrees;
END
$$;
SET TimeZone = 'Asia/Tokyo';
SET DateStyle = 'SQL, DMY';
SELECT key, low, high FROM (VALUES
	('small', '-0.5', '0.5'), ('small', '0.5', '10000000000'), ('whole', '1e6::float8', $$'250000000'$$),
	('big', '1.125e18::float8', '1.125e18::float4'), ('exact', '0', '1e25'),
	('exact', $$'inf'$$, $$'NaN'$$), ('single', '0.125', '1'), ('double', '0', $$'-0'$$),
	('double', '1', $$'NaN'$$), ('day', $$timestamp '2024-01-01 12:00'$$, $$'infinity'$$),
	('day', $$timestamptz '2024-01-01 00:00Z'$$, $$'01/02/2024'$$),
	('wall', $$date '2024-01-01'$$, $$timestamptz '2024-04-22 03:00Z'$$),
	('moment', $$'01/02/2024'$$, $$'22/04/2024 20:59'$$), ('moment', $$'-infinity'$$, $$'today'$$)
) ends (key, low, high) WHERE pg_temp.agrees(key, low, high) IS NOT TRUE;
SELECT quantile('moment', 0.8);
SET TimeZone = 'UTC';
SET DateStyle = 'ISO';
SELECT percentile_disc(0.8) WITHIN GROUP (ORDER BY moment) FROM readings;

-- A dominant value is counted exactly, and so is a range with no ends or with reversed ones.
SELECT range_count('whole', 250000000, 250000000), count(*) FROM readings WHERE whole = 250000000;
SELECT range_count('whole', NULL, NULL), count(whole) FROM readings;
SELECT sum(high) FROM generate_series(1, 20) g, range_count('whole', g * 50000000 + 1, g * 50000000);
SELECT (SELECT count(*) FROM readings WHERE whole <= 5) BETWEEN low AND high FROM range_count('whole', NULL, 5);
SELECT (SELECT count(*) FROM readings WHERE whole >= 5) BETWEEN low AND high FROM range_count('whole', 5, NULL);
PREPARE untyped AS SELECT high > 0 FROM range_count('day', $1, $2);
EXECUTE untyped('2024-01-01', '2024-01-02');

-- Few distinct keys give what percentile_disc gives.
CREATE TABLE grades (grade int);
SELECT create_stream('grades', 'grades', 'grade', ranges => true);
SELECT range_count('grades', 1, 9), range_count('grades', NULL, NULL), quantile('grades', 0.5) IS NULL;
INSERT INTO grades VALUES (NULL);
SELECT range_count('grades', NULL, NULL), quantile('grades', 0.5) IS NULL;
INSERT INTO grades SELECT g * g % 17 FROM generate_series(1, 40) g;
CREATE TEMP VIEW misgraded AS SELECT g FROM generate_series(0, 50) g
	WHERE quantile('grades', g / 50.0)::int IS DISTINCT FROM
		(SELECT percentile_disc(g / 50.0) WITHIN GROUP (ORDER BY grade) FROM grades);
TABLE misgraded;
CALL pg_temp.await($$pg_temp.spares_rows('grades')$$);
TABLE misgraded;
SELECT quantile('grades', NULL) IS NULL;

-- The histogram follows a new type, a truncation, a pause and a new key.
DROP VIEW misgraded;
ALTER TABLE grades ALTER grade TYPE numeric USING grade / 4.0;
SELECT pg_temp.judge('grades', 'TABLE grades');
CALL pg_temp.await($$pg_temp.spares_rows('grades')$$);
SELECT pg_temp.judge('grades', 'TABLE grades');
TRUNCATE grades;
SELECT range_count('grades', NULL, NULL), quantile('grades', 1) IS NULL;
SELECT pause('grades');
SELECT pg_temp.error_of($$SELECT quantile('grades', 0.5)$$);
CALL pg_temp.await($$NOT EXISTS (SELECT FROM capture_triggers WHERE relation = 'grades')$$);
INSERT INTO grades VALUES (1), (2), (4);
SELECT resume('grades');
SELECT range_count('grades', 2, 4), quantile('grades', 1);
SELECT rebuild('grades', key => '8 / grade::int');
CALL pg_temp.await($$pg_temp.spares_rows('grades')$$);
SELECT range_count('grades', 2, 4), quantile('grades', 1);
INSERT INTO grades VALUES (0);
SELECT pg_temp.error_of($$SELECT quantile('grades', 0.5)$$);

-- Bad input.
CREATE TABLE odd (n int, spot point, label text, xact xid);
SELECT create_stream('plain', 'odd', 'n');
CREATE ROLE regress_ranges_stranger;
SELECT pg_temp.error_of(command) FROM (VALUES
	($$SELECT quantile('whole', -0.01)$$), ($$SELECT quantile('whole', 1.01)$$),
	($$SELECT quantile('whole', 'NaN')$$), ($$SELECT quantile(NULL, 0.5)$$),
	($$SELECT quantile('missing', 0.5)$$), ($$SELECT quantile('plain', 0.5)$$),
	($$SELECT range_count('plain', 1, 2)$$), ($$SELECT range_count('whole', 'one', 2)$$),
	($$SELECT range_count('whole', '1) OR (true', 2)$$), ($$SELECT range_count('whole', 1, current_date)$$),
	($$SELECT range_count('whole', 1::oid, 2)$$), ($$SELECT range_count('day', 1, NULL)$$),
	($$SELECT create_stream('bad', 'odd', 'spot', ranges => true)$$),
	($$SELECT create_stream('bad', 'odd', 'xact', ranges => true)$$),
	($$SELECT create_stream('bad', 'odd', 'label', ranges => true)$$),
	($$SELECT create_stream('bad', 'odd', 'n, n', ranges => true)$$),
	($$SELECT create_stream('bad', 'odd', 'n', weight => 'n', ranges => true)$$),
	($$SELECT create_stream('bad', 'odd', 'n', ranges => NULL)$$),
	($$SELECT rebuild('whole', key => 'whole::text')$$),
	($$SET ROLE regress_ranges_stranger; SELECT quantile('whole', 0.5)$$),
	($$SET ROLE regress_ranges_stranger; SELECT range_count('whole', 1, 2)$$),
	($$SET ROLE regress_ranges_stranger; SELECT edges FROM gmsketch.summary$$)
) commands (command);

SELECT count(drop_stream(name)) FROM streams;
CALL pg_temp.await('NOT EXISTS (TABLE capture_triggers) AND NOT EXISTS (TABLE gmsketch.summary)');
SET client_min_messages = error;
DROP TABLE readings, grades, odd CASCADE;
DROP DOMAIN price;
DROP ROLE regress_ranges_stranger;
