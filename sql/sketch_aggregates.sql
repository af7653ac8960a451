-- sketch_agg and merge_agg: NULLs, empty input, groups, windows and parallel plans.
SET search_path = public, gmsketch;

CREATE TABLE sales (id integer, item integer, quantity integer);
INSERT INTO sales
SELECT id, nullif(id * id % 1009, 4), nullif(id % 7 - 2, 3) FROM generate_series(1, 20000) id;
ANALYZE sales;

-- A weight counts as that many rows; a NULL key or weight as none.
SELECT sketch_agg(item, quantity) = (
	SELECT sketch_agg(item) FILTER (WHERE quantity > 0) - sketch_agg(item) FILTER (WHERE quantity < 0)
	FROM sales, generate_series(1, abs(quantity))
	WHERE item IS NOT NULL) AS same
FROM sales;

-- Absent and NULL dimensions are the defaults.
SELECT sketch_agg(item) = sketch_agg(item, 1, 7, 4096, 0) AS absent,
	sketch_agg(item) = sketch_agg(item, 1, NULL, NULL, NULL) AS nulls,
	sketch_counters(sketch_agg(item)) = sketch_counters(sketch_agg(item, 1, 7, 4096, 1)) AS other_seed
FROM sales;

-- No rows, or only NULLs, give the empty sketch that was asked for.
SELECT sketch_agg(item) FROM sales WHERE false;
SELECT sketch_agg((item, 'a'), 1, 3, 4 * 4, 9) FROM sales WHERE id < 0;
SELECT sketch_agg(item) FROM sales WHERE item IS NULL;
SELECT sketch_agg(NULL);
SET plan_cache_mode = force_generic_plan;
PREPARE empty_sketch AS SELECT sketch_agg(item, 1, $1, $2) FROM sales WHERE id < 0;
EXECUTE empty_sketch(2, 8);
-- Unless only a row could have told its shape.
SELECT sketch_agg(item, 1, 3, id) IS NULL AS unknown FROM sales WHERE id < 0;

-- merge_agg skips NULLs, and is NULL without a sketch, like sum.
CREATE TABLE parts AS SELECT id % 50 AS part, sketch_agg(item) AS sketch FROM sales GROUP BY 1;
INSERT INTO parts VALUES (-1, NULL), (25, NULL), (50, NULL), (51, NULL), (52, NULL), (53, NULL);
SELECT merge_agg(sketch) = (SELECT sketch_agg(item) FROM sales) AS same,
	merge_agg(sketch) FILTER (WHERE sketch IS NULL) IS NULL AS only_nulls,
	merge_agg(sketch) FILTER (WHERE false) IS NULL AS no_rows
FROM parts;

-- Grouping sets, DISTINCT and ORDER BY.
SELECT count(*) AS groups, bool_and(sketch = (
	SELECT sketch_agg(item) FROM sales WHERE id % 3 = part OR part IS NULL)) AS same
FROM (SELECT id % 3, sketch_agg(item) FROM sales GROUP BY ROLLUP (1)) g (part, sketch);
SELECT sketch_agg(DISTINCT item) = (SELECT sketch_agg(i) FROM (SELECT DISTINCT item FROM sales) d (i))
		AS distinct_keys,
	sketch_agg(item ORDER BY quantity) = sketch_agg(item) AS ordered
FROM sales;

-- Each frame of a window equals a plain aggregate over its rows, be it sparse, dense or empty.
SELECT count(*) AS frames,
	bool_and(growing = (SELECT sketch_agg(item, 1, 3, 64) FROM sales WHERE id <= w.id)) AS growing,
	bool_and(moving = (SELECT sketch_agg(item, quantity, 3, 64) FROM sales
					   WHERE id BETWEEN w.id - 40 AND w.id - 1)) AS moving,
	bool_and(short = (SELECT sketch_agg(item) FROM sales
					  WHERE id BETWEEN w.id - 2 AND w.id)) AS short
FROM (
	SELECT id, sketch_agg(item, 1, 3, 64) OVER (ORDER BY id) AS growing,
		sketch_agg(item, quantity, 3, 64) OVER (ORDER BY id ROWS BETWEEN 40 PRECEDING AND 1 PRECEDING)
			AS moving,
		sketch_agg(item) OVER (ORDER BY id ROWS 2 PRECEDING) AS short
	FROM sales WHERE id <= 100) w;
SELECT count(*) AS frames, count(moving) AS with_a_sketch, bool_and(moving IS NOT DISTINCT FROM (
	SELECT merge_agg(sketch) FROM parts WHERE part BETWEEN w.part - 2 AND w.part)) AS same
FROM (SELECT part, merge_agg(sketch) OVER (ORDER BY part RANGE 2 PRECEDING) AS moving FROM parts) w;

-- Parallel plans give the serial result, also when some or all partial results are empty.
CREATE VIEW totals AS
	SELECT sketch_agg(item) AS dense, sketch_agg((item, id), quantity, 5, 100, 3) AS weighted,
		sketch_agg(item) FILTER (WHERE id = 1) AS one_row,
		sketch_agg(item, 1, 2, 8) FILTER (WHERE id < 0) AS no_rows,
		sketch_agg((item, id)) FILTER (WHERE id < 0) AS no_composites
	FROM sales;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE serial_totals AS TABLE totals;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
EXPLAIN (COSTS off) TABLE totals;
CREATE TABLE parallel_totals AS TABLE totals;
SELECT p.dense = s.dense AS dense, p.weighted = s.weighted AS weighted,
	p.one_row = s.one_row AS one_row, p.no_rows = s.no_rows AS no_rows,
	p.no_composites = s.no_composites AS no_composites
FROM parallel_totals p, serial_totals s;
EXPLAIN (COSTS off) SELECT merge_agg(sketch) FROM parts;
CREATE TABLE merged AS SELECT merge_agg(sketch) FROM parts;
SELECT merge_agg = dense AS same FROM merged, serial_totals;
SET max_parallel_workers_per_gather = 0;

-- A small group costs what its keys cost, at any width. Dense, each of these would take 32 MB.
SELECT count(*) AS groups, max(pg_column_size(sketch)) < 200 AS small
FROM (SELECT sketch_agg(item, 1, 4, 1048576) AS sketch FROM sales GROUP BY id / 5) g;

-- Dimensions are bounded, and fixed within a group.
SELECT sketch_agg(1, 1, 0, 8);
SELECT sketch_agg(1, 1, 32, 8);
SELECT sketch_agg(1, 1, 1, -8) WHERE false;
SELECT sketch_agg(1, 1, 31, 1048576);
SELECT sketch_agg(item, 1, 3, id) FROM sales;
SELECT merge_agg(sketch) FROM (SELECT sketch_agg(1, 1, 3, 8, seed) AS sketch
							   FROM generate_series(1, 2) seed GROUP BY seed ORDER BY seed) s;

-- Counters never wrap.
SELECT frequency(sketch_agg(1, 9223372036854775807), 1) = 9223372036854775807::float8 AS largest;
SELECT s - s AS least_less_itself
FROM CAST('v1 depth=1 width=64 seed=0 keys=text counters=0200ffffffffffffffffff01' AS sketch) s;
\set VERBOSITY sqlstate
SELECT sketch_agg(1, 9223372036854775807) FROM generate_series(1, 2);
SELECT sketch_agg(1, weight, 7, 1) FROM unnest('{9223372036854775807, 1, 1}'::bigint[]) weight;
SELECT sketch_agg(1, -9223372036854775808);
SELECT merge_agg(s) FROM (SELECT sketch_agg(1, 9223372036854775807)) s (s), generate_series(1, 2);
SELECT s + s FROM (SELECT sketch_agg(1, 9223372036854775807, 7, 1)) s (s);
\set VERBOSITY default
SELECT sketch_agg(1, 9223372036854775807) - sketch_agg(1, -2);

DROP VIEW totals;
DROP TABLE sales, parts, serial_totals, parallel_totals, merged;
