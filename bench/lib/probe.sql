-- Times the way from a commit that breaks a monitor's tolerance to the new answer.
CREATE EXTENSION dblink;
SELECT gmsketch.create_stream('probe', 'probe', 'key', weight => 'weight');
SELECT gmsketch.monitor_self_join('probe', 'probe', tolerance => 0.05);
CREATE UNLOGGED TABLE latencies (at timestamptz, milliseconds float8);

-- Key 0 outweighs all the others, so the answer is the square of its weight to within 0.1%. Each
-- commit doubles or halves that weight. The clock starts before the commit is sent.
CREATE PROCEDURE probe(node text, times int) LANGUAGE plpgsql AS $$
DECLARE
	weight float8;
	started timestamptz;
BEGIN
	PERFORM dblink_connect(node);
	FOR attempt IN 1..times LOOP
		-- A random pause, so as not to fall in step with any timer.
		PERFORM pg_sleep(0.02 + 0.1 * random());
		PERFORM dblink_exec('BEGIN');
		SELECT new_weight INTO weight
		FROM dblink('UPDATE probe SET weight = 30000 - weight WHERE key = 0 RETURNING weight')
			AS updated (new_weight int);
		started := clock_timestamp();
		PERFORM dblink_exec('COMMIT');
		WHILE (SELECT abs(estimate / weight ^ 2 - 1) < 0.051 FROM gmsketch.estimate('probe'))
			IS NOT TRUE
		LOOP
			IF clock_timestamp() > started + '30 s' THEN
				RAISE 'no new answer came in 30 seconds';
			END IF;
			PERFORM pg_sleep(0.001);
		END LOOP;
		INSERT INTO latencies VALUES (started, 1000 * extract(epoch FROM clock_timestamp() - started));
		COMMIT;
	END LOOP;
	PERFORM dblink_disconnect();
END
$$;
