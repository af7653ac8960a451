-- One group is scouted a second.
DO $$
BEGIN
	FOR attempt IN 1 .. 600 LOOP
		EXIT WHEN (SELECT bool_and(pinned > 0 AND counting IS NULL) FROM gmsketch.pins);
		PERFORM pg_sleep(0.1);
	END LOOP;
END$$;

CREATE TEMP VIEW scores AS
SELECT id, name, skewed, exact, round(avg(pins)) AS pins,
	percentile_disc(0.95) WITHIN GROUP (ORDER BY abs(plain - exact)) AS plain,
	percentile_disc(0.95) WITHIN GROUP (ORDER BY abs(estimate - exact)) AS pinned,
	avg((exact BETWEEN low AND high)::int) AS coverage, avg((high - low) / textbook) AS width,
	min(low) AS lowest
FROM joins JOIN trials USING (id) GROUP BY id;

CREATE FUNCTION pg_temp.error(amount float8, exact float8) RETURNS text
RETURN CASE exact WHEN 0 THEN amount || ' rows' ELSE round((100 * amount / exact)::numeric, 3) || '%' END;

\echo '| Join | Pins | Plain | Pinned | Gain | Coverage | Width | On a server: pins | Error |'
\echo '| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: | ---: |'
SELECT format('| %s | %s | %s | %s | %s | %s%% | %s | %s | %s |', name, pins,
	pg_temp.error(plain, exact), pg_temp.error(pinned, exact),
	CASE WHEN pinned > 0 THEN round((plain / pinned)::numeric, 1) || '×' ELSE 'exact' END,
	round(100 * coverage), round(width::numeric, 2),
	(SELECT pinned FROM gmsketch.pins WHERE stream = id || '.0'),
	CASE WHEN skewed THEN
		pg_temp.error(abs((gmsketch.estimate(id::text, fresh => true)).estimate - exact), exact) END)
FROM scores ORDER BY id;

\echo
SELECT format('The error is at most half on %s of %s real joins, and at worst %s times that of a '
	'plain sketch. The least coverage is %s%%, the greatest width %s, and the lowest end %s.',
	count(*) FILTER (WHERE skewed AND 2 * pinned <= plain), count(*) FILTER (WHERE skewed),
	round(max(pinned / greatest(plain, 1))::numeric, 2), round(100 * min(coverage)),
	round(max(width)::numeric, 3), min(lowest))
FROM scores;
