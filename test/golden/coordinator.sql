-- What the golden coordinator holds, beside rows.sql. Each row of `checks` is a condition that must
-- come to hold in any later release, whenever change_rows has run equally often at both ends.
SET search_path = public, gmsketch;
CREATE TABLE checks (name text, condition text);

-- Stored sketches: in their text form, and as the bytes that pg_upgrade leaves on disk.
CREATE TYPE mood AS ENUM ('fine', 'poor');
CREATE CAST (bytea AS sketch) WITHOUT FUNCTION;
CREATE CAST (sketch AS bytea) WITHOUT FUNCTION;
CREATE FUNCTION sketch_of(arguments text, OUT sketch sketch) LANGUAGE plpgsql AS $$
BEGIN
	EXECUTE format('SELECT sketch_agg(%s) FROM generate_series(1, 40) n', arguments) INTO sketch;
END
$$;
CREATE TABLE stored AS
	SELECT arguments, sketch, sketch::bytea AS bytes
	FROM unnest(ARRAY[
		'n', '0, 0', 'n, -n, 5, 16, -1', 'n, 1000000000000 * n, 1, 8', 'n / 8.0, 1, 3, 16',
		'n / 8::float8, 1, 3, 16', $$repeat(U&'\00fc', n), 1, 3, 16$$, 'md5(n::text)::uuid, 1, 3, 16',
		$$date '2020-02-29' + n, 1, 3, 16$$, 'to_timestamp(n), 1, 3, 16',
		$$n * interval '1 day', 1, 3, 16$$, $$inet '10.0.0.0' + n, 1, 3, 16$$,
		'(enum_range(NULL::mood))[1 + n % 2], 1, 3, 16', $$jsonb_build_object('a', n), 1, 3, 16$$,
		'ARRAY[n, NULL], 1, 3, 16', 'int4range(0, n), 1, 3, 16', $$(n, 'a'::text), 1, 3, 16$$
	]) arguments, sketch_of(arguments) sketch;
INSERT INTO checks VALUES ('stored sketches equal new ones',
	'SELECT count(*) = ' || (SELECT count(*) FROM stored) || ' FROM stored
	WHERE sketch = sketch_of(arguments) AND bytes::sketch = sketch');

-- Definitions.
SELECT add_node('shop', :'node');
SELECT create_stream('clicks', 'public.clicks', 'user_id', nodes => '{shop}');
SELECT create_stream('orders', 'public.orders', 'user_id', filter => 'total > 0', nodes => '{shop}');
SELECT create_stream('spent', 'public.orders', 'user_id, total % 2', weight => 'total',
	nodes => '{local}', depth => 3, width => 64, seed => 7);
SELECT create_stream('recent', 'public.orders', 'user_id', time_column => 'placed',
	time_window => '1 day');
SELECT create_stream('resting', 'public.orders', 'total'), pause('resting');
SELECT monitor_join('clicks_x_orders', 'clicks', 'orders');
SELECT monitor_self_join('click_skew', 'clicks', 0.1, 'geometric');
SELECT monitor_range('few_users', 'orders', 2, 9);
SELECT monitor_range('orders_today', 'recent', NULL, NULL);
SELECT create_alert('busy', 'few_users', above => 10, margin => 2);
SELECT create_stream('totals', 'public.orders', 'total', nodes => '{shop}', ranges => true);
SELECT monitor_statistic('spread', 'public.orders', 'var_pop(total)', filter => 'user_id > 1');
SELECT monitor_pattern('rising', 'public.orders', 'SEQ(1, 2) WITHIN 30 s SUM(2.user_id)', 'total',
	'to_timestamp(user_id)', nodes => '{shop}');
SELECT create_vote('mostly_paid', 'public.orders', 'total > 0');
SELECT create_rule_set('sizes', 'public.orders', 'user_id', 'total', 0.1, 0.9);

CREATE FUNCTION is_near(monitor text, truth float8) RETURNS boolean LANGUAGE sql AS $$
	SELECT state = 'ready' AND abs(estimate - truth) <= (tolerance + 0.01) * truth
	FROM gmsketch.monitors WHERE name = monitor
$$;
INSERT INTO checks VALUES
	('the triggers keep each count', $$SELECT bool_and(ok)
		FROM unnest('{clicks, orders, spent, recent}'::text[]) stream, verify(stream)$$),
	('a partitioned table', $$SELECT stream_sketch('clicks') = sketch_agg(user_id) FROM clicks$$),
	('a filter', $$SELECT stream_sketch('orders') = sketch_agg(user_id) FROM orders WHERE total > 0$$),
	('a weight and a shape',
		$$SELECT stream_sketch('spent') = sketch_agg((user_id, total % 2), total, 3, 64, 7) FROM orders$$),
	('a paused stream', $$SELECT bool_and(state = 'paused') FROM streams WHERE name = 'resting'$$),
	('a join', $$SELECT is_near('clicks_x_orders', count(*))
		FROM clicks JOIN orders USING (user_id) WHERE total > 0$$),
	('a self-join', $$SELECT is_near('click_skew', count(*)) FROM clicks JOIN clicks c USING (user_id)$$),
	('a range', $$SELECT is_near('few_users', count(*))
		FROM orders WHERE total > 0 AND user_id BETWEEN 2 AND 9$$),
	('a window, on both nodes', $$SELECT is_near('orders_today', 2 * count(*))
		FROM orders WHERE placed > now() - interval '1 day'$$),
	('a histogram', $$SELECT (range_count('totals', 2, 4)).estimate = count(*)
		FROM orders WHERE total BETWEEN 2 AND 4$$),
	('a statistic', $$SELECT is_near('spread', var_pop(total)) FROM orders WHERE user_id > 1$$),
	('a pattern', $$SELECT pattern_value('rising') = sum(b.user_id) FROM orders a, orders b
		WHERE a.total = 1 AND b.total = 2 AND b.user_id - a.user_id BETWEEN 1 AND 30$$),
	('a vote', $$SELECT outcome AND settled FROM vote('mostly_paid')$$),
	('a rule set', $$SELECT bool_and(settled) FROM rules('sizes')$$),
	('an alert', $$SELECT firing AND margin = 2 FROM alerts WHERE name = 'busy'$$);
