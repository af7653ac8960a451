SET client_min_messages = warning;
DROP TABLE IF EXISTS joins, sides, trials CASCADE;

CREATE TABLE joins (id int PRIMARY KEY, name text, skewed boolean, exact float8, planned float8,
	textbook float8);

-- A self-join has only side 0. `split` is the expression that spreads rows over four nodes.
CREATE TABLE sides (id int, side int, relation text, key text, filter text, split text);

CREATE TABLE trials (id int, seed int, pins int, estimate float8, low float8, high float8,
	plain float8);

CREATE VIEW exports AS
SELECT id, side, format('COPY (SELECT %s, %s, node, hashtextextended(key::text, 0), count FROM (
	SELECT hashtext((%s)::text) & 3 AS node, %s AS key, count(*) FROM %s WHERE %s GROUP BY 1, 2) counts
	WHERE key IS NOT NULL) TO STDOUT', id, side, split, key, relation, filter) AS export
FROM sides;

CREATE OR REPLACE FUNCTION exact_size(l sides, r sides) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
	counts text := '(SELECT %s AS key, count(*) FROM %s WHERE %s GROUP BY 1)';
	size float8;
BEGIN
	EXECUTE format(format('SELECT coalesce(sum(l.count * r.count), 0) FROM %1$s l JOIN %1$s r USING (key)',
		counts), l.key, l.relation, l.filter, r.key, r.relation, r.filter) INTO size;
	RETURN size;
END$$;
