CREATE FUNCTION gmsketch.create_stream(name text, relation text, key text,
	filter text DEFAULT NULL, weight text DEFAULT NULL, nodes text[] DEFAULT NULL,
	depth int DEFAULT NULL, width int DEFAULT NULL, seed bigint DEFAULT NULL,
	ranges boolean DEFAULT false,
	time_column text DEFAULT NULL, time_window interval DEFAULT NULL) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_create_stream';
COMMENT ON FUNCTION gmsketch.create_stream IS 'keeps a sketch of a table''s key on each node';

CREATE FUNCTION gmsketch.drop_stream(name text, cascade boolean DEFAULT false) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_drop_stream';
COMMENT ON FUNCTION gmsketch.drop_stream IS 'removes a stream from the coordinator and its nodes';

CREATE FUNCTION gmsketch.stream_sketch(stream text, node text DEFAULT NULL) RETURNS gmsketch.sketch
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_stream_sketch';
COMMENT ON FUNCTION gmsketch.stream_sketch IS 'the sketch of a stream''s committed rows';

CREATE FUNCTION gmsketch.verify(stream text) RETURNS TABLE (node text, ok boolean, detail text)
LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'gmsketch_verify';
COMMENT ON FUNCTION gmsketch.verify IS 'compares a stream with a scan of its rows, on each node';

CREATE FUNCTION gmsketch.rebuild(stream text, relation text DEFAULT NULL, key text DEFAULT NULL,
	filter text DEFAULT NULL, weight text DEFAULT NULL,
	time_column text DEFAULT NULL, time_window interval DEFAULT NULL) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_rebuild';
COMMENT ON FUNCTION gmsketch.rebuild IS 'counts a stream''s rows again, under new names if given';

CREATE FUNCTION gmsketch.pause(stream text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_pause';
COMMENT ON FUNCTION gmsketch.pause IS 'stops counting, so that writers pay nothing';

CREATE FUNCTION gmsketch.resume(stream text) RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_resume';
COMMENT ON FUNCTION gmsketch.resume IS 'rebuilds a paused stream';

CREATE FUNCTION gmsketch.list_streams(OUT name text, OUT node text, OUT relation text, OUT key text,
	OUT state text, OUT progress float8, OUT last_error text, OUT depth int, OUT width int,
	OUT seed bigint, OUT time_column text, OUT time_window interval) RETURNS SETOF record
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'gmsketch_list_streams';
COMMENT ON FUNCTION gmsketch.list_streams IS 'internal: the rows of the view streams';

CREATE VIEW gmsketch.streams AS SELECT * FROM gmsketch.list_streams();
COMMENT ON VIEW gmsketch.streams IS 'the state of each stream on each of its nodes';
GRANT SELECT ON gmsketch.streams TO PUBLIC;

