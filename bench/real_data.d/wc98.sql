-- Requests to the 1998 World Cup's web site, split by client.
CALL deal('wc98.requests', key => 'object_id, size', node => 'client_id % 3', ordering => 'seq');

INSERT INTO questions (monitor, is_range, exact_query) VALUES
	('self-join on object_id', false,
	 'SELECT sum(n * n) FROM (SELECT count(object_id) AS n FROM requests GROUP BY object_id) keys');
INSERT INTO questions (monitor, is_range, exact_query)
SELECT 'size up to ' || commas(high), true, 'SELECT count(*) FROM requests WHERE size <= ' || high
FROM unnest(ARRAY[100, 10000, 1000000]) high;

CREATE PROCEDURE start_monitoring() LANGUAGE sql AS $$
	SELECT gmsketch.create_stream('objects', 'replayed.requests', 'object_id');
	SELECT gmsketch.create_stream('sizes', 'replayed.requests', 'size');
	SELECT gmsketch.monitor_self_join('self-join on object_id', 'objects');
	SELECT gmsketch.monitor_range('size up to ' || commas(high), 'sizes', NULL::int, high)
	FROM unnest(ARRAY[100, 10000, 1000000]) high;
$$;
