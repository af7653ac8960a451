-- Keys, filters and weights, written as people write them.
\i sql/include/streams.psql
CREATE SCHEMA "My Schema";
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE "My Schema"."Orders" ("User" text, region int, amount int, m mood, doc text, at timestamptz);
CREATE VIEW o AS TABLE "My Schema"."Orders";
INSERT INTO o SELECT 'User' || g % 20, g % 3, g % 9 - 2, 'sad', (g % 4)::text, '2020-01-01 23:00+00'
FROM generate_series(1, 200) g;
\set table ' "My Schema" . "Orders" '
SELECT create_stream('list', :'table', ' "User" ,  REGION -- a comment'),
	create_stream('computed', :'table', 'lower("Orders"."User")', filter => 'amount > 0', weight => 'amount'),
	create_stream('signed', :'table', 'm', weight => 'amount'),
	create_stream('row', :'table', '"Orders"'),
	create_stream('risky', :'table', 'doc::int', filter => '10 / (amount + 5) > 0');
SET TimeZone = 'Asia/Tokyo';
SELECT create_stream('dated', :'table', 'region', filter => $$at >= '2020-01-02'$$);
SET TimeZone = 'America/Los_Angeles';
CREATE TEMP VIEW checks AS SELECT stream, pg_temp.compare(stream, query) FROM (VALUES
	('list', 'SELECT ("User", region), 1 FROM o'),
	('computed', 'SELECT lower("User"), amount FROM o WHERE amount > 0'),
	('signed', 'SELECT m, amount FROM o'),
	('row', 'SELECT o, 1 FROM o'),
	('risky', 'SELECT doc::int, 1 FROM o WHERE 10 / (amount + 5) > 0'),
	('dated', $$SELECT region, 1 FROM o WHERE at >= '2020-01-01 15:00+00'$$)) AS c (stream, query);
TABLE checks;

-- The writer's settings change nothing, nor do values stored out of line.
INSERT INTO o SELECT string_agg(md5(g::text), ''), 1, 4, 'glad', '7', '2020-01-01 23:00+00'
FROM generate_series(1, 1000) g;
INSERT INTO o VALUES ('nobody', NULL, NULL, NULL, NULL, NULL);
UPDATE o SET amount = amount + 1 WHERE region = 1;
DELETE FROM o WHERE region = 2;
TABLE checks;

-- A row that raises an error is written all the same, and the stream is broken while it is there.
INSERT INTO o VALUES ('x', 1, 1, 'sad', 'secret', NULL), ('y', 1, -5, 'sad', '1', NULL);
SELECT pg_temp.error_of($$SELECT stream_sketch('risky')$$);
CALL pg_temp.await($$(SELECT state FROM streams WHERE name = 'risky') = 'broken'$$);
SELECT last_error FROM streams WHERE name = 'risky';
DELETE FROM o WHERE "User" = 'x';
UPDATE o SET amount = 1 WHERE "User" = 'y';
TABLE checks;

-- An enum's labels are its keys.
ALTER TYPE mood RENAME VALUE 'sad' TO 'blue';
INSERT INTO o VALUES ('z', 1, 3, 'blue', '1', NULL);
TABLE checks;

-- A function that is replaced.
CREATE FUNCTION bucket(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 % 2; END';
SELECT create_stream('bucket', :'table', 'bucket(amount)');
SELECT pg_temp.compare('bucket', 'SELECT amount % 2, 1 FROM o');
CREATE OR REPLACE FUNCTION bucket(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 % 3; END';
DELETE FROM o WHERE amount = 2;
SELECT pg_temp.compare('bucket', 'SELECT amount % 3, 1 FROM o');
DROP FUNCTION bucket;
DELETE FROM o WHERE amount = 3;
SELECT pg_temp.compare('bucket', NULL);

-- Counters never wrap.
CREATE TABLE heavy (k int, w bigint);
SELECT create_stream('heavy', 'heavy', 'k', weight => 'w');
SELECT pg_temp.compare('heavy', 'TABLE heavy');
INSERT INTO heavy VALUES (1, 5), (2, 9223372036854775807), (2, 9223372036854775807), (2, 2);
SELECT pg_temp.compare('heavy', 'TABLE heavy');
DELETE FROM heavy WHERE w > 10;
SELECT pg_temp.compare('heavy', 'TABLE heavy');

SELECT count(drop_stream(name)) FROM streams;
DROP TABLE heavy;
DROP SCHEMA "My Schema" CASCADE;
DROP TYPE mood;
