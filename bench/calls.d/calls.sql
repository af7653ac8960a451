-- The calls of bench/calls, which sets :east and :west. Each is a transaction, in this order. One
-- with a condition is timed until that holds; a call that changes nothing is the best of three.
CREATE TABLE calls (place serial, name text, query text, until text, tries int, milliseconds numeric);

CREATE PROCEDURE run_calls() LANGUAGE plpgsql AS $$
DECLARE
	call calls;
	began timestamptz;
	done boolean;
BEGIN
	FOR call IN SELECT * FROM calls ORDER BY place LOOP
		FOR try IN 1..call.tries LOOP
			began := clock_timestamp();
			EXECUTE 'SELECT ' || call.query;
			COMMIT;
			LOOP
				EXECUTE 'SELECT ' || coalesce(call.until, 'true') INTO done;
				EXIT WHEN done;
				IF clock_timestamp() > began + '2 min' THEN
					RAISE 'waited in vain for %', call.until;
				END IF;
				PERFORM pg_sleep(0.005);
				COMMIT;
			END LOOP;
			UPDATE calls SET milliseconds = least(milliseconds, 1000 * extract(epoch FROM clock_timestamp() - began))
			WHERE place = call.place;
		END LOOP;
	END LOOP;
END
$$;

\set counted '''bool_and(state = ''''ready'''') FROM streams'''
\set answered '''bool_and(state = ''''ready'''' AND as_of IS NOT NULL) FROM monitors'''
\set settled '''bool_and(state = ''''settled'''') FROM polls'''

INSERT INTO calls (name, tries, query, until) VALUES
	('`add_node`, twice', 1, format($$add_node('east', %L), add_node('west', %L)$$, :'east', :'west'), NULL),
	('`tree`', 3, 'count(*) FROM tree()', NULL),
	('`create_stream`, until counted', 1, $$create_stream('s', 'orders', 'customer')$$, :counted),
	('`monitor_self_join`, until answered', 1, $$monitor_self_join('m', 's')$$, :answered),
	('The same, until its keys are pinned', 1, 'true', 'bool_and(pinned > 0 AND counting IS NULL) FROM pins'),
	('`estimate`', 3, $$estimate('m')$$, NULL),
	('`estimate(fresh => true)`', 3, $$estimate('m', true)$$, NULL),
	('`stream_sketch`', 3, $$stream_sketch('s')$$, NULL),
	('`heavy_keys`', 3, $$count(*) FROM heavy_keys('s')$$, NULL),
	('`skew`', 3, $$count(*) FROM skew('s')$$, NULL),
	('`verify`', 3, $$count(*) FROM verify('s')$$, NULL),
	('`rebuild`, until counted', 1, $$rebuild('s')$$, $$stream_sketch('s') IS NOT NULL$$),
	('`pause`', 1, $$pause('s')$$, NULL),
	('`resume`, until counted', 1, $$resume('s')$$, :counted),
	('`monitor_range`, until answered', 1, $$monitor_range('r', 's', 'customer-2'::text, 'customer-5')$$, :answered),
	('`create_stream` and `monitor_join`, until answered', 1,
		$$create_stream('c', 'copies', 'customer'), monitor_join('j', 's', 'c')$$, :answered),
	('`create_alert`', 1, $$create_alert('a', 'm', above => 1)$$, NULL),
	('`history` and `sparkline`', 3, $$count(*), sparkline('m') FROM history('m')$$, NULL),
	('All the views', 3, '(SELECT count(*) FROM nodes, streams, monitors, alerts, pins)', NULL),
	('`create_stream` of whole rows, twice, until counted', 1,
		$$create_stream('a', 'orders', 'ROW(orders)'), create_stream('b', 'copies', 'ROW(copies)')$$, :counted),
	('`difference`', 3, $$count(*) FROM difference('a', 'b')$$, NULL),
	('`create_stream` with a window, until counted', 1,
		$$create_stream('w', 'orders', 'id', time_column => 'at', time_window => '1 hour')$$, :counted),
	('`create_stream` with ranges, until a first `quantile`', 1,
		$$create_stream('t', 'orders', 'total', ranges => true)$$, $$quantile('t', 0.5) IS NOT NULL$$),
	('`range_count`', 3, $$range_count('t', 10, 200)$$, NULL),
	('`quantile`', 3, $$quantile('t', 0.9)$$, NULL),
	('`monitor_statistic`, until answered', 1, $$monitor_statistic('v', 'orders', 'stddev(total)')$$, :answered),
	('Its `estimate(fresh => true)`', 3, $$estimate('v', true)$$, NULL),
	('`monitor_pattern`, until answered', 1,
		$$monitor_pattern('p', 'orders', 'SEQ(open, view, pay) WITHIN 1 min COUNT', 'step', 'at')$$, :answered),
	('`pattern_value`', 3, $$pattern_value('p')$$, NULL),
	('`pattern_value(fresh => true)`', 3, $$pattern_value('p', true)$$, NULL),
	('`explain_pattern`', 3, $$count(*) FROM explain_pattern('p')$$, NULL),
	('`top_pairs`', 1, $$count(*) FROM top_pairs('orders', 'basket', 'product', min_support => 20)$$, NULL),
	('`create_vote`, until settled', 1, $$create_vote('v', 'orders', 'total > 100')$$, :settled),
	('`create_rule_set`, until settled', 1,
		$$create_rule_set('r', 'orders', 'basket', 'product', 0.01, 0.3)$$, :settled),
	('`vote` and `rules`', 3, $$count(*), vote('v') FROM rules('r')$$, NULL),
	('Dropping an alert, a vote, a rule set, a monitor and a stream', 1,
		$$drop_alert('a'), drop_vote('v'), drop_rule_set('r'), drop_monitor('p'), drop_stream('s', true)$$, NULL),
	('`remove_node`', 1, $$remove_node('east')$$, NULL);

CALL run_calls();
SELECT name, to_char(milliseconds, CASE WHEN milliseconds < 10 THEN 'FM0.00' ELSE 'FM999,999' END)
FROM calls ORDER BY place;
