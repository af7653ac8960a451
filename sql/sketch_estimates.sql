-- Operators and estimates, beside the exact answers from plain SQL.
SET search_path = public, gmsketch;

-- Skewed keys, heavy at the same end in both tables.
CREATE TABLE clicks AS SELECT key FROM generate_series(1, 5000) key, generate_series(1, 5000 / key);
CREATE TABLE orders AS
	SELECT key FROM generate_series(2, 9000) key, generate_series(0, 900 / key) WHERE key % 3 > 0;
CREATE TABLE s AS
	SELECT (SELECT sketch_agg(key) FROM clicks) AS clicks,
		(SELECT sketch_agg(key) FROM orders) AS orders;

SELECT clicks + orders = (SELECT sketch_agg(key) FROM (TABLE clicks UNION ALL TABLE orders) u) AS sum,
	clicks + orders - orders = clicks AS difference,
	clicks - clicks = (SELECT sketch_agg(1) WHERE false) AS nothing_left,
	clicks <> orders AS unequal
FROM s;
SELECT count(*) AS distinct_sketches
FROM (SELECT DISTINCT unnest(ARRAY[clicks, orders, clicks + orders - orders]) FROM s) d;

SELECT exact, estimate, estimate = self_join_size(clicks) AS same, round(low) AS low,
	round(high) AS high, exact BETWEEN low AND high AS covered
FROM s, self_join_bounds(clicks),
	(SELECT sum(n * n) FROM (SELECT count(*) FROM clicks GROUP BY key) c (n)) e (exact);

SELECT confidence, exact, estimate, estimate = join_size(orders, clicks) AS same, round(low) AS low,
	round(high) AS high, exact BETWEEN low AND high AS covered
FROM s, unnest('{0.8, 0.95, 0.999}'::float8[]) confidence,
	join_bounds(clicks, orders, confidence => confidence),
	(SELECT count(*) FROM clicks JOIN orders USING (key)) e (exact);

SELECT probe, (SELECT count(*) FROM clicks WHERE key = probe) AS exact, frequency(clicks, probe)
FROM s, unnest('{1, 2, 10, 100, 9999, NULL}'::integer[]) probe;

-- The estimate is the median of the rows' inner products, at odd and even depths, sparse or dense.
SELECT depth, width, join_size(a, b) = (
	SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY product)
	FROM (SELECT sum(x * y)
		  FROM unnest(sketch_counters(a), sketch_counters(b)) WITH ORDINALITY c (x, y, place)
		  GROUP BY (place - 1) / width) products (product)) AS same
FROM (VALUES (1, 64), (4, 100), (7, 4096), (3, 50000)) shapes (depth, width),
	LATERAL (SELECT sketch_agg(key, 1, depth, width) FROM clicks) a (a),
	LATERAL (SELECT sketch_agg(key, 1, depth, width) FROM orders) b (b);

-- A key is looked up as = would compare it, so a literal takes the sketch's type.
SELECT frequency(sketch_agg(5), '5') AS number, frequency(sketch_agg(5), 5.0) AS numeric,
	frequency(sketch_agg(0.1::float8), 0.1) AS float, frequency(sketch_agg('a'::text), 'a') AS text,
	frequency(sketch_agg(date '2020-01-01'), '2020-01-01') AS date,
	frequency(sketch_agg(ARRAY[1, 2]), '{1,2}') AS array,
	frequency(sketch_agg((1, inet '::1')), (1, '::1')) AS row;
SELECT frequency(clicks, 'a') FROM s;
SELECT frequency(clicks, 'a'::text) FROM s;

-- One call may see a new sketch in each row.
SELECT weight, frequency(sketch, 1) FROM (
	SELECT weight, sketch_agg(1, weight, 3, 8, weight) AS sketch
	FROM generate_series(1, 3) weight GROUP BY weight ORDER BY weight) g;

-- A join's size is not negative unless counts are; too narrow a sketch bounds nothing.
SELECT join_bounds(a, b) AS counts, (join_bounds(a, b, negative_counts => true)).estimate AS signed
FROM (SELECT sketch_agg(1, 3), sketch_agg(1, -2)) s (a, b);
SELECT high FROM self_join_bounds((SELECT sketch_agg(key, 1, 1, 2) FROM clicks));
SELECT * FROM self_join_bounds((SELECT sketch_agg(1) WHERE false));

-- With one row, Chebyshev's inequality asks for 2 / (epsilon^2 * delta) counters: here 667.
SELECT * FROM sketch_shape(epsilon => 0.1, delta => 0.3);
SELECT * FROM sketch_shape(0.05, 0.001);
SELECT sketch_shape(0.0001);
SELECT sketch_shape(0);
SELECT self_join_bounds(clicks, confidence => 1) FROM s;
SELECT join_bounds(clicks, orders, 'NaN') FROM s;

-- Mismatches name both sides.
SELECT join_size(sketch_agg(1, 1, 5, 4096), sketch_agg(1));
SELECT join_bounds(sketch_agg(1, 1, 7, 1024), sketch_agg(1));
SELECT sketch_agg(1) + sketch_agg(1, 1, 7, 4096, 42);
SELECT sketch_agg(1) - sketch_agg('1'::text);

DROP TABLE clicks, orders, s;
