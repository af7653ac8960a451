# Writers that are under way while a stream's existing rows are counted.
#
# "blocked" waits until the count has come up against a writer. "check" compares the finished count
# with sketch_agg over the rows.

setup
{
	CREATE TABLE t (id int PRIMARY KEY, k int);
	INSERT INTO t SELECT g, g % 5 FROM generate_series(1, 50) g;
	CREATE PROCEDURE await(condition text) LANGUAGE plpgsql AS $$
	DECLARE
		holds boolean;
	BEGIN
		LOOP
			EXECUTE 'SELECT ' || condition INTO holds;
			EXIT WHEN holds;
			COMMIT;
			PERFORM pg_sleep(0.01);
		END LOOP;
	END
	$$;
}

teardown
{
	SELECT count(gmsketch.drop_stream(name)) FROM gmsketch.streams;
	DROP TABLE t;
	DROP PROCEDURE await;
}

session dba
step other { SELECT gmsketch.create_stream('other', 't', 'id'); }
step create { SELECT gmsketch.create_stream('s', 't', 'k'); }
step rebuild { SELECT gmsketch.rebuild('s'); }
step blocked { CALL await($$EXISTS (SELECT FROM gmsketch.streams WHERE last_error LIKE 'waiting%')$$); }
step ready { CALL await($$(SELECT bool_and(state = 'ready') FROM gmsketch.streams)$$); }
step check
{
	SELECT ok, gmsketch.stream_sketch('s')::text = (SELECT gmsketch.sketch_agg(k)::text FROM t) AS equal,
		(SELECT count(*) FROM t) AS rows
	FROM gmsketch.verify('s');
}

session early
step begin { BEGIN; }
step begin_old { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM t; }
step write { INSERT INTO t VALUES (101, 1); UPDATE t SET k = 9 WHERE id < 10; }
step write_more { DELETE FROM t WHERE id BETWEEN 5 AND 20; }
step truncate { TRUNCATE t; }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session late
step begin_late { BEGIN; }
step write_late { INSERT INTO t VALUES (102, 2); DELETE FROM t WHERE id = 50; }
step commit_late { COMMIT; }

# The writer began before the table had triggers.
permutation begin write create blocked write_late write_more commit ready check
permutation begin write create blocked rollback ready check

# It had triggers, but the writer has not heard of this stream.
permutation other ready begin write create blocked write_more commit ready check

# A later writer stays open across the count, and commits after it.
permutation other ready begin write create blocked begin_late write_late commit ready commit_late check
permutation create ready begin write rebuild blocked begin_late write_late commit ready commit_late check

# The writer's snapshot is older than the stream.
permutation begin_old create ready write write_more commit check

# Commits come in another order than their rows.
permutation create ready begin write write_late check commit check

permutation create ready begin write truncate write commit ready check
