-- Heavy keys, skew and difference in one database, beside the answers of plain SQL.
\i sql/include/streams.psql
CREATE TYPE place AS (city text, floor int);
CREATE TABLE visits (tenant int, page text, day date, bytes int, place place) PARTITION BY RANGE (day);
CREATE TABLE visits_early PARTITION OF visits FOR VALUES FROM (MINVALUE) TO ('2024-01-03');
CREATE TABLE visits_late (place place, bytes int, day date, page text, tenant int);
ALTER TABLE visits ATTACH PARTITION visits_late DEFAULT;
INSERT INTO visits
SELECT nullif(300 / g, 1), (ARRAY['a "b"', '', 'c,d', NULL])[1 + g % 4], date '2024-01-01' + g % 5,
	nullif(g % 11 - 3, 2), (chr(97 + g % 3), nullif(g % 2, 0))::place
FROM generate_series(1, 1000) g;
CREATE TABLE nothing (k int);

-- Each stream, and the query that gives its rows as (key, weight).
CREATE TEMP TABLE cases (name, key, filter, weight, query) AS VALUES
	('plain', 'tenant', NULL, NULL, 'tenant, 1 FROM visits'),
	('filtered', 'tenant', 'bytes > 5', NULL, 'tenant, 1 FROM visits WHERE bytes > 5'),
	('none pass', 'tenant', 'bytes > 99', NULL, 'tenant, 1 FROM visits WHERE false'),
	('weighted', 'tenant', NULL, 'abs(bytes)', 'tenant, abs(bytes) FROM visits'),
	('signed', 'tenant', NULL, 'bytes', 'tenant, bytes FROM visits'),
	('computed', 'upper(page)', NULL, NULL, 'upper(page), 1 FROM visits'),
	('composite', 'page, day', NULL, NULL, '(page, day), 1 FROM visits'),
	('row type', 'place', NULL, NULL, 'place, 1 FROM visits'),
	('wrapped', 'ROW(place)', NULL, NULL, 'ROW(place)::text, 1 FROM visits');
SELECT count(create_stream(name, 'visits', key, filter, weight)) FROM cases;
SELECT create_stream('nothing', 'nothing', 'k');

CREATE FUNCTION pg_temp.counts(query text) RETURNS TABLE (key text, n float8) LANGUAGE plpgsql AS $$
BEGIN
	RETURN QUERY EXECUTE format('SELECT k::text, sum(w)::float8 FROM (SELECT %s) r (k, w)
		WHERE k IS NOT NULL AND w <> 0 GROUP BY k', query);
END
$$;

-- In a small table every count is exact.
SELECT name, count(*) AS keys, count(*) FILTER (WHERE (n, n, n) IS DISTINCT FROM (estimate, low, high)) AS wrong
FROM cases, LATERAL (SELECT * FROM pg_temp.counts(query) FULL JOIN heavy_keys(name, 1000) USING (key)) c
GROUP BY name ORDER BY name;
SELECT name, row_count, (row_count, self_join_size, effective_keys, top_key_share) IS NOT DISTINCT FROM
	(SELECT (coalesce(sum(n), 0)::bigint, coalesce(sum(n * n), 0), sum(n) ^ 2 / sum(n * n), max(n) / sum(n))
	 FROM pg_temp.counts(query))
FROM cases, skew(name) ORDER BY name;
SELECT * FROM heavy_keys('plain', k => 3);
SELECT * FROM heavy_keys('composite', 2);
SELECT (SELECT count(*) FROM heavy_keys('plain')), (SELECT count(*) FROM heavy_keys('plain', 0)),
	(SELECT count(*) FROM heavy_keys('nothing')), skew('nothing'), difference('nothing', 'none pass');

-- Like every fresh answer, these see committed rows only, and write nothing.
BEGIN;
DELETE FROM visits WHERE tenant = 0;
SELECT * FROM heavy_keys('plain', 1);
COMMIT;
BEGIN READ ONLY;
SELECT * FROM heavy_keys('plain', 1);
COMMIT;

-- More keys than a node keeps track of, and one row that outweighs most.
CREATE TABLE many AS SELECT g AS k, CASE g WHEN 31000 THEN 700 ELSE 1 END AS w FROM generate_series(1, 60000) g;
SELECT create_stream('many', 'many', 'k', weight => 'w');
SELECT key, 700 BETWEEN low AND high, high - low < 10 FROM heavy_keys('many', 1);
SELECT row_count, abs(self_join_size / (59999 + 700 * 700) - 1) < 0.01 FROM skew('many');

-- The sum of squared differences.
SELECT a.name, b.name, exact, identical, exact BETWEEN low AND high
FROM cases a, cases b, difference(a.name, b.name),
	LATERAL (SELECT sum((coalesce(x.n, 0) - coalesce(y.n, 0)) ^ 2)
		FROM pg_temp.counts(a.query) x FULL JOIN pg_temp.counts(b.query) y USING (key)) e (exact)
WHERE a.name = 'plain' AND b.key = 'tenant' ORDER BY 2;

-- A row with a NULL field is compared like any other, however the key is written.
CREATE TABLE source (id int NOT NULL, note text, other text);
INSERT INTO source SELECT g, nullif(g % 3, 0) FROM generate_series(1, 100) g;
CREATE TABLE copy (dropped int, LIKE source);
ALTER TABLE copy DROP dropped;
INSERT INTO copy SELECT * FROM source ORDER BY id DESC;
SELECT count(create_stream(t || form, t, format(form, t))) FROM unnest('{source, copy}'::text[]) t,
	unnest(ARRAY['%s', 'ROW(%s)', 'id, note, other']) form;
CREATE TEMP VIEW drift AS
	SELECT (SELECT count(*) FROM ((TABLE source EXCEPT ALL TABLE copy) UNION ALL (TABLE copy EXCEPT ALL TABLE source)) d),
		string_agg(difference('source' || form, 'copy' || form)::text, ' ')
	FROM unnest(ARRAY['%s', 'ROW(%s)', 'id, note, other']) form;
TABLE drift;
UPDATE copy SET note = '' WHERE id = 3;
TABLE drift;
UPDATE copy SET note = other, other = note WHERE id = 4;
TABLE drift;
INSERT INTO copy SELECT * FROM source WHERE id = 6;
TABLE drift;
TRUNCATE copy;
INSERT INTO copy TABLE source;
TABLE drift;
SELECT difference('copy%s', 'copy%s');

-- The whole row of a table with one column; a key that is itself NULL is no key.
SELECT create_stream('whole', 'nothing', 'nothing'), create_stream('no row', 'nothing', 'nothing', 'false');
INSERT INTO nothing VALUES (NULL);
SELECT difference('whole', 'no row'), difference('nothing', 'none pass');

SELECT create_stream('narrow', 'visits', 'tenant', width => 64), pause('signed');
CREATE ROLE regress_questions_observer IN ROLE pg_monitor;
SELECT pg_temp.error_of('SELECT ' || call) FROM unnest(ARRAY[
	$$heavy_keys('plain', -1)$$, $$heavy_keys('plain', 1001)$$, $$heavy_keys('plain', NULL)$$,
	$$heavy_keys('unknown')$$, $$skew(NULL)$$, $$skew('signed')$$, $$difference('plain', NULL)$$,
	$$difference('plain', 'signed')$$, $$difference('plain', 'narrow')$$, $$difference('plain', 'computed')$$]) call;
SET ROLE regress_questions_observer;
SELECT pg_temp.error_of('SELECT ' || call) FROM unnest(ARRAY[
	$$heavy_keys('plain')$$, $$skew('plain')$$, $$difference('plain', 'plain')$$]) call;
RESET ROLE;

-- The key runs as the stream's owner, whoever asks, and only while the owner may read the table.
GRANT SELECT, TRIGGER ON source TO regress_questions_observer;
CREATE FUNCTION whoami(int) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN current_user; END';
SET ROLE regress_questions_observer;
SELECT create_stream('who', 'source', 'whoami(id)');
SELECT pg_temp.error_of($$SELECT difference('who', 'computed')$$);
RESET ROLE;
SELECT * FROM heavy_keys('who');
REVOKE SELECT ON source FROM regress_questions_observer;
SELECT pg_temp.error_of($$SELECT heavy_keys('who')$$);

SELECT count(drop_stream(name)) FROM streams;
DROP TABLE visits, nothing, many, source, copy CASCADE;
DROP FUNCTION whoami;
DROP TYPE place;
CALL pg_temp.await($$NOT EXISTS (SELECT FROM pg_stat_activity
	WHERE backend_type LIKE 'gmsketch%' AND datname = current_database())$$);
DROP ROLE regress_questions_observer;
