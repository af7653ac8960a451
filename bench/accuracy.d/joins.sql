-- The joins of the data sets, and then generated edge cases.
CREATE TABLE IF NOT EXISTS numbers AS SELECT generate_series(1, 100000) AS n;

CREATE TEMP TABLE listed (id serial, name text, skewed boolean, side0 text[], side1 text[]);
INSERT INTO listed (name, skewed, side0, side1) VALUES
	('`wc98` objects', true, '{wc98.requests, object_id, client_id}', NULL),
	('`wc98` clients', true, '{wc98.requests, client_id, client_id}', NULL),
	('`wc98` sizes', true, '{wc98.requests, size, client_id}', NULL),
	('`stats` badges', true, '{stats.badges, userid, id}', NULL),
	('`stats` posts', true, '{stats.posts, owneruserid, id}', NULL),
	('badges ⋈ posts', true, '{stats.badges, userid, id}', '{stats.posts, owneruserid, id}'),
	('posts ⋈ links', true, '{stats.posts, id, id}', '{stats.postlinks, relatedpostid, id}'),
	('`flights` planes', true, '{flights.flights, tailnum, origin}', NULL),
	('flights ⋈ planes', true, '{flights.flights, tailnum, origin}', '{flights.planes, tailnum, tailnum}'),
	('EWR ⋈ JFK', true, $${flights.flights, tailnum, origin, origin = 'EWR'}$$,
		$${flights.flights, tailnum, origin, origin = 'JFK'}$$),
	('`retail` items', true, '{retail.baskets, item_id, basket_id}', NULL),
	('`bikes` bikes', true, '{bikes.trips, bike_id, start_station}', NULL),
	('arrivals ⋈ departures', true, '{bikes.trips, end_station, start_station}',
		'{bikes.trips, start_station, start_station}'),
	('Three rows', false, '{numbers, n, n, n <= 3}', NULL),
	('One dominant key', false, '{numbers, "least(n, 10000)", n}', NULL),
	('90 uniform keys', false, '{numbers, n % 90, n}', NULL),
	('90 unique keys', false, '{numbers, n, n, n <= 90}', NULL),
	('5,000 uniform keys', false, '{numbers, n % 5000, n}', NULL),
	('20,000 uniform keys', false, '{numbers, n % 20000, n}', NULL),
	('No match, uniform', false, '{numbers, n % 10000, n}', '{numbers, -1 - n % 10000, n}'),
	('No match, skewed', false, '{numbers, 100000 / n, n}', '{numbers, -100000 / n, n}');

INSERT INTO sides
SELECT id, side, words[1], words[2], coalesce(words[4], 'true'), words[3]
FROM listed, LATERAL (VALUES (0, side0), (1, side1)) AS each (side, words)
WHERE words IS NOT NULL;

INSERT INTO joins (id, name, skewed, exact, textbook)
SELECT listed.id, name, skewed, exact_size(l, r),
	2 * sqrt(8.0 / 4096) * sqrt(exact_size(l, l) * exact_size(r, r))
FROM listed
JOIN sides l ON (l.id, l.side) = (listed.id, 0)
JOIN sides r ON (r.id, r.side) = (listed.id, (side1 IS NOT NULL)::int);

-- The same joins as real monitors, to show that a server arrives at pins and errors like these.
SELECT gmsketch.create_stream(id || '.' || side, relation, key, filter)
FROM sides JOIN joins USING (id) WHERE skewed;
SELECT CASE count(*) WHEN 1 THEN gmsketch.monitor_self_join(id::text, id || '.0')
	ELSE gmsketch.monitor_join(id::text, id || '.0', id || '.1') END
FROM sides JOIN joins USING (id) WHERE skewed GROUP BY id;
