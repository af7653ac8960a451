-- Patterns over bikes.events, with their answers worked out centrally in plain SQL.
-- Each join is over a short range of time, which the planner cannot tell.
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
CREATE AGGREGATE product(numeric) (sfunc = numeric_mul, stype = numeric, initcond = 1);

CREATE TABLE minutes AS
SELECT type, ts, count(*)::numeric AS n, sum(station_id) AS stations FROM bikes.events GROUP BY 1, 2;
CREATE INDEX ON minutes (type, ts);
CREATE INDEX ON bikes.events (bike_id, ts);
ANALYZE minutes, bikes.events;

-- A customer's departure, a later arrival of one, and the subscribers' departures between them.
CREATE TABLE spans AS
SELECT a.n * c.n AS ends, b.*
FROM minutes a
JOIN minutes c ON c.type = 'arrive_c' AND c.ts > a.ts AND c.ts <= a.ts + '10 min',
LATERAL (SELECT sum(n) AS singles, product(1 + n) - 1 AS runs, sum(stations) AS stations
	FROM minutes WHERE type = 'depart_s' AND ts > a.ts AND ts < c.ts) b
WHERE a.type = 'depart_c';

CREATE TABLE questions (pattern, partition_by, answer) AS VALUES
	('SEQ(depart_c, depart_s, arrive_c) WITHIN 10 min COUNT', NULL,
		(SELECT sum(ends * singles) FROM spans)),
	('SEQ(depart_c, depart_s+, arrive_c) WITHIN 10 min COUNT', NULL,
		(SELECT sum(ends * runs) FROM spans)),
	('SEQ(depart_c, depart_s, arrive_c) WITHIN 10 min SUM(depart_s.station_id)', NULL,
		(SELECT sum(ends * stations) FROM spans)),
	('SEQ(arrive_c, depart_s) WITHIN 1 hour COUNT', 'bike_id',
		(SELECT count(*) FROM bikes.events a JOIN bikes.events b USING (bike_id)
		WHERE a.type = 'arrive_c' AND b.type = 'depart_s' AND b.ts > a.ts AND b.ts <= a.ts + '1 hour'));
