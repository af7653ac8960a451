-- Windows on the real clock, so no row is near an edge. test/t/windows.pl moves the clock.
\i sql/include/streams.psql
SET TimeZone = 'UTC';
CREATE DOMAIN moment AS timestamptz;
CREATE TABLE events (id int, k int, w int, at moment, wall timestamp, day date, epoch float8);
INSERT INTO events (id, k, w, at)
	SELECT row_number() OVER (), k, k - 2, at FROM generate_series(1, 5) AS k, unnest(ARRAY[
		now(), now() - interval '5 h', now() - interval '3 days', now() - interval '20 days',
		now() + interval '3 h', now() + interval '5 days', now() + interval '900 years',
		'4713-01-01 BC', '294276-12-30', 'infinity', '-infinity', NULL]) AS at;
UPDATE events SET wall = at AT TIME ZONE 'Asia/Tokyo',
	day = CASE WHEN at NOT BETWEEN now() AND now() + interval '1 day' THEN at::date END,
	epoch = CASE WHEN at < '9999-01-01' THEN extract(epoch FROM at) END;
INSERT INTO events (k, day) VALUES (1, '5874897-12-31');

SELECT create_stream('by_moment', 'events', 'k', filter => 'k > 1', weight => 'w',
	time_column => 'at', time_window => '6 hours');
SELECT create_stream('by_day', 'events', 'k', time_column => 'day', time_window => 'P1W');
SELECT create_stream('by_epoch', 'events', 'k', time_column => 'to_timestamp(epoch)',
	time_window => '1 month -10 minutes');
SELECT create_stream('longest', 'events', 'k', time_column => 'least(at, ''2020-01-01'')',
	time_window => '178000000 years');
SELECT create_stream('shortest', 'events', 'k', time_column => 'at', time_window => '1 us');
SET TimeZone = 'Asia/Tokyo';
SELECT create_stream('by_wall', 'events', 'k', time_column => 'wall', time_window => '06:00');
SET TimeZone = 'America/Lima';
SELECT name, time_column, time_window FROM streams;

CREATE TEMP VIEW comparisons AS SELECT stream, pg_temp.compare(stream, query) FROM (VALUES
	('by_moment', $$SELECT k, w FROM events WHERE k > 1 AND at BETWEEN now() - interval '6 h' AND now()$$),
	('by_day', $$SELECT k, 1 FROM events
		WHERE day BETWEEN (now() AT TIME ZONE 'UTC') - interval '1 week' AND now() AT TIME ZONE 'UTC'$$),
	('by_epoch', $$SELECT k, 1 FROM events WHERE to_timestamp(epoch)
		BETWEEN now() - interval '29 days' AND date_bin('43190 s', now(), '2000-01-01Z') + '43190 s'$$),
	('longest', $$SELECT k, 1 FROM events WHERE at IS DISTINCT FROM '-infinity'$$),
	('shortest', $$SELECT k, 1 FROM events WHERE false$$),
	('by_wall', $$SELECT k, 1 FROM events
		WHERE wall AT TIME ZONE 'Asia/Tokyo' BETWEEN now() - interval '6 h' AND now()$$)
	) AS cases (stream, query);
TABLE comparisons;

-- Rows move into and out of the window, whatever the writer's time zone.
UPDATE events SET at = now() - interval '1 h', wall = now() AT TIME ZONE 'Asia/Tokyo',
	day = current_date - 2, epoch = extract(epoch FROM now()) WHERE id % 3 = 0;
UPDATE events SET at = at - interval '1 year', wall = NULL, day = 'infinity', epoch = 0
	WHERE id % 4 = 0 AND at > '2000-01-01';
DELETE FROM events WHERE id % 5 = 0;
DO $$
BEGIN
	FOR i IN 1..20 LOOP
		BEGIN
			INSERT INTO events (k, w, at) VALUES (i, i, now() - i * interval '50 min');
			PERFORM 1 / (i % 3);
		EXCEPTION WHEN division_by_zero THEN
		END;
	END LOOP;
END
$$;
TABLE comparisons;

-- The stream follows a renamed time column, and rebuild changes the window.
ALTER TABLE events RENAME at TO seen;
INSERT INTO events (k, w, seen) VALUES (7, 7, now());
SELECT pg_temp.compare('by_moment',
	$$SELECT k, w FROM events WHERE k > 1 AND seen BETWEEN now() - interval '6 h' AND now()$$);
SELECT rebuild('by_moment', time_column => 'seen', time_window => '20 min');
SELECT pg_temp.compare('by_moment', 'VALUES (7, 7) UNION ALL ' ||
	$$SELECT k, w FROM events WHERE k IN (2, 3, 4, 5) AND seen BETWEEN now() - interval '20 min' AND now()$$);

-- A time that cannot be computed fails no write.
INSERT INTO events (k, epoch) VALUES (1, 'NaN');
SELECT ok FROM verify('by_epoch');
DELETE FROM events WHERE epoch = 'NaN';
SELECT ok FROM verify('by_epoch');

SELECT pg_temp.error_of(format('SELECT create_stream(''bad'', ''events'', ''k'',
	time_column => %L, time_window => %L)', time_column, time_window))
FROM (VALUES ('seen', NULL), (NULL, '1 day'), ('seen', '0'), ('seen', '1 hour ago'),
	('seen', '-1 us'), ('seen', '1 day -24 hours'), ('seen', '-178000000 years'), ('epoch', '1 day'),
	('wall::time', '1 day'), ('seen, wall', '1 day'), ('missing', '1 day'), ('now()', '1 day'),
	('wall::timestamptz', '1 day')) AS cases (time_column, time_window);

SELECT count(drop_stream(name)) FROM streams;
CALL pg_temp.await('NOT EXISTS (TABLE capture_triggers)');
DROP TABLE events;
DROP DOMAIN moment;
