-- Ways to find the ten most correlated pairs with a support of 50, through postgres_fdw. The views
-- baskets, basket_counts, item_counts and pair_counts are unions over the nodes, read all at once.

CREATE TYPE counted_pair AS (a int, b int, support bigint);

CREATE PROCEDURE count_items() LANGUAGE sql AS $$
	CREATE TEMP TABLE items AS
		SELECT item_id, sum(frequency)::float8 AS frequency FROM item_counts
		GROUP BY 1 HAVING sum(frequency) >= 50;
	ANALYZE items;
$$;

CREATE FUNCTION best_of(pairs counted_pair[])
RETURNS TABLE (item_a int, item_b int, score float8, pair_support bigint) LANGUAGE plpgsql AS $$
DECLARE
	n float8 := (SELECT sum(count) FROM basket_counts);
BEGIN
	RETURN QUERY SELECT a, b, (n * support - x.frequency * y.frequency)
			/ sqrt(x.frequency * (n - x.frequency) * (y.frequency * (n - y.frequency))), support
		FROM unnest(pairs) JOIN items x ON x.item_id = a JOIN items y ON y.item_id = b
		ORDER BY 3 DESC, 4 DESC, 1, 2 LIMIT 10;
END $$;

-- The condition goes to the nodes as text, so that they can hash its arrays.
CREATE FUNCTION sum_pairs(condition text) RETURNS counted_pair[] LANGUAGE plpgsql AS $$
DECLARE
	pairs counted_pair[];
BEGIN
	EXECUTE format('SELECT ARRAY(SELECT (a, b, sum(support))::counted_pair FROM pair_counts
		WHERE %s GROUP BY a, b HAVING sum(support) >= 50)', condition) INTO pairs;
	RETURN pairs;
END $$;

CREATE FUNCTION both_among(items int[]) RETURNS text
RETURN format('a = ANY (%1$L::int[]) AND b = ANY (%1$L::int[])', items);

CREATE FUNCTION all_pairs() RETURNS counted_pair[] LANGUAGE plpgsql AS $$
BEGIN
	CALL count_items();
	RETURN sum_pairs('true');
END $$;

CREATE FUNCTION frequent_pairs() RETURNS counted_pair[] LANGUAGE plpgsql AS $$
BEGIN
	CALL count_items();
	RETURN sum_pairs(both_among(ARRAY(SELECT item_id FROM items)));
END $$;

-- A pair with a support of 50 has 7 on one of the eight nodes.
CREATE FUNCTION two_rounds() RETURNS counted_pair[] LANGUAGE plpgsql AS $$
DECLARE
	candidates int[];
	items int[];
BEGIN
	CALL count_items();
	EXECUTE format('CREATE TEMP TABLE named AS SELECT a, b FROM pair_counts WHERE %s AND support >= 7',
		both_among(ARRAY(SELECT item_id FROM items)));
	candidates := ARRAY(SELECT DISTINCT a << 16 | b FROM named);
	items := ARRAY(SELECT a FROM named UNION SELECT b FROM named);
	RETURN sum_pairs(format('%s AND a << 16 | b = ANY (%L::int[])', both_among(items), candidates));
END $$;

-- The table is not temporary, so that the join can be parallel.
CREATE FUNCTION all_rows() RETURNS counted_pair[] LANGUAGE plpgsql AS $$
DECLARE
	pairs counted_pair[];
BEGIN
	CALL count_items();
	EXECUTE format('CREATE UNLOGGED TABLE fetched AS SELECT * FROM baskets WHERE item_id = ANY (%L::int[])',
		ARRAY(SELECT item_id FROM items));
	ANALYZE fetched;
	SELECT array_agg(p::counted_pair) INTO pairs FROM (
		SELECT x.item_id, y.item_id, count(*) FROM fetched x JOIN fetched y USING (basket_id)
		WHERE x.item_id < y.item_id GROUP BY 1, 2 HAVING count(*) >= 50) p;
	DROP TABLE fetched;
	RETURN pairs;
END $$;
