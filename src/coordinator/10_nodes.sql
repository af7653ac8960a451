CREATE FUNCTION gmsketch.add_node(name text, conninfo text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_add_node';
COMMENT ON FUNCTION gmsketch.add_node IS 'adds a database whose tables streams can cover';

CREATE FUNCTION gmsketch.add_nodes_from(relation regclass) RETURNS SETOF text
LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'gmsketch_add_nodes_from';
COMMENT ON FUNCTION gmsketch.add_nodes_from IS
	'adds the postgres_fdw servers of a table''s partitions as nodes, and returns the new ones';

CREATE FUNCTION gmsketch.remove_node(name text, force boolean DEFAULT false) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_remove_node';
COMMENT ON FUNCTION gmsketch.remove_node IS 'stops watching a node, and takes the triggers off it';

CREATE FUNCTION gmsketch.list_nodes(OUT name text, OUT state text, OUT last_contact timestamptz,
	OUT last_error text, OUT bytes_sent bigint, OUT bytes_received bigint, OUT messages bigint,
	OUT server text) RETURNS SETOF record
LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'gmsketch_list_nodes';
COMMENT ON FUNCTION gmsketch.list_nodes IS 'internal: the rows of the view nodes';

CREATE VIEW gmsketch.nodes AS SELECT * FROM gmsketch.list_nodes();
COMMENT ON VIEW gmsketch.nodes IS 'the health and traffic of each node''s connection';
GRANT SELECT ON gmsketch.nodes TO PUBLIC;

