CREATE FUNCTION gmsketch.monitor_pattern(name text, relation text, pattern text, type_column text,
	time_column text, filter text DEFAULT NULL, partition_by text DEFAULT NULL,
	nodes text[] DEFAULT NULL) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_monitor_pattern';
COMMENT ON FUNCTION gmsketch.monitor_pattern IS
	'keeps an aggregate over the matches of an event sequence current';

CREATE FUNCTION gmsketch.pattern_value(name text, fresh boolean DEFAULT false) RETURNS numeric
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_pattern_value';
COMMENT ON FUNCTION gmsketch.pattern_value IS 'the exact answer of a pattern monitor';

CREATE FUNCTION gmsketch.explain_pattern(name text)
RETURNS TABLE (part int, sequence text, placement text, sink text, cut_by text[],
	event_share float8, expected_bytes float8, central_bytes float8, plans_made bigint,
	since timestamptz)
LANGUAGE c ROWS 5 AS 'MODULE_PATHNAME', 'gmsketch_explain_pattern';
COMMENT ON FUNCTION gmsketch.explain_pattern IS
	'how a pattern is cut into parts, where each is counted, and what that should cost';
