-- Counts the questions on which top_pairs differs from scoring every pair of the pooled rows.
SET work_mem = '512MB';
CREATE TEMP TABLE scored AS
	WITH items AS (SELECT item_id, count(*)::float8 AS frequency FROM retail.baskets GROUP BY 1),
		pairs AS (SELECT x.item_id AS item_a, y.item_id AS item_b, count(*) AS support
			FROM retail.baskets x JOIN retail.baskets y USING (basket_id)
			WHERE x.item_id < y.item_id GROUP BY 1, 2)
	SELECT pairs.*, x.frequency AS a, y.frequency AS b,
		(SELECT count(DISTINCT basket_id)::float8 FROM retail.baskets) AS n
	FROM pairs JOIN items x ON x.item_id = item_a JOIN items y ON y.item_id = item_b;
RESET work_mem;

SELECT count(*), count(*) FILTER (WHERE
	ARRAY(SELECT (item_a::int, item_b::int, score, support)
		FROM gmsketch.top_pairs('baskets', 'basket_id', 'item_id', k, name, min_support))
	<> ARRAY(SELECT (item_a, item_b, score, support)
		FROM scored, LATERAL (SELECT CASE name WHEN 'support' THEN support
			WHEN 'lift' THEN n * support / (a * b) WHEN 'cosine' THEN support / sqrt(a * b)
			ELSE (n * support - a * b) / sqrt(a * (n - a) * (b * (n - b))) END AS score) s
		WHERE support >= min_support ORDER BY score DESC, support DESC, item_a, item_b LIMIT k))
FROM unnest('{correlation, support, lift, cosine}'::text[]) name,
	(VALUES (10, 50), (1000, 1)) questions (k, min_support);
