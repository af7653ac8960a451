\echo '| q-error | Queries | Median | 95th percentile | Worst |'
\echo '| --- | ---: | ---: | ---: | ---: |'
SELECT format('| %s | %s | %s | %s | %s |', estimator, count(DISTINCT id),
	round(percentile_disc(0.5) WITHIN GROUP (ORDER BY q), 3),
	round(percentile_disc(0.95) WITHIN GROUP (ORDER BY q), 3), round(max(q), 3))
FROM joins JOIN trials USING (id),
	LATERAL (VALUES (1, 'The planner', planned), (2, 'A plain sketch', plain), (3, 'With pins', estimate))
		AS estimates (place, estimator, size),
	LATERAL (SELECT greatest(greatest(size, 1) / exact, exact / greatest(size, 1))::numeric) AS error (q)
GROUP BY place, estimator ORDER BY place;

\echo
SELECT format('The intervals hold the true size in %s%% of trials.',
	round(100 * avg((exact BETWEEN low AND high)::int), 1))
FROM joins JOIN trials USING (id);
