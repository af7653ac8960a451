-- mutual_information and chi_square in plain queries, against their definitions.
\i sql/include/streams.psql

-- Two tables with little information in each, and much in their union.
CREATE TABLE pairs AS SELECT node, a, b
FROM (VALUES (1, true, true, 90), (1, true, false, 3), (1, false, true, 2), (1, false, false, 5),
	(2, true, true, 4), (2, true, false, 2), (2, false, true, 3), (2, false, false, 91),
	(1, NULL, true, 9), (2, false, NULL, 9)) v (node, a, b, rows), generate_series(1, rows);
SELECT node, round(mutual_information(a, b)::numeric, 5) FROM pairs GROUP BY ROLLUP (node) ORDER BY 1;

-- Many small tables, some with empty cells, rows or columns.
CREATE TABLE trials AS
SELECT trial, hashint4(trial * 100 + k) % 3 = 0 AS a, hashint4(-trial * 100 - k) % 2 = 0 AS b, k
FROM generate_series(1, 200) trial, generate_series(1, 1 + trial % 40) k;
WITH cells AS (
	SELECT trial, count(*) AS seen, sum(count(*)) OVER (PARTITION BY trial) AS n,
		sum(count(*)) OVER (PARTITION BY trial, a) * sum(count(*)) OVER (PARTITION BY trial, b) AS margins
	FROM trials GROUP BY trial, a, b
), defined AS (
	SELECT trial, sum(seen / n * ln(seen * n / margins)) AS information,
		sum(seen * seen * n / margins) - min(n) AS chi
	FROM cells GROUP BY trial
), ours AS (
	SELECT trial, mutual_information(a, b), chi_square(a, b),
		count(DISTINCT a) < 2 OR count(DISTINCT b) < 2 AS has_empty_margin
	FROM trials GROUP BY trial
)
SELECT count(*) FILTER (WHERE abs(mutual_information - information) < 1e-13),
	count(*) FILTER (WHERE CASE WHEN has_empty_margin THEN chi_square IS NULL
		ELSE abs(chi_square - chi) < 1e-12 END),
	bool_or(has_empty_margin)
FROM ours JOIN defined USING (trial);
SELECT mutual_information(a, b) IS NULL, chi_square(a, b) IS NULL FROM pairs WHERE a IS NULL;

-- In a moving frame, and in parallel.
SELECT bool_and(moving = (SELECT mutual_information(a, b) FROM trials
	WHERE trial = 39 AND k BETWEEN w.k - 9 AND w.k))
FROM (SELECT k, mutual_information(a, b) OVER (ORDER BY k ROWS 9 PRECEDING) AS moving
	FROM trials WHERE trial = 39) w;
SELECT chi_square(a, b) AS serial FROM trials \gset
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
EXPLAIN (COSTS OFF) SELECT chi_square(a, b) FROM trials;
SELECT chi_square(a, b) = :serial FROM trials;

SELECT pg_temp.error_of($$SELECT chi_square_final('{1,2,NULL,4}')$$);
SELECT pg_temp.error_of($$SELECT contingency_add('{9223372036854775807,0,0,0}', true, true)$$);
DROP TABLE pairs, trials;
