CREATE FUNCTION gmsketch.heavy_keys(stream text, k int DEFAULT 10)
RETURNS TABLE (key text, estimate float8, low float8, high float8)
LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'gmsketch_heavy_keys';
COMMENT ON FUNCTION gmsketch.heavy_keys IS 'a stream''s k commonest keys, with 95% intervals';

CREATE FUNCTION gmsketch.skew(stream text, OUT row_count bigint, OUT self_join_size float8,
	OUT effective_keys float8, OUT top_key_share float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_skew';
COMMENT ON FUNCTION gmsketch.skew IS 'how evenly a stream''s rows are spread over its keys';

CREATE FUNCTION gmsketch.difference(left_stream text, right_stream text, OUT identical boolean,
	OUT estimate float8, OUT low float8, OUT high float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_difference';
COMMENT ON FUNCTION gmsketch.difference IS
	'whether two streams hold the same keys, and the sum of the squared differences in counts';

