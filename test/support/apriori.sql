-- Association rules in plain SQL, level by level over one table that holds all nodes' rows.
CREATE TABLE pooled (basket text, item text COLLATE "C");

CREATE FUNCTION apriori(min_support numeric, min_confidence numeric)
RETURNS TABLE (antecedent text[], consequent text[]) LANGUAGE plpgsql AS $$
DECLARE
	needed numeric := min_support * (SELECT count(DISTINCT basket) FROM pooled WHERE item IS NOT NULL);
BEGIN
	CREATE TEMP TABLE frequent (items text[] COLLATE "C", baskets bigint);
	CREATE TEMP TABLE single AS
		SELECT * FROM (SELECT *, count(*) OVER (PARTITION BY item) AS baskets
			FROM (SELECT DISTINCT * FROM pooled WHERE pooled IS NOT NULL) AS present) AS counted
		WHERE baskets >= needed;
	CREATE TEMP TABLE level AS SELECT basket, ARRAY[item] AS items, item AS last, baskets FROM single;
	LOOP
		INSERT INTO frequent SELECT DISTINCT items, baskets FROM level;
		EXIT WHEN NOT FOUND;
		CREATE TEMP TABLE extended AS
			SELECT * FROM (SELECT basket, items || item AS items, item AS last,
					count(*) OVER (PARTITION BY items || item) AS baskets
				FROM level JOIN single USING (basket) WHERE item > last) AS counted
			WHERE baskets >= needed;
		DROP TABLE level;
		ALTER TABLE extended RENAME TO level;
	END LOOP;
	RETURN QUERY
		SELECT part.items COLLATE "default",
			ARRAY(SELECT i FROM unnest(whole.items) AS i WHERE i <> ALL (part.items)) COLLATE "default"
		FROM frequent AS whole JOIN frequent AS part ON part.items <@ whole.items AND part.items <> whole.items
		WHERE whole.baskets >= min_confidence * part.baskets;
	DROP TABLE frequent, single, level;
END
$$;
