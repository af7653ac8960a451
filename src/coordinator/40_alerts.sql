CREATE FUNCTION gmsketch.create_alert(name text, monitor text, above float8 DEFAULT NULL,
	below float8 DEFAULT NULL, margin float8 DEFAULT 0, notify_estimate boolean DEFAULT false)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_create_alert';
COMMENT ON FUNCTION gmsketch.create_alert IS 'logs and notifies when a monitor crosses a threshold';

CREATE FUNCTION gmsketch.drop_alert(name text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_drop_alert';
COMMENT ON FUNCTION gmsketch.drop_alert IS 'removes an alert and its log';

CREATE FUNCTION gmsketch.list_alerts(OUT name text, OUT monitor text, OUT firing boolean,
	OUT since timestamptz, OUT above float8, OUT below float8, OUT margin float8,
	OUT notify_estimate boolean) RETURNS SETOF record
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'gmsketch_list_alerts';
COMMENT ON FUNCTION gmsketch.list_alerts IS 'internal: the rows of the view alerts';

CREATE VIEW gmsketch.alerts AS
	SELECT alert.*, monitors.state
	FROM gmsketch.list_alerts() AS alert LEFT JOIN gmsketch.monitors ON monitors.name = alert.monitor;
COMMENT ON VIEW gmsketch.alerts IS 'each alert, and whether it is firing';
GRANT SELECT ON gmsketch.alerts TO PUBLIC;

CREATE FUNCTION gmsketch.list_alert_log(OUT name text, OUT at timestamptz, OUT firing boolean,
	OUT estimate float8) RETURNS SETOF record
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_list_alert_log';
COMMENT ON FUNCTION gmsketch.list_alert_log IS 'internal: the rows of the view alert_log';

CREATE VIEW gmsketch.alert_log AS SELECT * FROM gmsketch.list_alert_log();
COMMENT ON VIEW gmsketch.alert_log IS 'the latest changes of each alert''s state';
GRANT SELECT ON gmsketch.alert_log TO PUBLIC;
