CREATE FUNCTION gmsketch.monitor_statistic(name text, relation text, formula text,
	tolerance float8 DEFAULT 0.05, protocol text DEFAULT 'auto', filter text DEFAULT NULL,
	nodes text[] DEFAULT NULL, time_column text DEFAULT NULL, time_window interval DEFAULT NULL)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_monitor_statistic';
COMMENT ON FUNCTION gmsketch.monitor_statistic IS
	'keeps a formula of aggregates over all nodes'' rows current';

