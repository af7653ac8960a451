-- Flights from New York, split by airport. The planes arrive alongside them, and stay.
CALL deal('flights.flights', key => 'tailnum', ordering => 'time_hour, carrier, flight',
	node => $$array_position('{EWR,JFK,LGA}', origin) - 1$$);
CALL deal('flights.planes', key => 'tailnum', ordering => 'md5(tailnum)',
	node => 'ascii(right(tailnum, 1)) % 3', shrinks => false);

INSERT INTO questions (monitor, is_range, exact_query) VALUES
	('self-join on tailnum', false,
	 'SELECT sum(n * n) FROM (SELECT count(tailnum) AS n FROM flights GROUP BY tailnum) keys'),
	('joined to planes', false, 'SELECT count(*) FROM flights JOIN planes USING (tailnum)');

CREATE PROCEDURE start_monitoring() LANGUAGE sql AS $$
	SELECT gmsketch.create_stream('flights', 'replayed.flights', 'tailnum');
	SELECT gmsketch.create_stream('planes', 'replayed.planes', 'tailnum');
	SELECT gmsketch.monitor_self_join('self-join on tailnum', 'flights');
	SELECT gmsketch.monitor_join('joined to planes', 'flights', 'planes');
$$;
