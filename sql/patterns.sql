-- Patterns over the local database, beside an enumeration of their matches in SQL.
\i sql/include/streams.psql
SET timezone = 'UTC';
SET jit = off;
CREATE TABLE happenings (id serial, kind text, at timestamptz, who int, amount numeric);
INSERT INTO happenings (kind, at, who, amount)
SELECT kind, '2024-01-01'::timestamptz + n * interval '1 s', 1, n
FROM unnest('{A,B,B,C}'::text[]) WITH ORDINALITY AS poster (kind, n);

-- Every chain of rows whose times increase. A regular expression then picks the matches.
CREATE TEMP VIEW chains AS
WITH RECURSIVE chain AS (
	SELECT kind AS kinds, at AS first, at AS last, ARRAY[who] AS whos,
		CASE WHEN kind = 'B' THEN ARRAY[amount] END AS amounts FROM happenings WHERE isfinite(at)
	UNION ALL
	SELECT kinds || kind, first, at, whos || who, CASE WHEN kind = 'B' THEN amounts || amount ELSE amounts END
	FROM chain, happenings WHERE at > last AND isfinite(at) AND kind >= right(kinds, 1))
SELECT *, last - first AS span FROM chain;
CREATE TEMP VIEW terms AS SELECT span, unnest(amounts) AS amount FROM chains WHERE kinds ~ '^AB+C$';
CREATE TEMP VIEW exact (name, answer) AS VALUES
	('count', (SELECT count(*)::numeric FROM chains WHERE kinds ~ '^AB+C$')),
	('within', (SELECT count(*) FROM chains WHERE kinds ~ '^AB+C$' AND span <= '3 s')),
	('twice', (SELECT count(*) FROM chains WHERE kinds ~ '^B+B+C$')),
	('by_who', (SELECT count(*) FROM chains WHERE kinds ~ '^AB+C$' AND (whos[1] = ALL (whos)))),
	('filtered', (SELECT count(*) FROM chains WHERE kinds ~ '^AB$' AND 1 = ALL (whos))),
	('sum', (SELECT sum(amount) FROM terms)),
	('avg', (SELECT avg(amount) FROM terms WHERE span <= '5 s')),
	('min', (SELECT min(amount) FROM terms WHERE span <= '1 min')),
	('max', (SELECT max(amount) FROM terms));

BEGIN;
SELECT count(monitor_pattern(name, 'happenings', pattern, 'kind', 'at', filter, partition_by)) FROM (VALUES
	('count', 'SEQ(A, B+, C) COUNT', NULL, NULL),
	('within', 'seq("A",''B''+,C) within interval ''3 s'' count', NULL, NULL),
	('twice', 'SEQ(B+, B+, C) COUNT', NULL, NULL),
	('by_who', 'SEQ(A, B+, C) COUNT', NULL, 'who'),
	('filtered', 'SEQ(A, B) COUNT', 'who = 1', NULL),
	('sum', 'SEQ(A, B+, C) SUM(B.amount)', NULL, NULL),
	('avg', 'SEQ(A, B+, C) WITHIN 00:00:05 AVG(B.AMOUNT)', NULL, NULL),
	('min', 'SEQ(A, B+, C) WITHIN 1 min MIN(B."amount")', NULL, NULL),
	('max', 'SEQ(A, B+, C) MAX(B.amount)', NULL, NULL)) AS patterns (name, pattern, filter, partition_by);
SELECT pattern_value('count') IS NULL, pattern_value('count', fresh => true), (estimate('count', true)).estimate;
COMMIT;

-- How many digits an average has depends on the scale of its sum.
CREATE FUNCTION pg_temp.same(name text, a numeric, b numeric) RETURNS boolean
RETURN a IS NOT DISTINCT FROM b OR (name = 'avg' AND abs(a - b) < 1e-15);
CREATE PROCEDURE pg_temp.agree() LANGUAGE plpgsql AS $$
BEGIN
	CREATE TEMP TABLE wanted AS TABLE exact;
	CALL pg_temp.await($c$ bool_and(state = 'ready' AND pg_temp.same(name, pattern_value(name), answer)
		AND estimate::real IS NOT DISTINCT FROM answer::real) FROM wanted JOIN monitors USING (name) $c$);
	DROP TABLE wanted;
END
$$;
CREATE TEMP VIEW comparison AS
SELECT name, pattern_value(name), pg_temp.same(name, pattern_value(name, fresh => true), answer) AS fresh_agrees,
	(SELECT ok FROM verify(name)) FROM exact;

-- The poster's A B B C has three matches.
CALL pg_temp.agree();
TABLE comparison;
SELECT kind, tolerance, estimate, low, high, nodes_current, protocol FROM monitors WHERE name = 'count';
SELECT part, sequence, placement, plans_made, since FROM explain_pattern('twice');

-- Ties, copies, late rows, and rows that are no events.
INSERT INTO happenings (kind, at, who, amount)
SELECT (ARRAY['A', 'B', 'B', 'C'])[1 + g % 4], '2024-01-01'::timestamptz + g * 5 % 9 * interval '1 s', g % 3,
	nullif(g - 7, 2) / 8.0 FROM generate_series(1, 18) g;
INSERT INTO happenings (kind, at, who, amount)
SELECT kind, at, who, amount FROM happenings WHERE id <= 2 UNION ALL VALUES
	(NULL, '2024-01-01 00:00:02'::timestamptz, 1, 1), ('B', NULL, 1, 1), ('a', '2023-12-31', 1, 1),
	('C', 'infinity', 1, 1), ('B', '2024-01-01 00:00:02.5', NULL, 99999999999999999999.000000000000000001);
CALL pg_temp.agree();
TABLE comparison;

BEGIN;
UPDATE happenings SET at = at + '2 s', amount = -amount WHERE id % 5 = 0;
SAVEPOINT undone;
DELETE FROM happenings;
ROLLBACK TO undone;
DELETE FROM happenings WHERE id % 7 = 1 OR who IS NULL;
UPDATE happenings SET kind = 'A' WHERE kind = 'a';
COMMIT;
CALL pg_temp.agree();
TABLE comparison;

-- An amount that cannot be held stops the monitors that need it, until it is gone.
INSERT INTO happenings (kind, at, amount) VALUES ('B', '2024-01-01', 'NaN'), ('B', '2024-01-01', 1e20);
SELECT pg_temp.error_of($$SELECT pattern_value('sum', true)$$);
DELETE FROM happenings WHERE amount >= 1e20;
CALL pg_temp.agree();

ALTER TABLE happenings RENAME amount TO renamed;
DELETE FROM happenings WHERE id % 3 = 0;
CALL pg_temp.agree();
ALTER TABLE happenings RENAME renamed TO amount;
SELECT pause('count');
DELETE FROM happenings WHERE id % 4 = 0;
SELECT resume('count');
CALL pg_temp.agree();
TRUNCATE happenings;
CALL pg_temp.agree();
TABLE comparison;

-- n events under + have 2^n - 1 matches: exact up to 600 digits, and then an error.
SELECT count(drop_monitor(name)) FROM monitors WHERE name NOT IN ('count', 'max');
INSERT INTO happenings (kind, at, amount)
SELECT CASE g WHEN 0 THEN 'A' WHEN 1994 THEN 'C' ELSE 'B' END, to_timestamp(g), g FROM generate_series(0, 1994) g;
CALL pg_temp.await($$ pattern_value('count') = 2::numeric ^ 1993 - 1 $$);
SELECT length(pattern_value('count', true)::text), (estimate('count')).estimate;
INSERT INTO happenings (kind, at) VALUES ('B', to_timestamp(1.5));
SELECT pg_temp.error_of($$SELECT pattern_value('count', true)$$);
INSERT INTO happenings (kind, at) SELECT 'B', to_timestamp(2 + g / 1e4) FROM generate_series(1, 5000) g;
SELECT pg_temp.error_of($$SELECT pattern_value('count', true)$$), pattern_value('max', true);
DELETE FROM happenings WHERE kind = 'B' AND (amount IS NULL OR amount > 70);
CALL pg_temp.await($$ (estimate('count')).estimate < 1e30 $$);
SELECT pattern_value('count') = 2::numeric ^ 70 - 1;

-- Types are values of any column, and names are never SQL.
CREATE TYPE step AS ENUM ('log in', 'it''s');
CREATE TABLE steps (step step, code int, day date, clock timestamp, size float8, label text);
INSERT INTO steps VALUES ('log in', 200, '2024-03-09', '2024-03-10 02:30', 0.1, 'x'' OR true --'),
	('it''s', 404, '2024-03-10', '2024-03-10 03:30', 0.2, 'é'), ('it''s', 404, '2024-03-11', NULL, 1e-19, 'é');
SET timezone = 'America/New_York';
SELECT monitor_pattern('enum', 'steps', $$SEQ("log in", 'it''s'+) SUM("it's".size)$$, 'step', 'day'),
	monitor_pattern('int', 'steps', 'SEQ(200, 404) WITHIN 1 day MAX(404.code)', 'code', 'day'),
	monitor_pattern('text', 'steps', $$SEQ("x' OR true --", é) COUNT$$, 'label', 'clock');
SELECT pattern_value('enum', true), pattern_value('int', true), pattern_value('text', true);

-- Bad input.
SELECT monitor_pattern('bad', 'steps', 'SEQ(é, B C) COUNT', 'label', 'day');
SELECT monitor_pattern('bad', 'steps', 'SEQ(A, B) WITHIN 1 fortnight COUNT', 'label', 'day');
SELECT pg_temp.error_of(format('SELECT monitor_pattern(%s)', arguments)) FROM (VALUES
	($$'bad', 'steps', 'SEQ(A) WITHIN 0 s COUNT', 'label', 'day'$$),
	($$'bad', 'steps', 'SEQ(' || repeat('A,', 16) || 'A) COUNT', 'label', 'day'$$),
	($$'bad', 'steps', repeat('(', 100000), 'label', 'day'$$),
	($$'bad', 'steps', 'SEQ(A) SUM(B.size)', 'label', 'day'$$),
	($$'bad', 'steps', 'SEQ(A) SUM(A.label)', 'label', 'day'$$),
	($$'bad', 'steps', 'SEQ(A) SUM(A.missing)', 'label', 'day'$$),
	($$'bad', 'steps', 'SEQ(A) COUNT', 'code', 'day'$$),
	($$'bad', 'steps', 'SEQ(A) COUNT', 'step', 'day'$$),
	($$'bad', 'steps', 'SEQ(7, 07) COUNT', 'code', 'day'$$),
	($$'bad', 'steps', 'SEQ(A) COUNT', 'label', 'code'$$),
	($$'bad', 'steps', 'SEQ(A) COUNT', 'label', 'now()'$$),
	($$'bad', 'steps', 'SEQ(A) COUNT', NULL, 'day'$$),
	($$'bad', 'missing', 'SEQ(A) COUNT', 'label', 'day'$$),
	($$'count', 'steps', 'SEQ(A) COUNT', 'label', 'day'$$)) AS calls (arguments);
SELECT create_stream('plain', 'steps', 'code'), monitor_self_join('plain', 'plain');
SELECT pg_temp.error_of(command) FROM unnest(ARRAY[$$SELECT pattern_value('plain')$$,
	$$SELECT explain_pattern('bad')$$, $$SELECT monitor_self_join('bad', 'count')$$,
	$$SELECT stream_sketch('count')$$, $$SELECT rebuild('count', weight => 'who')$$]) AS command;

CREATE ROLE regress_stranger;
SET ROLE regress_stranger;
SELECT pg_temp.error_of(command) FROM unnest(ARRAY[$$SELECT pattern_value('count')$$,
	$$SELECT explain_pattern('count')$$,
	$$SELECT monitor_pattern('bad', 'steps', 'SEQ(A) COUNT', 'label', 'day')$$]) AS command;
RESET ROLE;
DROP ROLE regress_stranger;

SELECT count(drop_monitor(name)) FROM monitors;
SELECT drop_stream('plain');
CALL pg_temp.await('NOT EXISTS (TABLE capture_triggers) AND NOT EXISTS (TABLE gmsketch.pattern_report)');
SELECT count(*) FROM streams;
DROP TABLE happenings, steps CASCADE;
DROP TYPE step;
