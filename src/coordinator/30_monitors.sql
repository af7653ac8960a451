CREATE FUNCTION gmsketch.monitor_self_join(name text, stream text, tolerance float8 DEFAULT 0.05,
	protocol text DEFAULT 'auto') RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_monitor_self_join';
COMMENT ON FUNCTION gmsketch.monitor_self_join IS 'keeps the size of a stream''s self-join current';

CREATE FUNCTION gmsketch.monitor_join(name text, left_stream text, right_stream text,
	tolerance float8 DEFAULT 0.05, protocol text DEFAULT 'auto') RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_monitor_join';
COMMENT ON FUNCTION gmsketch.monitor_join IS 'keeps the size of two streams'' equi-join current';

-- An end of type "any" is a typed value. One of type text, as a literal or a parameter of no type
-- becomes, is read by each node as the key's type.
DO $$
DECLARE
	ends text;
BEGIN
	FOREACH ends IN ARRAY ARRAY['low "any", high "any"', 'low "any", high text',
		'low text, high "any"', 'low text, high text']
	LOOP
		EXECUTE pg_catalog.format($form$
			CREATE FUNCTION gmsketch.monitor_range(name text, stream text, %1$s,
				tolerance float8 DEFAULT 0.05, protocol text DEFAULT 'auto',
				method text DEFAULT 'exact') RETURNS void
			LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_monitor_range';
			COMMENT ON FUNCTION gmsketch.monitor_range(text, text, %1$s, float8, text, text) IS
				'keeps current how many rows have a key in a range';
		$form$, ends);
	END LOOP;
END
$$;

CREATE FUNCTION gmsketch.drop_monitor(name text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_drop_monitor';
COMMENT ON FUNCTION gmsketch.drop_monitor IS 'removes a monitor and its alerts';

CREATE FUNCTION gmsketch.estimate(monitor text, fresh boolean DEFAULT false, OUT estimate float8,
	OUT low float8, OUT high float8, OUT as_of timestamptz, OUT nodes_current int,
	OUT nodes_total int)
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_estimate';
COMMENT ON FUNCTION gmsketch.estimate IS 'a monitor''s answer, with a 95% interval';

CREATE FUNCTION gmsketch.list_monitors(OUT name text, OUT kind text, OUT tolerance float8,
	OUT estimate float8, OUT low float8, OUT high float8, OUT as_of timestamptz,
	OUT nodes_current int, OUT nodes_total int, OUT state text, OUT streams text[],
	OUT protocol text) RETURNS SETOF record
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'gmsketch_list_monitors';
COMMENT ON FUNCTION gmsketch.list_monitors IS 'internal: the rows of the view monitors';

CREATE VIEW gmsketch.monitors AS SELECT * FROM gmsketch.list_monitors();
COMMENT ON VIEW gmsketch.monitors IS 'each monitor and its current answer';
GRANT SELECT ON gmsketch.monitors TO PUBLIC;
