-- Keys that move: the answers stay within bounds, and soon need no scan again.
\i sql/include/streams.psql
\i sql/include/ranges.psql
SET TimeZone = 'UTC';

-- `until` rises beneath a stand-in for "never", `countdown` falls, and `hour` rises in steps.
CREATE TABLE ticks (id int, at timestamptz, until timestamptz, countdown float8, hour timestamp);
CREATE PROCEDURE pg_temp.tick(first int, last int) LANGUAGE sql AS $$
	INSERT INTO ticks
	SELECT g, at, CASE WHEN g % 10 = 0 THEN '9999-12-31' ELSE at END, -1.5 * g, date_trunc('hour', at)
	FROM generate_series(first, last) g,
		LATERAL (SELECT timestamptz '2024-01-01' + g * interval '10.000001 s') t (at)
$$;
CALL pg_temp.tick(1, 10000);
CREATE TEMP TABLE cases AS SELECT unnest('{at,until,countdown,hour}'::text[]) AS name;
SELECT count(create_stream(name, 'ticks', name, ranges => true)) FROM cases;
CREATE TEMP VIEW verdicts AS
	SELECT name, pg_temp.judge(name, format('SELECT %I FROM ticks', name), 4) FROM cases;
CALL pg_temp.await('bool_and(pg_temp.spares_rows(name)) FROM cases');

-- Spare edges take the next rows, though the oldest go. Only falling keys have to be learnt first.
CREATE TEMP TABLE fitted AS SELECT edges FROM gmsketch.summary WHERE edges <> '';
CALL pg_temp.tick(10001, 18000);
DELETE FROM ticks WHERE id <= 8000;
SELECT name, pg_temp.spares_rows(name) FROM cases WHERE name <> 'countdown';
TABLE verdicts;
CALL pg_temp.await('bool_and(pg_temp.spares_rows(name)) FROM cases');
SELECT count(*) AS kept FROM fitted JOIN gmsketch.summary USING (edges);
CALL pg_temp.tick(18001, 20000);
SELECT name, pg_temp.spares_rows(name) FROM cases;

-- A leap beyond all edges, to more distinct keys than a scan keeps. A stream that is not committed
-- is sure to scan.
SELECT count(drop_stream(name)) FROM cases WHERE name <> 'at';
CALL pg_temp.tick(1000001, 1080000);
SELECT pg_temp.judge('at', 'SELECT at FROM ticks', 4);
BEGIN;
SELECT create_stream('shuffled', 'ticks', 'hashint4(id)', ranges => true);
SELECT pg_temp.judge('shuffled', 'SELECT hashint4(id) FROM ticks', 4);
SELECT low < high AS thinned FROM range_count('shuffled', 0, NULL);
ROLLBACK;
CALL pg_temp.await($$pg_temp.spares_rows('at')$$);
SELECT pg_temp.judge('at', 'SELECT at FROM ticks', 4);
CALL pg_temp.await($$bool_and(ok) FROM verify('at')$$);

SELECT drop_stream('at');
CALL pg_temp.await('NOT EXISTS (TABLE capture_triggers)');
DROP TABLE ticks;
