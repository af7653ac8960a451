-- Partitions and inheritance children count for as long as their parent shows their rows.
\i sql/include/streams.psql
CREATE TABLE t (id int, k int) PARTITION BY RANGE (id);
SELECT create_stream('s', 't', 'k');
\set check 'SELECT pg_temp.compare(''s'', ''SELECT k, 1 FROM t'')'
:check;
CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (100);
CREATE TABLE t2 PARTITION OF t FOR VALUES FROM (100) TO (200) PARTITION BY HASH (k);
CREATE TABLE t2a PARTITION OF t2 FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE t2b PARTITION OF t2 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO t SELECT g, g % 17 FROM generate_series(0, 199) g;
SELECT create_stream('inner', 't2', 'k');
:check;

-- Rows that move between partitions, and writes aimed at one.
UPDATE t SET id = 199 - id WHERE id % 5 = 0;
UPDATE t SET k = k + 1 WHERE id % 3 = 0;
MERGE INTO t USING generate_series(90, 110) g ON id = g
	WHEN MATCHED THEN UPDATE SET id = 199 - id, k = k + 2;
INSERT INTO t1 VALUES (5, 500);
DELETE FROM t2a WHERE id < 130;
:check;
SELECT pg_temp.compare('inner', 'SELECT k, 1 FROM t2');

-- A foreign key to the parent makes PostgreSQL show a moved row once more.
DELETE FROM t WHERE (id, k) IN (SELECT id, k FROM t GROUP BY id, k HAVING count(*) > 1);
CREATE UNIQUE INDEX ON t (id, k);
CREATE TABLE child (id int, k int, FOREIGN KEY (id, k) REFERENCES t (id, k) ON UPDATE CASCADE);
UPDATE t SET id = 150 WHERE k = 500;
DROP TABLE child;
:check;

-- A partition whose columns are in another order.
CREATE TABLE t3 (k int, junk int, id int);
ALTER TABLE t3 DROP junk;
INSERT INTO t3 SELECT g % 4, g FROM generate_series(200, 250) g;
ALTER TABLE t ATTACH PARTITION t3 FOR VALUES FROM (200) TO (300);
:check;
UPDATE t SET id = id + 200, k = k + 1000 WHERE id < 10;
UPDATE t SET k = k + 1 WHERE id > 230;
UPDATE t SET id = id - 100 WHERE id = 250;
:check;

TRUNCATE t2a;
:check;
ALTER TABLE t DETACH PARTITION t1;
:check;
CALL pg_temp.await($$NOT EXISTS (SELECT FROM capture_triggers WHERE relation = 't1')$$);

-- Changes made while it was away.
BEGIN;
ALTER TABLE t DETACH PARTITION t3;
DELETE FROM t3 WHERE id > 240;
ALTER TABLE t ATTACH PARTITION t3 FOR VALUES FROM (200) TO (300);
COMMIT;
:check;
ALTER TABLE t DETACH PARTITION t2 CONCURRENTLY;
INSERT INTO t2 VALUES (101, 9001);
:check;
SELECT pg_temp.compare('inner', 'SELECT k, 1 FROM t2');
DROP TABLE t3;
:check;
SELECT drop_stream('s'), drop_stream('inner');
DROP TABLE t, t1, t2;

CREATE TABLE t (k int);
CREATE TABLE early (extra text) INHERITS (t);
INSERT INTO t VALUES (1), (2);
INSERT INTO early VALUES (2), (3);
SELECT create_stream('s', 't', 'k');
:check;
CREATE TABLE twice () INHERITS (t, early);
INSERT INTO twice VALUES (4);
:check;
UPDATE t SET k = k + 10;
DELETE FROM ONLY t WHERE k = 11;
:check;
ALTER TABLE early NO INHERIT t;
:check;
TRUNCATE ONLY t;
:check;
SELECT self_join_size(stream_sketch('s'));

-- A foreign child has no rows to count here.
CREATE FOREIGN DATA WRAPPER regress_wrapper;
CREATE SERVER regress_server FOREIGN DATA WRAPPER regress_wrapper;
CREATE FOREIGN TABLE far () INHERITS (t) SERVER regress_server;
:check;
DROP FOREIGN DATA WRAPPER regress_wrapper CASCADE;
:check;

SELECT drop_stream('s');
DROP TABLE t, early, twice;
