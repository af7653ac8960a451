-- Bad input gets a clear error at the call, and leaves nothing behind.
\i sql/include/streams.psql
CREATE TABLE t (k int, name text, at date, doc json, price numeric);
CREATE VIEW v AS TABLE t;
CREATE TEMP TABLE scratch (k int);
SELECT pg_temp.error_of('SELECT create_stream(' || arguments || ')') FROM unnest(ARRAY[
	$$'s', 'missing', 'k'$$,
	$$'s', 'a b', 'k'$$,
	$$'s', 'v', 'k'$$,
	$$'s', 'pg_temp.scratch', 'k'$$,
	$$'s', 'pg_class', 'oid'$$,
	$$'s', 'gmsketch.answer', 'monitor'$$,
	$$'s', 't', 'missing'$$,
	$$'s', 't', 'ctid'$$,
	$$'s', 't', ''$$,
	$$'s', 't', 'k; DROP TABLE t'$$,
	$$'s', 't', 'k FROM t'$$,
	$$'s', 't', 'random()'$$,
	$$'s', 't', 'count(k)'$$,
	$$'s', 't', '(SELECT 1)'$$,
	$$'s', 't', 'generate_series(1, k)'$$,
	$$'s', 't', '$1'$$,
	$$'s', 't', 'doc'$$,
	$$'s', 't', 'k', filter => 'at > current_date'$$,
	$$'s', 't', 'k', filter => 'at > ''today'''$$,
	$$'s', 't', 'k', filter => 'k'$$,
	$$'s', 't', 'k', filter => 'k > 1 / 0'$$,
	$$'s', 't', 'k', weight => 'name'$$,
	$$'s', 't', 'k', weight => 'k, k'$$,
	$$'s', 't', 'k', depth => 0$$,
	$$'s', 't', 'k', nodes => '{elsewhere}'$$,
	$$'s', 't', 'k', nodes => '{}'$$,
	$$'s', 't', 'k', nodes => '{NULL}'$$,
	$$'s', 't', repeat(' ', 70000) || 'k'$$,
	$$'', 't', 'k'$$,
	$$NULL, 't', 'k'$$]) AS arguments;
SELECT (SELECT count(*) FROM streams), (SELECT count(*) FROM gmsketch.summary);

-- A definition rolls back with its transaction.
BEGIN;
SELECT create_stream('s', 't', 'k');
ROLLBACK;
SELECT count(*) FROM streams;

SELECT create_stream('s', 't', 'k'), create_stream('names', 't', 'name'),
	create_stream('narrow', 't', 'k', width => 64), create_stream('dates', 't', 'at'),
	create_stream('prices', 't', 'price'), monitor_self_join('m', 's');
SELECT pg_temp.error_of('SELECT ' || call) FROM unnest(ARRAY[
	$$create_stream('s', 't', 'k')$$,
	$$monitor_self_join('m', 's')$$,
	$$monitor_self_join('n', 'missing')$$,
	$$monitor_self_join('n', 's', tolerance => 0)$$,
	$$monitor_self_join('n', 's', tolerance => 1)$$,
	$$monitor_self_join('n', 's', tolerance => 'NaN')$$,
	$$monitor_self_join('n', 's', protocol => 'gossip')$$,
	$$monitor_join('n', 's', 'names')$$,
	$$monitor_join('n', 's', 'narrow')$$,
	$$monitor_range('n', 's', 'one', 'two')$$,
	$$monitor_range('n', 's', current_date, NULL)$$,
	$$monitor_range('n', 'dates', 'yesterday', NULL)$$,
	$$monitor_range('n', 's', 1, 2, method => 'guess')$$,
	$$monitor_range('n', 's', 1, NULL, method => 'sketch')$$,
	$$monitor_range('n', 's', 1, 1e9::int, method => 'sketch')$$,
	$$monitor_range('n', 'prices', 1, 2, method => 'sketch')$$,
	$$estimate('missing')$$,
	$$estimate(NULL)$$,
	$$stream_sketch('s', 'elsewhere')$$,
	$$drop_monitor('missing')$$,
	$$drop_stream('s')$$,
	$$add_node('local', '')$$,
	$$add_node('n', 'not a connection string')$$,
	$$remove_node('local')$$,
	$$remove_node('missing')$$,
	$$forget_coordinator(0)$$,
	$$capture_insert(ctid) FROM pg_class$$]) AS call;
SELECT name FROM monitors;

BEGIN READ ONLY;
SELECT pg_temp.error_of($$SELECT drop_monitor('m')$$);
SELECT nodes_total FROM estimate('m');
SELECT estimate FROM estimate('m', fresh => true);
COMMIT;

SELECT count(drop_stream(name, cascade => true)) FROM streams;
DROP TABLE t CASCADE;
