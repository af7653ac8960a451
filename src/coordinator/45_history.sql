CREATE FUNCTION gmsketch.history(monitor text, since interval DEFAULT '1 day', OUT at timestamptz,
	OUT estimate float8, OUT low float8, OUT high float8) RETURNS SETOF record
LANGUAGE c ROWS 300 AS 'MODULE_PATHNAME', 'gmsketch_history';
COMMENT ON FUNCTION gmsketch.history IS 'a monitor''s past answers, the older the thinner';

CREATE FUNCTION gmsketch.sparkline(monitor text, since interval DEFAULT '1 day',
	width int DEFAULT 60) RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_sparkline';
COMMENT ON FUNCTION gmsketch.sparkline IS 'a monitor''s history as one line of bars';
