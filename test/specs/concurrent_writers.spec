# Writers wait for each other exactly as they would on a bare table, and every outcome counts right.

setup
{
	CREATE TABLE t (id int PRIMARY KEY, k int);
	INSERT INTO t SELECT g, 1 FROM generate_series(1, 10) g;
	SELECT gmsketch.create_stream('s', 't', 'k');
}
setup
{
	DO $$ BEGIN
		WHILE NOT (SELECT ok FROM gmsketch.verify('s')) LOOP
			COMMIT;
		END LOOP;
	END $$;
}

teardown
{
	SELECT gmsketch.drop_stream('s');
	DROP TABLE t;
}

session first
step begin1 { BEGIN; }
step serializable1 { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step insert1 { INSERT INTO t VALUES (11, 1); }
step update1 { UPDATE t SET k = k + 1 WHERE id <= 5; }
step commit1 { COMMIT; }

session second
step serializable2 { BEGIN ISOLATION LEVEL SERIALIZABLE; }
step insert2 { INSERT INTO t VALUES (12, 1); }
step upsert2 { INSERT INTO t VALUES (11, 7) ON CONFLICT (id) DO UPDATE SET k = t.k + 7; }
step update2 { UPDATE t SET k = k * 10 WHERE id >= 4; }
step delete2 { DELETE FROM t WHERE k = 1 OR id = 2; }
step commit2 { COMMIT; }
step check
{
	SELECT ok, gmsketch.self_join_size(gmsketch.stream_sketch('s')) AS estimate,
		(SELECT count(*) FROM t a JOIN t b USING (k)) AS exact
	FROM gmsketch.verify('s');
}

# One hot key: nobody waits, and nobody fails to serialize.
permutation begin1 insert1 insert2 commit1 check
permutation serializable1 serializable2 insert1 insert2 commit1 commit2 check

# The second writer acts on the row as the first has left it.
permutation begin1 update1 update2 commit1 check
permutation begin1 update1 delete2 commit1 check
permutation begin1 insert1 upsert2 commit1 check
permutation begin1 serializable2 update1 update2 commit1 commit2 check
