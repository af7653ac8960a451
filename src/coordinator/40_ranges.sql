CREATE FUNCTION gmsketch.range_count(stream text, low "any", high "any",
	OUT estimate float8, OUT low float8, OUT high float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_range_count';
COMMENT ON FUNCTION gmsketch.range_count IS
	'how many of a stream''s rows have a key in a range, with certain bounds';

-- For ends that a client passes as parameters of no type.
CREATE FUNCTION gmsketch.range_count(stream text, low text, high text,
	OUT estimate float8, OUT low float8, OUT high float8)
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_range_count';
COMMENT ON FUNCTION gmsketch.range_count(text, text, text) IS
	'how many of a stream''s rows have a key in a range, with certain bounds';

CREATE FUNCTION gmsketch.quantile(stream text, fraction float8) RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'gmsketch_quantile';
COMMENT ON FUNCTION gmsketch.quantile IS
	'the key that this fraction of a stream''s rows come up to, give or take 0.5% of them';

