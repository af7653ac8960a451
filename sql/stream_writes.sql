-- Every way of writing rows counts when it commits, and only then.
\i sql/include/streams.psql
CREATE TABLE parents (id int PRIMARY KEY);
INSERT INTO parents SELECT generate_series(0, 9);
CREATE TABLE t (id int PRIMARY KEY, k int, note text,
	parent int REFERENCES parents ON DELETE CASCADE ON UPDATE CASCADE,
	doubled int GENERATED ALWAYS AS (k * 2) STORED);
INSERT INTO t SELECT g, g % 37, 'old', g % 10 FROM generate_series(1, 500) g;
SELECT create_stream('s', 't', 'k'), create_stream('g', 't', 'doubled'), create_stream('p', 't', 'parent');
\set check 'SELECT pg_temp.compare(''s'', ''SELECT k, 1 FROM t''), pg_temp.compare(''g'', ''SELECT doubled, 1 FROM t''), pg_temp.compare(''p'', ''SELECT parent, 1 FROM t'')'
:check;

INSERT INTO t VALUES (501, 1), (502, NULL);
UPDATE t SET k = k + 1 WHERE id % 3 = 0;
UPDATE t SET k = NULL WHERE id = 7;
UPDATE t SET k = 5 WHERE id = 502;
DELETE FROM t WHERE id % 11 = 0;
COPY t (id, k) FROM stdin;
601	3
602	4
\.
:check;

-- A transaction's own rows do not count yet, and never if it rolls back.
BEGIN;
INSERT INTO t VALUES (700, 9999);
SELECT frequency(stream_sketch('s'), 9999);
ROLLBACK;
:check;

-- Savepoints and exception blocks.
BEGIN;
INSERT INTO t VALUES (701, 1);
SAVEPOINT a;
INSERT INTO t VALUES (702, 2);
SAVEPOINT b;
DELETE FROM t WHERE id < 100;
RELEASE b;
ROLLBACK TO a;
INSERT INTO t VALUES (703, 3);
SAVEPOINT c;
UPDATE t SET k = 0 WHERE id > 400;
COMMIT;
DO $$
BEGIN
	FOR i IN 800..900 LOOP
		BEGIN
			INSERT INTO t VALUES (i, i % 7);
			PERFORM 1 / (i % 3);
		EXCEPTION WHEN division_by_zero THEN
			UPDATE t SET k = k + 1 WHERE id = i - 1;
		END;
	END LOOP;
END
$$;
:check;

-- ON CONFLICT, MERGE, and several changes in one statement.
INSERT INTO t SELECT g, g % 5 FROM generate_series(490, 520) g ON CONFLICT DO NOTHING;
INSERT INTO t SELECT g, g % 6 FROM generate_series(510, 540) g
	ON CONFLICT (id) DO UPDATE SET k = excluded.k + 100 WHERE t.id % 2 = 0;
MERGE INTO t USING generate_series(530, 560) g ON id = g
	WHEN MATCHED AND id % 2 = 0 THEN DELETE
	WHEN MATCHED THEN UPDATE SET k = 77
	WHEN NOT MATCHED THEN INSERT (id, k) VALUES (g, 78);
WITH gone AS (DELETE FROM t WHERE id BETWEEN 200 AND 220 RETURNING id, k)
	INSERT INTO t SELECT id + 1000, k + 1 FROM gone;
:check;

-- An update that sets no counted column, beside changes of the same statement that do.
CREATE VIEW renamed AS SELECT id, k AS other, note FROM t;
UPDATE renamed SET other = other + 1 WHERE id < 20;
WITH first AS (UPDATE t SET k = 1 WHERE id = 20), second AS (DELETE FROM t WHERE id = 21),
	third AS (INSERT INTO t VALUES (23, 0) ON CONFLICT (id) DO UPDATE SET k = 2)
	UPDATE t SET note = 'beside' WHERE id = 24;
DROP VIEW renamed;
SELECT drop_stream('s');
SELECT pg_temp.compare('g', 'SELECT doubled, 1 FROM t');
UPDATE t SET k = k + 1 WHERE id = 1;
UPDATE t SET k = k + 1 WHERE id = 2;
SELECT create_stream('s', 't', 'k');
:check;

-- Cascades.
UPDATE parents SET id = 100 WHERE id = 1;
DELETE FROM parents WHERE id = 2;
:check;

-- Triggers that change a row, skip it, or write more at commit.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
	IF TG_WHEN = 'AFTER' THEN
		DELETE FROM t WHERE id = NEW.id - 1;
	END IF;
	NEW.k = NEW.k + 1000;
	RETURN CASE WHEN NEW.id % 2 = 0 THEN NEW END;
END
$$;
CREATE TRIGGER early BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION meddle();
CREATE CONSTRAINT TRIGGER late AFTER UPDATE ON t INITIALLY DEFERRED
	FOR EACH ROW EXECUTE FUNCTION meddle();
UPDATE t SET note = 'new' WHERE id < 50;
:check;
DROP FUNCTION meddle CASCADE;

-- Isolation levels, replicas' sessions, and a writer with no rights on the extension.
BEGIN ISOLATION LEVEL REPEATABLE READ;
UPDATE t SET k = k + 1 WHERE id < 150;
COMMIT;
BEGIN ISOLATION LEVEL SERIALIZABLE;
DELETE FROM t WHERE id BETWEEN 300 AND 310;
COMMIT;
SET session_replication_role = replica;
INSERT INTO t VALUES (2001, 8);
RESET session_replication_role;
CREATE ROLE regress_writer;
GRANT ALL ON t TO regress_writer;
REVOKE USAGE ON SCHEMA gmsketch FROM PUBLIC;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
CREATE POLICY even ON t USING (id % 2 = 0);
SET ROLE regress_writer;
INSERT INTO t VALUES (2002, 9);
UPDATE t SET k = 3 WHERE id < 30;
RESET ROLE;
GRANT USAGE ON SCHEMA gmsketch TO PUBLIC;
:check;

-- All the streams of a table share one row of the log; an update of another column writes none.
BEGIN;
INSERT INTO t VALUES (2003, 1, NULL, 3), (2004, 2, NULL, 4);
SELECT pg_current_xact_id()::xid AS inserter \gset
COMMIT;
BEGIN;
UPDATE t SET note = 'newer';
SELECT pg_current_xact_id()::xid AS updater \gset
COMMIT;
SELECT count(*) FILTER (WHERE xmin = :'inserter') <= 1, count(*) FILTER (WHERE xmin = :'updater')
FROM change_log;

-- TRUNCATE and COPY FREEZE.
BEGIN;
TRUNCATE t;
ROLLBACK;
:check;
BEGIN;
INSERT INTO t VALUES (3000, 1);
TRUNCATE t;
INSERT INTO t VALUES (1, 1);
TRUNCATE t;
COPY t (id, k) FROM stdin (FREEZE);
1	30
2	30
\.
COMMIT;
:check;
SELECT self_join_size(stream_sketch('s'));

-- A transaction too large for its buffer, with a part that rolls back.
SELECT create_stream('wide', 't', 'id', depth => 7, width => 200000);
SELECT ok FROM verify('wide');
BEGIN;
INSERT INTO t SELECT g, g FROM generate_series(10, 140000) g;
SAVEPOINT a;
DELETE FROM t;
ROLLBACK TO a;
COMMIT;
SELECT stream_sketch('wide') = (SELECT sketch_agg(id, 1, 7, 200000) FROM t);
:check;

SELECT drop_stream('s'), drop_stream('g'), drop_stream('p'), drop_stream('wide');
CALL pg_temp.await('NOT EXISTS (TABLE capture_triggers) AND NOT EXISTS (TABLE change_log)
	AND NOT EXISTS (TABLE gmsketch.checkpoint) AND NOT EXISTS (TABLE gmsketch.summary)');
DROP TABLE t, parents;
DROP ROLE regress_writer;
