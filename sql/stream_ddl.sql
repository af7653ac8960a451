-- A migration goes through, and the stream follows it, rebuilds, or says that it is broken.
\i sql/include/streams.psql
CREATE SCHEMA a;
CREATE TABLE a.t (id int PRIMARY KEY, junk int, k int);
INSERT INTO a.t SELECT g, 0, g % 13 FROM generate_series(1, 300) g;
SELECT create_stream('s', 'a.t', 'k'), monitor_self_join('m', 's');
SELECT pg_temp.compare('s', 'SELECT k, 1 FROM a.t');

ALTER TABLE a.t RENAME k TO key;
ALTER TABLE a.t RENAME TO u;
ALTER SCHEMA a RENAME TO b;
ALTER TABLE b.u DROP COLUMN junk, ADD COLUMN extra text DEFAULT 'x';
INSERT INTO b.u VALUES (301, 1);
\set check 'SELECT pg_temp.compare(''s'', ''SELECT key, 1 FROM b.u'')'
:check;

-- So do a rebuild and a new range.
SELECT rebuild('s'), monitor_range('r', 's', 1, 2);
:check;
SELECT estimate = (SELECT count(*) FROM b.u WHERE key BETWEEN 1 AND 2) FROM estimate('r', true);
SELECT drop_monitor('r');

-- Changes of type, with and without new values, and with writes on either side.
BEGIN;
INSERT INTO b.u VALUES (302, 2);
ALTER TABLE b.u ALTER key TYPE bigint USING key * 2;
INSERT INTO b.u VALUES (303, 3);
COMMIT;
:check;
ALTER TABLE b.u ALTER key TYPE varchar(10);
:check;
ALTER TABLE b.u ALTER key TYPE text;
DELETE FROM b.u WHERE id < 20;
:check;

VACUUM FULL b.u;
CLUSTER b.u USING t_pkey;
ALTER TABLE b.u SET UNLOGGED;
DELETE FROM b.u WHERE id < 40;
:check;

-- Disabled and dropped triggers.
ALTER TABLE b.u DISABLE TRIGGER ALL;
DELETE FROM b.u WHERE id < 60;
:check;
CALL pg_temp.await($$(SELECT (state, nodes_current) = ('broken', 0) FROM monitors)$$);
ALTER TABLE b.u ENABLE TRIGGER ALL;
:check;
BEGIN;
ALTER TABLE b.u DISABLE TRIGGER gmsketch_delete;
DELETE FROM b.u WHERE id < 80;
ALTER TABLE b.u ENABLE ALWAYS TRIGGER gmsketch_delete;
COMMIT;
:check;
BEGIN;
DROP TRIGGER gmsketch_insert ON b.u;
INSERT INTO b.u VALUES (304, '4');
COMMIT;
:check;

-- A dropped column, and then a new one with the declared name.
ALTER TABLE b.u DROP COLUMN key;
INSERT INTO b.u VALUES (305);
:check;
CALL pg_temp.await($$(SELECT state FROM streams) = 'broken'$$);
ALTER TABLE b.u ADD COLUMN k int DEFAULT 7;
SELECT pg_temp.compare('s', 'SELECT k, 1 FROM b.u');

-- A table that takes the declared name takes over.
CREATE SCHEMA a;
CREATE TABLE a.t AS SELECT g % 5 AS k FROM generate_series(1, 50) g;
SELECT pg_temp.compare('s', 'SELECT k, 1 FROM a.t');
CALL pg_temp.await($$(SELECT array_agg(DISTINCT relation) FROM capture_triggers) = '{a.t}'$$);
CALL pg_temp.await($$(SELECT state = 'ready' AND abs(estimate - 500) <= 25 FROM monitors)$$);

DROP TABLE a.t;
SELECT pg_temp.error_of($$SELECT estimate('m', fresh => true)$$);
CALL pg_temp.await($$(SELECT state FROM monitors) = 'broken'$$);
SELECT rebuild('s', relation => 'b.u');
SELECT pg_temp.compare('s', 'SELECT k, 1 FROM b.u');

-- A pause takes the triggers off.
SELECT pause('s');
SELECT state FROM streams;
SELECT pg_temp.error_of($$SELECT stream_sketch('s')$$);
CALL pg_temp.await($$NOT EXISTS (TABLE capture_triggers) AND (SELECT state FROM monitors) = 'paused'$$);
DELETE FROM b.u WHERE id < 200;
SELECT resume('s');
SELECT pg_temp.compare('s', 'SELECT k, 1 FROM b.u');

SELECT drop_stream('s', cascade => true);
DROP SCHEMA a, b CASCADE;
