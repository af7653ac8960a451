CREATE PROCEDURE gmsketch.serve(wire_version int, coordinator bigint, instance bigint)
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_serve';
COMMENT ON PROCEDURE gmsketch.serve(int, bigint, bigint) IS
	'internal: the call that a coordinator''s connection stays in';

CREATE FUNCTION gmsketch.node_request(request bytea, route bytea DEFAULT '') RETURNS bytea
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'gmsketch_node_request';
COMMENT ON FUNCTION gmsketch.node_request IS 'internal: answers a coordinator''s request';

CREATE FUNCTION gmsketch.list_claims(OUT id bigint, OUT role regrole, OUT connected boolean,
	OUT relation text) RETURNS SETOF record
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_list_claims';
COMMENT ON FUNCTION gmsketch.list_claims() IS 'internal: the rows behind the view coordinators';

CREATE VIEW gmsketch.coordinators AS
	SELECT id, role, pg_catalog.bool_or(connected) AS connected,
		pg_catalog.array_agg(DISTINCT relation) AS relations
	FROM gmsketch.list_claims() GROUP BY id, role;
COMMENT ON VIEW gmsketch.coordinators IS 'the other databases that watch tables of this one';
GRANT SELECT ON gmsketch.coordinators TO PUBLIC;

CREATE FUNCTION gmsketch.forget_coordinator(id bigint) RETURNS void
LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'gmsketch_forget_coordinator';
COMMENT ON FUNCTION gmsketch.forget_coordinator(bigint) IS
	'removes the triggers and counts that a vanished coordinator left on this node';

