-- A statistic's fresh answer equals PostgreSQL's own, to nine digits.
\i sql/include/streams.psql

CREATE TABLE readings (id int, i int, b bigint, n numeric, f float8, g float8, r real, s smallint,
	tag text);
CREATE TEMP TABLE formulas (id serial, formula text);
INSERT INTO formulas (formula)
SELECT format('%s(%s)', name, col)
FROM unnest('{count,sum,avg,var_pop,var_samp,stddev_pop,stddev}'::text[]) name,
	unnest('{b,n,f}'::text[]) col
UNION ALL SELECT name || '(g, f)'
FROM unnest('{covar_pop,covar_samp,corr,regr_count,regr_avgx,regr_avgy,regr_sxx,regr_syy,regr_sxy,
	regr_slope,regr_intercept,regr_r2}'::text[]) name
UNION ALL VALUES ('count(*)'), ('count(tag) + count(readings.*)'), ('sum(s) / 7'), ('avg(r)'),
	('-sum(i) / nullif(count(*), 0)'), ('variance(i) + stddev_samp(s ORDER BY tag)'),
	('avg(100 / i) FILTER (WHERE i <> 0)'), ('corr(i, n) FILTER (WHERE tag = ''a'')'),
	('sqrt(abs(avg(f))) + ln(1 + count(*)) - log(2 + count(f)) * exp(avg(s) / 100)'),
	('power(avg(i), 2) + 2 ^ avg(s) + pow(count(*), 0.5) + (|/ (@ sum(i)))'),
	('greatest(avg(i), avg(f) FILTER (WHERE false), -1e3) - least(sum(s), 5, NULL)'),
	('coalesce(sum(n), 0.25) * 1e-7::float8'), ('nullif(count(*), sum(i))'),
	('sum(n) - sum(n - 0.1) - 0.1 * count(n)'),
	('mutual_information(i > 0, f > 0)'),
	('chi_square(i > 0, tag = ''a'') FILTER (WHERE id % 3 > 0)');
SELECT count(monitor_statistic('f' || id, 'readings', formula)) FROM formulas;

-- Returns the formulas whose answers differ.
CREATE FUNCTION pg_temp.differences() RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	each record;
	theirs float8;
	ours float8;
BEGIN
	FOR each IN TABLE formulas LOOP
		EXECUTE format('SELECT %s FROM readings', each.formula) INTO theirs;
		SELECT estimate INTO ours FROM estimate('f' || each.id, fresh => true);
		IF ours IS DISTINCT FROM theirs AND (abs(ours / nullif(theirs, 0) - 1) < 1e-9) IS NOT TRUE THEN
			RETURN NEXT format('%s: %s, not %s', each.formula, ours, theirs);
		END IF;
	END LOOP;
END
$$;

-- No rows, rows of NULLs, one row, and equal rows.
SELECT pg_temp.differences();
INSERT INTO readings (id) VALUES (1), (2);
SELECT pg_temp.differences();
INSERT INTO readings VALUES (3, 5, 5, 5.5, 0.1, 2, 0.1, 5, 'a');
SELECT pg_temp.differences();
INSERT INTO readings VALUES (4, 5, 5, 5.5, 0.7, 2, 0.1, 5, 'a');
SELECT pg_temp.differences();

INSERT INTO readings
SELECT k, nullif(k * 37 % 101 - 40, 7), k * 1234567890123456 * (k % 3 - 1), nullif(k % 17, 3) * 1.37 / k,
	nullif(k % 11, 4) * sin(k), 3 * sin(k) + cos(k * 7), k / 3.0, k % 9, (ARRAY['a', 'b'])[k % 3]
FROM generate_series(5, 600) k;
SELECT pg_temp.differences();

-- An outlier leaves no trace, and nor do values that are not finite.
INSERT INTO readings VALUES (0, 2e9, 9e18, 1e100, 1e70, -1e-70, 1e30, 0, 'a');
SELECT pg_temp.differences();
UPDATE readings SET n = 'Infinity', f = '-Infinity' WHERE id = 0;
SELECT pg_temp.differences();
UPDATE readings SET n = 'NaN', f = 1, g = 'NaN' WHERE id = 0;
SELECT pg_temp.differences();
DELETE FROM readings WHERE id = 0 OR id % 7 = 0;
SELECT pg_temp.differences();
SELECT bool_and(ok) FROM formulas, verify('f' || id);

-- Near 1e9. PostgreSQL's variance of floats loses digits there, so it is asked about smaller ones.
UPDATE readings SET b = 1e9 + id % 3, n = 1e9 + id % 5 * 0.001, f = 1e9 + id % 8 / 1024.0;
DELETE FROM formulas WHERE formula ~ '^(var|stddev|covar|corr|regr).*(f\)|FILTER)'
RETURNING drop_monitor('f' || id) \g /dev/null
SELECT pg_temp.differences();
SELECT monitor_statistic('spread', 'readings', 'var_pop(f)');
SELECT abs(estimate / (SELECT var_pop(id % 8) / 1024 ^ 2 FROM readings) - 1) < 1e-14
FROM estimate('spread', fresh => true);
SELECT monitor_statistic('link', 'readings', 'corr(i, n)');
SELECT abs(estimate / (SELECT corr(i, n::float8 - 1e9) FROM readings) - 1) < 1e-12
FROM estimate('link', fresh => true);
SELECT drop_monitor('link');

-- The worker's answers follow, and NULL is an answer.
CALL pg_temp.await($$bool_and(m.state = 'ready' AND abs(m.estimate - f.estimate)
	<= 0.05 * abs(f.estimate) IS NOT FALSE AND (m.estimate IS NULL) = (f.estimate IS NULL))
	FROM monitors m, estimate(name, fresh => true) f$$);
SELECT count(drop_monitor('f' || id)) FROM formulas;
DELETE FROM readings;
CALL pg_temp.await($$estimate IS NULL AND low IS NULL AND as_of IS NOT NULL FROM estimate('spread')$$);
CALL pg_temp.await($$(SELECT estimate IS NULL FROM history('spread') ORDER BY at DESC LIMIT 1)$$);

-- Where PostgreSQL would raise an error, the answer is NULL.
SELECT monitor_statistic('undefined', 'readings',
	'coalesce(1 / count(*), sqrt(count(*) - 1), ln(count(*)), count(*) ^ -1, (count(*) - 1) ^ 0.5)');
SELECT estimate IS NULL FROM estimate('undefined', fresh => true);
SELECT drop_stream('undefined', cascade => true);

-- A change of type that changes the formula's meaning breaks it, until it is rebuilt.
INSERT INTO readings (i) VALUES (1), (2);
SELECT rebuild('spread', key => 'sum(i) / count(*)');
SELECT estimate FROM estimate('spread', fresh => true);
ALTER TABLE readings ALTER i TYPE float8;
SELECT pg_temp.error_of($$SELECT estimate('spread', fresh => true)$$);
SELECT rebuild('spread');
CALL pg_temp.await($$estimate = 1.5 FROM estimate('spread')$$);
SELECT name, kind, tolerance, streams, protocol FROM monitors;

-- Refusals, which leave nothing behind.
CREATE FUNCTION public.sqrt(bigint) RETURNS int IMMUTABLE LANGUAGE sql RETURN 1;
CREATE AGGREGATE public.sum(text) (SFUNC = textcat, STYPE = text);
SELECT formula, pg_temp.error_of(format('SELECT monitor_statistic(''x'', ''readings'', %L)', formula))
FROM unnest(ARRAY['min(i)', 'avg(i) - max(tag)::int', 'count(DISTINCT i)', 'bool_or(i > 0)',
	'percentile_cont(0.5) WITHIN GROUP (ORDER BY i)', 'length(sum(tag))', 'sum(i) OVER ()',
	'avg((SELECT 1))', 'sum(i * interval ''1 day'')', 'sin(avg(i))', 'sqrt(count(*))', 'count(*) % 2',
	'avg(i)::int', 'avg(n)::numeric(5, 2)', 'count(*) > 1', 'CASE WHEN count(*) > 1 THEN 1 END',
	'avg(i) + ''NaN''', 'avg(i) + i', '1 + 1', 'avg(random())', 'sum(avg(i))', 'avg(nothing)',
	'avg(generate_series(1, id))', 'avg(i), avg(f)', 'count(*) FROM pg_authid', 'avg(i); SELECT 1', '',
	'count(*) FILTER (WHERE tag::date > ''today'')']) formula;
SELECT pg_temp.error_of(format('SELECT monitor_statistic(''x'', ''readings'', %L)',
	string_agg(format('avg(i + %s)', k), ' + '))) FROM generate_series(1, 17) k;
SELECT pg_temp.error_of('SELECT ' || call) FROM unnest(ARRAY[
	$$monitor_statistic('x', 'readings', NULL)$$, $$monitor_statistic('spread', 'readings', 'avg(i)')$$,
	$$monitor_statistic('x', 'readings', 'avg(i)', tolerance => 1)$$,
	$$monitor_statistic('x', 'readings', 'avg(i)', protocol => 'push')$$,
	$$monitor_self_join('x', 'spread')$$, $$stream_sketch('spread')$$, $$heavy_keys('spread')$$,
	$$rebuild('spread', weight => '2')$$, $$drop_stream('spread')$$]) call;
SELECT drop_monitor('spread');
SELECT (SELECT count(*) FROM monitors), (SELECT count(*) FROM streams);
CALL pg_temp.await('NOT EXISTS (TABLE capture_triggers)');
DROP FUNCTION public.sqrt(bigint);
DROP AGGREGATE public.sum(text);
DROP TABLE readings;
