-- top_pairs in one database: types of items, kinds of relation, privileges and bad input.
SET search_path = public, gmsketch;
\set VERBOSITY terse

-- Baskets 1 to 4 hold items 1 and 2, each in two spellings; baskets 1 to 3 hold item 3.
CREATE TABLE sales AS
	SELECT basket, item, basket % 2 + 1 AS spelling
	FROM generate_series(1, 5) basket, generate_series(1, 3) item
	WHERE basket + item <= 6 AND (basket, item) <> (5, 1);
INSERT INTO sales SELECT * FROM sales WHERE basket = 1;
INSERT INTO sales VALUES (5, 10, 1), (6, NULL, 1), (NULL, 1, 1), (NULL, 10, 1);

-- Repeated rows count once, and rows with a NULL not at all; so there are five baskets.
SELECT name, item_a, item_b, round(score::numeric, 4) AS score, support
FROM unnest('{correlation, support, lift, cosine}'::text[]) name,
	top_pairs('sales', 'basket', 'item', score => name);
SELECT * FROM top_pairs('sales', 'basket', 'item', min_support => 4);
SELECT * FROM top_pairs('sales', 'basket', 'item', min_support => 9223372036854775807);
SELECT * FROM top_pairs('sales', 'basket', 'item', k => 0);
SELECT * FROM top_pairs('sales', 'basket', 'item', filter => 'false');

-- An item that is in every basket has no correlation.
SELECT name, count(item_a)
FROM unnest('{correlation, lift}'::text[]) name
	LEFT JOIN top_pairs('sales', 'basket', 'item', score => name, filter => 'basket < 5') ON true
GROUP BY name ORDER BY name;

-- Equal values are one item however they are spelled, so every support is 4.
CREATE TYPE pair_size AS ENUM ('small', 'medium', 'large');
CREATE TYPE pair_part AS (name text, weight numeric);
CREATE DOMAIN pair_code AS varchar(3);
-- A server without ICU gets one spelling of each word.
DO $$
BEGIN
	CREATE COLLATION pair_any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
	CREATE COLLATION pair_any_case FROM "C";
END
$$;
CREATE TABLE typed AS
	SELECT basket, round(item, spelling) AS number,
		CASE WHEN item = 2 THEN 'NaN' WHEN spelling = 1 THEN '-0' ELSE 0::float8 END AS float,
		CASE spelling WHEN 1 THEN item * interval '1 day' ELSE item * interval '24 hours' END AS span,
		chr(32 + 32 * CASE WHEN collisdeterministic THEN 1 ELSE spelling END + item) COLLATE pair_any_case AS word,
		(item || repeat(' ', spelling))::bpchar AS padded,
		(enum_range(NULL::pair_size))[item] AS size, item::text::pair_code AS code,
		('a "b"', round(item, spelling))::pair_part AS part, ARRAY[round(item, spelling), NULL] AS list,
		jsonb_build_object('n', round(item, spelling)) AS document,
		('w' || item)::tsquery AS only_ordered, item::text::xid AS only_hashed,
		'2020-01-01 UTC'::timestamptz + item * interval '1 hour' AS moment,
		repeat(item::text, 100000) AS toasted
	FROM sales, pg_collation WHERE item < 3 AND collname = 'pair_any_case';
SELECT item, support
FROM unnest('{number, float, span, word, padded, part, list, document, "(word, number)"}'::text[]) item,
	top_pairs('typed', 'basket', item, score => 'support');

-- In this style a time would print with the zone IST, and read back as Israel's.
SET DateStyle = 'SQL, DMY';
SET TimeZone = 'Asia/Kolkata';
SELECT item, left(item_a, 25) AS item_a, left(item_b, 25) AS item_b, support
FROM unnest('{size, code, only_ordered, only_hashed, moment, toasted, "(size, code)",
		"lower(code) || ''%''"}'::text[]) item,
	top_pairs('typed', 'basket', item, score => 'support');
RESET DateStyle;
RESET TimeZone;

-- So too for baskets: there are two, and both hold the four items.
SELECT basket, min(support), max(support), count(*)
FROM unnest('{number, word, size, code, toasted, "(word, number)"}'::text[]) basket,
	top_pairs('typed', basket, 'basket', score => 'support')
GROUP BY basket ORDER BY basket COLLATE "C";

-- Views, partitions and temporary tables, with the transaction's own changes.
CREATE VIEW "Odd; view" AS SELECT basket AS "the basket", item AS basket FROM sales;
CREATE TABLE split (LIKE sales) PARTITION BY LIST (item);
CREATE TABLE split_1 PARTITION OF split FOR VALUES IN (1);
CREATE TABLE split_rest PARTITION OF split DEFAULT;
BEGIN;
INSERT INTO split TABLE sales;
CREATE TEMP TABLE fleeting ON COMMIT DROP AS TABLE sales;
SELECT * FROM top_pairs('"Odd; view"', '"the basket" -- a comment', 'basket', 1)
UNION ALL SELECT * FROM top_pairs('split', 'split.basket', 'item', 1)
UNION ALL SELECT * FROM top_pairs('fleeting', 'basket', 'item', 1, nodes => '{local}');
DELETE FROM fleeting;
COMMIT;

-- All 45 billion pairs of one basket tie, and the first few settle it.
CREATE TABLE crowd AS SELECT g / 300000 AS basket, g AS item FROM generate_series(1, 300000) g;
SET work_mem = '64kB';
SELECT * FROM top_pairs('crowd', 'basket', 'item', 3);
SELECT * FROM top_pairs('crowd', 'basket', 'repeat(item::text, 20)');
RESET work_mem;

-- The caller needs SELECT on the columns, and sees only the rows that policies allow.
CREATE ROLE regress_pair_reader;
SET ROLE regress_pair_reader;
SELECT * FROM top_pairs('sales', 'basket', 'item');
RESET ROLE;
GRANT SELECT (basket, item) ON sales TO regress_pair_reader;
ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
CREATE POLICY some_rows ON sales USING (basket <> 2 AND item <> 3);
SET ROLE regress_pair_reader;
SELECT * FROM top_pairs('sales', 'basket', 'item', score => 'support');
SELECT * FROM top_pairs('sales', 'basket', 'item', score => 'support', filter => '1 / (item - 3) < 9');
SELECT * FROM top_pairs('sales', 'basket', 'item', filter => 'spelling = 1');
SET row_security = off;
SELECT * FROM top_pairs('sales', 'basket', 'item');
RESET row_security;
RESET ROLE;

-- Bad input.
SELECT top_pairs(NULL, 'basket', 'item');
SELECT top_pairs('sales', 'basket', 'item', k => -1);
SELECT top_pairs('sales', 'basket', 'item', k => 1000001);
SELECT top_pairs('sales', 'basket', 'item', score => 'jaccard');
SELECT top_pairs('sales', 'basket', 'item', min_support => 0);
SELECT top_pairs('sales', 'basket', 'item', nodes => '{nowhere}');
SELECT top_pairs('missing', 'basket', 'item');
SELECT top_pairs('pg_class', 'relnamespace', 'relname');
SELECT top_pairs('sales', 'basket', 'missing');
SELECT top_pairs('sales', 'basket', 'item FROM sales');
SELECT top_pairs('sales', 'basket, spelling', 'item');
SELECT top_pairs('sales', 'basket', '(SELECT 1)');
SELECT top_pairs('sales', 'basket', 'random()');
SELECT top_pairs('sales', 'basket', 'point(item, 0)');
SELECT top_pairs('sales', 'basket', 'item', filter => 'item');
SELECT top_pairs('sales', 'basket', '1 / (item - 3)');

-- A view can neither write nor call top_pairs again, and its error leaves the transaction usable.
CREATE SEQUENCE pair_numbers;
CREATE VIEW writing AS SELECT basket, nextval('pair_numbers') AS item FROM sales;
CREATE VIEW nested AS SELECT * FROM top_pairs('sales', 'basket', 'item');
\set ON_ERROR_ROLLBACK on
BEGIN;
SELECT top_pairs('writing', 'basket', 'item');
SELECT top_pairs('nested', 'item_a', 'item_b');
SELECT nextval('pair_numbers'), * FROM top_pairs('sales', 'basket', 'item', 1);
COMMIT;

DROP VIEW "Odd; view", writing, nested;
DROP TABLE sales, typed, split, crowd;
DROP SEQUENCE pair_numbers;
DROP TYPE pair_size, pair_part, pair_code;
DROP COLLATION pair_any_case;
DROP ROLE regress_pair_reader;
